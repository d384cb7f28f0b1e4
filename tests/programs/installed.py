"""Where `make programs` puts the hosts' own programs, and how they are kept to themselves."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.conftest import unavailable

MODULES = Path(__file__).parents[1] / "node_modules"
CLAUDE_CODE = MODULES / "@anthropic-ai/claude-code-linux-x64/claude"
CLAUDE_MEM = MODULES / "claude-mem/plugin/scripts/worker-service.cjs"
BUN = MODULES / "@oven/bun-linux-x64/bin/bun"
MEMORY_SERVER = MODULES / "@modelcontextprotocol/server-memory/dist/index.js"

CLONE_NEWNET = 0x40000000
SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def need_programs(*paths):
    for path in paths:
        if not path.exists():
            unavailable(f"{path.name} is not installed; run `make programs`")


def environment(home):
    """For an outside program: a home of its own, no telemetry, and none of the user's keys."""
    kept = ("PYTHONPATH", "COVERAGE_PROCESS_CONFIG")
    return {
        **{name: os.environ[name] for name in kept if name in os.environ},
        "HOME": str(home),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "DO_NOT_TRACK": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_AUTOUPDATER": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


@contextmanager
def only_loopback():
    """Give this thread, and all that it starts, a network with nothing but its own loopback.

    That takes root. For anyone else the programs' own settings keep them on loopback.
    """
    libc = ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open() as usual:
        if libc.unshare(CLONE_NEWNET) != 0:
            yield
            return
        try:
            with socket.socket() as control:
                fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
            yield
        finally:
            assert libc.setns(usual.fileno(), CLONE_NEWNET) == 0
