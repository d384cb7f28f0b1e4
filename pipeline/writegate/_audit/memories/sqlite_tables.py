"""Read the tables and search indexes of another program's SQLite file, of any schema."""

import re
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

from writegate._audit.memories.journal import Row, Table, quoted

#: The tables in which a full-text index keeps its own data.
_INDEX_PARTS = ("data", "idx", "content", "docsize", "config", "segments", "segdir", "stat")
_VIRTUAL = re.compile(r"\s*CREATE\s+VIRTUAL\s+TABLE", re.IGNORECASE)
_FULL_TEXT = re.compile(r"USING\s+fts[45]\b", re.IGNORECASE)
_CONTENT = re.compile(r"""\bcontent\s*=\s*['"`\[]?(\w*)""", re.IGNORECASE)


class Reference(NamedTuple):
    """A column that names rows of another table."""

    table: str
    column: str
    target: str
    on_delete: str


class Tables:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        schema = self.execute("SELECT type, name, coalesce(sql, '') FROM sqlite_master")
        made = {name: sql for kind, name, sql in schema if kind == "table"}
        triggers = " ".join(sql for kind, _, sql in schema if kind == "trigger")
        virtual = [name for name, sql in made.items() if _VIRTUAL.match(sql)]
        #: The full-text indexes that follow a table, and the virtual tables that do not.
        self.indexes = [name for name in virtual if _follows_a_table(name, made[name], triggers)]
        self.unknown = [name for name in virtual if name not in self.indexes]
        skipped = {*virtual, *(f"{name}_{part}" for name in virtual for part in _INDEX_PARTS)}
        plain = [name for name in made if name not in skipped and not name.startswith("sqlite_")]
        self.plain = {name: self._table(name) for name in plain}

    def execute(self, sql: str, params: dict[str, object] | None = None) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql, params or {}).fetchall()

    def has(self, table: str, *columns: str) -> bool:
        return table in self.plain and set(columns) <= set(self.plain[table].columns)

    def rows(self, name: str) -> Iterator[Row]:
        """Oldest first."""
        if name not in self.plain:
            return
        table = self.plain[name]
        order = table.key
        if "created_at_epoch" in table.columns:
            order = ("created_at_epoch", *order)
        names = ", ".join(map(quoted, table.columns))
        query = f"SELECT {names} FROM {quoted(name)} ORDER BY {', '.join(map(quoted, order))}"
        for values in self._connection.execute(query):
            yield dict(zip(table.columns, values, strict=True))

    def references_to(self, target: str) -> list[Reference]:
        query = """SELECT "from", coalesce("to", 'id'), on_delete FROM pragma_foreign_key_list(:of)
                   WHERE "table" = :target"""
        return [
            Reference(name, *found)
            for name in self.plain
            for found in self.execute(query, {"of": name, "target": target})
        ]

    def rebuild_indexes(self) -> None:
        """An index only marks a deleted row's words, and keeps them in its old segments."""
        for name in map(quoted, self.indexes):
            self.execute(f"INSERT INTO {name} ({name}) VALUES ('rebuild')")

    def _table(self, name: str) -> Table:
        found = self.execute("SELECT name, pk FROM pragma_table_info(:name)", {"name": name})
        columns = tuple(column for column, _ in found)
        key = tuple(column for column, is_key in found if is_key)
        if not key and "id" in columns:  # a bare rowid may change when the file is written anew
            key = ("id",)
        if key and self._tells_rows_apart(name, key):
            return Table(name, key, columns)
        return Table(name, ("rowid",), ("rowid", *columns))

    def _tells_rows_apart(self, name: str, key: tuple[str, ...]) -> bool:
        names = ", ".join(map(quoted, key))
        has_null = " OR ".join(f"{quoted(column)} IS NULL" for column in key)
        query = f"SELECT 1 FROM {quoted(name)} GROUP BY {names} HAVING count(*) > 1 OR {has_null}"
        return not self.execute(f"{query} LIMIT 1")


def _follows_a_table(name: str, sql: str, triggers: str) -> bool:
    """It reads another table's text, or has a copy of that which triggers keep up."""
    if not _FULL_TEXT.search(sql):
        return False
    if content := _CONTENT.search(sql):
        return bool(content[1])
    return name in triggers
