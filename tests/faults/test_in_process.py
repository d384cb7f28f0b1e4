"""Random faults and cancellations: every claim is settled exactly once, in session order."""

from contextlib import ExitStack

import anyio
import pytest
from anyio.from_thread import start_blocking_portal
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.samples import batch, context, ledger
from writegate import Pipeline, Reject, StoreUnavailable, open_store
from writegate.testing import RecordingClaim

STAGE = ["pass", "wait", "reject", "raise"]
STORE = ["save", "wait", "outage", "fault"]


class Gate(RuleBasedStateMachine):
    def __init__(self, backend):
        super().__init__()
        self.plans, self.claims, self.scopes = {}, {}, []
        self.saved, self.started, self.waiting = [], [], []
        self.closing = False
        self.stack = ExitStack()
        self.portal = self.stack.enter_context(start_blocking_portal(backend))
        self.store = self.stack.enter_context(
            self.portal.wrap_async_context_manager(open_store(":memory:"))
        )
        self.pipeline = Pipeline(
            self, ledger=self.store, backlog=3, session_backlog=2, max_attempts=2
        )
        self.pipeline.register(self.stage)
        self.serving = ExitStack()
        self.serving.enter_context(self.portal.wrap_async_context_manager(self.pipeline))
        self.futures = []

    async def pause(self):
        if not self.closing:
            self.waiting.append(anyio.Event())
            await self.waiting[-1].wait()

    async def stage(self, found, ctx):
        self.started.append((ctx.content_session_id, int(ctx.claim_id)))
        plan = self.plans[ctx.claim_id][0]
        if plan == "wait":
            await self.pause()
        if plan == "raise":
            raise ValueError
        return Reject("no") if plan == "reject" else found

    async def save(self, found, ctx):
        plan = self.plans[ctx.claim_id][1]
        if plan == "wait":
            await self.pause()
        if plan in ("outage", "fault"):
            raise StoreUnavailable if plan == "outage" else ValueError
        self.saved.append((ctx.content_session_id, int(ctx.claim_id)))

    @rule(
        session=st.sampled_from("ab"),
        plan=st.tuples(st.sampled_from(STAGE), st.sampled_from(STORE)),
        how=st.sampled_from(["process", "submit"]),
        attempt=st.integers(1, 2),
    )
    def send(self, session, plan, how, attempt):
        claim = RecordingClaim(str(len(self.claims)), attempt)
        self.claims[claim.id], self.plans[claim.id] = claim, plan

        async def send(task_status):
            with anyio.CancelScope() as scope:
                self.scopes.append(scope)
                task_status.started()
                await getattr(self.pipeline, how)(batch("a"), context(session), claim=claim)

        self.futures.append(self.portal.start_task(send)[0])

    @rule(at=st.integers(0, 20))
    def cancel(self, at):
        if self.scopes:
            self.portal.call(self.scopes[at % len(self.scopes)].cancel)

    @rule(at=st.integers(0, 20))
    def resume(self, at):
        if self.waiting:
            self.portal.call(self.waiting.pop(at % len(self.waiting)).set)

    @invariant()
    def never_twice(self):
        assert all(c.confirmed + len(c.released) <= 1 for c in self.claims.values())

    def teardown(self):
        async def let_go():
            self.closing = True
            for event in self.waiting:
                event.set()

        with self.stack:
            self.portal.call(let_go)
            for future in self.futures:
                future.result(30)
            self.serving.close()
            kept = [int(e.context.claim_id) for e in self.portal.call(ledger, self.store)]
        assert all(c.confirmed + len(c.released) == 1 for c in self.claims.values())
        confirmed = [int(c.id) for c in self.claims.values() if c.confirmed]
        assert sorted(kept + [number for _, number in self.saved]) == confirmed
        for events in (self.started, self.saved):
            assert sorted(events, key=lambda each: each[0]) == sorted(events)


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_every_claim_is_settled_once(backend):
    """Confirmed claims are exactly those stored or in the ledger; the others are released."""
    run_state_machine_as_test(
        lambda: Gate(backend), settings=settings(max_examples=40, stateful_step_count=30)
    )
