"""Change a database's rows, note how to take each change back, and take them back."""

import base64
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

Row = dict[str, Any]
#: Runs a statement with `:name` parameters.
Execute = Callable[[str, dict[str, object]], list[tuple[Any, ...]]]


class Table(NamedTuple):
    name: str
    #: The columns that tell one row from the others.
    key: tuple[str, ...]
    columns: tuple[str, ...]

    def key_of(self, row: Mapping[str, Any]) -> Row:
        return {name: row[name] for name in self.key}


class Step(NamedTuple):
    """A changed row has its changed columns on both sides. One that came or went has None."""

    table: str
    key: Row
    before: Row | None
    after: Row | None

    @property
    def place(self) -> str:
        return " ".join(map(str, [self.table, *self.key.values()]))


class Outcome(Enum):
    """What came of taking a step back."""

    RESTORED = auto()
    #: The row is as it was before the step.
    NOT_NEEDED = auto()
    #: The row has changed since the step.
    SPARED = auto()


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Journal:
    """All its work belongs in the caller's transaction."""

    def __init__(self, execute: Execute, tables: Mapping[str, Table]) -> None:
        self._execute = execute
        self._tables = tables
        self._steps: list[Step] = []

    def take_steps(self) -> list[Step]:
        """The steps since the last call."""
        steps = self._steps
        self._steps = []
        return steps

    def select(self, table: str, where: Mapping[str, Any]) -> list[Row]:
        columns = self._tables[table].columns
        params: dict[str, object] = {}
        names = ", ".join(map(quoted, columns))
        condition = " AND ".join(_equalities(where, params))
        found = self._execute(f"SELECT {names} FROM {quoted(table)} WHERE {condition}", params)
        return [dict(zip(columns, values, strict=True)) for values in found]

    def update(self, table: str, where: Mapping[str, Any], values: Mapping[str, Any]) -> None:
        """Values for columns that the table lacks are passed over."""
        for row in self.select(table, where):
            after = {name: new for name, new in values.items() if name in row}
            if not _holds(row, after):
                key = self._tables[table].key_of(row)
                self._set(table, key, after)
                self._steps.append(Step(table, key, {name: row[name] for name in after}, after))

    def delete(self, table: str, where: Mapping[str, Any]) -> None:
        for row in self.select(table, where):
            key = self._tables[table].key_of(row)
            self._delete(table, key)
            self._steps.append(Step(table, key, row, None))

    def insert(self, table: str, row: Row) -> None:
        self._insert(table, row)
        self._steps.append(Step(table, self._tables[table].key_of(row), None, row))

    def take_back(self, step: Step) -> Outcome:
        if step.table not in self._tables:
            return Outcome.SPARED
        now = next(iter(self.select(step.table, step.key)), None)
        if _holds(now, step.before):
            return Outcome.NOT_NEEDED
        if not _holds(now, step.after):
            return Outcome.SPARED
        if step.before is None:
            self._delete(step.table, step.key)
        elif step.after is None:
            columns = self._tables[step.table].columns
            self._insert(step.table, {n: v for n, v in step.before.items() if n in columns})
        else:
            self._set(step.table, step.key, step.before)
        return Outcome.RESTORED

    def _set(self, table: str, key: Row, values: Row) -> None:
        params: dict[str, object] = {}
        changes = ", ".join(_equalities(values, params))
        condition = " AND ".join(_equalities(key, params))
        self._execute(f"UPDATE {quoted(table)} SET {changes} WHERE {condition}", params)

    def _delete(self, table: str, key: Row) -> None:
        params: dict[str, object] = {}
        condition = " AND ".join(_equalities(key, params))
        self._execute(f"DELETE FROM {quoted(table)} WHERE {condition}", params)

    def _insert(self, table: str, row: Row) -> None:
        params: dict[str, object] = {}
        names = ", ".join(map(quoted, row))
        marks = ", ".join([_bound(value, params) for value in row.values()])
        self._execute(f"INSERT INTO {quoted(table)} ({names}) VALUES ({marks})", params)


def _holds(row: Row | None, values: Row | None) -> bool:
    if row is None or values is None:
        return row is values
    return all(row.get(name, value) == value for name, value in values.items())


def _equalities(values: Mapping[str, Any], params: dict[str, object]) -> list[str]:
    return [f"{quoted(name)} = {_bound(value, params)}" for name, value in values.items()]


def _bound(value: object, params: dict[str, object]) -> str:
    name = f"p{len(params)}"
    params[name] = value
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError:  # SQLite's text may hold any bytes, and gets them back
            params[name] = value.encode("utf-8", "surrogateescape")
            return f"CAST(:{name} AS TEXT)"
    return f":{name}"


def steps_to_plain(steps: Sequence[Step]) -> list[Any]:
    return [[step.table, *(_convert(row, _encoded) for row in step[1:])] for step in steps]


def steps_from_plain(data: Sequence[Any]) -> list[Step]:
    return [Step(table, *(_convert(row, _decoded) for row in rows)) for table, *rows in data]


def _convert(row: Any, convert: Callable[[Any], Any]) -> Any:
    if row is None:
        return None
    return {name: convert(value) for name, value in row.items()}


def _encoded(value: Any) -> Any:
    if isinstance(value, bytes):
        return {"base64": base64.b64encode(value).decode()}
    return value


def _decoded(value: Any) -> Any:
    if isinstance(value, dict):
        return base64.b64decode(value["base64"])
    return value
