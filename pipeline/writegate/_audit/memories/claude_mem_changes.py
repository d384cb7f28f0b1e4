"""Change the rows of claude-mem's database, and keep what depends on them true."""

import sqlite3
import uuid
from collections.abc import Sequence
from typing import Any

from writegate._audit.json_text import data_in, json_text
from writegate._audit.memories.claude_mem_rows import has_only_text
from writegate._audit.memories.journal import (
    Journal,
    Outcome,
    Row,
    Step,
    steps_from_plain,
    steps_to_plain,
)
from writegate._audit.memories.sqlite_tables import Tables
from writegate._audit.memory import Mend, Undone
from writegate._sources.claude_mem import content_hash
from writegate._storable import storable

#: A short hash of a text that holds a weak password would give the password away.
_HASHED = {
    "observations": ("memory_session_id", "title", "narrative"),
    "tool_uses": ("tool_name", "tool_input", "tool_response"),
}
_SYNCED = {"observation": "observations", "summary": "session_summaries", "prompt": "user_prompts"}
_SESSION = "memory_session_id"


class Changes:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._journal = Journal(tables.execute, tables.plain)
        self._references = {name: tables.references_to(name) for name in tables.plain}

    def make(self, mends: Sequence[Mend]) -> dict[str, Any]:
        """Return what `take_back` needs."""
        groups = []
        for mend in sorted(mends, key=lambda mend: not mend.is_removal):  # removals free hashes
            if mend.is_removal:
                self._remove(mend)
            else:
                self._update(mend)
            groups.append(self._journal.take_steps())
        # claude-mem may give a session a new memory id, so its row's id is noted too.
        named = {(step.before or {}).get(_SESSION) for group in groups for step in group}
        sessions = {name: row_id for name, row_id in self._sessions() if name in named}
        return {"groups": [steps_to_plain(each) for each in groups if each], "sessions": sessions}

    def take_back(self, undo: dict[str, Any]) -> Undone:
        """The first step of a group decides. The others only follow from it."""
        names_now = {row_id: name for name, row_id in self._sessions()}
        renamed = {name: names_now.get(row_id) for name, row_id in undo["sessions"].items()}
        restored = 0
        spared = []
        for first, *others in map(steps_from_plain, reversed(undo["groups"])):
            outcome = self._take_back(_in_present_session(first, renamed))
            if outcome is Outcome.SPARED:
                spared.append(first.place)
            elif outcome is Outcome.RESTORED:
                restored += 1
                for step in others:
                    self._take_back(step)
        return Undone(restored, spared[::-1])

    def _take_back(self, step: Step) -> Outcome:
        try:
            return self._journal.take_back(step)
        except sqlite3.IntegrityError:  # a newer row has taken its place, or its session is gone
            return Outcome.SPARED

    def _sessions(self) -> list[tuple[Any, ...]]:
        if not self._tables.has("sdk_sessions", "id", _SESSION):
            return []
        query = f"SELECT {_SESSION}, id FROM sdk_sessions WHERE {_SESSION} IS NOT NULL"
        return self._tables.execute(query)

    def _remove(self, mend: Mend) -> None:
        entry = mend.entry
        self._delete(entry.table, entry.origin)
        if entry.table == "observations" and self._tables.has("tool_uses", "observation_id"):
            successor = mend.successor and mend.successor.id
            link = "observation_id"
            self._journal.update("tool_uses", {link: entry.id}, {link: successor})

    def _delete(self, table: str, where: Row) -> None:
        """As the foreign keys would, but with every row in the journal."""
        for row in self._journal.select(table, where):
            self._journal.delete(table, self._tables.plain[table].key_of(row))
            for each in self._references[table]:
                children = {each.column: row.get(each.target)}
                if each.on_delete == "SET NULL":
                    self._journal.update(each.table, children, {each.column: None})
                else:
                    self._delete(each.table, children)

    def _update(self, mend: Mend) -> None:
        table = mend.entry.table
        for row in self._journal.select(table, mend.entry.origin):
            if table == "sync_content_outbox":
                self._withdraw_upload(row)
                continue
            values = _values(mend, row)
            if table in _HASHED and row.get("content_hash") and values.keys() & _HASHED[table]:
                values["content_hash"] = self._new_hash(table, row | values)
            if table == "sync_outbox" and row.get("canonical_body"):
                # It is sealed by a hash, and may have been sent. claude-mem seals a new one.
                unsealed = {"canonical_body": None, "operation_sha256": None}
                values |= {**unsealed, "op_uuid": str(uuid.uuid4())}
            self._journal.update(table, mend.entry.origin, values)

    def _new_hash(self, table: str, row: Row) -> str:
        """claude-mem's own hash. Two observations of a session must not share one."""
        parts = [str(row.get(name) or "") for name in _HASHED[table]]
        if table == "observations":
            same = {_SESSION: row.get(_SESSION), "content_hash": content_hash(parts)}
            if self._journal.select(table, same):
                parts.append(str(row.get("id")))
        return content_hash(parts)

    def _withdraw_upload(self, upload: Row) -> None:
        """An upload cannot be edited. claude-mem makes a new one of a row with a later revision."""
        table = _SYNCED[upload["kind"]]
        where = {"id": int(upload["origin_local_id"])}
        for row in self._journal.select(table, where):
            revision = max(int(row["sync_rev"]), int(upload["entity_rev"])) + 1
            self._journal.update(table, where, {"sync_rev": str(revision), "synced_at": None})
        self._journal.delete("sync_content_outbox", {"id": upload["id"]})


def _values(mend: Mend, row: Row) -> Row:
    values: Row = {}
    for name, text in mend.data.items():
        values[name] = text
        if isinstance(row[name], bytes):
            values[name] = text.encode("utf-8", "surrogateescape")
    for name, value in mend.fields.items():
        if name == "narrative" and has_only_text(row):
            name = "text"
        if name == "metadata" and row[name] and not isinstance(data_in(str(row[name])), dict):
            value = value.get("metadata", value)  # as `observation_of` has wrapped it
        if isinstance(value, str):
            values[name] = storable(value)
        elif value is None:
            values[name] = None
        else:
            values[name] = json_text(value)
    return values


def _in_present_session(step: Step, renamed: dict[str, str | None]) -> Step:
    if step.before is None or step.after is not None or step.before.get(_SESSION) not in renamed:
        return step
    return step._replace(before={**step.before, _SESSION: renamed[step.before[_SESSION]]})
