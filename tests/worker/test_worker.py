"""The inbox and the worker, on both stores."""

import sqlite3
from pathlib import Path

import anyio
import pytest

from tests.samples import (
    CTX,
    CUT,
    QUOTA,
    batch,
    context,
    events_named,
    ledger,
    noise,
    reply,
    sql,
    stored_titles,
)
from writegate import Evidence, Message, Pipeline, Worker, open_store
from writegate.testing import MemoryStore

pytestmark = pytest.mark.anyio


def messages(session, *names, **fields):
    return [Message(name, context(session, **fields), name) for name in names]


async def echo(claimed):
    return reply(*(message.body for message in claimed))


async def drain(store, observer=None, max_attempts=3, **options):
    with anyio.fail_after(60):
        async with Pipeline(store, retry_delay=0.01, max_attempts=max_attempts) as pipeline:
            await Worker(pipeline, observer, **options).run(drain=True)


async def test_inbox(store):
    """Enqueue is idempotent, a claim is exclusive, and a released session waits."""
    inbox = store.inbox
    assert await inbox.enqueue(*messages("s1", "a", "b", "a"), *messages("s2", "x")) == 3
    first, other = await inbox.claim(), await inbox.claim()
    assert (first.id, first.attempt, other.id, await inbox.claim()) == ("a", 1, "x", None)
    await first.release(0)
    await other.release(60)
    again = await inbox.claim()
    assert (again.id, again.attempt) == ("a", 2)
    await again.confirm()
    assert await inbox.enqueue(*messages("s1", "a", "b")) == 0
    assert ((await inbox.claim()).id, await inbox.claim(), await inbox.count()) == ("b", None, 2)


async def test_groups(store):
    """A group never mixes agents, and its evidence is that of all its messages or none."""
    edits = [messages("s1", n, evidence=Evidence(files_modified=[n]))[0] for n in "abc"]
    await store.inbox.enqueue(*edits, *messages("s1", "d"), *messages("s1", "e", scope="subagent"))
    seen = []
    for size in (2, 9, 9):
        claim = await store.inbox.claim(size=size)
        seen.append((claim.id, claim.context.evidence))
        await claim.confirm()
    assert seen == [("a..b", Evidence(files_modified=["a", "b"])), ("c..d", None), ("e", None)]


@pytest.mark.parametrize("settled_first", [False, True])
async def test_fence(store, settled_first):
    """A worker that has lost its lease can neither commit nor release."""
    await store.inbox.enqueue(*messages("s1", "a", "b"))
    stale = await store.inbox.claim(size=2, lease=0.001)
    while not (fresh := await store.inbox.claim()):
        pass
    async with Pipeline(store) as pipeline:
        for name, claim in [("stale", stale), ("fresh", fresh)][:: -1 if settled_first else 1]:
            await pipeline.process(batch(name), CTX, claim=claim)
    assert (await stored_titles(store), (await store.inbox.claim()).id) == (["fresh"], "b")


async def test_message_settled_elsewhere(store):
    """A message whose id was settled meanwhile is erased, and its neighbours are not."""
    await store.inbox.enqueue(*messages("s1", "a", "b", "c"))
    await store.save(batch("direct"), context(claim_id="b"))
    await drain(store, echo, batch_size=3)
    assert await stored_titles(store) == ["direct", "a", "c"]


async def test_no_observer(store):
    """Messages are events. What asking again cannot change goes straight to the ledger."""
    bodies = [
        reply("a"),
        batch("b"),
        {"observations": [{"title": "c"}]},
        QUOTA,
        {"reply": CUT},
        {"tool": 1},
    ]
    await store.inbox.enqueue(*(Message(str(n), CTX, body) for n, body in enumerate(bodies)))
    await drain(store)
    assert await stored_titles(store) == [*"abc"]
    kept = [(e.status, e.reason, e.source) for e in await ledger(store)]
    assert kept == [
        ("abandoned", "quota", [QUOTA]),
        ("abandoned", "truncated", [{"reply": CUT}]),
        ("unparsed", "no_record", [{"tool": 1}]),
    ]


async def test_outage(store, log):
    """An outage uses up no attempts, and each pause is followed by another session."""
    asked = []

    async def observer(claimed):
        asked.append(claimed[0].id)
        return QUOTA if len(asked) <= 6 else await echo(claimed)

    await store.inbox.enqueue(*messages("s1", "a", "b"), *messages("s2", "x"))
    await drain(store, observer, max_attempts=1, concurrency=1)
    assert asked[:2] == ["a", "x"]
    assert [t for t in await stored_titles(store) if t != "x"] == ["a", "b"]
    pauses = [entry["seconds"] for entry in events_named(log, "paused")]
    assert (len(pauses), sorted(pauses), len(events_named(log, "resumed"))) == (6, pauses, 1)


@pytest.mark.parametrize("concurrency", [1, 8])
async def test_notice_that_is_the_messages_fault(store, concurrency):
    """A notice that recurs while others succeed ends in the ledger, even once they are done."""

    async def observer(claimed):
        return QUOTA if claimed[0].id.startswith("bad") else await echo(claimed)

    await store.inbox.enqueue(
        *messages("s1", "bad", "a"), *messages("s2", "bad2"), *messages("s3", *"xyz")
    )
    await drain(store, observer, concurrency=concurrency)
    assert sorted((e.status, *e.message_ids) for e in await ledger(store)) == [
        ("abandoned", "bad"),
        ("abandoned", "bad2"),
    ]
    assert sorted(await stored_titles(store)) == [*"axyz"]


@pytest.mark.parametrize("how", ["raises", "hangs", "returns None"])
async def test_failing_observer(store, how):
    """A failing message ends in the ledger alone, and can be queued again."""

    async def observer(claimed):
        if "bad" not in [message.id for message in claimed]:
            return await echo(claimed)
        if how == "raises":
            raise ValueError("no")
        return await anyio.sleep(60 * (how == "hangs"))

    await store.inbox.enqueue(*messages("s1", "a", "bad", "c"))
    await drain(store, observer, batch_size=3, observer_timeout=0.05)
    [entry] = await ledger(store)
    assert (entry.reason, entry.source, await stored_titles(store)) == (
        "observer_failed",
        ["bad"],
        ["a", "c"],
    )
    await store.ledger.requeue(entry)
    await drain(store, echo)
    assert (await stored_titles(store), await ledger(store)) == (["a", "c", "bad"], [])


async def test_lease_is_renewed(store, target, clock):
    """Work that outlasts its lease is not handed to another worker."""
    calls = []

    async def slow(claimed):
        calls.append(claimed)
        sql(target, "UPDATE lanes SET ready_at = 0")  # by the database's clock, the lease is over
        await clock.wait(11)
        if rival := await store.inbox.claim():
            calls.append(rival.messages)
            await rival.confirm()
        return await echo(claimed)

    await store.inbox.enqueue(*messages("s1", "a"))
    await drain(store, slow, lease=30, concurrency=1)
    assert (len(calls), await stored_titles(store)) == (1, ["a"])


@pytest.mark.parametrize("cancel", [False, True])
async def test_stopping(store, cancel):
    """Stopping finishes what is under way; cancelling releases it without using an attempt."""

    async def observer(claimed):
        scope.cancel() if cancel else worker.stop()
        await anyio.lowlevel.checkpoint()
        return await echo(claimed)

    await store.inbox.enqueue(*messages("s1", "a", "b"))
    async with Pipeline(store) as pipeline:
        worker = Worker(pipeline, observer)
        with anyio.CancelScope() as scope:
            await worker.run()
    claim = await store.inbox.claim()
    assert (claim.id, claim.attempt) == ("a" if cancel else "b", 1)


async def test_host_store(memory):
    """A worker can feed a host's own store from a paired inbox, and needs one."""
    await memory.inbox.enqueue(*messages("s1", "a"))
    async with Pipeline(host := MemoryStore(), ledger=memory) as pipeline:
        await Worker(pipeline, echo).run(drain=True)
    assert [saved for saved, _ in host.saved] == [batch("a")]
    with pytest.raises(ValueError, match="built-in store"):
        Worker(Pipeline(host))


async def test_settled_group_does_not_reach_a_hosts_store(memory):
    """A group that another worker has settled is known as a repeat before it is saved."""
    await memory.inbox.enqueue(*messages("s1", "a", "b"))
    stale = await memory.inbox.claim(size=2, lease=0.001)
    while not (fresh := await memory.inbox.claim()):
        pass
    await fresh.confirm()
    async with Pipeline(host := MemoryStore(), ledger=memory) as pipeline:
        outcome = await pipeline.process(batch("stale"), CTX, claim=stale)
    assert (outcome.status, host.saved) == ("repeated", [])


async def test_odd_context(store):
    """Whatever the inbox took, it can hand out again."""
    await store.inbox.enqueue(*messages("s1", "a", session_db_id="not a number"))
    await drain(store, echo)
    assert await stored_titles(store) == ["a"]


async def test_outage_that_also_fails_the_release(tmp_path, monkeypatch, log):
    """A locked store uses up no attempt, though the lease runs out meanwhile."""
    monkeypatch.setattr("writegate._sql.sqlite._BUSY_MS", 20)
    lock = sqlite3.connect(tmp_path / "m.db", isolation_level=None)

    async def observer(claimed):
        if not events_named(log, "paused"):
            lock.execute("BEGIN IMMEDIATE")
        return await echo(claimed)

    async def unlock():
        while len(events_named(log, "paused")) < 2:
            await anyio.sleep(0.01)
        lock.close()

    async with open_store(tmp_path / "m.db") as store, anyio.create_task_group() as tasks:
        await store.inbox.enqueue(*messages("s1", "a"))
        tasks.start_soon(unlock)
        await drain(store, observer, max_attempts=1, lease=0.05, concurrency=1)
        assert await stored_titles(store) == ["a"]


async def test_raw_text_is_erased(tmp_path):
    """Settled messages leave no trace in the file or the WAL, while the store is still open."""

    def traces():
        return any(b"raw-text" in file.read_bytes() for file in Path(tmp_path).iterdir())

    async def observer(claimed):
        return reply("clean")

    async with open_store(tmp_path / "m.db") as store:
        sizes = [40, 300, 1500, 9000] * 50
        bodies = (f"raw-text {noise(size)} raw-text" for size in sizes)
        await store.inbox.enqueue(
            *(Message(str(n), context(str(n % 7)), b) for n, b in enumerate(bodies))
        )
        assert traces()
        await drain(store, observer)
        with anyio.fail_after(10):
            while traces():
                await anyio.sleep(0.1)
