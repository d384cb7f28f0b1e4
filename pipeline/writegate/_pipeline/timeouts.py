"""Time-outs that count only a task's own time, without a timer of the event loop for each.

Setting and cancelling a deadline costs more than all else that the pipeline does for a batch. So
scopes are opened without one, and a single task, the watchdog, looks at them a few times a second.

A task is charged for the time in which it runs, and for the time in which it waits while the event
loop is free. It is hardly charged while other work holds the loop, since it could not have gone on.
"""

import math
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager
from functools import cached_property
from time import perf_counter
from types import TracebackType, coroutine
from typing import Any, TypeVar

import anyio

from writegate._concurrency import cancel_requests

T = TypeVar("T")

_LONGEST_TICK = 0.25
#: The least that a tick counts for, so that a hung task expires on a loop that is never free.
_LEAST_SHARE = 0.1


class Timer:
    """Cancels its scope once one step has taken `limit` seconds. Get one from the watchdog."""

    __slots__ = ("_is_new", "held", "limit", "scope", "store_wait", "waited")

    def __init__(self, scope: anyio.CancelScope, limit: float) -> None:
        self.scope = scope
        self.limit = limit
        self.restart()

    def restart(self) -> None:
        """Begin the next step."""
        #: The seconds for which this step has held the event loop, where that is measured.
        self.held = 0.0
        #: The seconds for which it has waited, and the part in which the store did not answer.
        self.waited = 0.0
        self.store_wait = 0.0
        self._is_new = True

    def tick(self, seconds: float, store_is_stalled: bool) -> None:
        if self._is_new:  # The step began at some point during this tick.
            self._is_new = False
            return
        self.waited += seconds
        if store_is_stalled:
            self.store_wait += seconds
        if self.held + self.waited >= self.limit:
            self.scope.cancel()


class Watchdog:
    """`run` must be running for any timer to expire. `shortest` is the shortest limit in use."""

    def __init__(self, shortest: float) -> None:
        self._tick = min(shortest / 10, _LONGEST_TICK)
        self._timers: set[Timer] = set()
        self._wake: anyio.Event | None = None
        self._held = 0.0
        self._store_reads = 0
        self._store_answered = False

    @cached_property
    def new_scope(self) -> type[anyio.CancelScope]:
        """The running loop's own class. `anyio.CancelScope` looks it up anew for each scope."""
        return type(anyio.CancelScope())

    def start(self, timer: Timer) -> None:
        self._timers.add(timer)
        if self._wake:
            self._wake.set()
            self._wake = None

    def stop(self, timer: Timer) -> None:
        self._timers.remove(timer)

    def is_watching(self, timer: Timer | None) -> bool:
        return timer in self._timers

    def note_held(self, seconds: float) -> None:
        """A stage has held the event loop for this long."""
        self._held += seconds

    @contextmanager
    def store_read(self) -> Iterator[None]:
        """Mark a stage's read of the store, so that a stall can be told from a slow stage."""
        self._store_reads += 1
        try:
            yield
            self._store_answered = True
        finally:
            self._store_reads -= 1

    async def run(self) -> None:
        while True:
            if not self._timers:
                self._wake = anyio.Event()
                await self._wake.wait()
            self._held = 0.0
            self._store_answered = False
            began = anyio.current_time()
            await anyio.sleep(self._tick)
            late = anyio.current_time() - began - self._tick
            free = self._tick - max(late, self._held, 0)
            store_is_stalled = self._store_reads > 0 and not self._store_answered
            for timer in self._timers:
                timer.tick(max(free, self._tick * _LEAST_SHARE), store_is_stalled)


class StageTimer(Timer):
    """Times the stages of one batch, each as a step."""

    __slots__ = ("_began", "_resumed", "_watchdog", "stage_us")

    def __init__(
        self, scope: anyio.CancelScope, limit: float, watchdog: Watchdog, stage_us: dict[str, int]
    ) -> None:
        super().__init__(scope, limit)
        self._watchdog = watchdog
        self.stage_us = stage_us
        self._began = self._resumed = perf_counter()

    def stage_ended(self, name: str) -> bool:
        """Note the stage's time, start on the next one's, and tell whether it overran.

        A stage that blocks the loop, or that swallows its cancellation, is found out only here.
        """
        now = perf_counter()
        elapsed = now - self._began
        self.stage_us[name] = int(elapsed * 1e6)
        if elapsed >= self.limit:
            held = self.held + now - max(self._began, self._resumed)
            if held + self.waited >= self.limit:
                return True
        self._began = now
        if self.held:  # Otherwise it never waited, and there is nothing to reset.
            self.restart()
        return False

    @property
    def waited_for_store(self) -> bool:
        """Whether the store failed to answer for most of the stage's time."""
        return self.store_wait >= self.limit / 2

    @coroutine
    def measure(self, work: Coroutine[Any, Any, T]) -> Generator[Any, Any, T]:
        """Await `work`, and measure how long it holds the event loop each time that it runs."""
        resume: Callable[[Any], Any] = work.send
        answer: Any = None
        while True:
            self._resumed = perf_counter()
            try:
                request = resume(answer)
            except StopIteration as done:
                result: T = done.value
                return result
            finally:
                now = perf_counter()
                self.held += now - max(self._began, self._resumed)
                self._watchdog.note_held(now - self._resumed)
            try:
                answer = yield request
                resume = work.send
            except BaseException as error:
                answer = error
                resume = work.throw


class Deadline:
    """`with deadline:` raises `TimeoutError` if a step in the block takes `limit` seconds."""

    __slots__ = ("_limit", "_timer", "_watchdog")
    _shielded = False

    def __init__(self, watchdog: Watchdog, limit: float) -> None:
        self._watchdog = watchdog
        self._limit = limit

    def __enter__(self) -> None:
        scope = self._watchdog.new_scope(shield=self._shielded)
        scope.__enter__()
        self._timer = Timer(scope, self._limit)
        self._watchdog.start(self._timer)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._watchdog.stop(self._timer)
        scope = self._timer.scope
        scope.__exit__(kind, error, traceback)
        if scope.cancelled_caught:
            raise TimeoutError(f"no answer within {self._limit:g} s") from None

    def next_step(self) -> None:
        self._timer.restart()


class Shield(Deadline):
    """A deadline under which work goes on although its task is cancelled.

    asyncio's `Task.cancel()` passes through any cancel scope. Such an interruption is kept here,
    until the task has finished what it must and calls `raise_interruption`.
    """

    __slots__ = ("_interruption",)
    _shielded = True

    def __init__(self, watchdog: Watchdog, limit: float) -> None:
        self._watchdog = watchdog
        self._limit = limit
        self._interruption: BaseException | None = None

    async def finish(self, step: Callable[[], Awaitable[T]]) -> T:
        """Await a step that may be repeated, and take it up again after each `Task.cancel()`."""
        interruptions = 0
        while True:
            try:
                return await step()
            except anyio.get_cancelled_exc_class() as cancellation:
                interruptions += 1
                if self._timer.scope.cancel_called or interruptions > cancel_requests():
                    raise
                self.postpone(cancellation)

    @contextmanager
    def without_deadline(self) -> Iterator[None]:
        with self:
            self._timer.limit = math.inf
            yield

    def postpone(self, interruption: BaseException) -> None:
        self._interruption = interruption

    def raise_interruption(self) -> None:
        if self._interruption:
            raise self._interruption
