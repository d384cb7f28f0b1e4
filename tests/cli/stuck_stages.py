"""Stages that hang in every way, for the commands that must end all the same."""

import asyncio
import hashlib
import re
import sys
import threading
import time
from contextlib import asynccontextmanager
from pathlib import Path

import anyio

from writegate import Stage


def announce():
    print('{"event": "writegate.stuck"}', file=sys.stderr, flush=True)


def spin():
    while True:
        pass


BLOCKING = {
    "sleep": lambda: time.sleep(3600),
    "spin": spin,
    "regex": lambda: re.match("(a+)+b", "a" * 99),
    "library": lambda: hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1),
}


class Blocks(Stage):
    """Holds the event loop in the way that the observation's title names."""

    async def __call__(self, batch, ctx):
        announce()
        BLOCKING[batch.observations[0].title]()


class LeavesThreads(Stage):
    async def __call__(self, batch, ctx):
        forever = threading.Event().wait
        with anyio.move_on_after(0.05):
            await anyio.to_thread.run_sync(forever, abandon_on_cancel=True)
        with anyio.move_on_after(0.05):
            await asyncio.to_thread(forever)
        return batch


class WaitsForService(Stage):
    """Does not start while the file `down` exists."""

    @asynccontextmanager
    async def lifespan(self, history):
        if Path("down").exists():
            announce()
            await anyio.sleep_forever()
        yield

    async def __call__(self, batch, ctx):
        return batch


class ExitsInATask(Stage):
    async def __call__(self, batch, ctx):
        async def leave():
            sys.exit(3)

        await asyncio.gather(leave())


class Panic(BaseException):
    pass


class PanicsWhenBuilt(Blocks):
    def __init__(self):
        raise Panic
