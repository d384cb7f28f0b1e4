"""Each row of the settlement table."""

import asyncio
import sqlite3
from functools import partial

import anyio
import attrs
import pytest

from tests.samples import CTX, CUT, QUOTA, batch, events_named, ledger, reply, stored_titles, titles
from writegate import Batch, NoBatch, Observation, Pipeline, Reject, StoreUnavailable, open_store
from writegate.testing import MemoryStore, RecordingClaim

pytestmark = pytest.mark.anyio


async def judge(found, ctx, clock=None):
    match found.observations[0].title:
        case "reject":
            return Reject("draft", "not final")
        case "none":
            return None
        case "raise":
            raise ValueError("private words")
        case "hang":
            await clock.hang()
        case "block":
            clock.block(0.25)
        case "drop":
            return found.drop(found.observations[0], "noise")
    return found


class Failing:
    def __init__(self, error, hang=anyio.sleep_forever):
        self.error = error
        self.hang = hang

    async def save(self, found, ctx):
        if self.error is None:
            await self.hang()
        raise self.error


@pytest.mark.parametrize(
    ("given", "attempt", "status", "reason", "kept", "rows"),
    [
        (reply("a"), 1, "stored", None, [], ["a"]),
        (reply("drop", "a"), 1, "stored", None, ["noise"], ["a"]),
        (reply("a") + CUT, 1, "stored", None, ["truncated_tail"], ["a"]),
        (reply("reject"), 1, "rejected", "draft", ["draft"], []),
        (reply("none"), 1, "rejected", "rejected", ["rejected"], []),
        (reply("drop"), 1, "rejected", "noise", ["noise"], []),
        (reply("raise"), 1, "errored", "exception", ["exception"], []),
        (reply("hang"), 1, "errored", "timeout", ["timeout"], []),
        (reply("block"), 1, "errored", "timeout", ["timeout"], []),
        ("", 1, "skipped", "empty", [], []),
        (Batch(), 1, "skipped", "empty", [], []),
        ("<skip_summary/>", 1, "skipped", "skip", [], []),
        ("Nothing to add.", 1, "unparsed", "no_record", ["no_record"], []),
        (batch(*"abc"), 1, "unparsed", "too_many_observations", ["too_many_observations"], []),
        (QUOTA, 99, "deferred", "quota", [], []),
        (NoBatch("auth"), 99, "deferred", "auth", [], []),
        (CUT, 4, "deferred", "truncated", [], []),
        (CUT, 5, "abandoned", "truncated", ["truncated"], []),
    ],
)
async def test_table(memory, clock, log, given, attempt, status, reason, kept, rows):
    """Status, claim, ledger and rows follow the table, and a redelivery is a repeat."""
    claim, again = RecordingClaim(attempt=attempt), RecordingClaim()
    async with Pipeline(memory, stage_timeout=0.2, max_observations=2) as pipeline:
        pipeline.register(partial(judge, clock=clock))
        outcome = await pipeline.process(given, CTX, claim=claim, source={"tool": "Edit"})
        assert await stored_titles(memory) == rows
        second = await pipeline.process(reply("reworded"), CTX, claim=again)
    deferred = status == "deferred"
    assert (outcome.status, outcome.reason) == (status, reason)
    assert (claim.confirmed, len(claim.released)) == ((0, 1) if deferred else (1, 0))
    assert [(e.reason, e.source) for e in await ledger(memory)] == [
        (r, {"tool": "Edit"}) for r in kept
    ]
    assert (second.status, again.confirmed) == ("stored" if deferred else "repeated", 1)
    assert (log[0]["log_level"] == "error") == (status in ("errored", "abandoned"))
    assert "private words" not in repr(log)


async def test_no_stages():
    """With no stages the store gets the very batch, once, with the claim's id."""
    store, given = MemoryStore(), batch("a")
    async with Pipeline(store) as pipeline:
        await pipeline.process(given, CTX, claim=RecordingClaim("m1"))
    [(saved, ctx)] = store.saved
    assert saved is given
    assert ctx == attrs.evolve(CTX, claim_id="m1")


async def test_ledger_entry(memory):
    """The ledger has the batch as it arrived, the exception's message, and bounded text."""
    async with Pipeline(memory) as pipeline:
        pipeline.register(judge)
        pipeline.register(judge)
        await pipeline.process(batch("drop", "raise"), CTX)
        await pipeline.process("word " * 10**6, CTX)
    failed, large = await ledger(memory)
    assert (failed.stage, failed.detail) == ("judge#2", "ValueError: private words")
    assert titles(failed.batch) == ["drop", "raise"]
    assert large.reason == "too_large"
    assert large.text.endswith("word [cut: 5000000 characters in all]")
    assert len(large.text) < 66_000


async def test_growing_delay():
    """The delay grows with each attempt, up to five minutes."""
    claims = [RecordingClaim(attempt=n) for n in (1, 2, 3, 10**6)]
    async with Pipeline(MemoryStore()) as pipeline:
        for claim in claims:
            await pipeline.process(CUT, CTX, claim=claim)
    delays = [claim.released[0] for claim in claims]  # with no ledger, nothing is abandoned
    assert 1 <= delays[0] < delays[1] < delays[2] < delays[3] == 300


def locked():
    error = sqlite3.OperationalError("database is locked")
    error.sqlite_errorcode = sqlite3.SQLITE_BUSY
    return error


@pytest.mark.parametrize(
    ("error", "status", "reason"),
    [
        (StoreUnavailable("down"), "deferred", "store_unavailable"),
        (ConnectionError(), "deferred", "store_unavailable"),
        (locked(), "deferred", "store_unavailable"),
        (None, "deferred", "store_unavailable"),
        (ValueError("bad row"), "abandoned", "store_failed"),
    ],
)
async def test_host_store_failure(memory, clock, error, status, reason):
    """On the last attempt, a fault is abandoned to the paired ledger and an outage is not."""
    host = Failing(error, clock.hang)
    async with Pipeline(host, ledger=memory, commit_timeout=0.3) as pipeline:
        outcome = await pipeline.process(batch("a"), CTX, claim=RecordingClaim(attempt=5))
    assert (outcome.status, outcome.reason) == (status, reason)
    assert [titles(e.batch) for e in await ledger(memory)] == [["a"]] * (status == "abandoned")


async def test_paired_ledger(memory):
    """A paired ledger keeps drops and claim ids, and none of the rows."""
    host = MemoryStore()
    async with Pipeline(host, ledger=memory) as pipeline:
        pipeline.register(judge)
        for _ in range(2):
            await pipeline.process(batch("drop", "a"), CTX, claim=RecordingClaim())
    assert [titles(saved) for saved, _ in host.saved] == [["a"]]
    assert (len(await ledger(memory)), await stored_titles(memory)) == (1, [])


@pytest.mark.parametrize("given", [reply("reject"), "prose", CUT])
async def test_no_confirm_without_the_ledger(given):
    """A claim whose ledger entry cannot be written is released."""
    async with open_store(":memory:") as closed:
        pass
    claim = RecordingClaim(attempt=5)
    async with Pipeline(closed) as pipeline:
        pipeline.register(judge)
        outcome = await pipeline.process(given, CTX, claim=claim)
    assert (outcome.reason, claim.confirmed, len(claim.released)) == ("store_unavailable", 0, 1)


async def test_stage_finds_an_outage(memory):
    """A stage that cannot reach the store defers the batch rather than lose it."""

    async def reads_history(found, ctx):
        raise StoreUnavailable("down")

    async with Pipeline(memory) as pipeline:
        pipeline.register(reads_history)
        assert (await pipeline.process(batch("a"), CTX)).status == "deferred"


@pytest.mark.parametrize("hangs", [False, True])
@pytest.mark.parametrize(("given", "status"), [(reply("a"), "stored"), (QUOTA, "deferred")])
async def test_failing_claim(log, hangs, given, status):
    """A confirm or release that fails or hangs is logged, and changes no outcome."""

    class Broken(RecordingClaim):
        async def confirm(self, *_):
            await (anyio.sleep_forever() if hangs else anyio.lowlevel.checkpoint())
            raise ConnectionError

        release = confirm

    async with Pipeline(MemoryStore(), commit_timeout=0.05) as pipeline:
        assert (await pipeline.process(given, CTX, claim=Broken())).status == status
    [failure] = events_named(log, "claim_failed")
    assert failure["error"] == ("TimeoutError" if hangs else "ConnectionError")


@pytest.mark.parametrize("waits", [True, False])
async def test_cancelled_before_the_commit(waits):
    """The claim is released and nothing is stored, whether or not the stage noticed."""
    store, claim = MemoryStore(), RecordingClaim()

    async def stage(found, ctx):
        scope.cancel()
        return await anyio.sleep_forever() if waits else found

    async with Pipeline(store) as pipeline:
        pipeline.register(stage)
        with anyio.CancelScope() as scope:
            await pipeline.process(batch("a"), CTX, claim=claim)
    assert (scope.cancelled_caught, store.saved, claim.confirmed, claim.released) == (
        True,
        [],
        0,
        [0],
    )


async def test_cancelled_in_the_commit():
    """Once the commit has begun, it and the confirm finish."""
    claim = RecordingClaim()

    class Slow(MemoryStore):
        async def save(self, found, ctx):
            scope.cancel()
            await anyio.sleep(0.01)
            await super().save(found, ctx)

    async with Pipeline(store := Slow()) as pipeline:
        with anyio.CancelScope() as scope:
            await pipeline.process(batch("a"), CTX, claim=claim)
    assert (len(store.saved), claim.confirmed, claim.released) == (1, 1, [])


@pytest.mark.parametrize("anyio_backend", ["asyncio"])
@pytest.mark.parametrize("built_in", [True, False])
async def test_native_cancellation(memory, built_in):
    """Task.cancel() passes a shield: a built-in commit still finishes, a host's is released."""
    claim = RecordingClaim()
    async with Pipeline(memory if built_in else Failing(None)) as pipeline:
        task = asyncio.create_task(pipeline.process(batch("a"), CTX, claim=claim))
        await asyncio.sleep(0)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    expected = (1, [], ["a"]) if built_in else (0, [0], [])
    assert (claim.confirmed, claim.released, await stored_titles(memory)) == expected


@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_native_cancellation_of_a_confirm():
    """A confirm that Task.cancel() interrupts is called once more."""

    class Slow(RecordingClaim):
        async def confirm(self):
            await asyncio.sleep(0.01)
            await super().confirm()

    async with Pipeline(MemoryStore()) as pipeline:
        task = asyncio.create_task(pipeline.process(batch("a"), CTX, claim=(claim := Slow())))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
    assert (task.cancelled(), claim.confirmed) == (True, 1)


@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_stray_cancellation():
    """A stage that awaits someone's cancelled future has failed; the pipeline goes on."""

    async def stage(found, ctx):
        future = asyncio.Future()
        future.cancel()
        await future

    async with Pipeline(MemoryStore()) as pipeline:
        pipeline.register(stage)
        assert (await pipeline.process(batch("a"), CTX)).status == "errored"


async def test_unstorable_batch(memory):
    """What the store cannot encode still reaches the ledger in the end."""
    loop = []
    loop.append(loop)
    given = Batch([Observation(title="a", metadata={"x": object, "loop": loop, "raw": b"b"})])
    async with Pipeline(memory, max_attempts=1) as pipeline:
        outcome = await pipeline.process(given, CTX, claim=RecordingClaim())
    [entry] = await ledger(memory)
    assert (outcome.status, entry.reason) == ("abandoned", "store_failed")
    assert entry.batch.observations[0].metadata["x"] == "<class 'object'>"
