"""claude-mem's database, of any schema version."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from writegate._audit.memories import claude_mem_folder
from writegate._audit.memories.claude_mem_changes import Changes
from writegate._audit.memories.claude_mem_rows import entries_of
from writegate._audit.memories.sqlite_tables import Tables
from writegate._audit.memory import Copy, Entry, Mend, MendableMemory, SaveUndo, Undone
from writegate._errors import InputError
from writegate._sql.sole_sqlite import ERASING, connect_alone
from writegate._sqlite_files import companions, read_only_sqlite


class ClaudeMemDatabase(MendableMemory):
    gate_command = "writegate attach claude-mem"
    path: Path

    def __init__(self, path: Path, *, for_writing: bool) -> None:
        self.name = path.name
        self.path = path.resolve()
        self._label = str(path)
        self._modified = self._modified_at_rest()
        with self._errors("read"):
            if for_writing:
                self._check_before_locking()
                claude_mem_folder.check_worker_is_stopped({path.parent, self.path.parent})
                self._modified = None
                self._open(connect_alone(self.path, claude_mem_folder.STOP_THE_WORKER))
            else:
                self._open(read_only_sqlite(path))
            self._connection.execute("BEGIN")  # one snapshot of all tables

    def _check_before_locking(self) -> None:
        """A connection that can write would fold another program's WAL into its file.

        Without a WAL there may be a journal of a crash, which only such a connection rolls back.
        """
        if self._modified is None:
            self._open(read_only_sqlite(self.path))
            self.close()

    def _open(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.text_factory = lambda raw: raw.decode(errors="surrogateescape")
        try:
            self._tables = Tables(connection)
            sessions = ("memory_session_id", "sdk_session_id")
            if not any(self._tables.has("observations", column) for column in sessions):
                raise InputError(f"{self._label} is a database of neither claude-mem nor writegate")
        except BaseException:
            connection.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def entries(self) -> Iterator[Entry | InputError]:
        with self._errors("read"):
            yield from entries_of(self._tables)
        if self._modified and self._modified != self.path.stat().st_mtime_ns:
            problem = "was written to while it was being read; run the command again"
            yield InputError(f"{self._label} {problem}")

    def gaps(self) -> list[str]:
        gaps = [f"The virtual table {name}." for name in self._tables.unknown]
        return [
            *gaps,
            "Ids and project names.",
            "Deleted text in freed pages, the WAL and the search index. "
            "`clean --apply` erases it unseen.",
        ]

    def copies(self) -> list[Copy]:
        has_synced = False
        if self._tables.has("sync_entity_heads"):
            has_synced = bool(self._tables.execute("SELECT 1 FROM sync_entity_heads LIMIT 1"))
        return claude_mem_folder.copies(self.path, has_synced=has_synced)

    def identity(self) -> str:
        """A database that was made anew at the same path has another date."""
        identity = f"claude-mem's database {self.path}"
        if self._tables.has("schema_versions", "applied_at"):
            [(made,)] = self._tables.execute("SELECT min(applied_at) FROM schema_versions")
            identity += f" of {made}"
        return identity

    def mend(self, mends: Sequence[Mend], save_undo: SaveUndo) -> None:
        with self._errors("changed"), self._transaction():
            undo = Changes(self._tables).make(mends)
            self._tables.rebuild_indexes()
            save_undo(undo)

    def sweep(self) -> None:
        with self._errors("compacted"):
            self._connection.commit()
            self._tables.rebuild_indexes()
            for statement in ERASING:
                self._tables.execute(statement)

    def restore(self, undo: Any) -> Undone:
        with self._errors("changed"), self._transaction():
            return Changes(self._tables).take_back(undo)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._connection:
            # The triggers fail on a row that the index has lost track of.
            self._tables.rebuild_indexes()
            yield

    @contextmanager
    def _errors(self, verb: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise InputError(f"{self._label} cannot be {verb}: {error}") from error

    def _modified_at_rest(self) -> int | None:
        """A file that nobody has open is read without locks."""
        wal, _ = companions(self.path)
        if wal.exists():
            return None
        return self.path.stat().st_mtime_ns
