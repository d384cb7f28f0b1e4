import pkgutil
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from operator import attrgetter
from typing import TYPE_CHECKING, Literal

import attrs

from writegate import Batch, Context, History, Stage
from writegate_stages._actions import one_of
from writegate_stages._dedup.content import Content
from writegate_stages._dedup.window import Window
from writegate_stages._dedup.words import Terms

if TYPE_CHECKING:
    from writegate_stages._dedup.meaning import Embedder

#: All projects together hold this many windows' worth of rows.
_WINDOWS = 4
_MAX_PROJECTS = 256
_COUNT = attrgetter("count")


class Dedup(Stage):
    """Drop exact repeats within a project, and flag or drop near ones.

    Exact repeats are caught by a unique key, however old the first is. Near ones are sought in
    the project's newest `window` observations. With an `embedder` (a function from texts to
    vectors, or its `module:name`), short records also match at a cosine of `similarity`.
    """

    needs = ("history",)

    def __init__(
        self,
        *,
        near: Literal["flag", "drop", "off"] = "flag",
        window: int = 5000,
        embedder: "Embedder | str | None" = None,
        similarity: float = 0.85,
    ) -> None:
        self._near = one_of("near", near, ("flag", "drop", "off"))
        if type(window) not in (int, float) or window < 1 or window % 1:
            raise ValueError(f"window is {window!r}; use a whole number above 0")
        if not isinstance(similarity, int | float) or not 0 < similarity <= 1:
            raise ValueError(f"similarity is {similarity!r}; use a number above 0, up to 1")
        self._size = int(window)
        self._terms = Terms()
        self._meaning = None
        if embedder is not None:
            embed = _load(embedder)
            from writegate_stages._dedup.meaning import Meaning

            self._meaning = Meaning(embed, similarity)
        self._history: History | None = None
        self._windows: OrderedDict[str, Window] = OrderedDict()

    @asynccontextmanager
    async def lifespan(self, history: History) -> AsyncIterator[None]:
        self._history = history
        try:
            yield
        finally:
            self._history = None
            self._windows.clear()

    async def __call__(self, batch: Batch, ctx: Context) -> Batch:
        if not batch.observations:
            return batch
        window = await self._window(ctx.project)
        # Only the history fills a window, so a batch that is never committed is never "seen".
        here = Window(len(batch.observations), self._terms)
        kept, result = [], batch
        for observation in batch.observations:
            content = Content(observation, self._terms)
            if exact := here.exact(content) or window.exact(content):
                result = result.drop(observation, "duplicate", f"repeats {exact}")
                continue
            if near := await self._near_repeat(content, window, here):
                finding = (observation, "near_duplicate", f"adds nothing to {near}")
                if self._near == "drop":
                    result = result.drop(*finding)
                    continue
                [observation] = Batch([observation]).flag(*finding).observations
            here.add(None, content)
            window.expect(observation, content)
            kept.append(observation.with_key("Dedup", content.key))
        return attrs.evolve(result, observations=kept)

    async def _near_repeat(self, content: Content, *windows: Window) -> str | None:
        if self._near == "off":
            return None
        for window in windows:
            if found := window.covering(content):
                return found
        return await self._meaning.paraphrased(content, windows) if self._meaning else None

    async def _window(self, project: str) -> Window:
        window = self._windows.pop(project, None) or Window(self._size, self._terms)
        self._windows[project] = window
        if self._history:
            await window.catch_up(self._history, project)
        windows, most = self._windows, _WINDOWS * self._size
        while len(windows) > _MAX_PROJECTS or sum(map(_COUNT, windows.values())) > most:
            windows.popitem(last=False)
        return window


def _load(embedder: "Embedder | str") -> "Embedder":
    found = pkgutil.resolve_name(embedder) if isinstance(embedder, str) else embedder
    found = found() if isinstance(found, type) else found
    if not callable(found):
        raise TypeError("embedder must be a function from texts to vectors, or its module:name")
    return found
