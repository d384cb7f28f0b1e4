"""The newest observations of one project, indexed by their terms."""

from collections import OrderedDict, deque
from collections.abc import Iterator
from functools import reduce
from operator import and_, or_

import anyio

from writegate import History, Observation
from writegate_stages._dedup.content import Content
from writegate_stages._dedup.words import Terms

_BLOCKS = 2
#: Bounds the work for one observation among many that differ only in a value.
_CANDIDATES = 64
_REMEMBERED = 256


class _Block:
    """Rows, and for each term a bitmap of the rows that have it. A block is forgotten whole."""

    def __init__(self) -> None:
        self.rows: list[tuple[int | None, Content]] = []
        self.by_key: dict[str, int | None] = {}
        self._by_term: dict[str, int] = {}

    def add(self, stored_id: int | None, content: Content) -> None:
        bit, by_term = 1 << len(self.rows), self._by_term
        self.rows.append((stored_id, content))
        self.by_key.setdefault(content.key, stored_id)
        for term in content.known:
            by_term[term] = by_term.get(term, 0) | bit

    def candidates(self, terms: tuple[str, ...], may_lack: int) -> int:
        """A bitmap with every row that lacks at most so many of the terms, and few others.

        Split the terms into one group more than that, and such a row has a whole group. It is
        done in two different ways, since a row seldom passes both by chance.
        """
        bitmaps = list(filter(None, map(self._by_term.get, terms)))
        size = len(bitmaps)
        count = may_lack - (len(terms) - size) + 1
        if count <= 0:
            return 0
        dealt = (bitmaps[at::count] for at in range(count))
        cut = (bitmaps[size * at // count : size * (at + 1) // count] for at in range(count))
        return _any_whole(dealt) & _any_whole(cut)


def _any_whole(groups: Iterator[list[int]]) -> int:
    return reduce(or_, [reduce(and_, group) for group in groups])


class Window:
    """Holds at least `size` rows, and up to half as many again."""

    def __init__(self, size: int, terms: Terms) -> None:
        self._size, self._terms = size, terms
        self.count = 0
        self._blocks: deque[_Block] = deque(maxlen=_BLOCKS + 1)
        self._expected: OrderedDict[Observation, Content] = OrderedDict()
        self._last_id = 0
        self._reads = 0
        self._lock: anyio.Lock | None = None

    async def catch_up(self, history: History, project: str) -> None:
        """Take in what has been committed since, by any session, scope or process."""
        reads = self._reads
        self._lock = self._lock or anyio.Lock(fast_acquire=True)
        async with self._lock:
            # The count is odd during a read. One that began after this call has done its work.
            if self._reads >= reads + 2 + reads % 2:
                return
            self._reads += 1
            try:
                rows = await history.recent(project, after=self._last_id, limit=self._size)
                for number, row in enumerate(rows, 1):
                    known = self._expected.pop(row.record, None)
                    self.add(row.id, known or Content(row.record, self._terms))
                    self._last_id = row.id
                    if number % 50 == 0:
                        await anyio.lowlevel.checkpoint()
            except BaseException:
                self._reads -= 1
                raise
            self._reads += 1

    def expect(self, observation: Observation, content: Content) -> None:
        """Spare a second reading of an observation that will probably come back as history."""
        self._expected[observation] = content
        if len(self._expected) > _REMEMBERED:
            self._expected.popitem(last=False)

    def add(self, stored_id: int | None, content: Content) -> None:
        content.facts = ()  # only the later of two records needs them
        if not self._blocks or len(self._blocks[0].rows) * _BLOCKS >= self._size:
            self._blocks.appendleft(_Block())
            self.count = sum(len(block.rows) for block in self._blocks)
        self._blocks[0].add(stored_id, content)
        self.count += 1

    def newest(self) -> Iterator[tuple[int | None, Content]]:
        return (row for block in self._blocks for row in reversed(block.rows))

    def exact(self, content: Content) -> str | None:
        for block in self._blocks:
            if content.key in block.by_key:
                return cite(block.by_key[content.key])
        return None

    def covering(self, content: Content) -> str | None:
        """The newest earlier observation to which this one adds nothing."""
        tries, allowance = _CANDIDATES, content.allowance
        for block in self._blocks if content.claims else ():
            rows = block.candidates(content.claims, allowance)
            while rows and tries:
                stored_id, earlier = block.rows[at := rows.bit_length() - 1]
                if content.is_covered_by(earlier, self._terms):
                    return cite(stored_id)
                rows, tries = rows ^ (1 << at), tries - 1
        return None


def cite(stored_id: int | None) -> str:
    return "one in this batch" if stored_id is None else f"observation #{stored_id}"
