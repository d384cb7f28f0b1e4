"""Tell the log and the subscribers what became of each batch."""

from time import perf_counter_ns
from typing import Literal

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream

from writegate._log import Log, error_fields
from writegate._pipeline.job import Job, Verdict
from writegate._records import Batch, Outcome, Status

#: The outcomes in which nothing was judged, and the level that each is logged at.
_TROUBLE = {
    Status.UNPARSED: "warning",
    Status.DEFERRED: "warning",
    Status.ERRORED: "error",
    Status.ABANDONED: "error",
}
_MAX_REASON = 80


def outcome_of(
    job: Job, verdict: Verdict, claim: Literal["confirmed", "released"] | None
) -> Outcome:
    batch, laps, clean = verdict.batch, job.laps, job.chain._clean
    if not batch and isinstance(job.reply, Batch) and verdict.status is not Status.REPEATED:
        batch = clean(job.reply)
    return Outcome(
        status=verdict.status,
        context=clean(job.ctx),
        claim=claim,
        stage=verdict.stage,
        reason=verdict.reason,
        detail=verdict.detail,
        batch=batch,
        dropped=verdict.dropped,
        ids=tuple(verdict.ids),
        stage_us={
            name: (end - start) // 1000
            for name, start, end in zip(job.chain._names, laps, laps[1:], strict=False)
        },
    )


class Reporter:
    def __init__(self, log: Log, stall_after: int) -> None:
        self._log, self._stall_after = log, stall_after
        self._troubles = 0
        #: Each subscriber, and whether it is missing outcomes at present.
        self.subscribers: dict[MemoryObjectSendStream[Outcome], bool] = {}

    def subscribe(self, buffer: int) -> MemoryObjectReceiveStream[Outcome]:
        send, receive = anyio.create_memory_object_stream[Outcome](buffer)
        self.subscribers[send] = False
        return receive

    def close(self) -> None:
        while self.subscribers:
            self.subscribers.popitem()[0].close()

    def report(self, job: Job, outcome: Outcome, error: BaseException | None) -> None:
        status, ctx, batch = outcome.status, job.ctx, outcome.batch
        fields = {
            "status": str(status),
            "claim": outcome.claim,
            "claim_id": ctx.claim_id,
            "scope": str(ctx.scope),
            "project": ctx.project,
            "session": ctx.content_session_id,
            "stage": outcome.stage,
            "reason": outcome.reason and outcome.reason[:_MAX_REASON],
            "observations_in": len(job.reply.observations) if isinstance(job.reply, Batch) else 0,
            "observations_out": len(batch.observations) if batch and status == "stored" else 0,
            "total_us": (perf_counter_ns() - job.arrived) // 1000,
            "stage_us": outcome.stage_us,
        }
        if error:
            fields |= error_fields(error)
        trouble = status in _TROUBLE
        self._log.write(_TROUBLE[status] if trouble else "info", "writegate.batch", fields)
        if trouble or self._troubles:
            self._watch_for_stall(outcome, trouble)
        if self.subscribers:
            self._publish(outcome)

    def _watch_for_stall(self, outcome: Outcome, trouble: bool) -> None:
        """A notice that nobody has seen before looks like chatter, but chatter does not last."""
        if outcome.status is Status.REPEATED or outcome.reason == "cancelled":
            return
        if trouble:
            self._troubles += 1
            if self._troubles == self._stall_after:
                last = {"status": str(outcome.status), "reason": outcome.reason}
                self._log("warning", "writegate.stalled", batches=self._troubles, **last)
            return
        if self._troubles >= self._stall_after:
            self._log("info", "writegate.recovered", batches=self._troubles)
        self._troubles = 0

    def _publish(self, outcome: Outcome) -> None:
        for send, lagging in list(self.subscribers.items()):
            try:
                send.send_nowait(outcome)
            except anyio.WouldBlock:
                self.subscribers[send] = True
                if not lagging:
                    self._log("warning", "writegate.subscriber_lagging")
            except anyio.BrokenResourceError:
                del self.subscribers[send]
                send.close()
            else:
                # Warn again only after it has caught up, not each time that it frees one place.
                self.subscribers[send] = lagging and send.statistics().current_buffer_used > 1
