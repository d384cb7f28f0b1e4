"""The bridge for synchronous hosts: an event loop in a thread of its own."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, ExitStack
from functools import partial
from typing import ParamSpec, Self, TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal

__all__ = ["Bridge"]

P = ParamSpec("P")
T = TypeVar("T")


class Bridge:
    """Call writegate from any number of threads, also from one whose own loop is running.

    Stores, pipelines and stages are the usual async ones. They live on the bridge's loop.
    """

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._portal: BlockingPortal | None = None

    def __enter__(self) -> Self:
        self._portal = self._stack.enter_context(start_blocking_portal())
        return self

    def __exit__(self, *_: object) -> None:
        # Also after an exception, all that was submitted drains before the loop stops.
        try:
            self._stack.close()
        finally:
            self._portal = None

    def enter(self, manager: AbstractAsyncContextManager[T]) -> T:
        """Enter an async context manager, such as a pipeline, until the bridge closes."""
        return self._stack.enter_context(self._open().wrap_async_context_manager(manager))

    def call(self, function: Callable[P, Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run an async function on the bridge, and block until it returns or raises."""
        return self._open().call(partial(function, *args, **kwargs))

    def _open(self) -> BlockingPortal:
        if self._portal is None:
            raise RuntimeError("the bridge is not open; use it inside its `with`")
        return self._portal
