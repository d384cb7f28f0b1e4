"""Settle many batches in one transaction: rows, ledger entries, claim ids and inbox confirms."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import attrs

from writegate._records import Batch, Context, LedgerEntry
from writegate._sql import encoding, ledger_rows
from writegate._sql.database import Database, Row
from writegate._unique_keys import keys_of

_COLUMNS = {
    "batches": encoding.BATCH,
    "observations": encoding.OBSERVATION,
    "summaries": encoding.SUMMARY,
    "unique_keys": ("key", "observation"),
    "settled": ("key", "settled_at"),
    "ledger": ledger_rows.LEDGER,
}


@attrs.frozen
class Hold:
    """A lease on a session's lane in the inbox, and the keys of the messages that it covers."""

    lane: str
    lease: str
    keys: tuple[str, ...]


class Write:
    """All that one settlement makes durable, whole or not at all.

    It is encoded here, by its own task, so a batch that cannot be encoded fails by itself.
    `replaces` is the id of the ledger entry that is being replayed.
    """

    def __init__(
        self,
        ctx: Context,
        batch: Batch | None = None,
        entries: Sequence[LedgerEntry] = (),
        hold: Hold | None = None,
        replaces: int | None = None,
    ) -> None:
        self.hold, self.replaces = hold, replaces
        self.head = encoding.batch_row(ctx)
        self.claims: tuple[str, ...] = hold.keys if hold else ()
        if not hold and not replaces and ctx.claim_id is not None:
            self.claims = (encoding.claim_key(ctx, ctx.claim_id),)
        observations = batch.observations if batch else ()
        self.records = [("observations", *encoding.observation_row(each)) for each in observations]
        self.keys = [keys_of(each, ctx) if each._keys else {} for each in observations]
        if batch and batch.summary:
            self.records.append(("summaries", *encoding.summary_row(batch.summary)))
        self.is_refusal = bool(entries) and entries[0].status != "dropped"
        self.entries = [ledger_rows.ledger_row(entry) for entry in entries]


@attrs.frozen
class Result:
    """`conflict`: nothing was written, as the keys in `taken` belong to those observations."""

    kind: Literal["written", "repeated", "conflict", "lease_lost"]
    ids: Sequence[int] = ()
    taken: Mapping[str, int] = attrs.field(factory=dict)


def commit(db: Database, writes: Sequence[Write]) -> list[Result]:
    # Before the lock, which other processes may be waiting for.
    texts = [[db.searchable(*text) for *_, text in write.records] for write in writes]
    with db.transaction():
        db.lock(list({write.head[0] for write in writes}))
        group = _Group(db, writes)
        results = list(map(group.add, writes, texts))
        group.flush()
    return results


def settled(db: Database, keys: list[str]) -> set[str]:
    return {key for (key,) in db.run("settled", keys=keys)} if keys else set()


def taken(db: Database, keys: list[str]) -> dict[str, int]:
    return dict(db.run("taken", keys=keys)) if keys else {}


class _Group:
    def __init__(self, db: Database, writes: Sequence[Write]) -> None:
        self._db = db
        self._now = time.time()
        self._settled = settled(db, [key for write in writes for key in write.claims])
        self._taken = taken(db, [key for write in writes for keys in write.keys for key in keys])
        self._held: set[Row] = set()
        if holds := [write.hold for write in writes if write.hold]:
            lanes, leases = [hold.lane for hold in holds], list({hold.lease for hold in holds})
            self._held = set(db.run("held_lanes", lanes=lanes, leases=leases))
        count = sum(len(write.records) for write in writes)
        self._ids: Iterator[int] = iter(db.new_ids(count) if count else ())
        self._tables: defaultdict[str, list[Row]] = defaultdict(list)
        self._index: list[Row] = []
        self._confirmed: list[str] = []
        self._freed: list[str] = []

    def add(self, write: Write, texts: list[Row]) -> Result:
        hold = write.hold
        held = hold and (hold.lane, hold.lease) in self._held
        if repeated := self._settled.intersection(write.claims):
            if hold and held:
                self._confirm(hold, list(repeated))
            return Result("repeated")
        if hold and not held:
            return Result("lease_lost")
        if clashes := {k: self._taken[k] for keys in write.keys for k in keys if k in self._taken}:
            return Result("conflict", taken=clashes)
        entries = write.entries
        if write.replaces:
            if not self._db.run("ledger_delete", ids=[write.replaces]):
                return Result("repeated")
            if write.is_refusal:  # refused again: it keeps its id
                self._db.insert(
                    "ledger", ("id", *ledger_rows.LEDGER), [(write.replaces, *entries[0])]
                )
                entries = entries[1:]
        if hold:
            self._confirm(hold, hold.keys)
        self._settled.update(write.claims)
        self._tables["settled"] += [(key, self._now) for key in write.claims]
        self._tables["ledger"] += entries
        return Result("written", self._store(write, texts))

    def _store(self, write: Write, texts: list[Row]) -> list[int]:
        ids = [next(self._ids) for _ in write.records]
        if ids:
            self._tables["batches"].append((ids[0], ids[-1], *write.head, self._now))
        for record_id, (table, row, _), words in zip(ids, write.records, texts, strict=True):
            self._tables[table].append((record_id, ids[0], write.head[0], *row))
            self._index.append((record_id, *words))
        for record_id, keys in zip(ids, write.keys, strict=False):
            for key in keys:
                self._taken[key] = record_id
                self._tables["unique_keys"].append((key, record_id))
        return ids

    def _confirm(self, hold: Hold, keys: Sequence[str]) -> None:
        self._confirmed += keys
        self._freed.append(hold.lane)

    def flush(self) -> None:
        db = self._db
        for table, added in self._tables.items():
            db.insert(table, _COLUMNS[table], added)
        if self._freed:
            db.run("inbox_delete", keys=self._confirmed)
            db.run("close_lanes", lanes=self._freed)
            db.run("free_lanes", lanes=self._freed)
            db.has_residue = True
        if self._index:
            db.index(self._index)
