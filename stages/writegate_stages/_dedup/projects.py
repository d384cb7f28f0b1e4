"""The windows on one history, a project each."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter

from cachetools import LRUCache

from writegate import History
from writegate_stages._dedup.content import Content
from writegate_stages._dedup.window import ProjectWindow
from writegate_stages._dedup.words import Terms

#: All projects together hold this many windows' worth of rows.
_WINDOWS = 4
_MAX_PROJECTS = 256


class Projects:
    def __init__(self, history: History | None, size: int, terms: Terms) -> None:
        self.history = history
        #: Whether the rows are the items of a gate's host. Those can be changed or deleted.
        self.is_hosts = hasattr(history, "holds")
        self.content_of = partial(Content, terms=terms, with_metadata=self.is_hosts)
        self._size = size
        self._windows: LRUCache[str, ProjectWindow] = LRUCache(
            _WINDOWS * size, getsizeof=attrgetter("count")
        )

    @property
    def is_judging(self) -> bool:
        """Whether the batch of the current task has come through this history's gate."""
        return getattr(self.history, "is_judging", False)

    async def window(self, project: str) -> ProjectWindow:
        """A project's window, with all that has been committed so far."""
        window = self._windows.get(project)
        if window is None:
            window = ProjectWindow(self._size, self.content_of, self._holds(project))
            self._keep(project, window)
        if self.history:
            await window.catch_up(self.history, project)
            self._keep(project, window)
        return window

    def _holds(self, project: str) -> Callable[[int], bool] | None:
        holds = getattr(self.history, "holds", None)
        if holds is None:
            return None
        return partial(holds, project)

    def _keep(self, project: str, window: ProjectWindow) -> None:
        """The cache counts a window's rows only as it goes in, so a grown one goes in again."""
        self._windows.pop(project, None)
        self._windows[project] = window
        if len(self._windows) > _MAX_PROJECTS:
            self._windows.popitem()
