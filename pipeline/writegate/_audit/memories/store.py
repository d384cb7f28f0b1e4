"""A writegate store, in a SQLite file or on PostgreSQL."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from writegate._audit.memories import store_rows
from writegate._audit.memories.journal import (
    Journal,
    Outcome,
    Row,
    steps_from_plain,
    steps_to_plain,
)
from writegate._audit.memories.neighbours import backups_of, listed, undo_files
from writegate._audit.memory import Copy, Entry, Mend, MendableMemory, SaveUndo, Undone
from writegate._errors import StoreError, StoreUnavailable
from writegate._sql import upkeep
from writegate._sql.database import Database
from writegate._sql.sole_sqlite import SoleSQLiteFile
from writegate._sql.sqlite_file import ReadOnlySQLiteFile

_SERVER_COPIES = (
    Copy("the server's WAL", "It is overwritten in time. Expire the archives that reach back."),
    Copy("backups and dumps", "Take a new one, and delete the older ones."),
    Copy("the server's logs", "Delete them, if they record statements."),
)


class Store(MendableMemory):
    def __init__(self, db: Database, path: Path | None) -> None:
        self._db = db
        self.path = path
        self.name = "PostgreSQL"
        if path:
            self.name = path.name
        try:
            if not db.is_store():
                raise StoreError(f"{db.name} is not a writegate store")
            db.check_version(db.version())
        except BaseException:
            db.close()
            raise

    @classmethod
    def in_file(cls, path: Path, *, for_writing: bool) -> Self:
        if for_writing:
            return cls(SoleSQLiteFile(path), path.resolve())
        return cls(ReadOnlySQLiteFile(str(path)), path.resolve())

    @classmethod
    def on_server(cls, url: str, *, for_writing: bool) -> Self:
        if not url.startswith(("postgresql://", "postgres://")):
            raise StoreError("a source is a path or a postgresql:// URL")
        from writegate._sql.postgres import Postgres

        return cls(Postgres(url, read_only=not for_writing), None)

    def close(self) -> None:
        self._db.close()

    def entries(self) -> Iterator[Entry]:
        return store_rows.entries_of(self._db)

    def gaps(self) -> list[str]:
        return [
            "Ids, keys, namespaces and project names.",
            "Deleted text in freed pages and the search index. `clean --apply` erases it unseen.",
        ]

    def copies(self) -> list[Copy]:
        exports = Copy("exports and input files", "Delete those that hold the same records.")
        if self.path is None:
            return [*_SERVER_COPIES, exports]
        backups = listed("backups", backups_of([self.path]), "Clean or delete them.")
        return [backups, *undo_files(self.path), exports]

    def identity(self) -> str:
        if self.path:
            return f"the store {self.path}"
        [(schema,)] = self._db.execute("SELECT current_schema()")
        return f"the schema {schema} of {self._db.name}"

    def mend(self, mends: Sequence[Mend], save_undo: SaveUndo) -> None:
        with self._changing() as journal:
            undo = []
            for mend in sorted(mends, key=lambda mend: not mend.is_removal):  # removals free keys
                _make(mend, journal)
                if steps := journal.take_steps():
                    undo.append([_batch_of(mend, journal), steps_to_plain(steps)])
            save_undo(undo)

    def sweep(self) -> None:
        with self._db.transaction():
            upkeep.lock_all(self._db)
            upkeep.rebuild_search(self._db)
        upkeep.compact(self._db)

    def restore(self, undo: Any) -> Undone:
        """The first step of a group is its row's. The others are those of its unique keys."""
        restored = 0
        spared = []
        with self._changing() as journal:
            for batch, steps in reversed(undo):
                first, *others = steps_from_plain(steps)
                outcome = Outcome.SPARED
                if batch is None or journal.select("batches", batch):
                    outcome = journal.take_back(first)
                if outcome is Outcome.SPARED:
                    spared.append(first.place)
                elif outcome is Outcome.RESTORED:
                    restored += 1
                    for step in others:
                        journal.take_back(step)
        return Undone(restored, spared[::-1])

    @contextmanager
    def _changing(self) -> Iterator[Journal]:
        db = self._db
        with db.transaction():
            upkeep.lock_all(db)
            if self.path is None and upkeep.is_being_worked_on(db):
                raise StoreUnavailable(f"a worker is running on {db.name}; stop it first")
            yield Journal(self._execute, store_rows.TABLES)
            upkeep.rebuild_search(db)

    def _execute(self, sql: str, params: dict[str, object]) -> list[tuple[Any, ...]]:
        return self._db.execute(self._db.translate(sql), params)


def _make(mend: Mend, journal: Journal) -> None:
    entry = mend.entry
    where = store_rows.TABLES[entry.table].key_of(entry.origin)
    rows = journal.select(entry.table, where)
    if not rows:  # it has been settled or deleted meanwhile
        return
    if rows != [entry.origin]:
        problem = "was written to meanwhile; nothing was changed: run this again"
        raise StoreUnavailable(f"{entry.table} {entry.id} {problem}")
    if not mend.is_removal:
        journal.update(entry.table, where, store_rows.new_values(mend))
        for key in mend.keys:
            if not journal.select("unique_keys", {"key": key}):
                journal.insert("unique_keys", {"key": key, "observation": entry.id})
        return
    journal.delete(entry.table, where)
    if mend.successor:
        journal.update("unique_keys", {"observation": entry.id}, {"observation": mend.successor.id})
    else:
        journal.delete("unique_keys", {"observation": entry.id})


def _batch_of(mend: Mend, journal: Journal) -> Row | None:
    """A record comes back only into its own batch.

    One that has been erased since stays erased, and a new store has the same ids at other times.
    """
    if mend.entry.record is None:
        return None
    [batch] = journal.select("batches", {"id": mend.entry.origin["batch"]})
    return {"id": batch["id"], "stored_at": batch["stored_at"]}
