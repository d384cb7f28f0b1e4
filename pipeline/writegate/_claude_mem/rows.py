"""Find, correct and add the rows that a batch becomes in claude-mem's database."""

import json
import sqlite3
from datetime import UTC, datetime
from typing import NamedTuple

import attrs

from writegate._claude_mem.tables import select
from writegate._errors import StoreError
from writegate._records import Batch, Context, Observation, Summary
from writegate._sources.claude_mem import content_hash

_DEFAULT_TYPE = "discovery"

_SESSION = """
SELECT memory_session_id FROM sdk_sessions WHERE id = :id AND content_session_id = :session
"""
_NEWEST = """
SELECT (SELECT coalesce(max(id), 0) FROM observations),
       (SELECT coalesce(max(id), 0) FROM session_summaries)
"""
_OBSERVATION = """
SELECT id, facts FROM observations
WHERE memory_session_id = :session AND title = :title AND narrative IS :narrative
"""
_SUMMARY = """
SELECT request, investigated, learned, completed, next_steps, notes FROM session_summaries
WHERE memory_session_id = :session AND id > :after
"""
_CORRECT_AGENT = """
UPDATE observations SET agent_id = :agent_id, agent_type = :agent_type
WHERE id = :id AND (agent_id, agent_type) IS NOT (:agent_id, :agent_type)
"""
_CORRECT_FILES = """
UPDATE observations SET files_read = :read, files_modified = :modified
WHERE id = :id AND (files_read, files_modified) IS NOT (:read, :modified)
"""


class SessionGone(StoreError):
    """A row cannot be added, since its session has been deleted."""


class Newest(NamedTuple):
    """The highest id in each table at some moment. A row above it was added since."""

    observation: int = 0
    summary: int = 0


def newest(db: sqlite3.Connection) -> Newest:
    [row] = select(db, _NEWEST)
    return Newest(*row)


class SessionRows:
    """One session's rows. Every batch that it is given must be `as_stored`."""

    def __init__(self, db: sqlite3.Connection, ctx: Context) -> None:
        self._db = db
        self._ctx = ctx
        found = select(db, _SESSION, id=ctx.session_db_id, session=ctx.content_session_id)
        self._session: str | None = None
        if found:
            self._session = found[0]["memory_session_id"]

    def twin_of(self, observation: Observation) -> int | None:
        """claude-mem keeps one row for each title and narrative in a session."""
        return next((row["id"] for row in self._twins(observation)), None)

    def missing(self, batch: Batch, since: Newest) -> Batch | None:
        """What of a batch is not stored, or None if all of it is."""
        observations = [each for each in batch.observations if self.twin_of(each) is None]
        summary = batch.summary
        if summary and self._has_summary(summary, since):
            summary = None
        if observations or summary:
            return Batch(observations, summary)
        return None

    def correct(self, batch: Batch, since: Newest, *, agent: bool, files: bool) -> None:
        """claude-mem gives each row of a burst the last message's agent, and all their files."""
        ctx = self._ctx
        for observation in batch.observations:
            row = self.twin_of(observation)
            if row is None or row <= since.observation:
                continue
            if agent:
                names = {"agent_id": ctx.agent_id, "agent_type": ctx.agent_type}
                select(self._db, _CORRECT_AGENT, id=row, **names)
            if files:
                read, modified = _json(observation.files_read), _json(observation.files_modified)
                select(self._db, _CORRECT_FILES, id=row, read=read, modified=modified)

    def add_unless_equal(self, batch: Batch) -> bool:
        """Add each record that has no equal, and say whether there was one. A twin is no bar."""
        observations = [each for each in batch.observations if not self._has_equal(each)]
        summary = batch.summary
        if summary and self._has_summary(summary, Newest()):
            summary = None
        self.insert(Batch(observations, summary))
        return bool(observations or summary)

    def insert(self, batch: Batch) -> None:
        """Add rows as the worker would. Its triggers keep the search index."""
        if self._session is None:
            raise SessionGone(
                f"claude-mem no longer has the session {self._ctx.content_session_id}"
            )
        for observation in batch.observations:
            self._insert("observations", self._observation_columns(observation))
        if batch.summary:
            self._insert("session_summaries", attrs.asdict(batch.summary))

    def _twins(self, observation: Observation) -> list[sqlite3.Row]:
        texts = {"title": observation.title, "narrative": observation.narrative}
        return select(self._db, _OBSERVATION, session=self._session, **texts)

    def _has_equal(self, observation: Observation) -> bool:
        facts = _json(observation.facts)
        return any(row["facts"] == facts for row in self._twins(observation))

    def _content_hash(self, observation: Observation) -> str | None:
        """With it, the worker does not store the row again. It is unique, so a twin has none."""
        if self._twins(observation):
            return None
        return content_hash([self._session, observation.title, observation.narrative])

    def _has_summary(self, summary: Summary, since: Newest) -> bool:
        wanted = [text or "" for text in attrs.astuple(summary)]
        rows = select(self._db, _SUMMARY, session=self._session, after=since.summary)
        return any([text or "" for text in row] == wanted for row in rows)

    def _observation_columns(self, observation: Observation) -> dict[str, object]:
        return {
            "type": observation.type or _DEFAULT_TYPE,
            "title": observation.title,
            "subtitle": observation.subtitle,
            "narrative": observation.narrative,
            "facts": _json(observation.facts),
            "concepts": _json(observation.concepts),
            "files_read": _json(observation.files_read),
            "files_modified": _json(observation.files_modified),
            "agent_id": self._ctx.agent_id,
            "agent_type": self._ctx.agent_type,
            "content_hash": self._content_hash(observation),
        }

    def _insert(self, table: str, own_columns: dict[str, object]) -> None:
        when = (self._ctx.created_at or datetime.now(UTC)).astimezone(UTC)
        columns = {
            **own_columns,
            "memory_session_id": self._session,
            "project": self._ctx.project,
            "created_at": when.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "created_at_epoch": int(when.timestamp() * 1000),
        }
        names = ", ".join(columns)
        places = ", ".join(f":{name}" for name in columns)
        statement = f"INSERT INTO {table} ({names}) VALUES ({places}) ON CONFLICT DO NOTHING"
        select(self._db, statement, **columns)


def _json(items: tuple[str, ...]) -> str:
    return json.dumps(items, ensure_ascii=False, separators=(",", ":"))
