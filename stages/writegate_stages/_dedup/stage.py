import pkgutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Literal

import attrs
from cachetools import LRUCache

from writegate import Batch, Context, History, Stage
from writegate_stages._actions import one_of
from writegate_stages._dedup.content import Content
from writegate_stages._dedup.near import NearSearch
from writegate_stages._dedup.window import ProjectWindow, Row, Window
from writegate_stages._dedup.words import Terms
from writegate_stages._pacing import Pacer

if TYPE_CHECKING:
    from writegate_stages._dedup.meaning import Embedder

#: All projects together hold this many windows' worth of rows.
_WINDOWS = 4
_MAX_PROJECTS = 256


class Dedup(Stage):
    """Drop exact repeats within a project, and flag or drop near ones.

    Exact repeats are caught by a unique key, however old the first is. Near ones are sought in
    the project's newest `window` observations. With an `embedder` (a function from texts to
    vectors, or its `module:name`), short records also match at a cosine of `similarity`.

    Behind a `Gate` the whole value counts: nothing is dropped if its metadata differs.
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
        self._content_of = partial(Content, terms=self._terms)
        self._meaning = None
        if embedder is not None:
            embed = _load(embedder)
            from writegate_stages._dedup.meaning import Meaning

            self._meaning = Meaning(embed, similarity)
        self._history: History | None = None
        self._windows: LRUCache[str, ProjectWindow] = LRUCache(
            _WINDOWS * self._size, getsizeof=attrgetter("count")
        )

    @asynccontextmanager
    async def lifespan(self, history: History) -> AsyncIterator[None]:
        self._history = history
        self._windows.clear()  # The child of a fork starts with its parent's.
        is_hosts = hasattr(history, "holds")
        self._content_of = partial(Content, terms=self._terms, with_metadata=is_hosts)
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
        here = Window(len(batch.observations))
        pacer = Pacer()
        search = NearSearch((window, here), self._terms, self._meaning, pacer)
        kept = []
        result = batch
        for position, observation in enumerate(batch.observations, 1):
            content = await pacer.read(self._content_of, observation)
            if repeated := here.exact(content) or window.exact(content):
                detail = f"repeats {_cite(repeated)}"
                result = result.drop(observation, "duplicate", detail, earlier_id=repeated.id)
                continue
            if self._near != "off" and (retold := await search.find(observation, content)):
                finding = (observation, "near_duplicate", f"adds nothing to {_cite(retold)}")
                if self._near == "drop" and retold.content.rest == content.rest:
                    result = result.drop(*finding, earlier_id=retold.id)
                    continue
                flagged = Batch([observation]).flag(*finding, earlier_id=retold.id)
                [observation] = flagged.observations
            if position < len(batch.observations):  # nothing is compared with the last
                here.add(None, content)
            window.expect(observation, content)
            kept.append(observation.with_key("Dedup", content.key))
        await here.release(pacer)
        return attrs.evolve(result, observations=kept)

    async def _window(self, project: str) -> ProjectWindow:
        window = self._windows.get(project)
        if window is None:
            window = ProjectWindow(self._size, self._content_of, self._holds(project))
            self._keep(project, window)
        if self._history:
            await window.catch_up(self._history, project)
            self._keep(project, window)
        return window

    def _holds(self, project: str) -> Callable[[int], bool] | None:
        """A host's items can be changed or deleted. A store's rows stay."""
        holds = getattr(self._history, "holds", None)
        if holds is None:
            return None
        return partial(holds, project)

    def _keep(self, project: str, window: ProjectWindow) -> None:
        """The cache counts a window's rows only as it goes in, so a grown one goes in again."""
        self._windows.pop(project, None)
        self._windows[project] = window
        if len(self._windows) > _MAX_PROJECTS:
            self._windows.popitem()


def _cite(earlier: Row) -> str:
    if earlier.id is None:
        return "one in this batch"
    return f"observation #{earlier.id}"


def _load(embedder: "Embedder | str") -> "Embedder":
    found = pkgutil.resolve_name(embedder) if isinstance(embedder, str) else embedder
    found = found() if isinstance(found, type) else found
    if not callable(found):
        raise TypeError("embedder must be a function from texts to vectors, or its module:name")
    return found
