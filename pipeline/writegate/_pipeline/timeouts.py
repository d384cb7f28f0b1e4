"""Time-outs without a timer for each.

Setting and cancelling a deadline costs more than all else that the pipeline does for a batch.
So scopes are opened without one, and a single task looks at them a few times a second.
"""

import anyio


class Watchdog:
    def __init__(self, shortest: float) -> None:
        self._tick = min(shortest / 10, 0.25)
        #: For each scope: the seconds that one step may take, and a list that grows at each step.
        self.watched: dict[anyio.CancelScope, tuple[float, list[int]]] = {}
        self._asleep: anyio.Event | None = None

    def watch(self, scope: anyio.CancelScope, limit: float, steps: list[int]) -> None:
        """Cancel `scope` once `steps` has not grown for `limit` seconds. Undo through `watched`."""
        self.watched[scope] = (limit, steps)
        if self._asleep:
            self._asleep.set()
            self._asleep = None

    async def run(self) -> None:
        seen: dict[tuple[anyio.CancelScope, int], float] = {}
        while True:
            if not self.watched:
                seen.clear()
                self._asleep = anyio.Event()
                await self._asleep.wait()
            now, before, seen = anyio.current_time(), seen, {}
            for scope, (limit, steps) in self.watched.items():
                step = (scope, len(steps))
                seen[step] = before.get(step, now)
                if now - seen[step] >= limit:
                    scope.cancel()
            await anyio.sleep(self._tick)
