"""The newest observations of one project, indexed by their terms."""

from collections import Counter, OrderedDict
from itertools import chain

import anyio

from writegate import History, Observation
from writegate_stages._dedup.content import Content, exact_key

#: These bound the work for one observation, however many rows share its terms.
_NEWEST_PER_TERM = 48
_CANDIDATES = 8
_RECENTLY_READ = 512


class Window:
    def __init__(self, size: int) -> None:
        self._size = size
        self.count = 0
        self._added = 0
        #: By position: the stored id (None within a batch), the exact key and the content.
        self.rows: OrderedDict[int, tuple[int | None, str, Content]] = OrderedDict()
        self._by_key: dict[str, int] = {}
        self._by_term: dict[str, list[int]] = {}
        self._read: OrderedDict[str, Content] = OrderedDict()
        self._last_id = 0
        self._reads = 0
        self._lock: anyio.Lock | None = None

    async def catch_up(self, history: History, project: str) -> None:
        """Take in what has been committed since, by any session, scope or process."""
        reads = self._reads
        self._lock = self._lock or anyio.Lock(fast_acquire=True)
        async with self._lock:
            if self._reads > reads + 1:  # a read that began after this call has done it
                return
            self._reads += 1
            rows = await history.recent(project, after=self._last_id, limit=self._size)
            for number, row in enumerate(rows, 1):
                key = exact_key(row.record)
                content = self._read.pop(key, None) or Content(row.record)
                self.add(row.id, key, content)
                self._last_id = row.id
                if number % 50 == 0:
                    await anyio.lowlevel.checkpoint()
            self._reads += 1

    def content(self, observation: Observation, key: str) -> Content:
        """Read an observation, and remember the reading for when it comes back as history."""
        content = self._read[key] = Content(observation)
        if len(self._read) > _RECENTLY_READ:
            self._read.popitem(last=False)
        return content

    def add(self, stored_id: int | None, key: str, content: Content) -> None:
        content.facts = ()  # only the later of two records needs them
        at = self._added = self._added + 1
        self.rows[at] = (stored_id, key, content)
        self._by_key[key] = at
        by_term = self._by_term
        for term in content.known:
            if term in by_term:
                by_term[term].append(at)
            else:
                by_term[term] = [at]
        if len(self.rows) > self._size:
            self._evict()
        self.count = len(self.rows)

    def _evict(self) -> None:
        at, (_, key, content) = self.rows.popitem(last=False)
        if self._by_key[key] == at:
            del self._by_key[key]
        by_term = self._by_term
        for term in content.known:
            if len(positions := by_term[term]) == 1:
                del by_term[term]
            else:
                del positions[0]

    def exact(self, key: str) -> str | None:
        return self.name(self._by_key[key]) if key in self._by_key else None

    def covering(self, content: Content) -> str | None:
        """The earlier observation to which this one adds nothing."""
        postings = sorted(filter(None, map(self._by_term.get, content.claims)), key=len)
        # Such a one lacks only so many of the terms, so it has one of that many plus one.
        may_lack = content.allowance - (len(content.claims) - len(postings))
        if may_lack < 0:
            return None
        rarest = (positions[-_NEWEST_PER_TERM:] for positions in postings[: may_lack + 3])
        for at, _ in Counter(chain.from_iterable(rarest)).most_common(_CANDIDATES):
            if content.is_covered_by(self.rows[at][2]):
                return self.name(at)
        return None

    def name(self, at: int) -> str:
        stored_id = self.rows[at][0]
        return "one in this batch" if stored_id is None else f"observation #{stored_id}"
