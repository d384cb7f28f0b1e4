"""A gate needs no set-up, and holds a namespace among threads, loops and tasks."""

import asyncio
import contextvars
import gc
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import anyio
import pytest
import trio

from tests.gate.conftest import apply, entries_in, no_drafts
from tests.samples import ledger
from writegate import ConfigError, Gate, Stage
from writegate_stages import Dedup


class Resource(Stage):
    def __init__(self):
        self.states, self.threads = [], []
        self.closed = threading.Event()

    @asynccontextmanager
    async def lifespan(self, history):
        self.states.append("open")
        yield
        self.states.append("closed")
        self.closed.set()

    async def __call__(self, found, ctx):
        self.threads.append(threading.current_thread())
        return found


def test_any_thread_and_either_loop(host):
    """Of many writers of one fact at once, exactly one stores it."""
    host = host(Dedup())

    async def load():
        await anyio.lowlevel.checkpoint()
        return host.memory

    async def write_async(key):
        async with host.gate.write(("users", "ann"), {key: "Likes tea"}, existing=load) as decision:
            await anyio.lowlevel.checkpoint()
            apply(host.memory, decision)

    def write(key):
        if key % 3:
            anyio.run(write_async, key, backend=("asyncio", "trio")[key % 3 - 1])
            return
        with host.gate.write(("users", "ann"), {key: "Likes tea"}, existing=load) as decision:
            apply(host.memory, decision)

    with ThreadPoolExecutor(9) as threads:
        list(threads.map(write, range(18)))
    assert (len(host.memory), len(host.entries())) == (1, 17)


@pytest.mark.anyio
async def test_namespace_is_held_until_the_block_ends():
    """`existing` is called under the hold. Other namespaces go on, and a waiter may give up."""
    gate, events, inside, may_leave = Gate([Dedup()]), [], anyio.Event(), anyio.Event()

    async def write(namespace, name):
        def load():
            events.append(f"load {name}")
            return {}

        async with gate.write(namespace, {"a": name}, existing=load):
            if name == "first":
                inside.set()
                await may_leave.wait()
            events.append(f"write {name}")

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(write, "ann", "first")
        await inside.wait()
        with anyio.move_on_after(0.01):
            await write("ann", "impatient")
        tasks.start_soon(write, "ann", "second")
        await write("bob", "other")
        may_leave.set()
    names = ["load first", "load other", "write other", "write first", "load second"]
    assert events == [*names, "write second"]


@pytest.mark.anyio
async def test_cancelled_while_a_stage_runs(log):
    """The stage is cancelled too, nothing is logged as stored, and the namespace is free."""
    began, ended = threading.Event(), threading.Event()

    async def stage(found, ctx):
        if found.observations[0].narrative == "hang":
            began.set()
            try:
                await anyio.sleep_forever()
            finally:
                ended.set()
        return found

    async def write(text):
        async with gate.write("n", {"a": text}):
            pass

    gate = Gate([stage])
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(write, "hang")
        await anyio.to_thread.run_sync(began.wait, 10)
        tasks.cancel_scope.cancel()
    await write("fine")
    assert (ended.wait(10), [entry["status"] for entry in log]) == (True, ["stored"])


@pytest.mark.anyio
async def test_on_the_callers_loop(memory):
    """Stages run there, also for other threads, and the gate can be bare before and after."""
    gate = Gate([resource := Resource(), no_drafts], ledger=memory)

    def write_blocking():
        with gate.write("n", {"a": "a draft"}):
            pass

    write_blocking()
    async with gate:
        async with gate.write("n", {"a": "x"}):
            pass
        await anyio.to_thread.run_sync(write_blocking)
        with pytest.raises(RuntimeError, match="use `async with`"):
            write_blocking()
        with pytest.raises(RuntimeError, match="already"):
            await gate.__aenter__()
    write_blocking()
    gate.close()
    here = threading.current_thread()
    assert [thread is here for thread in resource.threads] == [False, True, True, False]
    assert (resource.states, len(await ledger(memory))) == (["open", "closed"] * 3, 1)


@pytest.mark.anyio
async def test_stage_that_cannot_start_on_entering():
    """`async with` starts the stages at once, and says which one failed."""

    class Broken(Resource):
        def lifespan(self, history):
            raise ConnectionError

    with pytest.raises(ConfigError, match="Broken cannot start"):
        await Gate([Broken()]).__aenter__()


@pytest.mark.anyio
async def test_stage_sees_the_callers_context_variables():
    """A request id that the host has bound reaches the stage, whatever the caller's loop."""
    request, seen = contextvars.ContextVar("request"), []

    async def stage(found, ctx):
        await anyio.sleep(0)
        seen.append(request.get())
        return found

    request.set("r1")
    async with Gate([stage]).write("n", {"a": "x"}):
        assert seen == ["r1"]


def test_waits_that_could_never_end():
    """Each raises, and names the way out."""

    async def reenter(found, ctx):
        async with gate.write("other", {}):
            return found

    gate = Gate([reenter])
    with gate.write("n", {"a": "x"}) as decision:
        assert "its own gate" in decision.refused["a"].detail
        with pytest.raises(RuntimeError, match="enclosing block"), gate.write("n", {}):
            pass

    async def blocking():
        with gate.write("n", {}):
            pass

    async def main():
        async with gate.write("n", {}):
            await asyncio.create_task(blocking())

    with pytest.raises(RuntimeError, match="use `async with`"):
        asyncio.run(main())
    with (block := gate.write("n", {})):
        pass
    with pytest.raises(RuntimeError, match="entered once"), block:
        pass


def test_close():
    """It ends the lifespans, may be repeated, and refuses further writes."""
    gate = Gate([resource := Resource()])
    with gate.write("n", {"a": "x"}):
        pass
    gate.close()
    gate.close()
    assert (resource.states, resource.threads[0].daemon) == (["open", "closed"], True)
    with pytest.raises(RuntimeError, match="closed"), gate.write("n", {"a": "x"}):
        pass


def test_forgotten_gate_stops():
    """Its thread ends once nothing refers to it."""
    with Gate([resource := Resource()]).write("n", {"a": "x"}):
        gc.collect()
        assert resource.states == ["open"]
    gc.collect()
    assert resource.closed.wait(10)


def test_ledger_in_memory_and_after_a_change_of_folder(tmp_path, monkeypatch):
    """Both mean one ledger for the gate's whole life."""
    monkeypatch.chdir(tmp_path)
    gates = [Gate([no_drafts], ledger=name) for name in (":memory:", "gate.db")]
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    for gate in gates:
        with gate.write("n", {"a": "draft 1", "b": "draft 2"}) as decision:
            pass
        with gate.restore(decision.entry_ids["a"]) as restored:
            assert restored.changes == {"a": "draft 1"}
    assert [entry.key for entry in entries_in(tmp_path / "gate.db")] == ["b"]


FORKS = """
import os, sys
from writegate import Gate
from writegate_stages import Dedup

gate = Gate([Dedup()], ledger=sys.argv[1])

def repeat(key):
    with gate.write("n", {key: "Likes tea"}, existing={"old": "likes tea."}) as decision:
        assert decision.refused[key].detail == 'repeats "old"'

repeat("before")
with gate.write("n", {}):
    if (child := os.fork()) == 0:
        repeat("child")
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
repeat("after")
"""


def test_fork_and_exit(tmp_path):
    """The child of a fork has a working gate, and an unclosed gate lets the process end."""
    words = [sys.executable, "-c", FORKS, tmp_path / "gate.db"]
    subprocess.run(words, check=True, timeout=60, capture_output=True)
    assert [file.name for file in tmp_path.iterdir()] == ["gate.db"]
    assert [entry.key for entry in entries_in(tmp_path / "gate.db")] == ["before", "child", "after"]


@pytest.mark.parametrize("library", ["asyncio", "trio"])
def test_on_a_loop_that_anyio_did_not_start(library, tmp_path):
    """Writes, refusals and a cancellation work under the library's own `run`."""

    async def waits(batch, ctx):
        if batch.observations[0].narrative == "wait":
            entered.set()
            await anyio.sleep_forever()
        return batch

    async def write(gate, text):
        async with gate.write("ann", {"new": text}, existing={"old": "Likes tea"}) as decision:
            return decision.changes

    async def main():
        nonlocal entered
        entered = anyio.Event()
        async with Gate([waits, Dedup()], ledger=tmp_path / "gate.db") as gate:
            with anyio.fail_after(30):
                async with anyio.create_task_group() as group:
                    group.start_soon(write, gate, "wait")
                    await entered.wait()
                    group.cancel_scope.cancel()
                return [await write(gate, text) for text in ("Likes tea", "Has a cat")]

    entered = None
    run = {"asyncio": lambda main: asyncio.run(main()), "trio": trio.run}[library]
    assert run(main) == [{}, {"new": "Has a cat"}]
