"""What became of a reply."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Literal

import attrs

from writegate._records.batch import Batch, Dropped
from writegate._records.context import Context


class Status(StrEnum):
    """The rows of the settlement table."""

    STORED = "stored"
    REJECTED = "rejected"
    ERRORED = "errored"
    SKIPPED = "skipped"
    UNPARSED = "unparsed"
    DEFERRED = "deferred"
    ABANDONED = "abandoned"
    REPEATED = "repeated"


#: Not the message's doing: it is retried until the outage ends.
OUTAGES = frozenset({"quota", "auth", "unavailable", "model_unavailable", "store_unavailable"})
#: Deferrals that say nothing about the message or the provider.
BLAMELESS = frozenset({"store_unavailable", "cancelled", "lease_lost"})
#: Perhaps the message's doing: it is retried a few times.
_FAULTS = frozenset(
    {"truncated", "context_overflow", "bad_request", "store_failed", "observer_failed", "crashed"}
)
_SKIPS = frozenset({"empty", "skip"})
_UNPARSED = frozenset({"no_record", "refused", "too_large", "too_many_observations", "too_deep"})


@attrs.frozen
class NoBatch:
    """Why a reply holds no batch.

    A host that already knows of a failure passes one in place of a reply: `NoBatch("quota")`.
    """

    reason: str = attrs.field()
    detail: str | None = None
    text: str | None = attrs.field(default=None, kw_only=True, repr=False)

    @reason.validator
    def _known(self, _: object, reason: str) -> None:
        # A misspelt outage would otherwise be confirmed, and its work lost.
        known = (OUTAGES, _FAULTS, _SKIPS, _UNPARSED)
        if not any(reason in group for group in known):
            allowed = ", ".join(word for group in known for word in sorted(group))
            raise ValueError(f"unknown reason {reason!r}; use one of {allowed}")

    @property
    def status(self) -> Status:
        """`skipped`, `unparsed` or `deferred`."""
        if self.reason in _SKIPS:
            return Status.SKIPPED
        return Status.UNPARSED if self.reason in _UNPARSED else Status.DEFERRED


@attrs.frozen(kw_only=True, slots=False)
class Outcome:
    """How one reply was settled. Its text has been scrubbed.

    `batch` is what was stored or, under any other status, what arrived. `ids` are the rows of
    the observations and then of the summary, where a built-in store took them. `stage_us` has
    the microseconds of each stage that ran.
    """

    status: Status
    context: Context
    claim: Literal["confirmed", "released"] | None
    stage: str | None
    reason: str | None
    detail: str | None
    batch: Batch | None
    dropped: tuple[Dropped, ...]
    ids: tuple[int, ...]
    stage_us: Mapping[str, int]
