"""The newest observations of one project, indexed by their terms."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

import anyio
from cachetools import FIFOCache

from writegate import History, Observation
from writegate_stages._dedup.content import Content
from writegate_stages._pacing import Pacer

_BLOCKS = 2
#: Bounds the work for one observation among many that differ only in a value.
_CANDIDATES = 64
_REMEMBERED = 256
#: Up to this many candidates are checked against the index, which spares most a comparison.
_FEW = 4
#: A window of up to this size, as that of most batches, costs less without an index.
_SMALL_WINDOW = 4


class Row(NamedTuple):
    #: The history's id, which an observation of the batch under way does not have yet.
    id: int | None
    content: Content


class _Block:
    """Rows, and for each term a bitmap of the rows that have it. A block is forgotten whole."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.by_key: dict[str, Row] = {}
        self._by_term: dict[str, int] = {}

    def add(self, stored_id: int | None, content: Content) -> None:
        row = Row(stored_id, content)
        self._index(content.known, 1 << len(self.rows))
        self.rows.append(row)
        self.by_key.setdefault(content.key, row)

    def _index(self, terms: tuple[str, ...], bit: int) -> None:
        by_term = self._by_term
        for term in terms:
            by_term[term] = by_term.get(term, 0) | bit

    def candidates(self, terms: tuple[str, ...], may_lack: int) -> int:
        """A bitmap with every row that lacks at most so many of the terms, and few others.

        Split the terms into one group more than that, and such a row has a whole group. It is
        done in two different ways, since a row seldom passes both by chance.
        """
        bitmaps = list(filter(None, map(self._by_term.get, terms)))
        unknown = len(terms) - len(bitmaps)
        count = may_lack - unknown + 1
        if count <= 0:
            return 0
        rows = _any_whole(bitmaps, count)
        if rows.bit_count() > 1:
            # Sorted, rare terms come first, so that each group is dealt one.
            rows &= _any_whole(sorted(bitmaps), count)
        if rows.bit_count() > _FEW:
            return rows
        return _with_enough(rows, bitmaps, len(terms) - may_lack)

    async def release(self, pacer: Pacer) -> None:
        self._by_term.clear()
        self.by_key.clear()
        while self.rows:
            await pacer.pause_if_due()
            self.rows.pop()


class _SmallBlock(_Block):
    """So few rows that each is looked at."""

    def _index(self, terms: tuple[str, ...], bit: int) -> None:
        """There is no index."""

    def candidates(self, terms: tuple[str, ...], may_lack: int) -> int:
        wanted = set(terms)
        rows = 0
        for position, row in enumerate(self.rows):
            if len(wanted.intersection(row.content.known)) + may_lack >= len(wanted):
                rows |= 1 << position
        return rows


def _any_whole(bitmaps: list[int], count: int) -> int:
    """Deal the terms into so many groups, and return the rows that have all of any group."""
    groups = bitmaps[:count]
    for start in range(count, len(bitmaps), count):
        dealt = bitmaps[start : start + count]
        groups[: len(dealt)] = map(and_, groups, dealt)
    return reduce(or_, filter(None, groups), 0)


def _with_enough(rows: int, bitmaps: list[int], needed: int) -> int:
    """Those of the rows that have at least so many of the terms."""
    kept = 0
    while rows:
        row = 1 << (rows.bit_length() - 1)
        rows ^= row
        if len([bitmap for bitmap in bitmaps if bitmap & row]) >= needed:
            kept |= row
    return kept


class Window:
    """Holds at least `size` rows, and up to half as many again.

    Where rows can be changed or deleted, `holds` tells by its id whether one is still there.
    """

    def __init__(self, size: int, holds: Callable[[int], bool] | None = None) -> None:
        self._size = size
        self.count = 0
        self._blocks: deque[_Block] = deque(maxlen=_BLOCKS + 1)
        self._holds = holds

    def add(self, stored_id: int | None, content: Content) -> None:
        if not self._blocks or len(self._blocks[0].rows) * _BLOCKS >= self._size:
            self._blocks.appendleft(self._new_block())
            self.count = sum(len(block.rows) for block in self._blocks)
        self._blocks[0].add(stored_id, content)
        self.count += 1

    def newest(self) -> Iterator[Row]:
        return (row for block in self._blocks for row in reversed(block.rows) if self._has(row))

    def exact(self, content: Content) -> Row | None:
        for block in self._blocks:
            if content.key not in block.by_key:
                continue
            first = block.by_key[content.key]
            if self._has(first):
                return first
            for row in block.rows:
                if row.content.key == content.key and self._has(row):
                    return row
        return None

    def candidates(self, content: Content) -> list[Row]:
        """The rows that may have nearly all of its claims, newest first."""
        if not content.claims or not self._blocks:
            return []
        found: list[Row] = []
        allowance = content.allowance
        for block in self._blocks:
            bitmap = block.candidates(content.claims, allowance)
            while bitmap and len(found) < _CANDIDATES:
                newest = bitmap.bit_length() - 1
                if self._has(block.rows[newest]):
                    found.append(block.rows[newest])
                bitmap ^= 1 << newest
        return found

    async def release(self, pacer: Pacer) -> None:
        """Free the rows one by one: a million terms at once would hold the loop."""
        for block in self._blocks:
            await block.release(pacer)

    def _new_block(self) -> _Block:
        if self._size <= _SMALL_WINDOW:
            return _SmallBlock()
        return _Block()

    def _has(self, row: Row) -> bool:
        return self._holds is None or row.id is None or self._holds(row.id)


class ProjectWindow(Window):
    """A window that only a project's history fills."""

    def __init__(
        self,
        size: int,
        content_of: Callable[[Observation], Content],
        holds: Callable[[int], bool] | None,
    ) -> None:
        super().__init__(size, holds)
        self._content_of = content_of
        #: By the observation's hash, which the cache would otherwise compute many times over.
        self._expected: FIFOCache[int, tuple[Observation, Content]] = FIFOCache(_REMEMBERED)
        self._last_id = 0
        self._lock = anyio.Lock(fast_acquire=True)
        #: Reads of the history are numbered from 1, in the order in which they begin.
        self._last_read_begun = 0
        self._last_read_finished = 0

    async def catch_up(self, history: History, project: str) -> None:
        """Take in what has been committed since, by any session, scope or process.

        Any read that begins after this call sees all of that, so waiting sessions share one.
        """
        next_read = self._last_read_begun + 1
        async with self._lock:
            if self._last_read_finished >= next_read:
                return
            self._last_read_begun += 1
            await self._read(history, project)
            self._last_read_finished = self._last_read_begun

    def expect(self, observation: Observation, content: Content) -> None:
        """Spare a second reading of an observation that will probably come back as history."""
        self._expected[hash(observation)] = (observation, content)

    async def _read(self, history: History, project: str) -> None:
        rows = await history.recent(project, after=self._last_id, limit=self._size)
        pacer = Pacer()
        for row in rows:
            await pacer.pause_if_due()
            expected, content = self._expected.pop(hash(row.record), (None, None))
            if content is None or expected != row.record:
                content = await pacer.read(self._content_of, row.record)
            self.add(row.id, content)
            self._last_id = row.id
