"""Claim messages from an inbox, have them observed, and gate the replies."""

import math
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

import anyio
from anyio.abc import TaskGroup

from writegate._chain import failure
from writegate._concurrency import is_failure, service, task_group
from writegate._errors import InputError, StoreError, StoreUnavailable
from writegate._log import error_fields
from writegate._pipeline import Pipeline, Reply
from writegate._records import REASONS, Message, NoBatch, Outcome, Status
from writegate._sources.events import content_of
from writegate._sql.inbox import InboxClaim
from writegate._worker.outages import Outages

Observer = Callable[[Sequence[Message]], Awaitable[Reply]]

_POLL = 0.25
OUTAGES = [name for name, reason in REASONS.items() if reason.is_outage]


class Worker:
    """Works through the inbox of a pipeline's built-in store. Any number may share one inbox.

    `observer` is the host's model call: it gets up to `batch_size` messages of one session and
    returns the reply. Without one, each message is a reply already. `concurrency` sessions are
    served at once, each under a `lease` of so many seconds that is renewed while work goes on.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        observer: Observer | None = None,
        *,
        concurrency: int = 16,
        batch_size: int = 1,
        lease: float = 30,
        observer_timeout: float = 600,
    ) -> None:
        settlement = pipeline._settlement
        if settlement.ledger is None:
            raise ValueError("a worker needs a pipeline with a built-in store or ledger")
        if not all(value > 0 for value in (concurrency, batch_size, lease, observer_timeout)):
            raise ValueError("concurrency, batch_size, lease and observer_timeout must be above 0")
        self._pipeline, self._observer = pipeline, observer
        self._inbox, self._log = settlement.ledger.inbox, settlement.log
        self._max_attempts = settlement.max_attempts
        self._concurrency, self._lease, self._timeout = concurrency, lease, observer_timeout
        self._batch_size = batch_size if observer else 1
        self._outages = Outages(settlement.retry_delay)
        #: The claims under way, with when each was made.
        self._held: dict[InboxClaim, float] = {}
        self._unreleased: list[InboxClaim] = []
        self._stopping = False
        self._changed: anyio.Event | None = None

    async def run(self, *, drain: bool = False) -> None:
        """Work until `stop` is called or, with `drain`, until the inbox is empty.

        Cancelling it releases all messages whose commit has not begun.
        """
        async with service(self._renew), task_group() as tasks:
            while not self._stopping:
                self._changed = changed = anyio.Event()
                wait = await self._fill(tasks)
                if wait is None and drain and not self._held:
                    break
                with anyio.move_on_after(_POLL if wait is None else wait):
                    await changed.wait()

    def stop(self) -> None:
        """Claim nothing more. `run` returns once the work under way is settled."""
        self._stopping = True
        self._notify()

    def _notify(self) -> None:
        if self._changed:
            self._changed.set()

    async def _fill(self, tasks: TaskGroup) -> float | None:
        """Start what can be started. Return how long to wait; None if the inbox is empty."""
        now, outages = anyio.current_time(), self._outages
        if now < outages.resume_at:
            return outages.resume_at - now
        room = self._concurrency - len(self._held)
        if outages.pauses:  # one try at a time, which calls that hang from before must not block
            trying = any(since >= outages.resume_at for since in self._held.values())
            room = min(room, 0 if trying else 1)
        if room <= 0 or any(claim._lane.is_suspect(self._max_attempts) for claim in self._held):
            return math.inf
        try:
            # Left to run out, their leases would count as crashes, and the outage as attempts.
            while self._unreleased:
                await self._unreleased[0].release(self._unreleased[0]._owed or 0)
                del self._unreleased[0]
            # Claiming takes the write lock, so an idle worker looks first.
            if not self._held and ((ready := await self._inbox._ready_in()) is None or ready > 0):
                return ready and min(ready, _POLL)
            with anyio.CancelScope(shield=True):  # or the claims would wait out their lease
                claims = await self._inbox._claim(
                    room, self._batch_size, self._lease, self._max_attempts, idle=not self._held
                )
        except StoreUnavailable as error:
            self._pause("store_unavailable", now, error)
            return 0
        for claim in claims:
            self._held[claim] = now
            tasks.start_soon(self._serve, claim)
        return _POLL

    async def _serve(self, claim: InboxClaim) -> None:
        ctx = claim.context
        message = (ctx.project, ctx.content_session_id, claim.messages[0].id)
        claim._can_change = self._observer is not None
        try:
            asked = anyio.current_time()
            reply, finish_reason, error = await self._reply(claim)
            answered = anyio.current_time()
            claim._is_to_blame = lambda: self._outages.is_to_blame(message, answered)
            job, ticket = self._pipeline._arrive(reply, ctx, claim, finish_reason, None)
            job.error = error
            outcome = await self._pipeline._run(job, ticket)
            self._learn(outcome, claim, asked)
            if outcome.status is not Status.DEFERRED:
                self._outages.forget(message)
        finally:
            del self._held[claim]
            if claim._owed is not None:
                self._unreleased.append(claim)
            self._notify()

    async def _reply(self, claim: InboxClaim) -> tuple[Reply, str | None, BaseException | None]:
        if claim.attempt > self._max_attempts and claim._lane.lease:
            return NoBatch("crashed", "the last worker that held it died or froze"), None, None
        if self._observer is None:
            try:
                return *content_of(claim.messages[0].body), None
            except InputError as error:
                return NoBatch("no_record", f"with no observer, a message {error}"), None, None
        try:
            with anyio.fail_after(self._timeout):
                reply = await self._observer(claim.messages)
            if not isinstance(reply, Reply):
                raise TypeError(f"the observer returned {type(reply).__name__}, not a reply")
        except BaseException as error:
            if is_failure(error):
                return NoBatch("observer_failed", failure("", error).detail), None, error
            claim._counts = not isinstance(error, anyio.get_cancelled_exc_class())
            with anyio.move_on_after(self._lease, shield=True), suppress(StoreError):
                await claim.release(0)
            raise
        return reply, None, None

    def _learn(self, outcome: Outcome, claim: InboxClaim, asked: float) -> None:
        if outcome.status is Status.DEFERRED and outcome.reason in OUTAGES and not claim._counts:
            self._pause(outcome.reason, asked, None)
        elif outcome.reason in (*OUTAGES, "observer_failed", "crashed"):
            return  # no sign either way
        elif self._outages.served(asked):
            self._log("info", "writegate.resumed")

    def _pause(self, reason: str | None, asked: float, error: Exception | None) -> None:
        if seconds := self._outages.pause(asked):
            cause = error_fields(error) if error else {}
            self._log("warning", "writegate.paused", reason=reason, seconds=seconds, **cause)

    async def _renew(self) -> None:
        while True:
            await anyio.sleep(self._lease / 3)
            if self._held:
                # If this keeps failing, the lease runs out, and the commit is fenced off.
                with suppress(StoreError):
                    await self._inbox._renew(self._held, self._lease)
