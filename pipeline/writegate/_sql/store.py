"""A built-in store, as its users see it."""

from collections.abc import AsyncIterator, Sequence
from functools import partial

from writegate._records import Batch, Context, Observation, Stored, Summary
from writegate._sql import encoding, search_terms
from writegate._sql.commit import Write
from writegate._sql.database import Database, Row
from writegate._sql.inbox import Inbox
from writegate._sql.ledger import Ledger, dropped_entry
from writegate._sql.thread import DatabaseThread
from writegate._storable import storable
from writegate._unique_keys import without_conflicts

_PAGE = 200

AnyStored = Stored[Observation | Summary]


class SqlStore:
    """Memory, ledger and inbox in one SQLite file or PostgreSQL schema. See `open_store`."""

    def __init__(self, writer: DatabaseThread, reader: DatabaseThread) -> None:
        self._writer, self._reader = writer, reader
        self.ledger = Ledger(writer, reader)
        self.inbox = Inbox(writer, reader)

    async def save(self, batch: Batch, ctx: Context) -> None:
        """Commit a batch without gating it, once for each `ctx.claim_id` and unique key."""
        taken: dict[str, int] = {}
        while True:
            kept = without_conflicts(batch, ctx, taken)
            entries = [dropped_entry(each, ctx) for each in kept.dropped]
            write = Write(ctx, kept, entries)
            result = await self._writer.commit(write).result()
            if result.kind != "conflict":
                return
            taken.update(result.taken)

    async def recent(
        self, project: str, *, after: int = 0, limit: int = 100
    ) -> Sequence[Stored[Observation]]:
        """The newest `limit` observations of a project with ids above `after`, oldest first."""

        def recent(db: Database) -> list[Stored[Observation]]:
            found = db.run("recent", project=storable(project), after=after, limit=max(limit, 0))
            return [encoding.stored_observation(row) for row in reversed(found)]

        return await self._reader.run(recent)

    async def search(
        self,
        text: str,
        *,
        project: str | None = None,
        type: str | None = None,
        flag: str | None = None,
        limit: int = 20,
    ) -> Sequence[AnyStored]:
        """The records that hold every word of `text`, best first. No character is an operator."""
        query = self._reader.db.query(search_terms.phrases(storable(text)))
        filters = {
            "project": encoding.text(project),
            "type": encoding.text(type),
            "flag": encoding.text(flag),
        }

        def search(db: Database) -> list[AnyStored]:
            ids = [row[0] for row in db.run("search", query=query, limit=max(limit, 0), **filters)]
            found = _decode(db.run("observations", ids=ids), db.run("summaries", ids=ids))
            by_id = {stored.id: stored for _, stored in found}
            return [by_id[each] for each in ids if each in by_id]

        return await self._reader.run(search) if query else []

    async def export(self) -> AsyncIterator[Sequence[AnyStored]]:
        """The records of each stored batch, in commit order."""
        after = 0
        while page := await self._reader.run(partial(_page, after)):
            after, batches = page
            for batch in batches:
                yield batch


def threads_of(store: SqlStore) -> tuple[DatabaseThread, DatabaseThread]:
    """The writer and the reader, for the backends. They are no part of the public surface."""
    return store._writer, store._reader  # noqa: SLF001


def _page(after: int, db: Database) -> tuple[int, list[list[AnyStored]]] | None:
    spans: dict[int, int] = dict(db.run("batches", after=after, limit=_PAGE))
    if not spans:
        return None
    # The range may hold rows of later batches: PostgreSQL commits projects side by side.
    span = {"first": min(spans), "last": max(spans.values())}
    found = _decode(db.run("observations_between", **span), db.run("summaries_between", **span))
    batches: dict[int, list[AnyStored]] = {}
    for batch, stored in found:
        batches.setdefault(batch, []).append(stored)
    return max(spans), [batches[first] for first in spans if first in batches]


def _decode(observations: list[Row], summaries: list[Row]) -> list[tuple[int, AnyStored]]:
    """Each record with the id of its batch."""
    return [
        *((row[3], encoding.stored_observation(row)) for row in observations),
        *((row[3], encoding.stored_summary(row)) for row in summaries),
    ]
