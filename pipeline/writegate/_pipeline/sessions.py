"""Order within a session, and the bound on batches that were submitted and still wait."""

from collections import deque
from collections.abc import Hashable

import anyio


class Ticket:
    """A batch's place in its session, taken the moment that it arrives."""

    __slots__ = ("session", "turn")

    def __init__(self, session: Hashable, turn: anyio.Event | None) -> None:
        self.session = session
        #: Set when the earlier batches are done. A batch that has none to wait for has no event.
        self.turn = turn


class Sessions:
    """Lets each session's batches run one at a time.

    Nothing here awaits, so no scheduler can reorder two arrivals. An idle session costs no memory.
    """

    def __init__(self) -> None:
        self._running: dict[Hashable, Ticket] = {}
        self._waiting: dict[Hashable, deque[Ticket]] = {}
        self._idle: anyio.Event | None = None

    def enter(self, session: Hashable) -> Ticket:
        if session in self._running:
            ticket = Ticket(session, anyio.Event())
            self._waiting.setdefault(session, deque()).append(ticket)
        else:
            ticket = self._running[session] = Ticket(session, None)
        return ticket

    def leave(self, ticket: Ticket) -> None:
        if self._waiting and ticket.session in self._waiting:
            self._leave_busy_session(ticket)
            return
        del self._running[ticket.session]
        if self._idle and not self._running:
            self._idle.set()

    def _leave_busy_session(self, ticket: Ticket) -> None:
        waiting = self._waiting[ticket.session]
        if self._running[ticket.session] is ticket:
            successor = self._running[ticket.session] = waiting.popleft()
            assert successor.turn
            successor.turn.set()
        else:
            waiting.remove(ticket)
        if not waiting:
            del self._waiting[ticket.session]

    async def drain(self) -> None:
        """Wait until no batch is under way."""
        while self._running:
            self._idle = anyio.Event()
            await self._idle.wait()


class Backlog:
    """Room for submitted batches, which is handed out in arrival order.

    A batch first needs a share of its session's room, and then a place in the whole backlog. A
    batch that has a place thus never waits for its turn behind one that cannot get a place.
    """

    def __init__(self, size: int, session_size: int) -> None:
        self._size = size
        self._session_size = session_size
        #: Each session's batches, oldest first. The first `session_size` of them have a share.
        self._by_session: dict[Hashable, deque[Ticket]] = {}
        #: The batches that have a share and wait for a place, oldest first.
        self._waiting: deque[Ticket] = deque()
        self._placed: set[Ticket] = set()
        self._admissions: dict[Ticket, anyio.Event] = {}

    def request(self, ticket: Ticket) -> anyio.Event:
        """An event that is set once the batch has a place. Undo this with `leave`."""
        admission = self._admissions[ticket] = anyio.Event()
        tickets = self._by_session.setdefault(ticket.session, deque())
        tickets.append(ticket)
        if len(tickets) <= self._session_size:
            self._waiting.append(ticket)
            self._admit()
        return admission

    def leave(self, ticket: Ticket) -> None:
        del self._admissions[ticket]
        tickets = self._by_session[ticket.session]
        had_share = tickets.index(ticket) < self._session_size
        tickets.remove(ticket)
        if not tickets:
            del self._by_session[ticket.session]
        if not had_share:
            return
        if ticket in self._placed:
            self._placed.remove(ticket)
        else:
            self._waiting.remove(ticket)
        if len(tickets) >= self._session_size:
            self._waiting.append(tickets[self._session_size - 1])
        self._admit()

    def _admit(self) -> None:
        while self._waiting and len(self._placed) < self._size:
            ticket = self._waiting.popleft()
            self._placed.add(ticket)
            self._admissions[ticket].set()
