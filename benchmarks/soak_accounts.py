"""The messages of the soak, what must become of each, and the check that it did.

A script is a function from a message's number and the number of sessions to its `Case`.
"""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from tests.samples import SECRET
from writegate import Context, Message, open_store

FAULTS = ("lost", "doubled", "reordered", "unexpected", "leaked")


class Fate(NamedTuple):
    """One row that a message leaves: in memory with its narrative, or in the ledger and why."""

    status: str
    text: str | None


class Case(NamedTuple):
    reply: str
    fates: list[Fate]


class Row(NamedTuple):
    session: str
    number: int
    fate: Fate


STORED = Fate("stored", "Plain")
REDACTED = Fate("stored", "Signed in with [REDACTED]")
UNPARSED = Fate("unparsed", "no_record")
REJECTED = Fate("rejected", "duplicate")
DROPPED = Fate("dropped", "duplicate")


def plain(number, sessions):
    """For a worker without stages. Every tenth reply is unusable."""
    if number % 10 == 9:
        return Case("Nothing new.", [UNPARSED])
    return Case(_block(number, "Plain"), [STORED])


def mixed(number, sessions):
    """For Redact and Dedup. Each session goes through ten steps, from a different first one."""
    turn, session = divmod(number, sessions)
    step = (turn + session) % 10
    previous = number - sessions
    with_secret = f"Signed in with {SECRET}"
    if step == 2:
        return Case(_block(number, with_secret), [REDACTED])
    if step == 3 and turn > 0:
        return Case(_block(previous, with_secret), [REJECTED])
    if step == 6 and turn > 0:
        return Case(_block(number, "Plain") + _block(previous, "Plain"), [STORED, DROPPED])
    if step == 9:
        return Case(f"Nothing new. {with_secret}", [UNPARSED])
    return Case(_block(number, "Plain"), [STORED])


def _block(number, narrative):
    return f"<observation><title>{number}</title><narrative>{narrative}</narrative></observation>"


def message(number, sessions, script):
    ctx = Context("soak", f"s{number % sessions}", "lead")
    return Message(str(number), ctx, script(number, sessions).reply)


async def account(target, messages, sessions=1, script=plain):
    """Compare the store with the script. A message in the wrong place is lost and unexpected."""
    async with open_store(target) as store:
        records = [stored async for batch in store.export() for stored in batch]
        entries = [entry async for entry in store.ledger.entries()]
    in_memory = [_memory_row(stored) for stored in records]
    in_ledger = [_ledger_row(entry) for entry in entries]
    found = Counter((row.number, row.fate) for row in in_memory + in_ledger)
    expected = {(n, fate) for n in range(messages) for fate in script(n, sessions).fates}
    return {
        "stored": len(in_memory),
        "in_ledger": len(in_ledger),
        "lost": len(expected - found.keys()),
        "doubled": sum(count > 1 for count in found.values()),
        "reordered": _steps_back(in_memory) + _steps_back(in_ledger),
        "unexpected": len(found.keys() - expected),
        "leaked": sum(SECRET in repr(each) for each in records + entries),
    }


def _memory_row(stored):
    fate = Fate("stored", stored.record.narrative)
    return Row(stored.context.content_session_id, int(stored.record.title), fate)


def _ledger_row(entry):
    fate = Fate(entry.status, entry.reason)
    return Row(entry.context.content_session_id, int(entry.message_ids[0]), fate)


def _steps_back(rows):
    by_session = defaultdict(list)
    for row in rows:
        by_session[row.session].append(row.number)
    return sum(a > b for numbers in by_session.values() for a, b in pairwise(numbers))
