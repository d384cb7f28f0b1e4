"""A durable queue that hands out each session's messages in order, under a lease."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import takewhile

import attrs

from writegate._records import REASONS, Cause, Context, Evidence, Message
from writegate._sql import encoding
from writegate._sql.commit import Hold, Write, settled
from writegate._sql.database import Database
from writegate._sql.thread import DatabaseThread
from writegate._storable import storable


class InboxClaim:
    """A `Claim` on the next messages of one session.

    Passed to a pipeline on the same store, it is confirmed in the transaction that commits the
    batch, and that commit fails if another worker has taken the session over.
    """

    def __init__(
        self, writer: DatabaseThread, hold: Hold, messages: Sequence[Message], lane: "_LaneRow"
    ):
        self.messages = tuple(messages)
        # A group may be made up differently on redelivery, and is then no repeat.
        self.id = "..".join(dict.fromkeys((messages[0].id, messages[-1].id)))
        self.attempt = lane.attempts + 1
        #: The context of the messages together. There is evidence only if each has some.
        self.context = _merged([message.context for message in messages])
        self._writer, self._hold, self._lane = writer, hold, lane
        self._settled = False
        #: The delay of a release that has not reached the store.
        self._owed: float | None = None
        #: Whether this delivery uses up an attempt.
        self._counts = True
        #: Whether asking again could give another reply.
        self._can_change = True
        #: Tells whether a notice that looks like an outage is these messages' own fault.
        self._is_to_blame: Callable[[], bool] = lambda: False

    async def confirm(self) -> None:
        """Erase the messages, unless the lease has passed to another worker."""
        if not self._settled:
            await self._writer.commit(Write(self.context, hold=self._hold)).result()
            self._settled = True

    async def release(self, delay: float) -> None:
        """Give the messages back. The session's later ones wait behind them."""
        refund = not self._counts
        params = {"lane": self._hold.lane, "lease": self._hold.lease, "delay": delay}
        params |= {"refund": int(refund), "regroup": refund and len(self.messages) > 1}
        self._owed = delay
        await self._writer.transact(lambda db: db.run("release", **params))
        self._owed = None

    def _charge(self, reason: str) -> bool:
        """Decide whether a deferral uses up an attempt: an inbox can tell, unlike other queues."""
        outage = REASONS[reason].is_outage and self._can_change
        blameless = REASONS[reason].cause in (Cause.STORE, Cause.INTERRUPTION)
        self._counts = not blameless and (not outage or self._is_to_blame())
        return self._counts


@attrs.frozen
class _LaneRow:
    key: str
    #: Still set, it belongs to a worker that died or froze with these messages.
    lease: str | None
    attempts: int
    deferrals: int
    #: Messages up to here were in a group that failed, and go one at a time.
    tried_to: int

    def is_suspect(self, max_attempts: float) -> bool:
        return self.lease is not None and self.attempts + 1 == max_attempts


class Inbox:
    """The queue of a built-in store: `store.inbox`."""

    def __init__(self, writer: DatabaseThread, reader: DatabaseThread) -> None:
        self._writer, self._reader = writer, reader

    async def enqueue(self, *messages: Message) -> int:
        """Add messages durably, in order, and return how many were new.

        An id that is queued or was settled in the same project and session is passed over.
        """
        encoded = encode(messages)
        return await self._writer.transact(lambda db: add(db, encoded)) if messages else 0

    async def claim(self, *, size: int = 1, lease: float = 60) -> InboxClaim | None:
        """Lease up to `size` messages of the session that has waited longest, if one is ready."""
        if size < 1 or not lease > 0:
            raise ValueError("size must be at least 1, and lease above 0")
        claims = await self._claim(1, size, lease, float("inf"), idle=True)
        return claims[0] if claims else None

    async def count(self) -> int:
        """How many messages are not yet settled, claimed ones included."""
        return int((await self._reader.run(lambda db: db.run("inbox_count")))[0][0])

    async def _claim(
        self, sessions: int, size: int, seconds: float, max_attempts: float, *, idle: bool
    ) -> list[InboxClaim]:
        def claim(db: Database) -> list[InboxClaim]:
            lanes = [_LaneRow(*row) for row in db.run("ready_lanes", limit=sessions)]
            # A message that may be killing the process has its last attempt alone in it,
            # so that it takes no innocent one along to the ledger.
            if lanes and lanes[0].is_suspect(max_attempts):
                lanes = lanes[:1] if idle else []
            else:
                lanes = list(takewhile(lambda lane: not lane.is_suspect(max_attempts), lanes))
            return self._lease(db, lanes, size, seconds) if lanes else []

        return await self._writer.transact(claim)

    def _lease(
        self, db: Database, lanes: list[_LaneRow], size: int, seconds: float
    ) -> list[InboxClaim]:
        lease, keys = secrets.token_hex(16), [lane.key for lane in lanes]
        db.run("lease", lanes=keys, lease=lease, seconds=seconds)
        heads: defaultdict[str, list[tuple[int, str, Message]]] = defaultdict(list)
        for key, seq, message_key, encoded in db.run("heads", lanes=keys, size=size):
            heads[key].append((seq, message_key, encoding.message(encoded)))
        claims = []
        for lane in lanes:
            first, *rest = heads[lane.key]
            if lane.attempts or first[0] <= lane.tried_to:
                rest = []
            group = [first, *takewhile(partial(_same_agent, first), rest)]
            if len(group) > 1:
                db.run("tried_to", lane=lane.key, seq=group[-1][0])
            hold = Hold(lane.key, lease, tuple(key for _, key, _ in group))
            claims.append(InboxClaim(self._writer, hold, [each for *_, each in group], lane))
        return claims

    async def _renew(self, claims: Collection[InboxClaim], seconds: float) -> None:
        lanes = [claim._hold.lane for claim in claims]
        leases = list({claim._hold.lease for claim in claims})
        await self._writer.transact(
            lambda db: db.run("renew", lanes=lanes, leases=leases, seconds=seconds)
        )

    async def _ready_in(self) -> float | None:
        """Seconds until a session can be claimed; None if the inbox is empty."""
        [(seconds,)] = await self._reader.run(lambda db: db.run("next_ready"))
        return None if seconds is None else float(seconds)


Encoded = dict[str, tuple[str, str, str]]


def encode(messages: Iterable[Message]) -> Encoded:
    encoded: Encoded = {}
    for message in messages:
        ctx = message.context
        row = (storable(ctx.project), encoding.lane_key(ctx), encoding.message_text(message))
        encoded.setdefault(encoding.claim_key(ctx, message.id), row)
    return encoded


def add(db: Database, encoded: Encoded) -> int:
    # Positions are drawn under the lock, so no producer can show a later one before an earlier.
    db.lock(list({project for project, _, _ in encoded.values()}))
    known = settled(db, list(encoded)) | {key for (key,) in db.run("queued", keys=list(encoded))}
    new = [(key, lane, text) for key, (_, lane, text) in encoded.items() if key not in known]
    if new:
        db.run("open_lanes", lanes=list(dict.fromkeys(lane for _, lane, _ in new)))
        db.insert("inbox", ("key", "lane", "message"), new)
    return len(new)


def _same_agent(first: tuple[int, str, Message], other: tuple[int, str, Message]) -> bool:
    """One reply has one context, and passes the chain of one scope."""
    a, b = first[2].context, other[2].context
    return attrs.evolve(b, evidence=a.evidence, created_at=a.created_at) == a


def _merged(contexts: list[Context]) -> Context:
    if len(contexts) == 1:
        return contexts[0]
    known = [ctx.evidence for ctx in contexts if ctx.evidence]
    evidence = Evidence(
        files_read=dict.fromkeys(path for each in known for path in each.files_read),
        files_modified=dict.fromkeys(path for each in known for path in each.files_modified),
    )
    return attrs.evolve(contexts[-1], evidence=evidence if len(known) == len(contexts) else None)
