from contextlib import asynccontextmanager
from functools import partial
from pathlib import PurePosixPath

import attrs
import pytest

from tests.samples import CTX, batch, titles
from writegate import Batch, Chain, Context, Flag, NoBatch, Observation, Reject, Stage, Summary
from writegate.testing import run_stage

pytestmark = pytest.mark.anyio


async def suffix(text, found, ctx):
    return Batch(attrs.evolve(o, title=o.title + text) for o in found.observations)


def returning(value):
    async def stage(found, ctx):
        return value

    return stage


class Hush(Stage):
    async def __call__(self, found, ctx):
        return found

    def scrub(self, text):
        if "poison" in text:
            raise ValueError(text)
        return text.replace("secret", "***")


async def test_empty_chain():
    """An empty chain returns the very same object."""
    given = batch("a")
    assert await Chain([]).run(given, CTX) is given


async def test_order():
    """Each stage gets what the one before it returned."""
    chain = Chain([partial(suffix, "1"), partial(suffix, "2")])
    assert titles(await chain.run(batch("a"), CTX)) == ["a12"]


@pytest.mark.parametrize(
    ("value", "reason", "failed"),
    [
        (Reject("draft"), "draft", False),
        (None, "rejected", False),
        (Batch(), "removed", False),
        ("yes", "bad_return", True),
        (True, "bad_return", True),
    ],
)
async def test_rejection(value, reason, failed):
    """A rejection names its stage, and no later stage runs."""

    async def later(found, ctx):
        pytest.fail("ran after a rejection")

    result = await Chain([returning(value), later]).run(batch("a"), CTX)
    assert (result.stage, result.reason, bool(result.error)) == ("stage", reason, failed)


async def test_exception():
    """A stage that raises rejects the batch, and the rejection carries the error."""
    error = KeyError("x")

    async def broken(found, ctx):
        raise error

    result = await Chain([broken]).run(batch("a"), CTX)
    assert (result.reason, result.error, result.detail) == ("exception", error, "KeyError: 'x'")


async def test_drops_are_accounted_for():
    """Drops get their stage's name, also silent ones, and survive a stage that builds afresh."""

    async def drop(found, ctx):
        return found.drop(found.observations[0], "noise", "why")

    async def cut(found, ctx):
        return Batch([attrs.evolve(o, type="x") for o in found.observations[1:]])

    given = attrs.evolve(batch("a", "b", "c"), repairs=["salvaged"], unread="tail")
    result = await Chain([drop, cut, partial(suffix, "!")]).run(given, CTX)
    dropped = [(d.observation.title, d.stage, d.reason) for d in result.dropped]
    assert dropped == [("a", "drop", "noise"), ("b", "cut", "removed")]
    assert (titles(result), result.repairs, result.unread) == (["c!"], ("salvaged",), "tail")


async def test_silent_drop_among_edits():
    """Only the observation that is really gone is recorded, though all the others changed."""
    result = await Chain([returning(batch("ONE", "THREE"))]).run(batch("one", "two", "three"), CTX)
    assert [each.observation.title for each in result.dropped] == ["two"]


async def test_scrub_that_returns_nothing():
    """A forgotten return fails the batch rather than blank its text."""
    forgetful = type("Forgetful", (Hush,), {"scrub": lambda self, text: None})
    assert isinstance((await Chain([forgetful()]).run(batch("a"), CTX)).error, TypeError)


async def test_nothing_left():
    """A batch that loses its last observation is rejected for the reason of that drop."""

    async def drop(found, ctx):
        return found.drop(found.observations[0], "noise")

    result = await Chain([drop, drop]).run(batch("a", "b"), CTX)
    assert (result.stage, result.reason, len(result.dropped)) == ("drop#2", "noise", 2)


def test_flags():
    """An observation can be flagged twice through the same reference, and never doubly."""
    given = batch("a", "b")
    one = given.observations[1]
    flagged = given.flag(one, "x").flag(one, "y", "why").flag(one, "x")
    assert [o.flags for o in flagged.observations] == [(), (Flag("x"), Flag("y", "why"))]
    with pytest.raises(ValueError, match="not in this batch"):
        given.drop(Observation(title="c"), "x")


async def test_scrubbing_covers_later_stages():
    """What a later stage adds is scrubbed too, at any depth and in any type."""
    metadata = {"a": [{"secret": "secret"}], "path": PurePosixPath("/secret"), "n": 1, "***": 2}
    added = Batch([Observation(facts=["secret"], metadata=metadata)], Summary(notes="secret"))
    result = await Chain([Hush(), returning(added)]).run(batch("a"), CTX)
    assert "secret" not in repr(result)
    assert result.observations[0].metadata["a"] == [{"***": "***"}]


async def test_scrubbing_covers_earlier_rejections():
    """A scrubber that never got its turn still cleans the rejection."""
    result = await Chain([returning(Reject("no", "a secret")), Hush()]).run(batch("a"), CTX)
    assert result.detail == "a ***"


async def test_failed_scrub_withholds():
    """Text that cannot be scrubbed does not leave the chain, not even in the error's message."""
    result = await Chain([Hush()]).run(batch("poison"), CTX)
    assert (result.stage, result.reason, result.detail) == ("Hush", "scrub_failed", "[withheld]")


async def test_run_stage():
    """The test helper opens the lifespan, fills the history and enforces keys."""

    class Counter(Stage):
        @asynccontextmanager
        async def lifespan(self, history):
            self.history = history
            yield

        async def __call__(self, found, ctx):
            seen = len(await self.history.recent(ctx.project))
            return Batch(
                attrs.evolve(o, type=str(seen)).with_key("t", o.title) for o in found.observations
            )

    a, b = batch("a", "b").observations
    assert (await run_stage(Counter(), b, committed=[a])).observations[0].type == "1"
    assert (await run_stage(Counter(), a, committed=[a])).reason == "duplicate"
    with pytest.raises(TypeError, match="returned int"):
        await run_stage(returning(1), a)


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: Chain([Hush]), "is a class"),
        (lambda: Chain(["Hush"]), "not str"),
        (lambda: Batch([{"title": "a"}]), "not dict"),
        (lambda: Context("p", "s", "Lead"), "not a valid Scope"),
        (lambda: NoBatch("ratelimit"), "use one of"),
    ],
)
def test_mistakes(make, error):
    """Common mistakes are named at once."""
    with pytest.raises((TypeError, ValueError), match=error):
        make()


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"__call__": lambda self, found, ctx: found}, "async def __call__"),
        ({"__call__": returning(None)}, "self, batch, ctx"),
        ({"scrub": returning(None)}, "without `async`"),
    ],
)
def test_wrong_methods(method, message):
    """A stage whose methods cannot work is refused before it sees a batch."""
    with pytest.raises(TypeError, match=message):
        Chain([type("Wrong", (Hush,), method)()])


def test_lists_become_tuples():
    """Lists become tuples, and a lone string does not fall apart."""
    assert Observation(facts=["a"], concepts="bc") == Observation(facts=("a",), concepts=("bc",))
