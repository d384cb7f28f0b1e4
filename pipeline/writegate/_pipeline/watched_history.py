"""The history as stages get it: the watchdog knows while they are waiting for the store."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from writegate._pipeline.timeouts import Watchdog
from writegate._protocols import History
from writegate._records import Observation, Stored


class WatchedHistory:
    """A stage may use more of a store than the protocol has, such as `search`."""

    def __init__(self, history: History, watchdog: Watchdog) -> None:
        self._history = history
        self._watchdog = watchdog

    async def recent(
        self, project: str, *, after: int = 0, limit: int = 100
    ) -> Sequence[Stored[Observation]]:
        with self._watchdog.store_read():
            return await self._history.recent(project, after=after, limit=limit)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._history, name)
        if inspect.iscoroutinefunction(found):
            return partial(self._watched, found)
        return found

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance(history, SqlStore)` tells a stage what it may use."""
        return type(self._history)

    async def _watched(self, read: Callable[..., Awaitable[Any]], /, *args: Any, **kw: Any) -> Any:
        with self._watchdog.store_read():
            return await read(*args, **kw)
