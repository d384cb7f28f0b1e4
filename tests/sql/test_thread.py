"""A store serves any event loop, holds up no exit, and waits for no call for ever."""

import asyncio
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import anyio
import pytest

from tests.samples import CTX, batch, sql, stored_titles
from tests.servers import Relay
from writegate import StoreUnavailable, open_store

pytestmark = pytest.mark.anyio


@contextmanager
def short_deadlines():
    """Only around calls that hang: a healthy one may be slow on a busy machine."""
    with patch("writegate._sql.watchdog.TICK_SECONDS", 0.05):
        yield


@pytest.fixture
def disk(monkeypatch):
    """While `disk.works` is clear, SQLite's inserts hang as on a dead file system."""
    disk = SimpleNamespace(works=threading.Event(), hangs=threading.Event())

    class Hanging(sqlite3.Connection):
        def execute(self, statement, *params):
            if statement.startswith("INSERT") and not disk.works.is_set():
                disk.hangs.set()
                disk.works.wait()
            return super().execute(statement, *params)

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Hanging))
    disk.works.set()
    yield disk
    disk.works.set()


def run_program(text, *arguments):
    words = [sys.executable, "-c", text, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=60)


async def save_fails(store, title):
    with pytest.raises(StoreUnavailable, match="did not answer in time"):
        await store.save(batch(title), CTX)


async def test_other_loops(store):
    """Loops of both kinds in other threads are served while the opening loop stands still."""

    async def visit(name):
        for number in range(10):
            await store.save(batch(f"{name}{number}"), CTX)

    visitors = [
        threading.Thread(target=partial(anyio.run, visit, name, backend=name), daemon=True)
        for name in ("asyncio", "trio")
    ]
    for visitor in visitors:
        visitor.start()
    for visitor in visitors:
        visitor.join(30)
    expected = [f"{name}{number}" for name in ("asyncio", "trio") for number in range(10)]
    assert sorted(await stored_titles(store)) == expected


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
async def test_waiter_whose_loop_has_closed(tmp_path, disk, backend):
    """Work is finished, and the store goes on, though the loop that asked for it is gone."""

    async def leave_early():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(store.save, batch("a"), CTX)
            await anyio.to_thread.run_sync(disk.hangs.wait)
            tasks.cancel_scope.cancel()

    async with open_store(tmp_path / "m.db") as store:
        disk.works.clear()
        visitor = threading.Thread(target=partial(anyio.run, leave_early, backend=backend))
        visitor.start()
        visitor.join()
        disk.works.set()
        await store.save(batch("b"), CTX)
        assert await stored_titles(store) == ["a", "b"]


EXITS_IN_A_TASK = """
import asyncio, sys, writegate

async def leave():
    sys.exit(7)

async def main():
    async with writegate.open_store(sys.argv[1]):
        await asyncio.create_task(leave())

asyncio.run(main())
"""

NEVER_CLOSES = """
import asyncio, sys, writegate

opening = writegate.open_store(sys.argv[1])
asyncio.new_event_loop().run_until_complete(opening.__aenter__())
sys.exit(7)
"""


@pytest.mark.parametrize("program", [EXITS_IN_A_TASK, NEVER_CLOSES], ids=["task", "left open"])
def test_exit(tmp_path, program):
    """An open store does not keep the process alive."""
    assert run_program(program, tmp_path / "m.db").returncode == 7


FORKS = """
import asyncio, os, signal, sys, writegate

async def main():
    async with writegate.open_store(sys.argv[1]) as store:
        if os.fork() == 0:
            signal.alarm(20)
            try:
                store.inbox.count().send(None)
            except writegate.StoreUnavailable as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
        print(await store.inbox.count())

asyncio.run(main())
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_use_after_a_fork(target):
    """The child is told to open the store again, and the parent's goes on working."""
    assert run_program(FORKS, target).stdout.splitlines() == [
        "the store was opened before a fork; open it again in this process",
        "0",
    ]


async def test_silent_connection(postgres_url):
    """A connection that stops answering fails its call and those behind it, and is replaced."""
    with closing(Relay(postgres_url)) as relay:
        async with open_store(relay.url) as store:
            await store.save(batch("before"), CTX)
            relay.freeze()
            with short_deadlines():
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(save_fails, store, "stuck")
                    await anyio.to_thread.run_sync(relay.swallowed.wait)
                    tasks.start_soon(save_fails, store, "behind it")
            await store.save(batch("after"), CTX)
            assert await stored_titles(store) == ["before", "after"]


async def test_long_statement_on_postgres(postgres_url, monkeypatch):
    """A statement at which the server is seen to work may outlast the deadline for silence."""
    monkeypatch.setattr("writegate._sql.watchdog.TICK_SECONDS", 0.1)
    async with open_store(postgres_url) as store:
        sql(postgres_url, "ALTER TABLE batches ADD CHECK (pg_sleep(2) IS NOT NULL)")
        await store.save(batch("slow"), CTX)
        assert await stored_titles(store) == ["slow"]


def test_long_statement_on_sqlite(tmp_path, monkeypatch):
    """A statement that is at work outlasts the deadline for silence, but not that of closing."""
    endless = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    trigger = f"CREATE TRIGGER t AFTER INSERT ON batches BEGIN SELECT ({endless}); END"

    async def main():
        async with open_store(tmp_path / "m.db") as store:
            sql(tmp_path / "m.db", trigger)
            monkeypatch.setattr("writegate._sql.watchdog.TICK_SECONDS", 0.05)
            saving = asyncio.create_task(save_fails(store, "endless"))
            finished, _ = await asyncio.wait([saving], timeout=2)
            assert not finished
        await saving

    asyncio.run(main())


async def test_hung_file_system(tmp_path, disk, monkeypatch):
    """Waiters and closing give up on a call that never returns, and it commits nothing later."""
    async with open_store(tmp_path / "m.db") as store:
        monkeypatch.setattr("writegate._sql.watchdog.TICK_SECONDS", 0.05)
        disk.works.clear()
        await save_fails(store, "stuck")
        await save_fails(store, "behind it")
    disk.works.set()
    sql(tmp_path / "m.db", "BEGIN IMMEDIATE")  # waits for the stuck transaction to end
    assert sql(tmp_path / "m.db", "SELECT count(*) FROM observations") == [(0,)]
