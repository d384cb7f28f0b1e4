"""The chain, the pipeline, the parser and the stages, beside their peers.

Peers are imported where they are used, so that they stay out of the memory figures.
"""

import json
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace
from xml.etree import ElementTree

import attrs

from benchmarks import corpus
from benchmarks.measure import CTX, Claim, NoOp, Row, Timer, log_as_json, race
from tests.servers import free_port, wait_for_port
from writegate import Batch, Chain, Pipeline, open_store, parse_reply
from writegate_stages import Dedup, PlanScope, Redact

BATCH = corpus.batches(1)[0]
_HOOK_SERVER = """
import sys
from aiohttp import web
async def hook(request):
    return web.json_response(await request.json())
app = web.Application()
app.router.add_post("/", hook)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None, print=None)
"""


def repeated(call, count, check):
    async def contestant():
        with Timer(count) as timer:
            for _ in range(count):
                result = await call()
        assert check(result)
        return timer

    return contestant


async def chain():
    import pluggy
    from langchain.agents.factory import _chain_async_tool_call_wrappers

    stages = [NoOp() for _ in range(5)]
    ours, calls = Chain(stages), [stage.__call__ for stage in stages]

    async def bare(batch, ctx):
        for call in calls:
            batch = await call(batch, ctx)
        return batch

    async def wrapper(request, handler):
        return await handler(request)

    async def innermost(request):
        return request

    composed = _chain_async_tool_call_wrappers([wrapper] * 5)
    manager = pluggy.PluginManager("bench")
    for number in range(5):
        hook = pluggy.HookimplMarker("bench")(lambda batch: batch)
        manager.register(type(f"Plugin{number}", (), {"gate": staticmethod(hook)})())

    async def plugged():
        return manager.hook.gate(batch=BATCH)[4]

    def is_batch(result):
        return result is BATCH

    times = await race(
        9,
        ours=repeated(lambda: ours.run(BATCH, CTX), 20_000, is_batch),
        bare=repeated(lambda: bare(BATCH, CTX), 20_000, is_batch),
        langchain=repeated(lambda: composed(BATCH, innermost), 20_000, is_batch),
        pluggy=repeated(plugged, 20_000, is_batch),
    )
    work = "Chain.run, five no-op stages"
    return [
        Row(work, "a bare await loop", times["ours"], times["bare"], 3),
        Row(work, "LangChain's composer", times["ours"], times["langchain"]),
        Row(work, "pluggy", times["ours"], times["pluggy"]),
    ]


class NoStore:
    async def save(self, batch, ctx):
        pass


def no_op_pipeline():
    gate = Pipeline(NoStore())
    for _ in range(5):
        gate.register(NoOp())
    return gate


def processing(gate, count=2000):
    claim = Claim("message-1")
    return repeated(
        lambda: gate.process(BATCH, CTX, claim=claim),
        count,
        lambda outcome: outcome.status == "stored" and len(outcome.stage_us) == 5,
    )


@contextmanager
def hook_server():
    port = free_port()
    with subprocess.Popen([sys.executable, "-c", _HOOK_SERVER, str(port)]) as server:
        try:
            wait_for_port(port)
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.kill()


async def pipeline():
    import aiohttp
    from faststream import BaseMiddleware
    from faststream.nats import NatsBroker, TestNatsBroker
    from faststream.nats.testing import build_message

    # No logger, no validation, no dependency injection and no decoding: its fastest set-up.
    middlewares = [type(f"NoOp{n}", (BaseMiddleware,), {}) for n in range(5)]
    broker = NatsBroker(logger=None, middlewares=middlewares, apply_types=False)
    handled = SimpleNamespace(count=0)
    subscriber = broker.subscriber("replies", no_reply=True)

    @subscriber
    async def handle(body):
        handled.count += 1

    async with TestNatsBroker(broker):
        message = await build_message(b"batch", "replies")
    subscriber._build_fastdepends_model()  # outside the test broker, so that no mock records calls
    payload = {"observations": [attrs.asdict(o) for o in BATCH.observations]}
    payload = json.loads(json.dumps(payload))

    with hook_server() as url:
        async with (
            no_op_pipeline() as gate,
            no_op_pipeline() as fast,
            aiohttp.ClientSession() as session,
        ):
            log_as_json(fast=True)
            await fast.process(BATCH, CTX)  # a pipeline's first line fixes its logger
            log_as_json()

            async def hooks():
                body = payload
                for _ in range(5):
                    async with session.post(url, json=body) as response:
                        body = await response.json()
                return body

            times = await race(
                11,
                ours=processing(gate),
                fast=processing(fast),
                faststream=repeated(
                    lambda: subscriber.process_message(message), 2000, lambda _: handled.count
                ),
                http=repeated(hooks, 60, lambda body: body == payload),
            )
    assert handled.count == 12 * 2000
    work = "Pipeline.process, five no-op stages"
    return [
        Row(work, "FastStream", times["ours"], times["faststream"], 0.8),
        Row("the same, logging with orjson", "FastStream", times["fast"], times["faststream"]),
        Row(work, "five HTTP hooks (aiohttp)", times["ours"], times["http"], 1 / 40),
    ]


def element_tree(reply):
    body = reply.removeprefix("```xml").removesuffix("```")
    return [
        {
            **{name: block.findtext(name).strip() for name in ("type", "title", "subtitle")},
            "narrative": block.findtext("narrative").strip(),
            **{
                name: tuple([item.text.strip() for item in block.find(name)])
                for name in ("facts", "concepts", "files_read", "files_modified")
            },
        }
        for block in ElementTree.fromstring(f"<reply>{body}</reply>")
    ]


async def parser():
    batches = corpus.batches(500)
    fields = [[attrs.asdict(o, recurse=False) for o in b.observations] for b in batches]
    rows = []
    for name, layout in (("bare", "{}"), ("fenced", "```xml\n{}\n```")):
        replies = [layout.format(corpus.render(batch)) for batch in batches]

        async def ours(replies=replies):
            with Timer(len(replies)) as timer:
                results = [parse_reply(reply) for reply in replies]
            assert results == batches
            return timer

        async def theirs(replies=replies):
            with Timer(len(replies)) as timer:
                results = [element_tree(reply) for reply in replies]
            pairs = zip(sum(results, []), sum(fields, []), strict=True)  # noqa: RUF017
            assert all(found.items() <= expected.items() for found, expected in pairs)
            return timer

        times = await race(15, ours=ours, theirs=theirs)
        rows.append(Row(f"parse_reply, {name}", "ElementTree", *times.values(), 0.6))
    return rows


def built_in_chain():
    return Chain([Redact(), Dedup(), PlanScope(allow=["src/**", "tests/**"])])


async def fill(store, rows):
    for batch in corpus.batches(rows // 500, seed=1, observations=500):
        await store.save(batch, CTX)


def gating(gate, store, fresh):
    """Times the chain alone. Each batch is then committed, so the next has history to read."""

    async def contestant():
        total = Timer(1)
        total.micros = 0
        for batch in (batches := [next(fresh) for _ in range(100)]):
            with Timer(len(batches)) as timer:
                result = await gate.run(batch, CTX)
            assert isinstance(result, Batch)
            assert len(result.observations) == 3
            total.micros += timer.micros
            await store.save(result, CTX)
        return total

    return contestant


async def stages(folder):
    from agent_memory_guard import MemoryGuard

    batches = corpus.batches(800, seed=2)
    detectors, for_guard = MemoryGuard()._detectors, iter(enumerate(batches))

    async def guard():
        texts = [
            (f"{number}.{at}", "\n".join([o.title, o.subtitle, *o.facts, o.narrative, *lists]))
            for number, batch in (next(for_guard) for _ in range(100))
            for at, o in enumerate(batch.observations)
            for lists in [(*o.concepts, *o.files_read, *o.files_modified)]
        ]
        with Timer(100) as timer:
            found = [d.inspect(*text, operation="write") for text in texts for d in detectors]
        assert len(found) == 300 * 7
        return timer

    async with open_store(folder / "stages.db") as store, built_in_chain().open(store) as gate:
        await fill(store, 10_000)
        times = await race(7, ours=gating(gate, store, iter(batches)), theirs=guard)
    work = "Redact, Dedup and PlanScope, 10,000 rows"
    return [Row(work, "agent-memory-guard's detectors", *times.values(), 1)]
