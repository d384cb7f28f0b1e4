"""The public surface as a host uses it. mypy checks this file; nothing runs it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import assert_type

import attrs

import writegate as wg
from writegate.integrations.sync import Bridge
from writegate.testing import MemoryStore, RecordingClaim, run_stage
from writegate_stages import Dedup, PlanScope, evidence_from


class Claim:
    id = "m1"
    attempt = 1

    async def confirm(self) -> None: ...
    async def release(self, seconds: float) -> None: ...


class Store:
    async def save(self, found: wg.Batch, context: wg.Context) -> None: ...


class Retitle(wg.Stage):
    needs = ("history",)

    @asynccontextmanager
    async def lifespan(self, history: wg.History) -> AsyncIterator[None]:
        assert_type((await history.recent("shop"))[0].record, wg.Observation)
        yield

    async def __call__(self, batch: wg.Batch, ctx: wg.Context) -> wg.Batch:
        changed = [attrs.evolve(o, facts=["a"]).with_key("x", "y") for o in batch.observations]
        return attrs.evolve(batch, observations=changed)


async def refuse(batch: wg.Batch, ctx: wg.Context) -> wg.Reject | None:
    return wg.Reject("no", "why")


async def observe(messages: Sequence[wg.Message]) -> wg.Batch | wg.NoBatch:
    return wg.parse_reply(messages[0].body, "end_turn")


async def host() -> None:
    ctx = wg.Context("shop", "s1", "lead", evidence=evidence_from())
    config = wg.load_config("gate.yaml")
    assert_type(config.build("lead"), list[wg.Stage])
    assert_type(config.build(wg.Scope.LEAD, base=Store), list[Store])
    chain = wg.Chain([Retitle(), refuse, Dedup(near="drop"), PlanScope(allow=["src/**"])])
    assert_type(await chain.run(wg.Batch(), ctx), wg.Batch | wg.Reject)
    await run_stage(refuse, wg.Observation(facts=["a"], flags=[wg.Flag("x")]), cwd="/")
    async with wg.open_store("m.db") as store, wg.Pipeline(Store(), config, ledger=store) as gate:
        gate.register(refuse, apply_to="subagent")
        gate.register(refuse, apply_to="all")  # type: ignore[arg-type]
        assert_type((await gate.process("", ctx, claim=Claim())).status, wg.Status)
        await gate.submit(wg.NoBatch("quota"), ctx, claim=await store.inbox.claim())
        async for outcome in gate.subscribe():
            assert_type(outcome, wg.Outcome)
        async for entry in store.ledger.entries(status=wg.Status.REJECTED):
            assert_type(await gate.replay(entry), wg.Outcome | None)
        await wg.Worker(gate, observe).run(drain=True)


async def gated_host(memory: dict[str, str]) -> None:
    async def load() -> dict[str, str]:
        return memory

    gate = wg.Gate([Dedup(), refuse], ledger="gate.db", shadow=True)
    async with gate, gate.write(("users", "ann"), {"a": None}, existing=load, cwd="/") as decision:
        assert_type(decision.refused["a"], wg.Reject)
    with gate.scan("ann", memory) as decision, gate.restore(1, existing=lambda _: memory):
        assert_type(decision.redactions[0].rule, str)
    assert_type(gate.scrub(memory), dict[str, str])


def synchronous_host(bridge: Bridge, ctx: wg.Context) -> None:
    gate = bridge.enter(wg.Pipeline(MemoryStore()))
    assert_type(bridge.call(gate.process, "", ctx, claim=RecordingClaim()), wg.Outcome)
