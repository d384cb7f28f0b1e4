"""The SQLite database: one file in WAL mode, synced at every commit."""

import json
import os
import re
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

from writegate._errors import StoreError, StoreUnavailable
from writegate._sql.database import Database, Row
from writegate._sqlite_files import APPLICATION_ID, read_only_sqlite

_BUSY_MS = 5000
_ROWS_PER_INSERT = 500
#: Some tens of milliseconds of SQLite's virtual machine.
_STEPS_PER_SIGN_OF_LIFE = 1_000_000
_IDENTITY = """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
               FROM pragma_application_id, pragma_user_version"""
#: The errors that one batch can cause. Any other is the store's own trouble.
_CAUSED_BY_DATA = frozenset(
    {sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_ERROR}
)


class SQLite(Database):
    dialect = "sqlite"
    begin = "BEGIN IMMEDIATE"

    def __init__(self, target: str) -> None:
        super().__init__(target)
        self._path = None if target == ":memory:" else Path(target).expanduser().absolute()
        self._connection: sqlite3.Connection | None = None

    def open(self) -> None:
        if sqlite3.sqlite_version_info < (3, 35):
            raise StoreError(f"writegate needs SQLite 3.35; Python has {sqlite3.sqlite_version}")
        if self._path:
            self._create_or_inspect(self._path)
        # Before WAL mode, so that the file itself always says whose it is.
        self.migrate()
        # This switch does not wait for other processes that are opening the same new file.
        deadline = time.monotonic() + _BUSY_MS / 1000
        while True:
            try:
                self.execute("PRAGMA journal_mode = WAL")
                return
            except StoreUnavailable:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def is_store(self) -> bool:
        return bool(self._path and self._path.stat().st_size)

    def _create_or_inspect(self, path: Path) -> None:
        try:
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        except FileExistsError:
            if path.is_dir():
                raise StoreError(f"{self.name} is a folder; name a file") from None
            # A normal connection would fold another program's WAL into its file on closing.
            with suppress(sqlite3.Error), closing(read_only_sqlite(path)) as peek:
                self.check_version(self._version_from(peek.execute(_IDENTITY).fetchone()))
            if not path.stat().st_size:
                path.chmod(0o600)
        except OSError as error:
            raise StoreError(f"{self.name} cannot be created: {error.strerror}") from error

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            connection = sqlite3.connect(
                self._path or ":memory:",
                timeout=_BUSY_MS / 1000,
                isolation_level=None,
                check_same_thread=False,
            )
            connection.set_progress_handler(self._on_progress, _STEPS_PER_SIGN_OF_LIFE)
            try:
                connection.execute("PRAGMA synchronous = FULL")
                connection.execute("PRAGMA secure_delete = ON")
                connection.execute("PRAGMA temp_store = MEMORY")
            except sqlite3.Error:
                connection.close()
                raise
            self._connection = connection
        return self._connection

    def _on_progress(self) -> bool:
        """SQLite calls this during a long statement, and ends the statement if it returns true."""
        self.signs_of_life += 1
        return self.is_abandoned

    def ask_for_sign_of_life(self) -> None:
        """SQLite reports its progress unasked."""

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def for_reading(self) -> Database | None:
        return SQLite(str(self._path)) if self._path else None

    def translate(self, query: str) -> str:
        return re.sub(r"\bIN (:\w+)", r"IN (SELECT value FROM json_each(\1))", query)

    def execute(self, sql: str, params: dict[str, object] | None = None) -> list[Row]:
        given = {k: json.dumps(v) if isinstance(v, list) else v for k, v in (params or {}).items()}
        return self._execute(sql, {**given, "now": time.time()})

    def _execute(self, sql: str, params: Sequence[object] | dict[str, object]) -> list[Row]:
        self.signs_of_life += 1
        try:
            return self._connected().execute(sql, params).fetchall()
        except sqlite3.Error as error:
            if self.is_abandoned:
                raise self.no_answer() from error
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from error
            kind = StoreError if code in _CAUSED_BY_DATA else StoreUnavailable
            raise kind(f"{self.name}: {error}") from error

    def version(self) -> int:
        return self._version_from(self.execute(_IDENTITY)[0])

    def _version_from(self, identity: tuple[int, ...]) -> int:
        application, version, tables = identity
        if application != APPLICATION_ID and (application or version or tables):
            raise self._foreign()
        return version

    def _foreign(self) -> StoreError:
        return StoreError(f"{self.name} is not a writegate store, and was left as it is")

    def set_version(self, version: int) -> None:
        self.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        self.execute(f"PRAGMA user_version = {version}")

    def lock_schema(self) -> None:
        """`BEGIN IMMEDIATE` has locked the whole file."""

    def lock(self, projects: list[str]) -> None:
        """`BEGIN IMMEDIATE` has locked the whole file."""

    def new_ids(self, count: int) -> Sequence[int]:
        [(last,)] = self.run("new_ids", count=count)
        return range(last - count + 1, last + 1)

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
        marks = f"({','.join('?' * len(columns))})"
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            chunk = rows[start : start + _ROWS_PER_INSERT]
            values = ",".join([marks] * len(chunk))
            sql = f"INSERT INTO {table} ({','.join(columns)}) VALUES {values}"
            self._execute(sql, list(chain.from_iterable(chunk)))

    def searchable(self, title: str, body: str) -> Row:
        return title, body

    def query(self, phrases: list[list[str]]) -> str:
        return " ".join(f'"{" ".join(words)}"' for words in phrases)

    def index(self, rows: Sequence[Row]) -> None:
        self.insert("search", ("rowid", "title", "body"), rows)

    def erase(self) -> None:
        # secure_delete has zeroed the rows. Copies can remain in the slack of the table's pages,
        # which clearing the whole table zeroes, and in the WAL.
        with self.transaction():
            if not self.execute("SELECT 1 FROM inbox LIMIT 1"):
                self.execute("DELETE FROM inbox")
        self.execute("PRAGMA busy_timeout = 100")  # commits wait behind this
        try:
            [(busy, _, _)] = self.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.execute(f"PRAGMA busy_timeout = {_BUSY_MS}")
        self.has_residue = bool(busy)
