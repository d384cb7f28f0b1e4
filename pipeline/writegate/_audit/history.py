"""The history of an audit, whose source may have thousands of projects."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from writegate._recent_history import RecentHistory
from writegate._records import Context, Observation, Stored


class HistoryByProject(RecentHistory):
    """It forgets nothing, and reads a project without going through the others' rows."""

    def __init__(self) -> None:
        super().__init__(keys=math.inf)
        self._count = 0
        self._rows: defaultdict[str, list[Stored[Observation]]] = defaultdict(list)

    def add(self, observations: Sequence[Observation], ctx: Context, *, with_keys: bool) -> None:
        super().add(observations, ctx, with_keys=with_keys)
        for observation in observations:
            self._count += 1
            self._rows[ctx.project].append(Stored(self._count, observation, ctx))

    async def recent(
        self, project: str, *, after: int = 0, limit: int = 100
    ) -> Sequence[Stored[Observation]]:
        rows = self._rows[project]
        first_newer = bisect_right(rows, after, key=attrgetter("id"))
        return rows[max(first_newer, len(rows) - limit) :]
