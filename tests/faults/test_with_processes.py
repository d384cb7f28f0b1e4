"""Real worker processes that are killed, frozen, locked out and cut off."""

import json
import os
import resource
import signal
import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import anyio
import pytest

from benchmarks import soak
from tests import servers
from tests.conftest import need, server
from tests.samples import CTX, context, reply, sql
from writegate import Message, open_store

CLEAN = {"lost": 0, "doubled": 0, "reordered": 0}


async def observer(messages):
    """Does what its message says."""
    [message] = messages
    if message.body == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if message.body == "freeze" and os.environ.get("FREEZE"):
        os.kill(os.getpid(), signal.SIGSTOP)
    if message.body in ("term", "term twice"):
        os.kill(os.getpid(), signal.SIGTERM)
    await anyio.sleep(60 if message.body == "term twice" else 0.2)
    return reply(f"{message.id}{os.environ.get('FREEZE', '')}")


def enqueue(target, *messages):
    async def enqueue():
        async with open_store(target) as store:
            await store.inbox.enqueue(*messages)

    anyio.run(enqueue)


@contextmanager
def worker(target, *words, **options):
    options = {"stderr": subprocess.PIPE, "text": True, **options}
    with soak.start_worker(target, *words, **options) as process:
        try:
            yield process
        finally:
            process.kill()


scripted = partial(worker, observer=f"{__name__}:observer")


def wait_for(process, event):
    for line in process.stderr:
        if f'"writegate.{event}"' in line:
            return json.loads(line)
    pytest.fail(f"the worker ended before {event}")


def stored(target):
    return [title for (title,) in sql(target, "SELECT title FROM observations ORDER BY id")]


def finishes_cleanly(process, target, count):
    process.communicate(timeout=120)
    assert process.returncode == 0
    result = anyio.run(soak.account, target, count)
    return not any(result[fault] for fault in soak.FAULTS)


def test_kills(target):
    """After kill -9 at random points, each message is settled once and in order."""
    result = soak.soak(target, messages=1500, sessions=30, kills=4)
    assert result.items() >= {**CLEAN, "kills": 4}.items()
    assert (result["unexpected"], result["leaked"]) == (0, 0)
    assert result["stored"] > result["in_ledger"] > 0


def test_frozen_worker(target):
    """A worker that wakes after its lease has passed on commits nothing."""
    enqueue(target, Message("a", CTX, "freeze"), Message("b", CTX, ""))
    with scripted(target, "--drain", env={**os.environ, "FREEZE": " stale"}) as frozen:
        os.waitpid(frozen.pid, os.WUNTRACED)
        with scripted(target, "--drain") as other:
            assert other.wait(60) == 0
        frozen.send_signal(signal.SIGCONT)
        assert wait_for(frozen, "batch")["status"] == "repeated"
        assert frozen.wait(60) == 0
    assert stored(target) == ["a", "b"]


def test_message_that_kills(target):
    """It ends in the ledger, and takes none of the messages that ran beside it along."""
    enqueue(
        target,
        *(Message(n, context(n), "die" if n == "b" else "") for n in "abc"),
        Message("d", context("b"), ""),
    )
    statuses = []
    while 0 not in statuses and len(statuses) < 6:
        with scripted(target, "--drain", "--max-attempts", "2") as process:
            statuses.append(process.wait(60))
    assert statuses == [-9, -9, 0]
    assert sorted(stored(target)) == [*"acd"]
    assert sql(target, "SELECT status, reason FROM ledger") == [("abandoned", "crashed")]


@pytest.mark.parametrize(("body", "expected"), [("term", ["a"]), ("term twice", [])])
def test_sigterm(target, body, expected):
    """One signal finishes what is under way, and a second releases it. No lease is left."""
    enqueue(target, Message("a", CTX, body), Message("b", CTX, ""))
    with scripted(target) as process:
        wait_for(process, "stopping")
        if not expected:
            process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
    assert stored(target) == expected
    assert sql(target, "SELECT lease, attempts FROM lanes") == [(None, 0)]


def test_sighup(tmp_path):
    """SIGHUP reloads the config, and a bad one changes nothing."""
    config, target = tmp_path / "gate.yaml", str(tmp_path / "m.db")
    config.write_text("stages: []")
    with scripted(target, "--config", str(config)) as process:
        wait_for(process, "started")
        for text, event in [
            ("stages: ['writegate_stages:Redact']", "reloaded"),
            ("stages: 1", "reload_failed"),
        ]:
            config.write_text(text)
            process.send_signal(signal.SIGHUP)
            wait_for(process, event)
        enqueue(target, Message("a", CTX, ""))
        assert list(wait_for(process, "batch")["stage_us"]) == ["Redact"]
        process.terminate()
        assert process.wait(30) == 0


def test_locked_database(target):
    """A worker waits out a lock that is held past its patience."""
    anyio.run(soak.enqueue, target, 300, 10)
    if target.startswith("postgres"):
        import psycopg

        db, lock = psycopg.connect(target), "LOCK TABLE observations"
    else:
        db, lock = sqlite3.connect(target, isolation_level=None), "BEGIN IMMEDIATE"
    with closing(db), worker(target, "--drain", "--max-attempts", "2") as process:
        wait_for(process, "batch")
        db.execute(lock)
        assert wait_for(process, "paused")["reason"] == "store_unavailable"
        db.rollback()
        assert finishes_cleanly(process, target, 300)
    assert len(stored(target)) == 270


def test_full_disk(tmp_path):
    """Writes that fail for lack of room lose nothing, and work goes on when there is room."""
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs Linux")
    anyio.run(soak.enqueue, target := str(tmp_path / "m.db"), 300, 10)
    with worker(target, "--drain") as process:
        wait_for(process, "batch")
        size = Path(f"{target}-wal").stat().st_size
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
        assert wait_for(process, "paused")["reason"] == "store_unavailable"
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert finishes_cleanly(process, target, 300)
    assert len(stored(target)) == 270


def test_postgres_restart():
    """Workers outlive a server that crashes and comes back."""
    need("psycopg")
    with server(servers.postgres(own=True)) as own, own.database() as url:
        anyio.run(soak.enqueue, url, 1000, 10)
        with worker(url, "--drain") as one, worker(url, "--drain") as two:
            wait_for(two, "started")  # one that cannot open its store exits
            threading.Thread(target=two.stderr.read).start()
            wait_for(one, "batch")
            own.control("-m", "immediate", "stop")
            wait_for(one, "paused")
            own.control("start")
            assert finishes_cleanly(one, url, 1000)
            assert two.wait(60) == 0
        assert len(stored(url)) == 900
