import pkgutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Literal

import attrs

from writegate import Batch, Context, History, Stage
from writegate_stages._actions import one_of
from writegate_stages._dedup.near import NearSearch
from writegate_stages._dedup.projects import Projects
from writegate_stages._dedup.window import Row, Window
from writegate_stages._dedup.words import Terms
from writegate_stages._pacing import Pacer

if TYPE_CHECKING:
    from writegate_stages._dedup.meaning import Embedder


class Dedup(Stage):
    """Drop exact repeats within a project, and flag or drop near ones.

    Exact repeats are caught by a unique key, however old the first is. Near ones are sought in
    the project's newest `window` observations. With an `embedder` (a function from texts to
    vectors, or its `module:name`), short records also match at a cosine of `similarity`.

    Behind a `Gate` the whole value counts: nothing is dropped if its metadata differs, or if it
    has no text.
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
        #: One for each open lifespan, since an instance may stand in several gates.
        self._open: list[Projects] = []
        self._without_history = Projects(None, self._size, self._terms)

    @asynccontextmanager
    async def lifespan(self, history: History) -> AsyncIterator[None]:
        projects = Projects(history, self._size, self._terms)
        self._open.append(projects)
        try:
            yield
        finally:
            self._open.remove(projects)

    async def __call__(self, batch: Batch, ctx: Context) -> Batch:
        if not batch.observations:
            return batch
        projects = self._projects()
        window = await projects.window(ctx.project)
        # Only the history fills a window, so a batch that is never committed is never "seen".
        here = Window(len(batch.observations))
        pacer = Pacer()
        search = NearSearch((window, here), self._terms, self._meaning, pacer)
        kept = []
        result = batch
        for position, observation in enumerate(batch.observations, 1):
            content = await pacer.read(projects.content_of, observation)
            if projects.is_hosts and not content.has_text:  # Two settings may both be `true`.
                kept.append(observation)
                continue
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

    def _projects(self) -> Projects:
        """Those of the gate that is judging, or else those of the store that was opened last."""
        chosen = self._without_history
        for projects in tuple(self._open):
            if projects.is_judging:
                return projects
            if not projects.is_hosts:
                chosen = projects
        return chosen

    @property
    def _history(self) -> History | None:
        return self._projects().history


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
