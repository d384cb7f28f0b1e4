"""Test a stage or a host without a queue or a database."""

import math
from collections.abc import Iterable
from typing import Any

import attrs

from writegate._errors import StartError
from writegate._pipeline.registry import in_both_scopes
from writegate._pipeline.rehearsal import Rehearsal
from writegate._records import Batch, Context, Observation, Reject
from writegate._stage import StageLike

__all__ = ["MemoryStore", "RecordingClaim", "run_stage"]


@attrs.define
class MemoryStore:
    """A `Store` that keeps what it is given. It has no ledger; `open_store(":memory:")` has."""

    saved: list[tuple[Batch, Context]] = attrs.field(factory=list, init=False)

    async def save(self, batch: Batch, ctx: Context) -> None:
        self.saved.append((batch, ctx))


@attrs.define
class RecordingClaim:
    """A `Claim` that counts its confirms and lists the delays of its releases."""

    id: str = "claim-1"
    attempt: int = 1
    confirmed: int = attrs.field(default=0, init=False)
    released: list[float] = attrs.field(factory=list, init=False)

    async def confirm(self) -> None:
        self.confirmed += 1

    async def release(self, delay: float) -> None:
        self.released.append(delay)


async def run_stage(
    stage: StageLike,
    *observations: Observation,
    committed: Iterable[Observation] = (),
    **context: Any,
) -> Batch | Reject:
    """Run one stage over a batch of observations, with its lifespan, scrubbing and unique keys.

    `committed` observations go through the stage first and form the history. Other keywords are
    fields of the `Context`. An exception in the stage is raised, so that a test shows it.
    """
    fields: dict[str, Any] = {"project": "test", "content_session_id": "test", "scope": "lead"}
    ctx = Context(**(fields | context))
    rehearsal = Rehearsal(in_both_scopes([stage]), timeout=math.inf)
    try:
        async with rehearsal.open():
            for observation in committed:
                _raise_failure(await rehearsal.judge(Batch([observation]), ctx))
            result = await rehearsal.judge(Batch(observations), ctx)
    except StartError as error:
        raise error.__cause__ or error from None
    _raise_failure(result)
    return result


def _raise_failure(result: Batch | Reject) -> None:
    if isinstance(result, Reject) and result.error:
        raise result.error
