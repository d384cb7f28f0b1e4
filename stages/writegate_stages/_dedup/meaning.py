"""Find the short facts that are closest to another in meaning."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from writegate_stages._dedup.content import Content
from writegate_stages._dedup.window import Row, Window
from writegate_stages._threads import in_thread

try:
    import numpy as np
except ImportError as error:
    raise ImportError('an embedder needs numpy: pip install ".[semantic]"') from error

#: From texts to one vector each. It may block: it runs in a thread.
Embedder = Callable[[Sequence[str]], Any]

_NEWEST = 1000
_AT_ONCE = 64
_CLOSEST = 8


class Meaning:
    def __init__(self, embedder: Embedder, similarity: float) -> None:
        self._embedder = embedder
        self._similarity = similarity

    async def closest(self, content: Content, windows: Iterable[Window]) -> list[Row]:
        """The few rows that are similar enough, the most similar first."""
        if not content.text:
            return []
        newest = (row for window in windows for row in islice(window.newest(), _NEWEST))
        rows = [row for row in newest if row.content.text]
        if not rows:
            return []
        await self._embed([content, *(row.content for row in rows)])
        cosines = np.stack([row.content.vector for row in rows]) @ content.vector
        best = np.argsort(-cosines)[:_CLOSEST]
        return [rows[int(at)] for at in best if cosines[at] >= self._similarity]

    async def _embed(self, contents: list[Content]) -> None:
        """Give each a vector. The thread gets only texts, so a cancelled call may abandon it."""
        missing = [content for content in contents if content.vector is None]
        for start in range(0, len(missing), _AT_ONCE):
            chunk = missing[start : start + _AT_ONCE]
            texts = [content.text or "" for content in chunk]
            vectors = await in_thread(self._vectors, texts)
            for content, vector in zip(chunk, vectors, strict=True):
                content.vector = vector

    def _vectors(self, texts: list[str]) -> list[Any]:
        vectors = np.asarray(self._embedder(texts), np.float32)
        return [vector / (np.linalg.norm(vector) or 1) for vector in vectors]
