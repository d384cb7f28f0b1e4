"""Task groups, threads and exceptions that behave well inside a host's program."""

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import TypeVar, TypeVarTuple

import anyio
from anyio.abc import TaskGroup

T = TypeVar("T")
Args = TypeVarTuple("Args")

#: Has one event loop call a function soon. Any thread may use it.
Scheduler = Callable[..., object]

_is_off_loop = ContextVar("is_off_loop", default=False)


@asynccontextmanager
async def task_group() -> AsyncIterator[TaskGroup]:
    """A task group that lets a lone exception through as itself, not as a group of one."""
    try:
        async with anyio.create_task_group() as group:
            yield group
        return
    except BaseExceptionGroup as errors:
        if len(errors.exceptions) > 1:
            raise
        error = errors.exceptions[0]
    raise error


@asynccontextmanager
async def service(run: Callable[[], Awaitable[object]]) -> AsyncIterator[None]:
    """Run a task until the block ends, even under cancellation: shielded clean-up relies on it."""
    scope = anyio.CancelScope(shield=True)

    async def shielded() -> None:
        with scope:
            await run()

    async with task_group() as group:
        group.start_soon(shielded)
        try:
            yield
        finally:
            scope.cancel()


async def in_thread(function: Callable[[*Args], T], *args: *Args) -> T:
    """Run long work off the event loop. A cancellation does not wait for it.

    It does not queue for anyio's shared threads: the host may keep those busy past any deadline.
    """

    def run() -> T:
        _is_off_loop.set(True)
        return function(*args)

    limiter = anyio.CapacityLimiter(1)
    return await anyio.to_thread.run_sync(run, abandon_on_cancel=True, limiter=limiter)


def from_any_thread(function: Callable[[str], T]) -> Callable[[str], T]:
    """A host's function, such that a call which fails within `in_thread` is repeated on the loop.

    It may hold something that works only in the thread that made it, as a sqlite3 connection does.
    """
    if not _is_off_loop.get():
        return function

    def call(text: str) -> T:
        try:
            return function(text)
        except Exception:
            return anyio.from_thread.run_sync(function, text)

    return call


def leaves(error: BaseException) -> list[BaseException]:
    """The exceptions in a group, as a task group raises it, or else this one."""
    if isinstance(error, BaseExceptionGroup):
        return [leaf for each in error.exceptions for leaf in leaves(each)]
    return [error]


def is_failure(error: BaseException) -> bool:
    """Whether the code that raised this has failed, rather than been told to stop.

    `sys.exit()` in a library and a native module's panic are failures, though neither is an
    `Exception`. So is awaiting an asyncio future that someone else has cancelled: it raises
    `CancelledError` in a task that nobody cancelled.
    """
    if isinstance(error, Exception):
        return True
    if isinstance(error, BaseExceptionGroup):
        return all(is_failure(each) for each in error.exceptions)
    if isinstance(error, KeyboardInterrupt | GeneratorExit):
        return False
    trio = sys.modules.get("trio")
    if trio and isinstance(error, trio.Cancelled):
        return False
    if isinstance(error, asyncio.CancelledError):
        return cancel_requests() == 0
    return True


def cancel_requests() -> int:
    """How often asyncio has been asked to cancel the current task. On trio it is 0."""
    task = asyncio_task()
    if task is None:
        return 0
    return task.cancelling()


def current_scheduler() -> Scheduler:
    """anyio's own way into a loop blocks the calling thread until that loop has answered."""
    if task := asyncio_task():
        return task.get_loop().call_soon_threadsafe

    import trio

    return trio.lowlevel.current_trio_token().run_sync_soon


def asyncio_task() -> asyncio.Task[object] | None:
    try:
        return asyncio.current_task()
    except RuntimeError:
        return None
