"""Share the event loop during long work, so that other sessions go on and time-outs can strike."""

from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

import anyio

from writegate import Observation
from writegate_stages._threads import in_thread

T = TypeVar("T")

#: How long a stage keeps the loop before the other tasks get a turn.
_TURN_SECONDS = 0.01
#: A step that reads more characters than this could overrun a turn by itself.
_LONG_STEP = 8000


class Pacer:
    """Paces the work on one batch. An ordinary batch is done before its first pause is due."""

    def __init__(self) -> None:
        self._turn_ends = perf_counter() + _TURN_SECONDS

    async def pause_if_due(self) -> None:
        """Call this between short steps."""
        if perf_counter() >= self._turn_ends:
            await anyio.lowlevel.checkpoint()
            self._turn_ends = perf_counter() + _TURN_SECONDS

    async def read(self, reader: Callable[[Observation], T], observation: Observation) -> T:
        """Return `reader(observation)`, from a thread if the observation is long.

        A cancelled call leaves its thread to finish alone, so `reader` must change nothing that
        is shared. It must also take long text in pieces: one call of a regular expression or of
        `sorted` keeps the interpreter's lock, and so the loop, until it returns.
        """
        await self.pause_if_due()
        if _is_long(observation):
            return await in_thread(reader, observation)
        return reader(observation)


def _is_long(o: Observation) -> bool:
    items = o.facts + o.concepts + o.files_read + o.files_modified
    if len(items) > _LONG_STEP:
        return True
    texts = (o.type or "", o.title or "", o.subtitle or "", o.narrative or "", *items)
    return sum(map(len, texts)) > _LONG_STEP
