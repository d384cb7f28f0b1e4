"""History and unique keys, in memory, for batches that no built-in store holds."""

from collections import deque
from collections.abc import Iterator, MutableMapping, Sequence
from itertools import islice

from cachetools import FIFOCache

from writegate._records import Context, Observation, Stored
from writegate._unique_keys import keys_of


class RecentHistory:
    """The newest observations and keys that this process has seen committed. Ids count from 1.

    Most batches of a host's store are never read back. So adding only appends, and
    reading goes back through the commits of all projects.
    """

    def __init__(self, rows: int = 10_000, keys: float = 100_000) -> None:
        self._max_rows = rows
        self._next_id = 1
        #: Each commit's first id, its observations and their context, oldest first.
        self._commits: deque[tuple[int, Sequence[Observation], Context]] = deque()
        #: The id of the observation that holds each key.
        self.keys: MutableMapping[str, int] = FIFOCache(keys)

    async def recent(
        self, project: str, *, after: int = 0, limit: int = 100
    ) -> Sequence[Stored[Observation]]:
        rows = list(islice(self._newest_first(project, after), max(limit, 0)))
        return rows[::-1]

    def get(self, row_id: int) -> Observation | None:
        for first_id, observations, _ in reversed(self._commits):
            if 0 <= row_id - first_id < len(observations):
                return observations[row_id - first_id]
        return None

    def add(self, observations: Sequence[Observation], ctx: Context, *, with_keys: bool) -> None:
        if not observations:
            return
        if with_keys:
            for row_id, observation in enumerate(observations, self._next_id):
                self.keys.update(dict.fromkeys(keys_of(observation, ctx), row_id))
        commits = self._commits
        commits.append((self._next_id, observations, ctx))
        self._next_id += len(observations)
        while len(commits) > 1 and self._next_id - commits[0][0] > self._max_rows:
            commits.popleft()

    def _newest_first(self, project: str, after: int) -> Iterator[Stored[Observation]]:
        for first_id, observations, ctx in reversed(self._commits):
            last_id = first_id + len(observations) - 1
            if last_id <= after:
                return
            if ctx.project == project:
                for row_id in range(last_id, max(first_id - 1, after), -1):
                    yield Stored(row_id, observations[row_id - first_id], ctx)
