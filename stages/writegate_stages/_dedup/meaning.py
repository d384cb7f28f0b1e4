"""Match short facts by their meaning, under the same guard as whole observations."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

import anyio

from writegate_stages._dedup.content import Content
from writegate_stages._dedup.window import Window, cite

try:
    import numpy as np
except ImportError as error:
    raise ImportError('an embedder needs numpy: pip install ".[semantic]"') from error

#: From texts to one vector each. It may block: it runs in a thread.
Embedder = Callable[[Sequence[str]], Any]

_NEWEST = 1000
_AT_ONCE = 64


class Meaning:
    def __init__(self, embedder: Embedder, similarity: float) -> None:
        self._embedder, self._similarity = embedder, similarity

    async def paraphrased(self, content: Content, windows: Iterable[Window]) -> str | None:
        if not content.text:
            return None
        earlier = [row for w in windows for row in islice(w.newest(), _NEWEST) if row[1].text]
        if not earlier:
            return None
        return await anyio.to_thread.run_sync(self._closest, content, earlier)

    def _closest(self, content: Content, earlier: list[tuple[int | None, Content]]) -> str | None:
        missing = [c for c in (content, *(each for _, each in earlier)) if c.vector is None]
        for start in range(0, len(missing), _AT_ONCE):
            chunk = missing[start : start + _AT_ONCE]
            vectors = np.asarray(self._embedder([each.text or "" for each in chunk]), np.float32)
            for each, vector in zip(chunk, vectors, strict=True):
                each.vector = vector / (np.linalg.norm(vector) or 1)
        cosines = np.stack([each.vector for _, each in earlier]) @ content.vector
        for at in np.argsort(-cosines)[:8]:
            stored_id, candidate = earlier[int(at)]
            if cosines[at] >= self._similarity and not content.contradicts(candidate):
                return cite(stored_id)
        return None
