"""Order, backlog, chains in use, subscribers and the log."""

import json
import tracemalloc
from contextlib import asynccontextmanager, suppress

import anyio
import pytest
import structlog
from anyio import wait_all_tasks_blocked

from tests.samples import CTX, QUOTA, batch, context, events_named, reply, titles
from writegate import ConfigError, Pipeline, Reject, Stage, load_config
from writegate.testing import MemoryStore, RecordingClaim

pytestmark = pytest.mark.anyio


class Door(Stage):
    """Holds the batches of session s1 until it is opened."""

    def __init__(self):
        self.open = anyio.Event()

    async def __call__(self, found, ctx):
        if ctx.content_session_id == "s1":
            await self.open.wait()
        return found


class Resource(Stage):
    def __init__(self, failures=0):
        self.failures, self.states = failures, []

    @asynccontextmanager
    async def lifespan(self, history):
        if self.failures:
            self.failures -= 1
            raise ConnectionError("not yet")
        async with anyio.create_task_group():
            self.states.append("open")
            yield
            await anyio.lowlevel.checkpoint()
            self.states.append("closed")

    async def __call__(self, found, ctx):
        return found if self.states[-1] == "open" else Reject("closed")


def saved(store):
    return [title for found, _ in store.saved for title in titles(found)]


@pytest.fixture
def config(tmp_path):
    def config(*entries):
        (tmp_path / "gate.json").write_text(json.dumps({"stages": entries}))
        return load_config(tmp_path / "gate.json")

    return config


async def test_session_order():
    """A session's batches run in arrival order, and a slow one holds up no other."""
    async with Pipeline(store := MemoryStore()) as pipeline:
        pipeline.register(door := Door())
        for title in "abc":
            await pipeline.submit(batch(title), CTX)
        await pipeline.process(batch("other"), context("s2"))
        door.open.set()
        await pipeline.process(batch("d"), CTX)
    assert saved(store) == ["other", *"abcd"]


@pytest.mark.parametrize("limit", ["backlog", "session_backlog"])
async def test_backlog(limit):
    """Submit waits when there is no room, and those that wait keep their order."""
    admitted = []

    async def submit(title, ctx):
        await pipeline.submit(batch(title), ctx)
        admitted.append(title)

    store = MemoryStore()
    async with Pipeline(store, **{limit: 2}) as pipeline, anyio.create_task_group() as tasks:
        pipeline.register(door := Door())
        for title in "abcdx":
            tasks.start_soon(submit, title, context("s2") if title == "x" else CTX)
            await wait_all_tasks_blocked()
        assert "".join(admitted) == ("ab" if limit == "backlog" else "abx")
        door.open.set()
    assert [title for title in saved(store) if title != "x"] == [*"abcd"]


@pytest.mark.parametrize("limit", ["backlog", "session_backlog"])
async def test_cancelled_submit(limit):
    """A submit that is cancelled while it waits releases its claim and leaves no gap."""
    claim = RecordingClaim()
    async with Pipeline(store := MemoryStore(), **{limit: 1}) as pipeline:
        pipeline.register(door := Door())
        await pipeline.submit(batch("a"), CTX)
        with anyio.move_on_after(0.01):
            await pipeline.submit(batch("b"), CTX, claim=claim)
        door.open.set()
        await pipeline.submit(batch("c"), CTX)
    assert (saved(store), claim.released) == (["a", "c"], [0])


async def test_drain_after_an_error():
    """Leaving drains even on an exception, which comes out as itself."""
    store = MemoryStore()

    async def host():
        async with Pipeline(store) as pipeline:
            for title in "abc":
                await pipeline.submit(batch(title), CTX)
            raise KeyError

    with pytest.raises(KeyError):
        await host()
    assert saved(store) == [*"abc"]


async def test_cancelled_pipeline():
    """Cancelling the whole block releases every claim and closes every resource."""
    claims, resource = [RecordingClaim(name) for name in "abc"], Resource()
    with anyio.CancelScope() as scope:
        pipeline = Pipeline(MemoryStore())
        pipeline.register(resource)
        pipeline.register(Door())
        async with pipeline:
            for claim in claims:
                await pipeline.submit(batch("a"), CTX, claim=claim)
            scope.cancel()
    assert [(c.confirmed, c.released) for c in claims] == [(0, [0])] * 3
    assert resource.states == ["open", "closed"]


async def test_cancelled_pipeline_with_waiting_submitters():
    """Those who wait for room from outside are released and told, and the exit does not hang."""
    claims = [RecordingClaim(name) for name in "abcd"]

    async def submit(claim):
        with suppress(RuntimeError):
            await pipeline.submit(batch("a"), CTX, claim=claim)

    async with anyio.create_task_group() as outside:
        with anyio.CancelScope() as scope:
            async with Pipeline(MemoryStore(), backlog=1) as pipeline:
                pipeline.register(Door())
                for claim in claims:
                    outside.start_soon(submit, claim)
                await wait_all_tasks_blocked()
                scope.cancel()
    assert [claim.released for claim in claims] == [[0]] * 4


async def test_time_out_is_per_stage(clock):
    """Stages that together take longer than the time-out still pass."""

    async def slow(found, ctx):
        await clock.wait(0.1)
        return found

    async with Pipeline(MemoryStore(), stage_timeout=0.45) as pipeline:
        for _ in range(6):
            pipeline.register(slow)
        assert (await pipeline.process(batch("a"), CTX)).status == "stored"


async def test_scopes_and_registration(config):
    """Registered stages follow the configured ones, in their scope only."""

    async def ran(scope):
        return list((await pipeline.process(batch("a"), context("s2", scope))).stage_us)

    async with Pipeline(MemoryStore(), config("writegate_stages:Redact")) as pipeline:
        pipeline.register(Door(), apply_to="subagent")
        pipeline.register(Resource())
        with pytest.raises(ValueError, match='use "both"'):
            pipeline.register(Door(), apply_to="Lead")
        assert await ran("lead") == ["Redact", "Resource"]
        assert await ran("subagent") == ["Redact", "Door", "Resource"]
        await pipeline.reload(config("writegate_stages:Provenance"))
        assert await ran("lead") == ["Provenance", "Resource"]
        pipeline.unregister_all()
        assert await ran("subagent") == ["Provenance"]


async def test_failed_reload(config):
    """A config that cannot be built or started leaves the running chains in place."""
    unstartable = {"class": f"{__name__}:Resource", "kwargs": {"failures": 9}}
    async with Pipeline(MemoryStore(), config("writegate_stages:Redact")) as pipeline:
        for entry in ({"class": "absent:Stage", "apply_to": "subagent"}, unstartable):
            with pytest.raises(ConfigError):
                await pipeline.reload(config(entry))
        assert list((await pipeline.process(batch("a"), CTX)).stage_us) == ["Redact"]
    with pytest.raises(ConfigError, match="Resource cannot start"):
        await Pipeline(MemoryStore(), config(unstartable)).__aenter__()


async def test_batch_keeps_its_chain():
    """A batch under way keeps its stages, and they keep their resources until it is done."""
    resource = Resource()
    async with Pipeline(store := MemoryStore()) as pipeline:
        pipeline.register(door := Door())
        pipeline.register(resource)
        await pipeline.submit(batch("a"), CTX)
        await wait_all_tasks_blocked()
        pipeline.unregister_all()
        await wait_all_tasks_blocked()
        assert resource.states == ["open"]
        door.open.set()
        await wait_all_tasks_blocked()
        assert (resource.states, saved(store)) == (["open", "closed"], ["a"])


async def test_failed_lifespan():
    """A stage that cannot start lets nothing pass, and is tried again."""
    async with Pipeline(MemoryStore()) as pipeline:
        pipeline.register(Resource(failures=1))
        outcomes = [await pipeline.process(batch("a"), CTX) for _ in range(2)]
    assert [(o.status, o.reason) for o in outcomes] == [
        ("errored", "lifespan_failed"),
        ("stored", None),
    ]


async def test_no_reentry():
    """Calling the pipeline from its own stage raises, also from a task that the stage starts."""

    async def stage(found, ctx):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(inner)
        return found

    async def inner():
        with pytest.raises(RuntimeError, match="its own pipeline"):
            await pipeline.process(batch("b"), CTX)

    async with Pipeline(store := MemoryStore()) as pipeline:
        pipeline.register(stage)
        await pipeline.process(batch("a"), CTX)
    assert saved(store) == ["a"]


async def test_misuse():
    """Mistakes in the host raise at once."""
    with pytest.raises(TypeError, match="open_store"):
        Pipeline("memory.db")
    with pytest.raises(ValueError, match="backlog is 0"):
        Pipeline(MemoryStore(), backlog=0)
    with pytest.raises(ValueError, match="unknown reason"):
        Pipeline(MemoryStore(), notices={"x": "outage"})
    async with Pipeline(MemoryStore()) as pipeline:
        with pytest.raises(TypeError, match="not NoneType"):
            await pipeline.process(None, CTX)
    with pytest.raises(RuntimeError, match="not open"):
        await pipeline.submit("", CTX)
    with pytest.raises(RuntimeError, match="entered once"):
        await pipeline.__aenter__()
    assert [outcome async for outcome in pipeline.subscribe()] == []


async def test_subscribers(log):
    """Each subscriber gets every outcome; a slow or closed one affects nobody else."""
    async with Pipeline(MemoryStore()) as pipeline:
        keen, slow, gone = pipeline.subscribe(), pipeline.subscribe(buffer=1), pipeline.subscribe()
        await gone.aclose()
        for title in "abc":
            await pipeline.submit(batch(title), CTX)
    async with keen, slow:
        assert [titles(outcome.batch) async for outcome in keen] == [["a"], ["b"], ["c"]]
        assert len([outcome async for outcome in slow]) == 1
    assert len(events_named(log, "subscriber_lagging")) == 1


async def test_log_event(log):
    """One event a batch, with counts and times and without the memory's text."""

    async def broken(found, ctx):
        raise KeyError(found.observations[0].title)

    async with Pipeline(MemoryStore()) as pipeline:
        pipeline.register(broken)
        await pipeline.process(reply("private", "b"), CTX, claim=RecordingClaim("m1"))
    [entry] = log
    assert entry.pop("total_us") >= entry.pop("stage_us")["broken"] >= 0
    assert entry.pop("error_at").startswith("pipeline/test_pipeline.py:")
    assert entry == {
        "event": "writegate.batch",
        "log_level": "error",
        "status": "errored",
        "claim": "confirmed",
        "claim_id": "m1",
        "scope": "lead",
        "project": "shop",
        "session": "s1",
        "stage": "broken",
        "reason": "exception",
        "error": "KeyError",
        "observations_in": 2,
        "observations_out": 0,
    }


async def test_stall(log):
    """A long run of trouble warns once, and its end is logged."""
    async with Pipeline(MemoryStore(), stall_after=3) as pipeline:
        for text in ["chat", "chat", reply("a"), "chat", QUOTA, "chat", "chat", reply("b")]:
            await pipeline.process(text, CTX)
    notes = [(e["event"], e["batches"]) for e in log if e["event"] != "writegate.batch"]
    assert notes == [("writegate.stalled", 3), ("writegate.recovered", 4)]


async def test_idle_sessions_cost_nothing():
    """Memory does not grow with the sessions that have come and gone, even with a broken log."""

    def full_disk(*_):
        raise OSError

    structlog.configure(processors=[full_disk])
    async with Pipeline(MemoryStore()) as pipeline:
        tracemalloc.start()
        for number in range(3000):
            await pipeline.process("", context(str(number)))
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert held < 200_000
