"""Start and end the process: its standard streams, its event loop and the threads left behind."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TextIO, TypeVar

T = TypeVar("T")

#: Seconds that threads get to end once the command is over.
_THREAD_GRACE = 0.5


def replace_closed_streams() -> None:
    """Put the null device in place of each standard stream that the process started without.

    What is written to it is discarded. Reading still fails, so that a closed standard input does
    not pass for an empty one. Each open takes the lowest free descriptor, which is the closed one.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_WRONLY)
            stream = os.fdopen(descriptor, mode, encoding="utf-8", errors="backslashreplace")
            setattr(sys, name, stream)


def flush_or_discard(stream: TextIO) -> None:
    """Python would try a failed flush again on exit, print the error and change the status."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def run_loop(command: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Run a command on an event loop that closes without waiting for abandoned threads."""

    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        loop.set_default_executor(_AbandoningExecutor())
        task = loop.create_task(command())
        while not task.done():
            # asyncio lets `sys.exit()` in any task stop the loop. Whoever awaits that task, as a
            # stage or an observer may, gets the exception once the loop goes on.
            with suppress(SystemExit):
                runner.run(_until_done(task))
        return task.result()


async def _until_done(task: asyncio.Task[Any]) -> None:
    """Ctrl-C cancels this, and so the task."""
    with suppress(Exception):
        await task


class _AbandoningExecutor(ThreadPoolExecutor):
    """Runs `asyncio.to_thread` calls. Those that remain when the loop closes have no caller."""

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait=False, cancel_futures=True)


def exit_despite_threads(status: int) -> None:
    """Python waits for threads when it exits. End the process soon if some never finish."""

    def exit_if_held_up() -> None:
        others = set(threading.enumerate()) - {threading.main_thread()}
        if not all(thread.daemon for thread in others):
            os._exit(status)

    timer = threading.Timer(_THREAD_GRACE, exit_if_held_up)
    timer.daemon = True
    timer.start()
