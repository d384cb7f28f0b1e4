"""One reply on its way through the pipeline, and the verdict on it."""

from collections.abc import Sequence

import attrs

from writegate._chain import Chain
from writegate._protocols import Claim
from writegate._records import Batch, Context, Dropped, LedgerEntry, NoBatch, Reject, Status


@attrs.define
class Job:
    reply: str | Batch | NoBatch
    ctx: Context
    claim: Claim | None
    finish_reason: str | None
    source: object
    #: The time of arrival in nanoseconds.
    arrived: int
    chain: Chain
    #: When the chain began, and when each of its stages ended.
    laps: Sequence[int] = ()
    #: The ledger entry that this is a replay of.
    replays: LedgerEntry | None = None
    #: An exception of the host's that this job reports, such as its observer's.
    error: BaseException | None = None
    #: A cancellation that has to wait until the claim is settled.
    interruption: BaseException | None = None


@attrs.define
class Verdict:
    """What is to become of a job, before the store has had its say. Its text is scrubbed."""

    status: Status
    reason: str | None = None
    detail: str | None = None
    stage: str | None = None
    #: What is to be stored; None under any other status.
    batch: Batch | None = None
    dropped: tuple[Dropped, ...] = ()
    error: BaseException | None = None
    ids: Sequence[int] = ()

    @classmethod
    def of(cls, reject: Reject) -> "Verdict":
        status = Status.ERRORED if reject.error else Status.REJECTED
        return cls(
            status, reject.reason, reject.detail, reject.stage, None, reject.dropped, reject.error
        )
