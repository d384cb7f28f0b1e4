"""Test a stage or a host without a queue or a database."""

from collections.abc import Iterable
from typing import Any

import attrs

from writegate._chain import Chain, nothing_left
from writegate._recent_history import Recent
from writegate._records import Batch, Context, Observation, Reject, Scope
from writegate._stage import StageLike
from writegate._unique_keys import without_conflicts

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
    defaults: dict[str, Any] = {
        "project": "test",
        "content_session_id": "test",
        "scope": Scope.LEAD,
    }
    ctx, history = Context(**(defaults | context)), Recent()

    async def run(chain: Chain, batch: Batch) -> Batch | Reject:
        result = await chain.run(batch, ctx)
        if isinstance(result, Reject):
            if result.error:
                raise result.error
            return result
        kept = without_conflicts(result, ctx, history.keys)
        for observation in kept.observations:
            history.add(observation, ctx)
        return kept if kept is result or kept.observations else nothing_left(kept.dropped)

    async with Chain([stage]).open(history) as chain:
        for observation in committed:
            await run(chain, Batch([observation]))
        return await run(chain, Batch(observations))
