"""Judge batches as a pipeline would, against a memory that only this process holds."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from writegate._log import Log
from writegate._pipeline.gating import Gating
from writegate._pipeline.registry import Configured
from writegate._recent_history import RecentHistory
from writegate._records import Batch, Context, Reject
from writegate._steps import Hook
from writegate._unique_keys import enforce_keys


class Rehearsal:
    """For the audit and for `run_stage`: what passes joins `history`, and nothing is stored."""

    def __init__(self, configured: Configured, timeout: float) -> None:
        self._gating = Gating(configured, Log(), timeout)
        self.history = RecentHistory(keys=math.inf)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with self._gating.open(self.history):
            yield

    async def judge(self, batch: Batch, ctx: Context, hook: Hook | None = None) -> Batch | Reject:
        """The scrubbed result, with unique keys taken into account."""
        chain = self._gating.registry.current[ctx.scope]
        result = await self._gating.judge(chain, batch, ctx, {}, hook)
        result = await chain.steps.scrubbers.for_caller(result)
        if isinstance(result, Batch):
            result = enforce_keys(result, ctx, self.history.keys)
        if isinstance(result, Batch):
            self.history.add(result.observations, ctx, with_keys=True)
        return result
