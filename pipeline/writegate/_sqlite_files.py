"""Look into a SQLite file without changing it."""

import sqlite3
from pathlib import Path

#: Marks a SQLite file as a writegate store: "wgat".
APPLICATION_ID = 0x77676174


def read_only_sqlite(path: Path) -> sqlite3.Connection:
    """Connect without writing to the file or leaving anything beside it.

    Even a read-only connection creates a WAL file and its index. Where there is none, nobody
    has the database open, and it can be read as an immutable file.
    """
    path = path.resolve()
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "mode=ro&immutable=1"
    return sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, check_same_thread=False)
