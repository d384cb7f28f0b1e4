"""Whatever a host or a stage hands over, the claim is settled and the content is kept."""

import sqlite3
from contextlib import asynccontextmanager, closing

import attrs
import pytest

from tests.samples import CTX, batch, ledger, stored_titles
from writegate import Batch, Observation, Pipeline, Reject, SqlStore, Stage
from writegate.testing import RecordingClaim
from writegate_stages import Redact

pytestmark = pytest.mark.anyio


@attrs.define
class HalfBuilt:
    later: int = attrs.field(init=False)


class Unprintable:
    def __str__(self):
        raise RuntimeError


class Unreadable(dict):
    def items(self):
        raise RuntimeError


@pytest.mark.parametrize("scrubbers", [[], [Redact()]], ids=["bare", "scrubbed"])
@pytest.mark.parametrize(
    ("reject", "source", "claim"),
    [
        (Reject("no"), HalfBuilt(), "confirmed"),
        (Reject("no"), Unprintable(), "confirmed"),
        (Reject("no", Unprintable()), None, "confirmed"),
        (Reject("no", error="boom"), None, "confirmed"),
        (Reject("no"), Unreadable(a=1), "released"),
    ],
    ids=["half built", "unprintable", "detail", "error", "unreadable"],
)
async def test_odd_objects(memory, scrubbers, reject, source, claim):
    """The refusal is in the ledger if that can be written at all, and otherwise deferred."""

    async def refuse(found, ctx):
        return reject

    async with Pipeline(memory) as pipeline:
        for stage in (*scrubbers, refuse):
            pipeline.register(stage)
        outcome = await pipeline.process(batch("a"), CTX, claim=RecordingClaim(), source=source)
    assert (outcome.claim, len(await ledger(memory))) == (claim, int(claim == "confirmed"))


def test_subclass_keeps_its_fields():
    """Through a flag and a drop."""

    @attrs.frozen(kw_only=True)
    class Scored(Observation):
        score: float = 0

    @attrs.frozen
    class Traced(Batch):
        trace: str = ""

    first, second = Scored(title="a", score=0.5), Scored(title="b")
    result = Traced([first, second], trace="t1").flag(first, "odd").drop(second, "no")
    assert (result.trace, [each.score for each in result.observations]) == ("t1", [0.5])


async def test_scrubber_that_works_only_in_its_own_thread(memory):
    """A batch that is large enough to be scrubbed in another thread is stored all the same."""

    class Names(Stage):
        @asynccontextmanager
        async def lifespan(self, history):
            assert isinstance(history, SqlStore)
            with closing(sqlite3.connect(":memory:")) as self.db:
                yield

        async def __call__(self, found, ctx):
            return found

        def scrub(self, text):
            return self.db.execute("SELECT replace(?, 'Ann', '[name]')", [text]).fetchone()[0]

    async with Pipeline(memory) as pipeline:
        pipeline.register(Names())
        await pipeline.process(Batch([Observation(title="Ann", narrative="word " * 30_000)]), CTX)
    assert await stored_titles(memory) == ["[name]"]
