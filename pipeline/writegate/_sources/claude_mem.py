"""Read claude-mem's database or its export file, of any schema version."""

import heapq
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import attrs

from writegate._errors import InputError
from writegate._records import Summary
from writegate._sqlite_files import read_only_sqlite

Row = Mapping[str, Any]
#: The table and id of a row, and the row as an event.
Found = tuple[str, object, dict[str, Any]]

_LISTS = ("facts", "concepts", "files_read", "files_modified")


def is_export(data: object) -> bool:
    if not isinstance(data, dict) or not isinstance(data.get("observations"), list):
        return False
    return isinstance(data.get("summaries"), list) or isinstance(data.get("sessions"), list)


def read_export(data: Row) -> Iterator[Found]:
    tables = {}
    for name in ("observations", "summaries", "sessions"):
        rows = data.get(name) or []
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise InputError(f'has an "{name}" that is not a list of objects')
        tables[name] = sorted(rows, key=_order)
    return _merge(tables["observations"], tables["summaries"], tables["sessions"])


def read_database(path: Path) -> Iterator[Found]:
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
    if columns := _columns(db, table):
        order = "created_at_epoch, rowid" if "created_at_epoch" in columns else "rowid"
        yield from map(dict, db.execute(f"SELECT * FROM {table} ORDER BY {order}"))


def _order(row: Row) -> tuple[float, float]:
    epoch, row_id = row.get("created_at_epoch"), row.get("id")
    return (epoch if isinstance(epoch, int) else 0, row_id if isinstance(row_id, int) else 0)


def _merge(
    observations: Iterable[Row], summaries: Iterable[Row], sessions: Iterable[Row]
) -> Iterator[Found]:
    content_ids = {
        _memory_session(row): row.get("content_session_id") or row.get("claude_session_id")
        for row in sessions
    }
    both = heapq.merge(
        (("observations", row) for row in observations),
        (("session_summaries", row) for row in summaries),
        key=lambda found: _order(found[1])[0],
    )
    for table, row in both:
        session = _memory_session(row)
        event = {
            "id": None if row.get("id") is None else f"{table}-{row['id']}",
            "project": row.get("project") or "unknown",
            "session": content_ids.get(session) or session or "unknown",
            "memory_session_id": session or None,
            # A lead can have an agent_type too.
            "scope": "subagent" if row.get("agent_id") else "lead",
            "agent_id": row.get("agent_id"),
            "agent_type": row.get("agent_type"),
            "created_at": row.get("created_at_epoch") or row.get("created_at"),
        }
        if table == "observations":
            event["observations"] = [_observation(row)]
        else:
            event["summary"] = {name: row.get(name) for name in attrs.fields_dict(Summary)}
        yield table, row.get("id"), event


def _memory_session(row: Row) -> str:
    return str(row.get("memory_session_id") or row.get("sdk_session_id") or "")


def _observation(row: Row) -> dict[str, Any]:
    fields = {name: row.get(name) for name in ("type", "title", "subtitle", "narrative")}
    fields.update({name: _json(row.get(name)) for name in _LISTS})
    metadata = _json(row.get("metadata"))
    fields["metadata"] = metadata if isinstance(metadata, dict | None) else {"metadata": metadata}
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
    try:
        return json.loads(value) if value else None
    except (ValueError, RecursionError):
        return value
