"""A SQLite file that no other connection has open, so that its old text can be erased."""

import sqlite3
import sys
from pathlib import Path

from writegate._errors import StoreUnavailable
from writegate._sql.sqlite import SQLite
from writegate._sqlite_files import companions

if sys.platform != "win32":
    import fcntl

#: They write the file anew without its freed pages, and then empty the WAL.
ERASING = ("VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)")
#: Every connection holds a shared lock on this byte of the WAL's index.
_PRESENCE_BYTE = 128


def connect_alone(path: Path, advice: str) -> sqlite3.Connection:
    """Lock the file until the connection is closed. `advice` is for when it is in use.

    In WAL mode even an idle connection holds a lock, so this also notices one of those.
    """
    in_use = StoreUnavailable(f"{path} is open in a running program; {advice}")
    if _wal_index_is_in_use(path):
        raise in_use
    connection = sqlite3.connect(path, timeout=0.5, isolation_level=None, check_same_thread=False)
    try:
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        connection.execute("BEGIN EXCLUSIVE")
        connection.execute("COMMIT")
        for setting in ("synchronous = FULL", "fullfsync = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {setting}")
    except sqlite3.Error as error:
        connection.close()
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise in_use from None
        raise StoreUnavailable(f"{path} cannot be written: {error}") from error
    return connection


def _wal_index_is_in_use(path: Path) -> bool:
    """A program that copies its own database loses its lock on that file, but not this one.

    claude-mem's worker does so on the first start after an upgrade.
    """
    if sys.platform == "win32":  # where no lock is lost that way
        return False
    _, wal_index = companions(path.resolve())
    try:
        with wal_index.open("r+b") as stream:
            fcntl.lockf(stream, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, _PRESENCE_BYTE)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


class SoleSQLiteFile(SQLite):
    """A writegate store, in whatever format it has."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path = path

    def open(self) -> None:
        self.check_version(self.version())

    def connect(self) -> sqlite3.Connection:
        return connect_alone(self._path, "stop its workers and gates first")
