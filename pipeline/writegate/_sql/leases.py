"""Hand out each session's messages in order, under a lease.

A session with waiting messages has a lane: one row that holds its lease and its attempts.
"""

import secrets
from collections import defaultdict
from collections.abc import Collection
from itertools import takewhile
from typing import NamedTuple

import attrs

from writegate._records import Context, Evidence, Message, replaced
from writegate._sql import encoding
from writegate._sql.commit import Hold, Write
from writegate._sql.database import Database
from writegate._sql.thread import DatabaseThread


@attrs.frozen
class EncodedMessages:
    """Messages as the inbox holds them, whatever an observer does to the ones that it gets."""

    texts: tuple[str, ...]

    def bodies(self) -> list[object]:
        return [encoding.message(text).body for text in self.texts]


@attrs.frozen(eq=False)
class Lease:
    """The right to settle the next messages of one session."""

    writer: DatabaseThread
    hold: Hold
    messages: tuple[Message, ...]
    encoded: EncodedMessages
    #: The context of the messages together. There is evidence only if each has some.
    context: Context
    attempt: int
    #: How often these messages have been released, for whatever reason.
    deferrals: int
    #: The last lease ran out: its worker died or froze with these messages.
    is_takeover: bool

    @property
    def id(self) -> str:
        """A group may be made up differently on redelivery, and is then no repeat."""
        first, last = self.messages[0].id, self.messages[-1].id
        if first == last:
            return first
        return f"{first}..{last}"

    def is_suspect(self, max_attempts: float) -> bool:
        """Whether this is the last attempt of a message that may be killing the process."""
        return self.is_takeover and self.attempt == max_attempts

    async def confirm(self) -> None:
        """Erase the messages, unless the lease has passed to another worker."""
        await self.writer.commit(Write(self.context, hold=self.hold)).result()

    async def release(self, delay: float, *, uses_attempt: bool) -> None:
        """Give the messages back. A group that was not to blame may form again."""
        params = {
            "lane": self.hold.lane,
            "lease": self.hold.lease,
            "delay": delay,
            "refund": int(not uses_attempt),
            "regroup": not uses_attempt and len(self.messages) > 1,
        }
        await self.writer.transact(lambda db: db.run("release", **params))


class Demand(NamedTuple):
    """What to lease: up to `size` messages each of so many `sessions`, for so many `seconds`."""

    sessions: int
    size: int
    seconds: float
    max_attempts: float = float("inf")
    #: The caller has nothing else under way.
    is_idle: bool = True


class _Lane(NamedTuple):
    key: str
    lease: str | None
    attempts: int
    deferrals: int
    #: Messages up to this position were in a group that failed, and go one at a time.
    tried_to: int

    def is_suspect(self, max_attempts: float) -> bool:
        return self.lease is not None and self.attempts + 1 == max_attempts


class _Queued(NamedTuple):
    position: int
    key: str
    encoded: str
    message: Message


class Leases:
    def __init__(self, writer: DatabaseThread, reader: DatabaseThread) -> None:
        self._writer = writer
        self._reader = reader

    async def take(self, demand: Demand) -> list[Lease]:
        """Lease the sessions that have waited longest."""
        return await self._writer.transact(lambda db: self._take(db, demand))

    async def renew(self, leases: Collection[Lease], seconds: float) -> None:
        lanes = [lease.hold.lane for lease in leases]
        tokens = list({lease.hold.lease for lease in leases})
        await self._writer.transact(
            lambda db: db.run("renew", lanes=lanes, leases=tokens, seconds=seconds)
        )

    async def ready_in(self) -> float | None:
        """Seconds until a session can be leased; None if the inbox is empty."""
        [(seconds,)] = await self._reader.run(lambda db: db.run("next_ready"))
        if seconds is None:
            return None
        return float(seconds)

    def _take(self, db: Database, demand: Demand) -> list[Lease]:
        ready = [_Lane(*row) for row in db.run("ready_lanes", limit=demand.sessions)]
        lanes = _choose(ready, demand)
        if not lanes:
            return []
        token = secrets.token_hex(16)
        keys = [lane.key for lane in lanes]
        db.run("lease", lanes=keys, lease=token, seconds=demand.seconds)
        heads: defaultdict[str, list[_Queued]] = defaultdict(list)
        for lane_key, position, key, encoded in db.run("heads", lanes=keys, size=demand.size):
            heads[lane_key].append(_Queued(position, key, encoded, encoding.message(encoded)))
        groups = {lane.key: _group(lane, heads[lane.key]) for lane in lanes}
        if tried_to := {key: group[-1].position for key, group in groups.items() if len(group) > 1}:
            db.run("tried_to", lanes=list(tried_to), positions=list(tried_to.values()))
        return [self._lease(lane, groups[lane.key], token) for lane in lanes]

    def _lease(self, lane: _Lane, group: list[_Queued], token: str) -> Lease:
        messages = tuple(each.message for each in group)
        return Lease(
            writer=self._writer,
            hold=Hold(lane.key, token, tuple(each.key for each in group)),
            messages=messages,
            encoded=EncodedMessages(tuple(each.encoded for each in group)),
            context=_merged([message.context for message in messages]),
            attempt=lane.attempts + 1,
            deferrals=lane.deferrals,
            is_takeover=lane.lease is not None,
        )


def _choose(ready: list[_Lane], demand: Demand) -> list[_Lane]:
    """A suspect has its last attempt alone, so that it takes no other message to the ledger."""
    harmless = list(takewhile(lambda lane: not lane.is_suspect(demand.max_attempts), ready))
    if not harmless and demand.is_idle:
        return ready[:1]
    return harmless


def _group(lane: _Lane, heads: list[_Queued]) -> list[_Queued]:
    first, *rest = heads
    if lane.attempts or first.position <= lane.tried_to:
        return [first]
    return [first, *takewhile(lambda each: _same_agent(first.message, each.message), rest)]


def _same_agent(first: Message, other: Message) -> bool:
    """One reply has one context, and passes the chain of one scope."""
    ctx = first.context
    return replaced(other.context, evidence=ctx.evidence, created_at=ctx.created_at) == ctx


def _merged(contexts: list[Context]) -> Context:
    if len(contexts) == 1:
        return contexts[0]
    known = [ctx.evidence for ctx in contexts if ctx.evidence]
    if len(known) < len(contexts):
        return attrs.evolve(contexts[-1], evidence=None)
    evidence = Evidence(
        files_read=dict.fromkeys(path for each in known for path in each.files_read),
        files_modified=dict.fromkeys(path for each in known for path in each.files_modified),
    )
    return attrs.evolve(contexts[-1], evidence=evidence)
