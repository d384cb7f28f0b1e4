"""Gate replies from NATS JetStream: python jetstream_worker.py nats://127.0.0.1:4222"""

import asyncio
import contextlib
import sys

import nats
from nats.js.api import ConsumerConfig

from writegate import Context, Pipeline, Scope, open_store
from writegate.integrations.nats import JetStreamClaim


async def main(url: str) -> None:
    async with await nats.connect(url) as client, open_store("memory.db") as store:
        js = client.jetstream()
        stream = await js.add_stream(name="replies", subjects=["replies.*.*"])
        await js.publish("replies.shop.s1", b"<observation><title>Uses UTC</title></observation>")
        # With one message in flight, a deferred one holds back those behind it.
        in_order = ConsumerConfig(max_ack_pending=1, ack_wait=120)
        consumer = await js.pull_subscribe("replies.*.*", "gate", config=in_order)
        async with Pipeline(store) as pipeline:
            with contextlib.suppress(TimeoutError):  # this example ends when the stream is idle
                while True:
                    [message] = await consumer.fetch(timeout=1)
                    _, project, session = message.subject.split(".")
                    ctx, claim = (
                        Context(project, session, Scope.LEAD),
                        JetStreamClaim(message, stream),
                    )
                    outcome = await pipeline.process(message.data.decode(), ctx, claim=claim)
                    print("outcome:", outcome.status)


asyncio.run(main(sys.argv[1]))
