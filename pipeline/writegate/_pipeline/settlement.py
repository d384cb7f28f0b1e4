"""The settlement table: make a verdict durable, and only then confirm or release its claim."""

import random
import sqlite3
from collections.abc import Awaitable, Callable, Mapping
from operator import attrgetter
from typing import Literal, TypeVar

import anyio
import attrs

from writegate._chain import failure, nothing_left
from writegate._concurrency import is_failure
from writegate._errors import StoreUnavailable
from writegate._log import Log, error_fields
from writegate._pipeline.job import Job, Verdict
from writegate._pipeline.ledger_entries import entries_for
from writegate._pipeline.timeouts import Watchdog
from writegate._protocols import Claim, Store
from writegate._recent_history import Recent
from writegate._records import REASONS, Cause, Status
from writegate._sql import commit, encoding
from writegate._sql.commit import Write
from writegate._sql.inbox import InboxClaim
from writegate._sql.store import SqlStore
from writegate._unique_keys import keys_of, without_conflicts

T = TypeVar("T")

MAX_DELAY = 300
_KEYS = attrgetter("_keys")
_SQLITE_OUTAGES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL)


def backoff(attempt: int, first: float, longest: float) -> float:
    """Doubles with each attempt. The jitter is too small to let a later delay be shorter."""
    return min(first * 2.0 ** min(attempt - 1, 60) * random.uniform(1, 1.25), longest)


@attrs.define
class Settlement:
    store: Store
    ledger: SqlStore | None
    watchdog: Watchdog
    log: Log
    max_attempts: int
    retry_delay: float
    timeout: float
    #: History and unique keys for a host's own store, filled only once a stage has a lifespan.
    recent: Recent = attrs.field(factory=Recent)
    keeps_history: bool = False

    async def is_repeat(self, job: Job) -> bool:
        """A look ahead, to spare stages and stores a repeat. The commit has the last word."""
        if self.ledger is None or job.claim is None:
            return False
        own = self._own(job.claim)
        keys = list(own._hold.keys) if own else [encoding.claim_key(job.ctx, job.claim.id)]
        with anyio.fail_after(self.timeout):
            return bool(await self.ledger._reader.run(lambda db: commit.settled(db, keys)))

    async def settle(
        self, job: Job, verdict: Verdict
    ) -> tuple[Verdict, Literal["confirmed", "released"] | None]:
        """Always returns, within its deadlines, whatever fails and whoever cancels."""
        steps: list[int] = []
        durable = False
        with anyio.CancelScope(shield=True) as scope:
            self.watchdog.watch(scope, self.timeout, steps)
            try:
                verdict = await self._record(job, verdict, scope)
                durable = verdict.status is not Status.DEFERRED
                if durable and job.claim is not None:
                    steps.append(0)
                    await _to_the_end(job, scope, job.claim.confirm)
            except BaseException as error:
                if scope.cancel_called and isinstance(error, anyio.get_cancelled_exc_class()):
                    raise
                if not is_failure(error):
                    job.interruption = error
                if durable:
                    self._claim_failed(job, "confirm", error)
                else:
                    verdict = Verdict(Status.DEFERRED, "cancelled")
            finally:
                del self.watchdog.watched[scope]
        if scope.cancelled_caught:
            late = TimeoutError(f"no answer within {self.timeout:g} s")
            if durable:
                self._claim_failed(job, "confirm", late)
            else:
                verdict = self.store_failure(job, late)
        if job.claim is None:
            return verdict, None
        if durable:
            return verdict, "confirmed"
        await self._release(job, job.claim, verdict)
        return verdict, "released"

    async def preview(self, job: Job, verdict: Verdict) -> Verdict:
        """The verdict once unique keys are taken into account, with nothing written."""
        if not verdict.batch or self.ledger is not self.store or self.ledger is None:
            return _without(job, verdict, self.recent.keys)
        keys = [key for each in verdict.batch.observations for key in keys_of(each, job.ctx)]
        taken = await self.ledger._reader.run(lambda db: commit.taken(db, keys))
        return _without(job, verdict, taken)

    async def _record(self, job: Job, verdict: Verdict, scope: anyio.CancelScope) -> Verdict:
        """Return `deferred` unless all that the verdict calls for is durable."""
        if verdict.status is not Status.DEFERRED:
            try:
                if verdict.batch and self.store is not self.ledger:
                    verdict = await self._save(job, verdict)
                return await self._commit(job, verdict, scope) if self.ledger else verdict
            except BaseException as error:
                if not is_failure(error):
                    raise
                verdict = self.store_failure(job, error)
        if not self._gives_up(job.claim, verdict.reason or ""):
            return verdict
        try:
            return await self._commit(job, attrs.evolve(verdict, status=Status.ABANDONED), scope)
        except Exception as error:
            return self.store_failure(job, error)

    def _gives_up(self, claim: Claim | None, reason: str) -> bool:
        last = (1 if claim is None else claim.attempt) >= self.max_attempts
        if isinstance(claim, InboxClaim):
            last = last or (not claim._can_change and reason != "store_failed")
            fault = claim._charge(reason)
        else:
            fault = REASONS[reason].uses_attempt
        return fault and last and self.ledger is not None

    async def _save(self, job: Job, verdict: Verdict) -> Verdict:
        """Save to a host's own store, where unique keys are as good as this process's memory."""
        keyed = verdict.batch and any(map(_KEYS, verdict.batch.observations))
        if keyed:
            verdict = _without(job, verdict, self.recent.keys)
        if verdict.batch:
            await self.store.save(verdict.batch, job.chain._clean(job.ctx))
            if keyed or self.keeps_history:
                for observation in verdict.batch.observations:
                    self.recent.add(observation, job.ctx)
        return verdict

    async def _commit(self, job: Job, verdict: Verdict, scope: anyio.CancelScope) -> Verdict:
        assert self.ledger
        own = self._own(job.claim)
        with_rows = self.store is self.ledger
        if with_rows:
            verdict = _without(job, verdict, {})
        while True:
            write = Write(
                job.chain._clean(job.ctx),
                verdict.batch if with_rows else None,
                entries_for(job, verdict),
                own._hold if own else None,
                job.replays.id if job.replays else None,
            )
            result = await _to_the_end(job, scope, self.ledger._writer.commit(write).result)
            if result.kind != "conflict":
                break
            verdict = _without(job, verdict, result.taken)
        if result.kind == "lease_lost":
            return Verdict(Status.DEFERRED, "lease_lost")
        if own:
            own._settled = True
        if result.kind == "repeated":
            return Verdict(Status.REPEATED)
        verdict.ids = result.ids
        return verdict

    def _own(self, claim: Claim | None) -> InboxClaim | None:
        """The claim, if it is on the ledger's own inbox. Its messages are settled one by one."""
        if isinstance(claim, InboxClaim) and self.ledger and claim._writer is self.ledger._writer:
            return claim
        return None

    def store_failure(self, job: Job, error: BaseException) -> Verdict:
        outage = isinstance(error, StoreUnavailable | OSError)
        outage = outage or getattr(error, "sqlite_errorcode", 0) & 0xFF in _SQLITE_OUTAGES
        reject = job.chain._clean(failure("store_unavailable" if outage else "store_failed", error))
        return Verdict(Status.DEFERRED, reject.reason, reject.detail, error=error)

    async def _release(self, job: Job, claim: Claim, verdict: Verdict) -> None:
        attempt = claim.attempt
        if isinstance(claim, InboxClaim):
            attempt = claim._lane.deferrals + 1
            claim._counts &= REASONS[verdict.reason or ""].cause in (Cause.MESSAGE, Cause.PROVIDER)
        delay = backoff(attempt, self.retry_delay, max(MAX_DELAY, self.retry_delay))
        try:
            with anyio.fail_after(self.timeout, shield=True):
                await claim.release(0 if verdict.reason == "cancelled" else delay)
        except BaseException as error:
            if not is_failure(error):
                job.interruption = error
            self._claim_failed(job, "release", error)

    def _claim_failed(self, job: Job, action: str, error: BaseException) -> None:
        ctx = job.ctx
        where = {"project": ctx.project, "session": ctx.content_session_id}
        fields = {"action": action, "claim_id": ctx.claim_id, **where, **error_fields(error)}
        self.log("error", "writegate.claim_failed", **fields)


async def _to_the_end(job: Job, scope: anyio.CancelScope, step: Callable[[], Awaitable[T]]) -> T:
    """asyncio's Task.cancel() passes through any shield: take the step up again, and stop after."""
    try:
        return await step()
    except anyio.get_cancelled_exc_class() as cancellation:
        if scope.cancel_called or is_failure(cancellation):
            raise
        job.interruption = cancellation
        return await step()


def _without(job: Job, verdict: Verdict, taken: Mapping[str, int]) -> Verdict:
    """The verdict without the observations whose unique keys are taken."""
    if not verdict.batch:
        return verdict
    batch = without_conflicts(verdict.batch, job.ctx, taken)
    if batch is verdict.batch:
        return verdict
    if batch.observations or batch.summary:
        return Verdict(Status.STORED, batch=batch, dropped=batch.dropped)
    return Verdict.of(nothing_left(batch.dropped))
