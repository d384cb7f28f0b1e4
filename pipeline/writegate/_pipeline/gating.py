"""Reach the verdict on a reply: parse it, and run its chain under the stage time-out."""

from collections.abc import Callable
from contextvars import ContextVar
from time import perf_counter_ns

import anyio
import attrs
from anyio.abc import TaskGroup

from writegate._chain import failure, overrun
from writegate._errors import StoreUnavailable
from writegate._pipeline.job import Job, Verdict
from writegate._pipeline.lifespans import Lifespan
from writegate._pipeline.settlement import Settlement
from writegate._protocols import History
from writegate._records import Batch, NoBatch, Reject, Status
from writegate._replies import too_many
from writegate._stage import name_of

#: A longer reply may take long enough to parse that other sessions would feel it.
_PARSE_IN_THREAD = 100_000


@attrs.define
class Judge:
    parse: Callable[[str, str | None], Batch | NoBatch]
    settlement: Settlement
    history: History
    tasks: TaskGroup
    max_observations: int
    timeout: float
    #: The scope of the chain that the current task is in, or was started from.
    _inside: ContextVar[anyio.CancelScope | None] = attrs.field(
        factory=lambda: ContextVar("inside_stage", default=None)
    )

    def is_inside_stage(self) -> bool:
        return self._inside.get() in self.settlement.watchdog.watched

    async def verdict(self, job: Job, lifespans: list[Lifespan]) -> Verdict:
        reply, chain, settlement = job.reply, job.chain, self.settlement
        if isinstance(reply, str):
            if len(reply) > _PARSE_IN_THREAD:
                reply = await anyio.to_thread.run_sync(self.parse, reply, job.finish_reason)
            else:
                reply = self.parse(reply, job.finish_reason)
            job.reply = reply
        if isinstance(reply, Batch):
            if len(reply.observations) > self.max_observations:
                reply = too_many(self.max_observations)
            elif not reply.observations and not reply.summary:
                reply = NoBatch("empty")

        # With nothing to run and nowhere else to save, the commit's own check is enough.
        ledger = settlement.ledger
        if ledger and (chain.stages or settlement.store is not ledger or type(reply) is NoBatch):
            try:
                if await settlement.is_repeat(job):
                    return Verdict(Status.REPEATED)
            except Exception as error:
                return settlement.store_failure(job, error)

        result: Batch | Reject | NoBatch = reply
        if chain.stages:
            result = await self._gate(job, reply, lifespans)
        if isinstance(result, Batch):
            return Verdict(Status.STORED, batch=result, dropped=result.dropped)
        if isinstance(result, NoBatch):
            detail = chain._clean(result.detail)
            return Verdict(result.status, result.reason, detail, error=job.error)
        # A stage that could not read the history has found an outage, not a bad batch.
        if isinstance(result.error, StoreUnavailable):
            return settlement.store_failure(job, result.error)
        return Verdict.of(result)

    async def _gate(
        self, job: Job, reply: Batch | NoBatch, lifespans: list[Lifespan]
    ) -> Batch | Reject | NoBatch:
        chain, watchdog = job.chain, self.settlement.watchdog
        # Also for a reply without a batch: a scrubber may need its resources for the ledger.
        for lifespan in lifespans:
            self.settlement.keeps_history = True
            if not lifespan.is_open and (refusal := await self._open(lifespan)):
                return reply if isinstance(reply, NoBatch) else chain._clean(refusal)
        if isinstance(reply, NoBatch):
            return reply
        job.laps = laps = [perf_counter_ns()]
        with anyio.CancelScope() as scope:
            watchdog.watch(scope, self.timeout, laps)
            token = self._inside.set(scope)
            try:
                return await chain._run(reply, job.ctx, laps, self.timeout * 1e9)
            finally:
                self._inside.reset(token)
                del watchdog.watched[scope]
        laps.append(perf_counter_ns())
        return attrs.evolve(overrun(self.timeout), stage=chain._names[len(laps) - 2])

    async def _open(self, lifespan: Lifespan) -> Reject | None:
        try:
            with anyio.fail_after(self.timeout):
                await lifespan.open(self.tasks, self.history)
        except Exception as error:
            return attrs.evolve(failure("lifespan_failed", error), stage=name_of(lifespan.stage))
        return None
