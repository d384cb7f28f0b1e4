import subprocess
import sys
import uuid
from datetime import timedelta

import anyio
import pytest

from tests import servers
from tests.conftest import need, server
from tests.samples import CTX, QUOTA, ROOT, reply, stored_titles
from writegate import Pipeline, Reject, open_store

need("nats")
import nats

from writegate.integrations.nats import JetStreamClaim

pytestmark = pytest.mark.anyio

KILLED_BEFORE_ACK = """
import os, sys, anyio, nats
from tests.samples import CTX
from writegate import Pipeline, open_store
from writegate.integrations.nats import JetStreamClaim

class Doomed(JetStreamClaim):
    async def confirm(self):
        os.kill(os.getpid(), 9)

async def main(url, name, path):
    js = (await nats.connect(url)).jetstream()
    [message] = await (await js.pull_subscribe_bind("gate", name)).fetch()
    async with open_store(path) as store, Pipeline(store) as pipeline:
        claim = Doomed(message, await js.stream_info(name))
        await pipeline.process(message.data.decode(), CTX, claim=claim)

anyio.run(main, *sys.argv[1:])
"""


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Queue:
    def __init__(self, js):
        self.js, self.name = js, uuid.uuid4().hex

    async def create(self, text):
        await self.js.add_stream(name=self.name, subjects=[self.name])
        await self.js.add_consumer(self.name, durable_name="gate", ack_wait=1)
        self.subscription = await self.js.pull_subscribe_bind("gate", self.name)
        await self.js.publish(self.name, text.encode())

    async def gate(self, pipeline):
        [message] = await self.subscription.fetch(timeout=10)
        self.claim = JetStreamClaim(message, await self.js.stream_info(self.name))
        return (await pipeline.process(message.data.decode(), CTX, claim=self.claim)).status

    async def stays_empty(self):
        with pytest.raises(TimeoutError):
            await self.subscription.fetch(timeout=1.5)
        return (await self.js.consumer_info(self.name, "gate")).num_ack_pending == 0


@pytest.fixture
async def queue(nats_url):
    async with await nats.connect(nats_url) as client:
        yield Queue(client.jetstream())


async def test_rejected_is_not_redelivered(queue, memory):
    """A rejected batch is acknowledged."""

    async def refuse(found, ctx):
        return Reject("no")

    await queue.create(reply("a"))
    async with Pipeline(memory) as pipeline:
        pipeline.register(refuse)
        assert await queue.gate(pipeline) == "rejected"
    assert await queue.stays_empty()


async def test_deferred_is_redelivered(queue, memory):
    """A deferred batch comes again, under the same id and with the next attempt."""
    await queue.create(QUOTA)
    async with Pipeline(memory, retry_delay=0.05) as pipeline:
        seen = [(await queue.gate(pipeline), queue.claim.id, queue.claim.attempt) for _ in "12"]
    assert seen == [("deferred", queue.claim.id, 1), ("deferred", queue.claim.id, 2)]


async def test_kill_between_commit_and_ack(queue, nats_url, tmp_path):
    """The redelivery is a repeat, and nothing is stored twice."""
    await queue.create(reply("a"))
    words = [sys.executable, "-c", KILLED_BEFORE_ACK, nats_url, queue.name, str(tmp_path / "m.db")]
    assert (
        await anyio.run_process(words, cwd=ROOT, check=False, stderr=subprocess.STDOUT)
    ).returncode == -9
    async with open_store(tmp_path / "m.db") as store, Pipeline(store) as pipeline:
        assert (await queue.gate(pipeline), await stored_titles(store)) == ("repeated", ["a"])
    assert await queue.stays_empty()


async def test_recreated_stream(queue, memory):
    """The first message of a recreated stream is no repeat of the old one's first."""
    async with Pipeline(memory) as pipeline:
        for title in "ab":
            await queue.create(reply(title))
            await queue.gate(pipeline)
            await queue.js.delete_stream(queue.name)
    assert await stored_titles(memory) == ["a", "b"]


async def test_id_outlasts_restarts_and_updates(tmp_path):
    """A message keeps its id when the server restarts and gives its stream a new creation time."""
    ids = set()
    for start in range(3):
        with server(servers.nats_server(tmp_path)) as url:
            async with await nats.connect(url) as client:
                js = client.jetstream()
                if start == 0:
                    await js.add_stream(name="replies", subjects=["replies"])
                    await js.publish("replies", b"a")
                await js.update_stream(name="replies", subjects=["replies"], max_msgs=10 + start)
                subscription = await js.pull_subscribe("replies", f"gate{start}")
                [message] = await subscription.fetch(timeout=10)
                stream = await js.stream_info("replies")
                ids.add(JetStreamClaim(message, stream).id)
                # Not every version of the server changes it.
                stream.created += timedelta(seconds=1)
                ids.add(JetStreamClaim(message, stream).id)
    assert len(ids) == 1
