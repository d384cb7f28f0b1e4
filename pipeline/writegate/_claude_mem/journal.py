"""A session's work on disk, from its arrival until claude-mem has stored the result.

claude-mem's queue is in memory, has no attempt count, and can only be confirmed as a whole. The
journal makes up for all three. Like the inbox, it holds raw text only while the work waits.
"""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs

from writegate._file_writes import replace_file
from writegate._records import Batch, Context, Evidence
from writegate._serialization import from_plain, to_plain


@attrs.define(kw_only=True, eq=False)
class Work:
    """One of claude-mem's messages."""

    #: Its place in the session's order.
    number: int = 0
    #: The claim's id.
    id: str
    fingerprint: str
    context: Context
    #: None once the work is settled.
    prompt: str | None
    #: What a ledger entry keeps of it.
    source: Any = None
    #: The files that claude-mem takes its tool call to have touched, if that call can be read.
    touched: Evidence | None = None
    #: Whether claude-mem's records say whose work it is.
    has_agent: bool = False
    #: How often the model was asked, and how often that failed by this message's fault.
    tries: int = 0
    faults: int = 0
    #: What passed the gate, and the newest ids in claude-mem's tables at that time.
    result: Batch | None = None
    newest: tuple[int, int] = (0, 0)


class Journal:
    """One file for each piece of work, in a folder that one process holds at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._position = folder / "position"
        files = sorted(folder.glob("[0-9]*.json"))
        #: Oldest first.
        self.work = [from_plain(json.loads(file.read_bytes()), Work) for file in files]

    @property
    def waiting(self) -> list[Work]:
        return [work for work in self.work if work.prompt is not None]

    @property
    def settled(self) -> list[Work]:
        return [work for work in self.work if work.prompt is None]

    @property
    def position(self) -> int:
        """The id of the last row of `tool_uses` that has been taken in."""
        if not self._position.exists():
            return 0
        return int(self._position.read_bytes())

    def move_to(self, position: int) -> None:
        if position > self.position:
            replace_file(self._position, str(position).encode())

    def add(self, work: Work) -> None:
        work.number = max((each.number for each in self.work), default=0) + 1
        self.save(work)
        self.work.append(work)

    def save(self, work: Work) -> None:
        replace_file(self._file(work), json.dumps(to_plain(work)).encode())

    def remove(self, work: Work) -> None:
        self._file(work).unlink(missing_ok=True)
        self.work.remove(work)

    def _file(self, work: Work) -> Path:
        return self._folder / f"{work.number:09}.json"


@contextmanager
def hold(folder: Path) -> Iterator[Journal]:
    """Open a journal. The hold ends with the process, however that ends.

    Raises:
        BlockingIOError: Another process has it.
    """
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield Journal(folder)
    finally:
        os.close(descriptor)
