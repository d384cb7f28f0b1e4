"""History and unique keys, in memory, for batches that no built-in store holds."""

from collections import OrderedDict, deque
from collections.abc import Sequence
from itertools import islice, takewhile

from writegate._records import Context, Observation, Stored
from writegate._unique_keys import keys_of


class Recent:
    """The newest observations and keys that this process has seen committed."""

    def __init__(self, rows: int = 10_000, keys: float = 100_000) -> None:
        self._max_rows, self._max_keys = rows, keys
        self._last_id = 0
        self._order: deque[str] = deque()
        self._rows: dict[str, deque[Stored[Observation]]] = {}
        #: The id of the observation that holds each key.
        self.keys: OrderedDict[str, int] = OrderedDict()

    async def recent(
        self, project: str, *, after: int = 0, limit: int = 100
    ) -> Sequence[Stored[Observation]]:
        newest = takewhile(lambda row: row.id > after, reversed(self._rows.get(project, ())))
        return list(islice(newest, limit))[::-1]

    def get(self, project: str, row_id: int) -> Observation | None:
        rows = reversed(self._rows.get(project, ()))
        return next((row.record for row in rows if row.id == row_id), None)

    def add(self, observation: Observation, ctx: Context) -> int:
        self._last_id += 1
        self._rows.setdefault(ctx.project, deque()).append(Stored(self._last_id, observation, ctx))
        self._order.append(ctx.project)
        if len(self._order) > self._max_rows:
            oldest = self._order.popleft()
            self._rows[oldest].popleft()
            if not self._rows[oldest]:
                del self._rows[oldest]
        self.keys.update(dict.fromkeys(keys_of(observation, ctx), self._last_id))
        while len(self.keys) > self._max_keys:
            self.keys.popitem(last=False)
        return self._last_id
