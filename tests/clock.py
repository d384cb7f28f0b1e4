"""A clock that stands still until a test moves it, so that a slow machine changes no result."""

import asyncio
import math

import anyio
from trio.testing import MockClock

_STEP = 0.005
#: Enough for a task whose sleep has ended to wake and go back to sleep.
_TURNS_PER_STEP = 4


class Clock:
    """The time of the event loop and of the engine's time-outs."""

    def __init__(self):
        self._clock = MockClock()

    def now(self):
        return self._clock.current_time()

    def backend_options(self, backend):
        if backend == "trio":
            return {"clock": self._clock}
        return {"loop_factory": self._asyncio_loop}

    def block(self, seconds):
        """Take this long without giving the event loop a turn."""
        self._clock.jump(seconds)

    async def wait(self, seconds):
        """Take this long while the event loop is free."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._run)
            await anyio.sleep(seconds)
            tasks.cancel_scope.cancel()

    async def hang(self):
        await self.wait(math.inf)

    async def _run(self):
        while True:
            for _ in range(_TURNS_PER_STEP):
                await anyio.lowlevel.checkpoint()
            self._clock.jump(_STEP)

    def _asyncio_loop(self):
        loop = asyncio.new_event_loop()
        loop.time = self.now
        return loop
