"""History and unique keys, in memory, for batches that no built-in store holds."""

from collections import deque
from collections.abc import Iterator, MutableMapping, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from cachetools import FIFOCache

from writegate._records import Context, Observation, Stored
from writegate._unique_keys import keys_of


class _Commit(NamedTuple):
    first_id: int
    observations: Sequence[Observation]
    context: Context


class RecentHistory:
    """The newest observations and keys that this process has seen committed. Ids count from 1."""

    def __init__(self, rows: int = 10_000, keys: float = 100_000) -> None:
        self._max_rows = rows
        self._rows = 0
        self._next_id = 1
        self._by_project: dict[str, deque[_Commit]] = {}
        #: The project of each commit that is held, oldest first.
        self._order: deque[str] = deque()
        #: The id of the observation that holds each key.
        self.keys: MutableMapping[str, int] = FIFOCache(keys)

    async def recent(
        self, project: str, *, after: int = 0, limit: int = 100
    ) -> Sequence[Stored[Observation]]:
        newer = takewhile(lambda row: row.id > after, self._newest_first(project))
        rows = list(islice(newer, max(limit, 0)))
        return rows[::-1]

    def get(self, project: str, row_id: int) -> Observation | None:
        for commit in reversed(self._by_project.get(project, ())):
            if 0 <= row_id - commit.first_id < len(commit.observations):
                return commit.observations[row_id - commit.first_id]
        return None

    def add(self, observations: Sequence[Observation], ctx: Context) -> None:
        """Every batch of a host's store comes here, so no row is built until one is asked for."""
        if not observations:
            return
        commits = self._by_project.get(ctx.project)
        if commits is None:
            commits = self._by_project[ctx.project] = deque()
        commits.append(_Commit(self._next_id, observations, ctx))
        self._order.append(ctx.project)
        for observation in observations:
            if observation.unique_keys:
                self.keys.update(dict.fromkeys(keys_of(observation, ctx), self._next_id))
            self._next_id += 1
        self._rows += len(observations)
        while self._rows > self._max_rows:
            self._forget_oldest()

    def _newest_first(self, project: str) -> Iterator[Stored[Observation]]:
        for commit in reversed(self._by_project.get(project, ())):
            numbered = list(enumerate(commit.observations, commit.first_id))
            for row_id, observation in reversed(numbered):
                yield Stored(row_id, observation, commit.context)

    def _forget_oldest(self) -> None:
        project = self._order.popleft()
        commits = self._by_project[project]
        self._rows -= len(commits.popleft().observations)
        if not commits:
            del self._by_project[project]
