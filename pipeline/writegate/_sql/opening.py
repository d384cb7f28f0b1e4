"""Open a built-in store, and look after it while it is open."""

import os
import re
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

import anyio

from writegate._concurrency import service
from writegate._errors import StoreError
from writegate._sql.database import Database
from writegate._sql.sqlite import SQLite
from writegate._sql.store import SqlStore
from writegate._sql.thread import DatabaseThread

_ERASE_EVERY = 1
_PRUNE_EVERY = 3600


@asynccontextmanager
async def open_store(
    target: str | os.PathLike[str],
    *,
    keep_ledger: timedelta | None = None,
    keep_settled: timedelta | None = None,
) -> AsyncIterator[SqlStore]:
    """Open a path, `":memory:"` or a `postgresql://` URL, creating or migrating its schema.

    Ledger entries and settled claim ids are kept for good unless a retention is given. Older
    ones are then deleted on opening, and every hour.
    """
    keep = {"prune_ledger": keep_ledger, "prune_settled": keep_settled}
    ages = {query: age.total_seconds() for query, age in keep.items() if age is not None}
    if any(age < 0 for age in ages.values()):
        raise ValueError("a retention cannot be negative")
    db = await anyio.to_thread.run_sync(_database, os.fspath(target))
    async with AsyncExitStack() as stack:
        writer = _start(stack, db)
        await writer.run(lambda db: db.open())
        if ages:
            await writer.transact(partial(_prune, ages))
        stack.callback(_erase_before_closing, writer)
        second = await anyio.to_thread.run_sync(db.for_reading)
        reader = _start(stack, second) if second else writer
        await stack.enter_async_context(service(partial(_erase_and_prune, writer, ages)))
        yield SqlStore(writer, reader)


@asynccontextmanager
async def open_existing(target: str) -> AsyncIterator[SqlStore]:
    """For commands that read: a misspelt name must not leave an empty store behind."""

    def check() -> None:
        with closing(_database(target)) as db:
            if not (is_url(target) or Path(target).expanduser().exists()):
                raise StoreError(f"there is no store at {target}")
            if not db.is_store():
                raise StoreError(f"{db.name} is not a writegate store")

    await anyio.to_thread.run_sync(check)
    async with open_store(target) as store:
        yield store


def is_url(target: str) -> bool:
    return bool(re.match(r"[\w+]{2,}://", target))


def _database(target: str) -> Database:
    if target.startswith(("postgresql://", "postgres://")):
        from writegate._sql.postgres import Postgres

        return Postgres(target)
    if is_url(target) or not target or "password=" in target:
        raise StoreError('a store is a path, ":memory:" or a postgresql:// URL')
    return SQLite(target)


def _start(stack: AsyncExitStack, db: Database) -> DatabaseThread:
    runner = DatabaseThread(db)
    stack.push_async_callback(runner.close)
    return runner


async def _erase_and_prune(writer: DatabaseThread, ages: dict[str, float]) -> None:
    pruned = anyio.current_time()
    while True:
        await anyio.sleep(_ERASE_EVERY)
        if writer.db.has_residue:
            with suppress(StoreError):  # the next round will do it
                await writer.run(lambda db: db.erase())
        if ages and anyio.current_time() - pruned > _PRUNE_EVERY:
            pruned = anyio.current_time()
            with suppress(StoreError):  # the next round will do it
                await writer.transact(partial(_prune, ages))


def _erase_before_closing(writer: DatabaseThread) -> None:
    """Closing waits for this, within its own deadline."""
    if writer.db.has_residue:
        with suppress(StoreError):
            writer.submit(lambda db: db.erase())


def _prune(ages: dict[str, float], db: Database) -> None:
    for query, age in ages.items():
        db.run(query, before=time.time() - age)
    db.has_residue = True
