"""A small database with the traits of claude-mem's that matter to a cleaning."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.samples import SECRET, sql

DB = "claude-mem.db"
SYNC = "synced_at, sync_rev DEFAULT '1'"
TABLES = {
    "schema_versions": "applied_at",
    "sdk_sessions": "content_session_id, memory_session_id UNIQUE, project, user_prompt",
    "observations": (
        "memory_session_id NOT NULL, project, merged_into_project, type, title, narrative, text,"
        " facts, files_modified, metadata, agent_id, agent_type, content_hash, prompt_number,"
        f" created_at_epoch, {SYNC}, UNIQUE (memory_session_id, content_hash)"
    ),
    "session_summaries": "memory_session_id, project, request, notes, files_read, created_at_epoch",
    "user_prompts": f"content_session_id, prompt_text, {SYNC}",
    "tool_uses": (
        "content_session_id, tool_name, tool_input, tool_response, cwd, agent_id, observation_id,"
        " content_hash"
    ),
    "sync_content_outbox": "kind, origin_local_id, entity_rev, body, operation_sha256",
    "sync_outbox": "op_uuid, body, canonical_body, operation_sha256",
}
INDEXED = {
    "observations": ("title", "narrative", "text", "facts"),
    "user_prompts": ("prompt_text",),
}
DEFAULTS = {
    "observations": {"memory_session_id": "m1", "project": "shop", "type": "discovery"},
    "session_summaries": {"memory_session_id": "m1", "project": "shop"},
    "tool_uses": {"content_session_id": "c1", "tool_name": "Read"},
}


def create(path=DB, made="2030-01-01"):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        for name, columns in TABLES.items():
            db.execute(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY AUTOINCREMENT, {columns})")
        for name, columns in INDEXED.items():
            db.executescript(_index(name, columns))
    add("schema_versions", path, applied_at=made)
    add("sdk_sessions", path, content_session_id="c1", memory_session_id="m1", project="shop")
    return path


def _index(table, columns):
    index = f"{table}_fts"
    names = ", ".join(columns)
    new, old = (", ".join(f"{row}.{name}" for name in ("id", *columns)) for row in ("new", "old"))
    enter = f"INSERT INTO {index} (rowid, {names}) VALUES ({new});"
    leave = f"INSERT INTO {index} ({index}, rowid, {names}) VALUES ('delete', {old});"
    return f"""
        CREATE VIRTUAL TABLE {index} USING fts5({names}, content='{table}', content_rowid='id');
        CREATE TRIGGER {table}_in AFTER INSERT ON {table} BEGIN {enter} END;
        CREATE TRIGGER {table}_out AFTER DELETE ON {table} BEGIN {leave} END;
        CREATE TRIGGER {table}_edit AFTER UPDATE ON {table} BEGIN {leave} {enter} END;
    """


def add(table, path=DB, /, **values):
    """Lists and mappings become JSON. An observation is a reply of its own unless it has a time."""
    values = DEFAULTS.get(table, {}) | values
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA secure_delete = OFF")
        db.execute("PRAGMA synchronous = OFF")
        if table == "observations":
            [(count,)] = db.execute("SELECT count(*) FROM observations")
            values.setdefault("created_at_epoch", 1893456000000 + count)
        encoded = [json.dumps(v) if isinstance(v, list | dict) else v for v in values.values()]
        marks = ", ".join("?" * len(values))
        statement = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})"
        return db.execute(statement, encoded).lastrowid


def column(table, name, path=DB):
    return [value for (value,) in sql(path, f"SELECT {name} FROM {table} ORDER BY id")]


def dump(path=DB):
    return {table: sql(path, f"SELECT * FROM {table} ORDER BY id") for table in TABLES}


def files_holding(secret=SECRET, path=DB):
    """An index holds a word in lower case, less the start that it shares with the one before."""
    needle = secret[-20:].lower().encode()
    files = [Path(f"{path}{suffix}") for suffix in ("", "-wal", "-shm", "-journal")]
    return [file.name for file in files if file.exists() and needle in file.read_bytes().lower()]
