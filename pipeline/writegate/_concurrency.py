"""Task groups that behave well inside a host's `async with`."""

import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import anyio
from anyio.abc import TaskGroup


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


def is_failure(error: BaseException) -> bool:
    """Whether the code that raised this has failed, rather than been told to stop.

    Awaiting an asyncio future that someone else cancelled raises `CancelledError` in a task
    that nobody cancelled. Passed on, that would bring down the whole task group.
    """
    if isinstance(error, Exception):
        return True
    asyncio = sys.modules.get("asyncio")
    if asyncio is None or not isinstance(error, asyncio.CancelledError):
        return False
    return not asyncio.current_task().cancelling()
