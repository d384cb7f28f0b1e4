"""Run a connection's work in a thread of its own, committing all that is waiting together."""

from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

import anyio
from anyio import from_thread

from writegate._errors import StoreUnavailable
from writegate._sql.commit import Result, Write, commit
from writegate._sql.database import Database

T = TypeVar("T")

_MAX_GROUP = 256


class Pending(Generic[T]):
    """Work that has been handed over. It runs whether or not anyone still waits for it."""

    value: T

    def __init__(self, work: Write | Callable[[Database], T]) -> None:
        self.work = work
        self.error: Exception | None = None
        self.done = anyio.Event()

    async def result(self) -> T:
        await self.done.wait()
        if self.error:
            raise self.error
        return self.value


class DatabaseThread:
    def __init__(self, db: Database) -> None:
        self.db = db
        self._queue: SimpleQueue[Pending[Any] | None] = SimpleQueue()
        self._closing = False
        self._closed = anyio.Event()

    async def run(self, work: Callable[[Database], T]) -> T:
        return await self._add(Pending(work)).result()

    async def transact(self, work: Callable[[Database], T]) -> T:
        """Run work that writes, in a transaction of its own."""

        def in_transaction(db: Database) -> T:
            with db.transaction():
                return work(db)

        return await self.run(in_transaction)

    def commit(self, write: Write) -> Pending[Result]:
        return self._add(Pending(write))

    def _add(self, pending: Pending[T]) -> Pending[T]:
        if self._closing:
            raise StoreUnavailable(f"{self.db.name} is closed; use it inside its `async with`")
        self._queue.put(pending)
        return pending

    async def close(self) -> None:
        """Finish what was handed over, then disconnect."""
        self._closing = True
        self._queue.put(None)
        with anyio.CancelScope(shield=True):
            await self._closed.wait()

    async def serve(self) -> None:
        try:
            # A limiter of its own: this thread must neither wait for the host's nor use one up.
            await anyio.to_thread.run_sync(self._serve, limiter=anyio.CapacityLimiter(1))
        finally:
            self._closing = True
            self._queue.put(None)
            self._closed.set()

    def _serve(self) -> None:
        try:
            while self._trip():
                pass
        finally:
            self.db.close()

    def _trip(self) -> bool:
        taken = [self._queue.get()]
        while taken[-1] and len(taken) < _MAX_GROUP and not self._queue.empty():
            taken.append(self._queue.get())
        if trip := [pending for pending in taken if pending]:
            self._perform(trip)
            from_thread.run_sync(_wake, trip)
        return taken[-1] is not None

    def _perform(self, trip: list[Pending[Any]]) -> None:
        writes = [pending for pending in trip if isinstance(pending.work, Write)]
        others = [[pending] for pending in trip if not isinstance(pending.work, Write)]
        steps = [writes, *others] if writes else others
        while steps:
            step = steps.pop(0)
            try:
                self._step(step)
            except StoreUnavailable as error:
                # The rest would each wait out the same lock or time-out.
                for pending in (each for rest in (step, *steps) for each in rest):
                    pending.error = StoreUnavailable(*error.args)
                return
            except Exception as error:
                if len(step) > 1:  # one of them is bad: find it by committing each alone
                    steps[:0] = [[pending] for pending in step]
                else:
                    step[0].error = error

    def _step(self, step: list[Pending[Any]]) -> None:
        if not isinstance(work := step[0].work, Write):
            step[0].value = work(self.db)
            return
        writes = [pending.work for pending in step if isinstance(pending.work, Write)]
        for pending, result in zip(step, commit(self.db, writes), strict=True):
            pending.value = result


def _wake(trip: list[Pending[Any]]) -> None:
    for pending in trip:
        pending.done.set()
