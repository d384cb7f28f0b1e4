"""Move a stage's blocking work off the event loop."""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

import anyio.to_thread

T = TypeVar("T")
Args = TypeVarTuple("Args")


async def in_thread(function: Callable[[*Args], T], *args: *Args) -> T:
    """A cancelled call leaves its thread to finish alone.

    It does not queue for anyio's shared threads: the host may keep those busy for longer than the
    stage's time-out.
    """
    limiter = anyio.CapacityLimiter(1)
    return await anyio.to_thread.run_sync(function, *args, abandon_on_cancel=True, limiter=limiter)
