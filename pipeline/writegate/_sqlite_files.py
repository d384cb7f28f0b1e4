"""Look into a SQLite file without changing it."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path, PurePath

#: Marks a SQLite file as a writegate store: "wgat".
APPLICATION_ID = 0x77676174


def read_only_sqlite(path: Path) -> sqlite3.Connection:
    """Connect without writing to the file or leaving anything beside it.

    Even a read-only connection creates a WAL file and its index. Where there is none, nobody
    has the database open, and it can be read as an immutable file.
    """
    path = path.resolve()
    wal, wal_index = companions(path)
    if not wal.exists():
        return _connect(path, "mode=ro&immutable=1")
    if wal_index.exists() or os.access(path.parent, os.W_OK):
        return _connect(path, "mode=ro")
    # A backup with a WAL, in a folder where no index can be made. SQLite keeps the index in
    # memory in exclusive mode, which a read-only file allows only where nothing is locked.
    without_locks = "win32-none" if os.name == "nt" else "unix-none"
    connection = _connect(path, f"mode=ro&vfs={without_locks}")
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def is_store_file(path: Path) -> bool:
    """Whether this is a writegate store. A file that cannot be read is none."""
    with suppress(sqlite3.Error, OSError):
        if path.is_file():
            with closing(read_only_sqlite(path)) as db:
                return bool(db.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)
    return False


def companions(path: Path) -> tuple[Path, Path]:
    """The WAL and its index, which lie beside the file that a resolved path names."""
    return Path(f"{path}-wal"), Path(f"{path}-shm")


def sqlite_uri(path: PurePath) -> str:
    """SQLite takes no host in a URI, so the server of a UNC path becomes part of the path."""
    uri = path.as_uri()
    if uri.startswith("file:///"):
        return uri
    return uri.replace("file://", "file:////", 1)


def _connect(path: Path, parameters: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{sqlite_uri(path)}?{parameters}", uri=True, check_same_thread=False)
