"""Read claude-mem's database or its export file, of any schema version."""

import hashlib
import heapq
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, TypeGuard

import attrs

from writegate._errors import InputError
from writegate._records import Observation, Scope, Summary
from writegate._sqlite_files import read_only_sqlite

Row = Mapping[str, Any]

_TEXTS = ("type", "title", "subtitle", "narrative")
_LISTS = ("facts", "concepts", "files_read", "files_modified")
#: The columns of an observation that hold JSON.
JSON_COLUMNS = (*_LISTS, "metadata")


@attrs.frozen
class RowEvent:
    """A row as the plain data of an event, and the number of characters in it."""

    table: str
    id: object
    event: dict[str, Any]
    size: int


def observation_of(row: Row) -> Observation:
    """A row of the observations table as a record. What is not text there becomes text."""
    fields = _observation({name: _without_bytes(value) for name, value in row.items()})
    for name in _TEXTS:
        if fields[name] is not None:
            fields[name] = _as_text(fields[name])
    for name in _LISTS:
        items = fields[name]
        if not isinstance(items, list):
            items = [items]
        fields[name] = [_as_text(item) for item in items if item is not None]
    fields["metadata"] = fields["metadata"] or {}
    return Observation(**fields)


def project_of(row: Row) -> object:
    """The rows of a merged worktree belong to the project that it was merged into."""
    return row.get("merged_into_project") or row.get("project") or "unknown"


def scope_of(agent_id: object) -> Scope:
    """A lead can have an agent type too, but only a subagent has an id."""
    if agent_id:
        return Scope.SUBAGENT
    return Scope.LEAD


def content_hash(parts: Iterable[str | None]) -> str:
    """The hash by which claude-mem knows a row again."""
    joined = "\0".join(part or "" for part in parts)
    return hashlib.sha256(joined.encode("utf-8", "surrogateescape")).hexdigest()[:16]


def _without_bytes(value: object) -> object:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)


def is_export(data: object) -> TypeGuard[Row]:
    if not isinstance(data, dict) or not isinstance(data.get("observations"), list):
        return False
    return isinstance(data.get("summaries"), list) or isinstance(data.get("sessions"), list)


def read_export(data: Row) -> Iterator[RowEvent | InputError]:
    tables: dict[str, list[Row]] = {}
    for name in ("observations", "summaries", "sessions"):
        given = data.get(name) or []
        rows = []
        if isinstance(given, list):
            rows = [row for row in given if isinstance(row, dict)]
        if rows != given:
            yield InputError(f'has an "{name}" that is not a list of objects')
        tables[name] = sorted(rows, key=_order)
    yield from _merge(tables["observations"], tables["summaries"], tables["sessions"])


def read_transcripts(data: Row) -> Iterator[RowEvent]:
    """The rows of an export that are not memory, but may hold secrets too."""
    for name, table in (("sessions", "sdk_sessions"), ("prompts", "user_prompts")):
        rows = data.get(name)
        if not isinstance(rows, list):
            continue
        for row in rows:
            if isinstance(row, dict):
                event = {"project": "unknown", "session": "unknown", "work": row}
                yield RowEvent(table, row.get("id"), event, len(str(row)))


def read_database(path: Path) -> Iterator[RowEvent]:
    in_use = Path(f"{path.resolve()}-wal").exists()
    modified = path.stat().st_mtime_ns
    try:
        with closing(read_only_sqlite(path)) as db:
            db.text_factory = lambda raw: raw.decode(errors="replace")
            db.row_factory = sqlite3.Row
            db.execute("BEGIN")  # one snapshot of all three tables
            if not _columns(db, "observations") & {"memory_session_id", "sdk_session_id"}:
                raise InputError("is a database of neither claude-mem nor writegate")
            tables = ("observations", "session_summaries", "sdk_sessions")
            yield from _merge(*(_rows(db, table) for table in tables))
    except sqlite3.Error as error:
        raise InputError(f"cannot be read: {error}") from error
    if not in_use and path.stat().st_mtime_ns != modified:
        raise InputError("was written to while it was being read; run the command again")


def _columns(db: sqlite3.Connection, table: str) -> set[str]:
    return {row["name"] for row in db.execute(f"PRAGMA table_info({table})")}


def _rows(db: sqlite3.Connection, table: str) -> Iterator[Row]:
    columns = _columns(db, table)
    if not columns:
        return
    order = "rowid"
    if "created_at_epoch" in columns:
        order = "created_at_epoch, rowid"
    yield from map(dict, db.execute(f"SELECT * FROM {table} ORDER BY {order}"))


def _order(row: Row) -> tuple[int, int]:
    return _integer(row, "created_at_epoch"), _integer(row, "id")


def _integer(row: Row, column: str) -> int:
    value = row.get(column)
    if isinstance(value, int):
        return value
    return 0


def _merge(
    observations: Iterable[Row], summaries: Iterable[Row], sessions: Iterable[Row]
) -> Iterator[RowEvent]:
    """The rows of both tables, oldest first."""
    content_ids = {
        _memory_session(row): row.get("content_session_id") or row.get("claude_session_id")
        for row in sessions
    }
    both = heapq.merge(
        (("observations", row) for row in observations),
        (("session_summaries", row) for row in summaries),
        key=lambda table_and_row: _integer(table_and_row[1], "created_at_epoch"),
    )
    for table, row in both:
        size = sum(len(str(value)) for value in row.values())
        yield RowEvent(table, row.get("id"), _event(table, row, content_ids), size)


def _event(table: str, row: Row, content_ids: Mapping[str, object]) -> dict[str, Any]:
    session = _memory_session(row)
    event = {
        "project": project_of(row),
        "session": content_ids.get(session) or session or "unknown",
        "memory_session_id": session or None,
        "agent_id": row.get("agent_id"),
        "agent_type": row.get("agent_type"),
        "created_at": row.get("created_at_epoch") or row.get("created_at"),
    }
    if row.get("id") is not None:
        event["id"] = f"{table}-{row['id']}"
    if row.get("agent_id"):  # a lead can have an agent_type too
        event["scope"] = "subagent"
    if table == "observations":
        event["observations"] = [_observation(row)]
    else:
        event["summary"] = {name: row.get(name) for name in attrs.fields_dict(Summary)}
    return event


def _memory_session(row: Row) -> str:
    return str(row.get("memory_session_id") or row.get("sdk_session_id") or "")


def _observation(row: Row) -> dict[str, Any]:
    fields = {name: row.get(name) for name in _TEXTS}
    fields.update({name: _json(row.get(name)) for name in _LISTS})
    metadata = _json(row.get("metadata"))
    if not isinstance(metadata, dict | None):
        metadata = {"metadata": metadata}
    fields["metadata"] = metadata
    # The oldest rows have all their content in "text".
    if (text := row.get("text")) and not fields["narrative"]:
        fields["narrative"] = text
    elif text and text != fields["narrative"]:
        fields["metadata"] = {"text": text, **(fields["metadata"] or {})}
    return fields


def _json(value: object) -> Any:
    """A column of JSON text. Some versions wrote a bare path into a list column."""
    if not isinstance(value, str):
        return value
    if not value:
        return None
    try:
        return json.loads(value, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        return value
