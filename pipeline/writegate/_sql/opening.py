"""Open a built-in store, and look after it while it is open."""

import os
import re
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

import anyio

from writegate._concurrency import service
from writegate._errors import StoreError
from writegate._serialization import load_converter
from writegate._sql.database import Database
from writegate._sql.sqlite import SQLite
from writegate._sql.sqlite_file import ReadOnlySQLiteFile, SQLiteFile
from writegate._sql.store import SqlStore
from writegate._sql.thread import DatabaseThread

_ERASE_EVERY = 1
_PRUNE_EVERY = 3600
#: Keywords in place of a URL, as in "host=db dbname=memory" or "User=me;Host=db".
_CONNECTION_STRING = re.compile(
    r"\s*(\w+\s*=.*[\s;])?(host|hostaddr|dbname|service|server|database)\s*=", re.IGNORECASE
)


@asynccontextmanager
async def open_store(
    target: str | os.PathLike[str],
    *,
    keep_ledger: timedelta | None = None,
    keep_settled: timedelta | None = None,
) -> AsyncIterator[SqlStore]:
    """Open a built-in store for the length of an `async with`, creating or migrating its schema.

    Leaving the block finishes the commits that are under way, and disconnects.

    Args:
        target: The path of a SQLite file, `":memory:"`, or a `postgresql://` URL.
        keep_ledger: Delete ledger entries older than this, on opening and then every hour.
            By default they are kept for good.
        keep_settled: The same for the ids of settled claims. A message that is redelivered
            after its id has gone is stored again.

    Yields:
        The open `SqlStore`.

    Raises:
        StoreUnavailable: The database is unreachable or locked, or does not answer.
        StoreError: The target cannot be a store: it is another program's, was written by a newer
            writegate, or is a database whose encoding cannot hold all text.
        ValueError: A retention is negative.

    Example:
        async with open_store("memory.db") as store, Pipeline(store) as pipeline:
            await pipeline.process(reply, ctx)
    """
    keep = {"prune_ledger": keep_ledger, "prune_settled": keep_settled}
    ages = {query: age.total_seconds() for query, age in keep.items() if age is not None}
    if any(age < 0 for age in ages.values()):
        raise ValueError("a retention cannot be negative")
    async with AsyncExitStack() as stack:
        writer = await _start(stack, os.fspath(target), read_only=False)
        yield await _open_for_writing(stack, writer, ages)


@asynccontextmanager
async def open_existing(target: str, *, read_only: bool = False) -> AsyncIterator[SqlStore]:
    """Open a store for a command: a misspelt name must not leave an empty store behind.

    With `read_only` nothing is written, so a store of an older format is read as it is.
    """
    async with AsyncExitStack() as stack:
        thread = await _start(stack, target, read_only=read_only)
        if not await thread.run(lambda db: db.is_store()):
            raise StoreError(f"{thread.db.name} is not a writegate store")
        if read_only:
            await thread.run(lambda db: db.open())
            yield SqlStore(thread, thread)
        else:
            yield await _open_for_writing(stack, thread, {})


def is_url(target: str) -> bool:
    return bool(re.match(r"[\w+]{2,}://", target))


def pinned_target(target: str) -> str:
    """A target that means the same store whatever the working directory becomes."""
    if target in ("", ":memory:") or is_url(target) or _is_connection_string(target):
        return target
    return str(Path(target).expanduser().absolute())


async def _start(stack: AsyncExitStack, target: str, *, read_only: bool) -> DatabaseThread:
    # Importing cattrs and the driver, and reading the queries, would hold up the event loop.
    await anyio.to_thread.run_sync(load_converter)
    db = await anyio.to_thread.run_sync(_database, target, read_only)
    thread = DatabaseThread(db)
    stack.push_async_callback(thread.close)
    return thread


def _database(target: str, read_only: bool) -> Database:
    if target.startswith(("postgresql://", "postgres://")):
        from writegate._sql.postgres import Postgres

        return Postgres(target, read_only=read_only)
    if not target or is_url(target) or _is_connection_string(target):
        raise StoreError('a store is a path, ":memory:" or a postgresql:// URL')
    if target == ":memory:":
        return SQLite(target)
    if read_only:
        return ReadOnlySQLiteFile(target)
    return SQLiteFile(target)


def _is_connection_string(target: str) -> bool:
    """A path such as "host=a/memory.db" is none if its first part exists."""
    if "password=" in target:
        return True
    return bool(_CONNECTION_STRING.match(target)) and not Path(Path(target).parts[0]).exists()


async def _open_for_writing(
    stack: AsyncExitStack, writer: DatabaseThread, ages: dict[str, float]
) -> SqlStore:
    await writer.run(lambda db: db.open())
    if ages:
        await writer.transact(partial(_prune, ages))
    stack.callback(_erase_before_closing, writer)
    reader = writer
    if second_connection := await anyio.to_thread.run_sync(writer.db.for_reading):
        reader = DatabaseThread(second_connection)
        stack.push_async_callback(reader.close)
    await stack.enter_async_context(service(partial(_erase_and_prune, writer, ages)))
    return SqlStore(writer, reader)


async def _erase_and_prune(writer: DatabaseThread, ages: dict[str, float]) -> None:
    """What fails here is done in the next round."""
    pruned_at = anyio.current_time()
    while True:
        await anyio.sleep(_ERASE_EVERY)
        with suppress(StoreError):
            await writer.run(_erase)
        if ages and anyio.current_time() - pruned_at > _PRUNE_EVERY:
            pruned_at = anyio.current_time()
            with suppress(StoreError):
                await writer.transact(partial(_prune, ages))


def _erase_before_closing(writer: DatabaseThread) -> None:
    """Closing waits for this, within its own deadline."""
    if writer.db.has_residue:
        with suppress(StoreError):
            writer.submit(_erase)


def _erase(db: Database) -> None:
    db.look_for_residue()
    if db.has_residue:
        db.erase()


def _prune(ages: dict[str, float], db: Database) -> None:
    for query, age in ages.items():
        db.run(query, before=time.time() - age)
    db.has_residue = True
