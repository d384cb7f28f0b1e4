"""A host's own store."""

import errno
import gc
import socket
import ssl
import weakref
from types import SimpleNamespace
from urllib.error import HTTPError, URLError

import pytest

from tests.samples import CTX, batch, context
from writegate import Pipeline, Stored, open_store
from writegate.testing import MemoryStore, RecordingClaim
from writegate_stages import Dedup

pytestmark = pytest.mark.anyio


def from_urllib(status):
    return HTTPError("http://localhost/", status, "no", {}, None)


def from_requests(status):
    error = OSError("no")
    error.response = SimpleNamespace(status_code=status)
    return error


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (from_urllib(400), "abandoned"),
        (from_urllib(413), "abandoned"),
        (from_requests(422), "abandoned"),
        (OSError(errno.ENAMETOOLONG, "no"), "abandoned"),
        (FileNotFoundError(errno.ENOENT, "no", "notes/a/b.md"), "abandoned"),
        (ExceptionGroup("", [ConnectionError(), ValueError()]), "abandoned"),
        (ExceptionGroup("", [ConnectionError()]), "deferred"),
        (FileNotFoundError(errno.ENOENT, "no such socket"), "deferred"),
        (from_urllib(401), "deferred"),
        (from_urllib(429), "deferred"),
        (from_requests(503), "deferred"),
        (URLError("refused"), "deferred"),
        (OSError(errno.ENOSPC, "no"), "deferred"),
        (OSError("down"), "deferred"),
        (socket.gaierror(errno.E2BIG, "no address"), "deferred"),
        (ssl.SSLError(errno.ENOENT, "wants to read"), "deferred"),
    ],
    ids=repr,
)
async def test_which_errors_are_outages(memory, error, status):
    """An error that this batch would cause again ends in the ledger; an outage never does."""

    class Failing:
        async def save(self, found, ctx):
            raise error

    async with Pipeline(Failing(), ledger=memory) as pipeline:
        outcome = await pipeline.process(batch("a"), CTX, claim=RecordingClaim(attempt=5))
    assert outcome.status == status


async def test_subagents_see_the_leads_commits():
    """History has both scopes, also from before the stage that reads it had started."""
    async with Pipeline(MemoryStore()) as pipeline:
        pipeline.register(Dedup(), apply_to="subagent")
        await pipeline.process(batch("The scheduler runs in UTC"), CTX)
        again = await pipeline.process(
            batch("The scheduler runs in UTC"), context(scope="subagent")
        )
    assert (again.reason, again.detail) == ("duplicate", "repeats observation #1")


async def test_built_in_store_with_a_ledger_of_its_own(memory):
    """Rows and history are the store's, and entries the ledger's."""
    async with open_store(":memory:") as rows, Pipeline(rows, ledger=memory) as pipeline:
        await rows.save(batch("known"), CTX)
        pipeline.register(Dedup())
        await pipeline.process(batch("known", "new"), CTX)
        assert [row.record.title for row in await rows.recent("shop")] == ["known", "new"]
    assert [entry.reason async for entry in memory.ledger.entries()] == ["duplicate"]


def test_ledger_that_is_a_path():
    """The mistake is named at once."""
    with pytest.raises(TypeError, match="open_store"):
        Pipeline(MemoryStore(), ledger="ledger.db")


async def test_nothing_is_held_for_no_reader():
    """Without a stage that could read the history, a stored batch is let go."""

    class Forgets:
        async def save(self, found, ctx):
            saved.append(weakref.ref(found.observations[0]))

    saved = []
    async with Pipeline(Forgets()) as pipeline:
        await pipeline.process(batch("a"), CTX)
        gc.collect()
        assert [each() for each in saved] == [None]


class Table(MemoryStore):
    """A host's store that numbers its rows from 700, and is its own history."""

    def __init__(self, *rows):
        super().__init__()
        self.rows = [Stored(700 + at, row, CTX) for at, row in enumerate(rows)]

    async def recent(self, project, *, after=0, limit=100):
        return [row for row in self.rows if row.id > after]


async def test_a_host_can_give_its_own_history():
    """A repeat cites the host's row, and none if the history does not show the first yet."""
    table = Table(*batch("Old").observations)
    async with Pipeline(table, history=table) as pipeline:
        pipeline.register(Dedup())
        outcomes = [await pipeline.process(batch(title), CTX) for title in ("Old", "New", "New")]
    assert [outcome.detail for outcome in outcomes] == [
        "repeats observation #700",
        None,
        "repeats an earlier observation",
    ]


async def test_a_built_in_store_takes_no_other_history(memory):
    """Its unique keys would cite ids that the other does not have."""
    with pytest.raises(TypeError, match="its own history"):
        Pipeline(memory, history=Table())
