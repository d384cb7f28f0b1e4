"""A worker that is cancelled, or whose observer tries to end the process."""

import asyncio

import anyio
import pytest

from tests.samples import CTX, context, ledger, reply, sql, stored_titles
from writegate import Message, Pipeline, Worker, open_store

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("anyio_backend", ["asyncio"])
@pytest.mark.parametrize("cancels", [1, 3])
async def test_native_cancellation_leaves_no_lease(tmp_path, cancels):
    """At whichever turn of the loop Task.cancel() comes, nothing stays leased or is charged."""

    async def observer(messages):
        await asyncio.sleep(0)
        return reply("a")

    path = tmp_path / "m.db"
    async with open_store(path) as store, Pipeline(store) as pipeline:
        for turns in range(40):
            await store.inbox.enqueue(*(Message(str(turns), context(s), "") for s in "ab"))
            task = asyncio.create_task(Worker(pipeline, observer).run())
            for _ in range(turns):
                await asyncio.sleep(0)
                if turns % 2:
                    await store.inbox.count()
            for _ in range(cancels):
                task.cancel()
                await asyncio.sleep(0)
            await asyncio.wait([task])
            await store.ledger.prune([])  # Whatever the worker handed over is done after this.
            assert sql(path, "SELECT * FROM lanes WHERE lease NOTNULL OR attempts") == []


class Panic(BaseException):
    pass


@pytest.mark.parametrize("error", [SystemExit(3), Panic()], ids=repr)
async def test_observer_that_exits(memory, error):
    """That message ends in the ledger, and the next one is stored."""

    async def observer(messages):
        if messages[0].id == "poison":
            raise error
        return reply("good")

    await memory.inbox.enqueue(Message("poison", CTX, ""), Message("good", CTX, ""))
    with anyio.fail_after(30):
        async with Pipeline(memory, max_attempts=1) as pipeline:
            await Worker(pipeline, observer).run(drain=True)
    assert [entry.reason for entry in await ledger(memory)] == ["observer_failed"]
    assert await stored_titles(memory) == ["good"]


async def test_observer_that_changes_a_message(memory):
    """The ledger's source is the message as it was queued."""

    async def observer(messages):
        return messages[0].body.pop("output")

    await memory.inbox.enqueue(Message("a", CTX, {"output": "no record"}))
    async with Pipeline(memory) as pipeline:
        await Worker(pipeline, observer).run(drain=True)
    assert [entry.source for entry in await ledger(memory)] == [[{"output": "no record"}]]
