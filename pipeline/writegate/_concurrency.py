"""Task groups, threads and exceptions that behave well inside a host's program."""

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar, TypeVarTuple

import anyio
from anyio.abc import TaskGroup

T = TypeVar("T")
Args = TypeVarTuple("Args")

#: Has one event loop call a function soon. Any thread may use it.
Scheduler = Callable[..., object]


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
    """Run long work off the event loop. A cancellation does not wait for it."""
    return await anyio.to_thread.run_sync(function, *args, abandon_on_cancel=True)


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
    task = _asyncio_task()
    if task is None:
        return 0
    return task.cancelling()


def current_scheduler() -> Scheduler:
    """anyio's own way into a loop blocks the calling thread until that loop has answered."""
    if task := _asyncio_task():
        return task.get_loop().call_soon_threadsafe

    import trio

    return trio.lowlevel.current_trio_token().run_sync_soon


def _asyncio_task() -> asyncio.Task[object] | None:
    try:
        return asyncio.current_task()
    except RuntimeError:
        return None
