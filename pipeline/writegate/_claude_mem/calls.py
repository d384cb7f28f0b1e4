"""What claude-mem has on record of a session and its tool calls."""

import sqlite3
from functools import partial
from pathlib import Path

from writegate._claude_mem.prompts import ToolCall
from writegate._claude_mem.tables import Tables, select
from writegate._errors import StoreUnavailable
from writegate._records import Context, Scope

# Two platforms can share a session id. The wrapper is started in a folder named for the row.
_SESSION = """
SELECT id, project, memory_session_id FROM sdk_sessions WHERE content_session_id = :session
ORDER BY CAST(id AS TEXT) = :folder DESC, id DESC LIMIT 1
"""
_CALLS = "SELECT * FROM tool_uses WHERE session_db_id = :id"
_ALIKE = f"{_CALLS} AND tool_name = :tool AND cwd IS :cwd"
_LATER = f"{_ALIKE} AND id > :position ORDER BY id"
_EARLIER = f"{_ALIKE} AND id <= :position ORDER BY id DESC"
_AFTER = f"{_CALLS} AND id > :position AND id <= :last AND created_at_epoch >= :since ORDER BY id"
_NEWEST = f"{_CALLS} ORDER BY id DESC LIMIT 1"
_FIRST = f"{_CALLS} ORDER BY id LIMIT 1"
_FIRST_OF_TURN = f"{_CALLS} AND prompt_number IS :turn ORDER BY id LIMIT 1"
_LAST_PAST = """
SELECT coalesce(max(id), 0) FROM tool_uses
WHERE session_db_id = :id AND (observation_id IS NOT NULL OR created_at_epoch < :before)
"""


async def session_context(tables: Tables, session: str, started_in: Path) -> Context:
    found = await tables.rows(_SESSION, session=session, folder=started_in.name)
    if not found:
        raise StoreUnavailable("claude-mem's database does not have this session")
    [row] = found
    return Context(
        row["project"] or "unknown",
        session,
        Scope.LEAD,
        memory_session_id=row["memory_session_id"],
        session_db_id=row["id"],
    )


class Calls:
    """A session's rows of `tool_uses`, in the order of its messages. Times are in milliseconds."""

    def __init__(self, tables: Tables, session: Context) -> None:
        self._tables = tables
        self._session = session

    async def match(self, call: ToolCall, position: int) -> sqlite3.Row | None:
        """Of equal calls it is the first after `position`, or else a redelivery of the last."""
        return await self._tables.run(partial(self._match, call, position))

    async def between(self, position: int, last: int, since: float) -> list[sqlite3.Row]:
        return await self._rows(_AFTER, position=position, last=last, since=since)

    async def newest(self) -> sqlite3.Row | None:
        return next(iter(await self._rows(_NEWEST)), None)

    async def last_past(self, before: float) -> int:
        """The id of the last call that has been stored, or was made before this time."""
        [(last,)] = await self._rows(_LAST_PAST, before=before)
        return int(last)

    async def project_at(self, row: sqlite3.Row) -> str:
        """A turn that begins in another project's folder moves the session there.

        claude-mem keeps that move only in its memory, so it is told from the turn's first call.
        """
        [first] = await self._rows(_FIRST)
        [first_of_turn] = await self._rows(_FIRST_OF_TURN, turn=row["prompt_number"])
        if first_of_turn["project"] in ("", first["project"]):
            return self._session.project
        return str(first_of_turn["project"])

    async def _rows(self, query: str, **parameters: object) -> list[sqlite3.Row]:
        return await self._tables.rows(query, id=self._session.session_db_id, **parameters)

    def _match(self, call: ToolCall, position: int, db: sqlite3.Connection) -> sqlite3.Row | None:
        session = self._session.session_db_id
        for query in (_LATER, _EARLIER):
            for row in select(
                db, query, id=session, tool=call.tool, cwd=call.cwd, position=position
            ):
                given, output = row["tool_input"] or "", row["tool_response"] or ""
                if call.input.matches(given) and call.output.matches(output):
                    return row
        return None
