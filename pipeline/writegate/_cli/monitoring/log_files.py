"""Read the lines of log files, once or as they are written."""

import io
import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from writegate._cli.output import complain
from writegate._decoding import decode, label_of, open_bytes
from writegate._errors import InputError

_MAX_LINE = 1 << 20
_MAX_WAITING_LINES = 10_000
#: Seconds between two looks at a file that has no new line.
_POLL = 0.2


class LogFile:
    """A log by its name, or standard input for "-"."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._file = self._open()

    def lines(self) -> Iterator[str]:
        """The lines that it has now."""
        with self._file:
            while line := self._file.readline(_MAX_LINE):
                yield line

    def tail(self) -> Iterator[str]:
        """Whole lines as they are written, across rotation and truncation."""
        unfinished = ""
        while True:
            piece = self._file.readline(_MAX_LINE)
            unfinished = unfinished[-_MAX_LINE:] + piece
            if piece.endswith("\n"):
                yield unfinished
                unfinished = ""
            if piece:
                continue
            if self._name == "-" or not self._file.seekable():
                yield unfinished
                return
            time.sleep(_POLL)
            with suppress(OSError, InputError):  # the log is renamed, and the new one not yet there
                if self._has_started_anew():
                    self._reopen()
                    unfinished = ""

    def _has_started_anew(self) -> bool:
        """Whether the file was truncated, or was rotated and is read to its end."""
        named = Path(self._name).stat()
        held = os.fstat(self._file.fileno())
        position = os.lseek(self._file.fileno(), 0, os.SEEK_CUR)
        if named.st_ino == held.st_ino:
            return named.st_size < position
        return held.st_size <= position

    def _reopen(self) -> None:
        old = self._file
        self._file = self._open()
        old.close()

    def _open(self) -> io.TextIOWrapper:
        try:
            return decode(open_bytes(self._name), "replace")
        except OSError as error:
            raise InputError(f"{label_of(self._name)}: {error.strerror}") from error


class Follower:
    """Follows several logs at once, each in a thread."""

    def __init__(self, files: list[LogFile]) -> None:
        #: Each thread puts its lines here, and then None when its log has ended.
        self._lines: queue.Queue[str | None] = queue.Queue(_MAX_WAITING_LINES)
        self._open_files = len(files)
        for file in files:
            threading.Thread(target=self._read, args=[file], daemon=True).start()

    @property
    def is_open(self) -> bool:
        return self._open_files > 0

    def lines_for(self, seconds: float) -> Iterator[str]:
        """The lines that arrive within this time."""
        deadline = time.monotonic() + seconds
        while self.is_open and (remaining := deadline - time.monotonic()) > 0:
            try:
                line = self._lines.get(timeout=remaining)
            except queue.Empty:
                return
            if line is None:
                self._open_files -= 1
            else:
                yield line

    def _read(self, file: LogFile) -> None:
        try:
            for line in file.tail():
                self._lines.put(line)
        except OSError as error:
            complain(f"a log cannot be followed any further: {error.strerror}")
        finally:
            self._lines.put(None)
