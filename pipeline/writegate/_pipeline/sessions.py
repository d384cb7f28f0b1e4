"""Order within a session, and the bound on batches that were submitted and still wait."""

from collections import deque
from collections.abc import Hashable

import anyio


class Ticket:
    """A batch's place in its session's lane, taken the moment that it arrives."""

    __slots__ = ("admitted", "key", "lane", "progress", "turn")

    def __init__(self, key: Hashable, lane: "_Lane") -> None:
        self.key, self.lane = key, lane
        #: Set only if the batch has to wait for earlier ones.
        self.turn: anyio.Event | None = None
        #: Set only for a submitted batch, with how far its admission has come.
        self.admitted: anyio.Event | None = None
        self.progress = ""


class _Lane:
    __slots__ = ("share", "tickets", "waiting")

    def __init__(self) -> None:
        self.tickets: deque[Ticket] = deque()
        self.share = 0
        self.waiting: deque[Ticket] | None = None


class Lanes:
    """Nothing here awaits, so no scheduler can reorder two arrivals.

    A submitted batch first gets room in its session's share, and then in the whole backlog, both
    in arrival order. An admitted batch thus never waits behind one that cannot be admitted.
    """

    def __init__(self, backlog: int, session_backlog: int) -> None:
        self._room, self._session_backlog = backlog, session_backlog
        self._lanes: dict[Hashable, _Lane] = {}
        self._waiting: deque[Ticket] = deque()
        self._idle: anyio.Event | None = None

    def enter(self, key: Hashable) -> Ticket:
        lane = self._lanes.get(key)
        if lane is None:
            lane = self._lanes[key] = _Lane()
        ticket = Ticket(key, lane)
        if lane.tickets:
            ticket.turn = anyio.Event()
        lane.tickets.append(ticket)
        return ticket

    def request_room(self, ticket: Ticket) -> anyio.Event:
        ticket.admitted, ticket.progress = anyio.Event(), "waiting"
        if ticket.lane.waiting is None:
            ticket.lane.waiting = deque()
        ticket.lane.waiting.append(ticket)
        self._admit(ticket.lane)
        return ticket.admitted

    def leave(self, ticket: Ticket) -> None:
        lane = ticket.lane
        was_first = lane.tickets[0] is ticket
        lane.tickets.remove(ticket)
        if ticket.admitted:
            self._give_back_room(ticket)
        if not lane.tickets:
            del self._lanes[ticket.key]
            if self._idle and not self._lanes:
                self._idle.set()
        elif was_first and (turn := lane.tickets[0].turn):
            turn.set()

    async def drain(self) -> None:
        while self._lanes:
            self._idle = anyio.Event()
            await self._idle.wait()

    def _give_back_room(self, ticket: Ticket) -> None:
        lane = ticket.lane
        if ticket.progress == "waiting" and lane.waiting:
            lane.waiting.remove(ticket)
            return
        lane.share -= 1
        if ticket.progress == "admitted":
            self._room += 1
        else:
            self._waiting.remove(ticket)
        self._admit(lane)

    def _admit(self, lane: _Lane) -> None:
        while lane.waiting and lane.share < self._session_backlog:
            lane.share += 1
            self._waiting.append(lane.waiting.popleft())
            self._waiting[-1].progress = "has_share"
        while self._waiting and self._room:
            self._room -= 1
            ticket = self._waiting.popleft()
            ticket.progress = "admitted"
            if ticket.admitted:
                ticket.admitted.set()
