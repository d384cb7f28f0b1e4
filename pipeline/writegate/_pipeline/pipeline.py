"""The pipeline: from a reply to a settled claim."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from time import perf_counter_ns
from types import TracebackType
from typing import Self

import anyio
from anyio.abc import ObjectReceiveStream
from anyio.lowlevel import cancel_shielded_checkpoint, checkpoint_if_cancelled

from writegate._chain import failure
from writegate._concurrency import is_failure, service, task_group
from writegate._config import ApplyTo, Config, check_apply_to
from writegate._limits import MAX_REPLY_BYTES
from writegate._log import Log
from writegate._pipeline.gating import Judge
from writegate._pipeline.job import Job, Verdict
from writegate._pipeline.ledger_entries import was_cut
from writegate._pipeline.registry import Roster, build
from writegate._pipeline.reporting import Reporter, outcome_of
from writegate._pipeline.sessions import Lanes, Ticket
from writegate._pipeline.settlement import Settlement
from writegate._pipeline.timeouts import Watchdog
from writegate._protocols import Claim, Store
from writegate._records import (
    Batch,
    Context,
    LedgerEntry,
    NoBatch,
    Outcome,
    Scope,
    Status,
    replaced,
)
from writegate._replies import MAX_OBSERVATIONS, parse_reply
from writegate._sql.store import SqlStore
from writegate._stage import StageLike

Reply = str | Batch | NoBatch


class Pipeline:
    """Gates replies into a store and settles their claims. Use it with `async with`.

    `ledger` pairs a host's own store with a built-in one. Times are in seconds. `notices` and
    the two `max_` limits on replies are those of `parse_reply`.
    """

    def __init__(
        self,
        store: Store,
        config: Config | None = None,
        *,
        ledger: SqlStore | None = None,
        stage_timeout: float = 30,
        commit_timeout: float = 30,
        max_attempts: int = 5,
        retry_delay: float = 1,
        backlog: int = 1024,
        session_backlog: int = 64,
        stall_after: int = 20,
        notices: Mapping[str, str] | None = None,
        max_reply_bytes: int = MAX_REPLY_BYTES,
        max_observations: int = MAX_OBSERVATIONS,
    ) -> None:
        _check_positive(
            stage_timeout=stage_timeout,
            commit_timeout=commit_timeout,
            max_attempts=max_attempts,
            retry_delay=retry_delay,
            backlog=backlog,
            session_backlog=session_backlog,
            stall_after=stall_after,
            max_reply_bytes=max_reply_bytes,
            max_observations=max_observations,
        )
        if not callable(getattr(store, "save", None)):
            raise TypeError("a store has a save() method; for a path, use `async with open_store`")
        for pattern, reason in (notices or {}).items():  # fail now, not at the first notice
            re.compile(pattern)
            NoBatch(reason)
        self._parse = partial(
            parse_reply,
            notices=notices and dict(notices),
            max_reply_bytes=max_reply_bytes,
            max_observations=max_observations,
        )
        self._max_observations, self._stage_timeout = max_observations, stage_timeout
        self._log = Log()
        self._settlement = Settlement(
            store,
            ledger or (store if isinstance(store, SqlStore) else None),
            Watchdog(min(stage_timeout, commit_timeout)),
            self._log,
            max_attempts,
            retry_delay,
            commit_timeout,
        )
        self._lanes = Lanes(backlog, session_backlog)
        self._reporter = Reporter(self._log, stall_after)
        self._roster = Roster(build(config), self._log)
        self._life = self._live()
        self._state = "new"

    async def __aenter__(self) -> Self:
        if self._state != "new":
            raise RuntimeError("a pipeline is entered once; make a new one")
        self._state = "starting"
        await self._life.__aenter__()
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        await self._life.__aexit__(kind, error, traceback)

    def register(self, stage: StageLike, apply_to: ApplyTo | Scope = "both") -> None:
        """Add a stage after the configured ones, and after those registered before it."""
        self._roster.replace([*self._roster.registered, (stage, check_apply_to(apply_to))])

    def unregister_all(self) -> None:
        """Remove the registered stages. The configured ones stay."""
        self._roster.replace([])

    async def reload(self, config: Config | None) -> None:
        """Replace the configured stages. If that fails, the running chains stay in place."""
        self._check_open()
        configured = await anyio.to_thread.run_sync(build, config)
        await self._roster.reconfigure(configured, self._judge.tasks, self._judge.history)

    async def process(
        self,
        batch_or_reply: Reply,
        ctx: Context,
        *,
        claim: Claim | None = None,
        finish_reason: str | None = None,
        source: object = None,
    ) -> Outcome:
        """Gate one reply, settle its claim and return the outcome.

        `source` is the work behind the reply. It is kept with any ledger entry, so that it can
        be queued again.
        """
        return await self._run(*self._arrive(batch_or_reply, ctx, claim, finish_reason, source))

    async def submit(
        self,
        batch_or_reply: Reply,
        ctx: Context,
        *,
        claim: Claim | None = None,
        finish_reason: str | None = None,
        source: object = None,
    ) -> None:
        """Like `process`, but return as soon as the backlog has room for the reply."""
        job, ticket = self._arrive(batch_or_reply, ctx, claim, finish_reason, source)
        try:
            await self._lanes.request_room(ticket).wait()
        except BaseException as cancellation:
            job.interruption = cancellation
        if self._state not in ("open", "draining") and not job.interruption:
            job.interruption = RuntimeError("the pipeline was cancelled; the claim is released")
        if job.interruption:  # this releases the claim, and raises
            await self._run(job, ticket)
        self._submitted.start_soon(self._run, job, ticket)

    def subscribe(self, buffer: int = 10_000) -> ObjectReceiveStream[Outcome]:
        """A stream of every outcome from now on, which ends with the pipeline.

        A subscriber that is `buffer` outcomes behind misses new ones until it has caught up.
        """
        stream = self._reporter.subscribe(buffer)
        if self._state == "closed":
            self._reporter.close()
        return stream

    async def replay(self, entry: LedgerEntry, *, dry_run: bool = False) -> Outcome | None:
        """Send a ledger entry through today's chain; None if it holds no record to send.

        The entry leaves the ledger in the transaction that stores it, so a second replay is
        `repeated`. One that is refused again stays, with the new reason. A dry run returns the
        outcome that a replay would have.
        """
        if self._settlement.ledger is None:
            raise RuntimeError("this pipeline has no ledger to replay from")
        # Part of a text, or one that the provider refused, must not be stored as if it were whole.
        unfit = entry.reason == "refused" or was_cut(entry.text or "")
        batch = None if unfit else entry.batch or self._parse(entry.text or "")
        if not isinstance(batch, Batch):
            return None
        job, ticket = self._arrive(batch, entry.context, None, None, None)
        # A host's store has seen the first claim id, and would take this for a repeat.
        job.ctx = replaced(entry.context, claim_id=f"{entry.context.claim_id or ''}#{entry.id}")
        job.replays = entry
        return await self._run(job, ticket, dry_run)

    def _arrive(
        self, reply: Reply, ctx: Context, claim: Claim | None, finish: str | None, source: object
    ) -> tuple[Job, Ticket]:
        self._check_open()
        if self._judge.is_inside_stage():
            raise RuntimeError("a stage cannot call its own pipeline: it would wait for itself")
        if not isinstance(reply, Reply):
            raise TypeError(f"a reply is text, a Batch or a NoBatch, not {type(reply).__name__}")
        claim_id = None if claim is None else str(claim.id)
        if claim_id != ctx.claim_id:
            ctx = replaced(ctx, claim_id=claim_id)
        chain = self._roster.current.by_scope[ctx.scope]
        job = Job(reply, ctx, claim, finish, source, perf_counter_ns(), chain)
        return job, self._lanes.enter((ctx.project, ctx.content_session_id))

    async def _run(self, job: Job, ticket: Ticket, dry_run: bool = False) -> Outcome:
        chains = None
        try:
            try:
                if job.interruption:
                    raise job.interruption
                if ticket.turn:
                    await ticket.turn.wait()
                chains = self._roster.current
                chains.users += 1
                job.chain = chains.by_scope[job.ctx.scope]
                verdict = await self._judge.verdict(job, chains.lifespans[job.ctx.scope])
                await checkpoint_if_cancelled()
            except BaseException as error:
                if error is not job.interruption and is_failure(error):
                    verdict = Verdict.of(job.chain._clean(failure("exception", error)))
                else:
                    job.interruption, verdict = error, Verdict(Status.DEFERRED, "cancelled")
            if dry_run and not job.interruption:
                return outcome_of(job, await self._settlement.preview(job, verdict), None)
            verdict, claim = await self._settlement.settle(job, verdict)
            outcome = outcome_of(job, verdict, claim)
            self._reporter.report(job, outcome, verdict.error)
        finally:
            if chains:
                chains.leave()
            self._lanes.leave(ticket)
        if job.interruption:
            raise job.interruption
        if self._reporter.subscribers:  # a caller that never has to wait would starve them
            await cancel_shielded_checkpoint()
        return outcome

    @asynccontextmanager
    async def _live(self) -> AsyncIterator[None]:
        settlement, store = self._settlement, self._settlement.store
        history = store if isinstance(store, SqlStore) else settlement.recent
        try:
            async with service(settlement.watchdog.run), task_group() as holders:
                limits = (self._max_observations, self._stage_timeout)
                self._judge = Judge(self._parse, settlement, history, holders, *limits)
                try:
                    await self._roster.open(self._roster.current, holders, history)
                    async with self._serving():
                        yield
                finally:
                    self._state = "closed"
                    # Callers in other tasks were not cancelled with us, and still need all this.
                    with anyio.CancelScope(shield=True):
                        await self._lanes.drain()
                    self._roster.close()
        finally:
            self._reporter.close()

    @asynccontextmanager
    async def _serving(self) -> AsyncIterator[None]:
        """Drains also when the host's block fails. Only a cancellation cuts that short."""
        async with task_group() as self._submitted:
            self._state = "open"
            try:
                try:
                    yield
                except Exception:
                    await self._drain()
                    raise
                await self._drain()
            finally:
                self._state = "closed"

    async def _drain(self) -> None:
        self._state = "draining"
        await self._lanes.drain()

    def _check_open(self) -> None:
        if self._state != "open":
            raise RuntimeError("the pipeline is not open; use it inside its `async with`")


def _check_positive(**values: float) -> None:
    for name, value in values.items():
        if not value > 0:
            raise ValueError(f"{name} is {value!r}; it must be above 0")
