"""One block at a time for each namespace, among all threads and event loops of a process."""

import threading
from collections import deque
from concurrent.futures import Future

import anyio

USE_ASYNC = "use `async with`, or the async method of a gated memory"


class Hold:
    """A place in the queue for a namespace. `granted` is done once it is at the front."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.granted: Future[None] = Future()
        self.thread = threading.get_ident()
        self.task = _current_task()


class Holds:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queues: dict[str, deque[Hold]] = {}

    def request(self, name: str, *, blocks_thread: bool) -> Hold:
        """Join the queue, or raise `RuntimeError` where the wait could never end."""
        hold = Hold(name)
        with self._lock:
            queue = self._queues.setdefault(name, deque())
            for earlier in queue:
                _check_can_wait(hold, earlier, blocks_thread)
            queue.append(hold)
            if len(queue) == 1:
                hold.granted.set_result(None)
        return hold

    def release(self, hold: Hold) -> None:
        """Leave the queue, at the front or while still waiting."""
        with self._lock:
            queue = self._queues[hold.name]
            queue.remove(hold)
            if not queue:
                del self._queues[hold.name]
            elif not queue[0].granted.done():
                queue[0].granted.set_result(None)


def _check_can_wait(hold: Hold, earlier: Hold, blocks_thread: bool) -> None:
    if earlier.thread != hold.thread:
        return
    if earlier.task in (None, hold.task):
        raise RuntimeError(f"{hold.name} is held by an enclosing block; end that block first")
    if blocks_thread:
        raise RuntimeError(f"{hold.name} is held by a task of this event loop; {USE_ASYNC}")


def _current_task() -> int | None:
    try:
        return anyio.get_current_task().id
    except RuntimeError:
        return None
