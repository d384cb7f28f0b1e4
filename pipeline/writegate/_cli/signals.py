"""Turn the process's signals into requests that the event loop can wait for.

Only `signal.signal` and a socket are used, since Windows has neither SIGHUP nor asyncio's signal
handlers.
"""

import asyncio
import faulthandler
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType

from writegate._log import Log

#: Seconds from a second stop signal to the end of the process, whatever it is doing.
EXIT_DEADLINE = 3

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGBREAK")
_RELOAD_SIGNALS = ("SIGHUP",)


class Requests:
    """What the operator has asked for so far."""

    def __init__(self) -> None:
        #: Set by the first stop signal.
        self.finish = asyncio.Event()
        #: Set by the second stop signal.
        self.cancel = asyncio.Event()
        #: Set by SIGHUP, and cleared by whoever reloads.
        self.reload = asyncio.Event()


@contextmanager
def receiving_signals() -> Iterator[Requests]:
    """Receive signals until the block ends. Call it on the main thread's running event loop."""
    receiver = _Receiver()
    reader, writer = socket.socketpair()
    with ExitStack() as stack:
        stack.enter_context(writer)
        writer.setblocking(False)
        threading.Thread(target=receiver.watch, args=[reader], daemon=True).start()
        previous_fd = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
        stack.callback(signal.set_wakeup_fd, previous_fd)
        for number in _available(_STOP_SIGNALS + _RELOAD_SIGNALS):
            previous_handler = signal.signal(number, receiver.handle)
            stack.callback(signal.signal, number, previous_handler)
        yield receiver.requests


class _Receiver:
    """Counts stop signals in two places, because a stage can keep either one from running.

    A handler does not run while the main thread is in a library's call, such as a database query.
    A thread does not run while a call holds the interpreter's lock, as a regular expression does.
    Both make the same requests, and making one twice changes nothing.
    """

    def __init__(self) -> None:
        self.requests = Requests()
        self._loop = asyncio.get_running_loop()
        self._stop_signals = _available(_STOP_SIGNALS)
        self._stops_handled = 0

    def handle(self, number: int, _: FrameType | None) -> None:
        if number in self._stop_signals:
            self._stops_handled += 1
            self._request_stop(self._stops_handled)
        else:
            self._hand_over(self.requests.reload.set)

    def watch(self, reader: socket.socket) -> None:
        """Read the signal numbers that Python writes to the socket as they arrive."""
        stops_seen = 0
        with reader, suppress(OSError):
            while received := reader.recv(1):
                if received[0] not in self._stop_signals:
                    self._hand_over(lambda: None)  # the handler waits for the main thread to wake
                    continue
                stops_seen += 1
                self._request_stop(stops_seen)
                if stops_seen == 2:
                    Log()("info", "writegate.cancelling", seconds=EXIT_DEADLINE)

    def _request_stop(self, count: int) -> None:
        if count == 1:
            self._hand_over(self.requests.finish.set)
        elif count == 2:
            _exit_after(EXIT_DEADLINE)
            self._hand_over(self.requests.cancel.set)

    def _hand_over(self, callback: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # the loop has closed, so the work is over
            self._loop.call_soon_threadsafe(callback)


def _available(names: tuple[str, ...]) -> list[signal.Signals]:
    return [getattr(signal, name) for name in names if hasattr(signal, name)]


def _exit_after(seconds: float) -> None:
    """End the process with status 1. This timer needs neither the loop nor the interpreter's lock.

    Its traceback is discarded, since writing to a full pipe would hold up the exit.
    """
    nowhere = os.open(os.devnull, os.O_WRONLY)
    faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
