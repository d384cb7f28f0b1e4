"""Two ways to wait for a gate, so that a block is written once for `with` and `async with`."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

import anyio

from writegate._concurrency import current_scheduler
from writegate._gate.arguments import Key, Namespace, checked_items
from writegate._gate.runtime import Runtime

T = TypeVar("T")


class Caller(ABC):
    blocks_thread: bool

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime

    @abstractmethod
    async def wait(self, future: Future[T]) -> T: ...

    @abstractmethod
    async def resolve(self, awaitable: Awaitable[T]) -> T:
        """Await something of the host's."""

    async def on_gate(self, work: Callable[[], Awaitable[T]]) -> T:
        """Run work on the gate's loop. If the caller is interrupted, so is the work."""
        job = self.runtime.submit(work)
        try:
            return await self.wait(job.future)
        finally:
            self.runtime.cancel(job)

    async def load(self, name: str, existing: Any, namespace: Namespace) -> dict[Key, Any]:
        """The host's items. Its function runs in its own thread, or on its own loop."""
        if existing is None:
            return {}
        if callable(existing):
            existing = _call(existing, namespace)
        if inspect.isawaitable(existing):
            existing = await self.resolve(existing)
        return checked_items(name, existing)


class AwaitingCaller(Caller):
    blocks_thread = False

    async def wait(self, future: Future[T]) -> T:
        return await wait_for(future)

    async def resolve(self, awaitable: Awaitable[T]) -> T:
        return await awaitable


class BlockingCaller(Caller):
    """Its coroutines block and never suspend, so `run_blocking` needs no event loop for them."""

    blocks_thread = True

    async def wait(self, future: Future[T]) -> T:
        return future.result()

    async def resolve(self, awaitable: Awaitable[T]) -> T:
        return await self.on_gate(lambda: awaitable)


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as done:
        result: T = done.value
        return result
    raise AssertionError("a blocking caller's coroutine has suspended")


async def wait_for(future: Future[T]) -> T:
    """Wait for another thread, on asyncio or trio."""
    if not future.done():
        done = anyio.Event()
        schedule = current_scheduler()

        def wake(_: object) -> None:
            with suppress(RuntimeError):  # The waiter's loop has been closed.
                schedule(done.set)

        future.add_done_callback(wake)
        await done.wait()
    return future.result()


def _call(load: Callable[..., Any], namespace: Namespace) -> Any:
    """A function that needs an argument gets the namespace."""
    try:
        inspect.signature(load).bind()
    except TypeError:
        return load(namespace)
    except ValueError:  # Some built-in functions have no signature.
        pass
    return load()
