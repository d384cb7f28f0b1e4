"""A legal reply of any size leaves the event loop to other sessions, and ends in linear time."""

from random import Random

import anyio
import pytest

from tests.samples import CTX, batch, context
from writegate import Batch, Chain, Evidence, Observation, Stored
from writegate_stages import Attest, Dedup, PlanScope, Provenance, evidence_from

pytestmark = pytest.mark.anyio


def words(count, seed=0):
    rng = Random(seed)
    return ["".join(rng.choices("bcdfghjk", k=6)) for _ in range(count)]


async def run_beside_another_task(chain, given, ctx=CTX):
    """The chain's result, and how many turns another task had meanwhile."""
    turns = 0

    async def count_turns():
        nonlocal turns
        while True:
            turns += 1
            await anyio.sleep(0.001)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(count_turns)
        result = await chain.run(given, ctx)
        turns_meanwhile = turns
        tasks.cancel_scope.cancel()
    return result, turns_meanwhile


def flagged(result):
    return sum(bool(observation.flags) for observation in result.observations)


async def test_similar_observations():
    """Dedup pauses among many observations that differ only in a number."""
    text = " ".join(words(500))
    similar = [Observation(title=f"Build {10_000 + n}", narrative=text) for n in range(200)]
    result, turns = await run_beside_another_task(Chain([Dedup()]), Batch(similar))
    assert (len(result.observations), flagged(result)) == (200, 0)
    assert turns > 1


@pytest.mark.parametrize(
    "long",
    [
        pytest.param({"narrative": "修复了 缓存" * 200_000}, id="field"),
        pytest.param({"concepts": ["a", "b"] * 100_000}, id="list"),
    ],
)
async def test_one_long_observation(long):
    """Dedup reads a long observation off the loop, and still finds its repeat."""
    pair = Batch([Observation(**long), Observation(**long)])
    result, turns = await run_beside_another_task(Chain([Dedup()]), pair)
    assert [each.reason for each in result.dropped] == ["duplicate"]
    assert turns > 1


async def test_long_history_rows():
    """Dedup catches up on a few long rows without holding the loop."""
    long = Observation(narrative="修复了 缓存" * 200_000)

    class History:
        async def recent(self, project, *, after=0, limit=100):
            return [Stored(7, long, CTX), Stored(8, Observation(title="a"), CTX)]

    async with Chain([Dedup()]).open(History()) as chain:
        result, turns = await run_beside_another_task(chain, batch("a"))
    assert result.detail == "repeats observation #8"
    assert turns > 1


async def test_small_batch_takes_no_turn():
    """An ordinary batch meets no checkpoint and no thread."""
    chain = Chain([Dedup(), PlanScope(allow=["*"]), Provenance(), Attest()])
    ctx = context(evidence=Evidence(files_modified=["a.py"]))
    # A busy machine can make any one run last until a pause is due.
    runs = [await run_beside_another_task(chain, batch("a b", "c d"), ctx) for _ in range(20)]
    assert min(turns for _, turns in runs) == 0


async def test_many_files_against_a_plan():
    """PlanScope pauses within one observation's list of files."""
    many = Observation(files_modified=[*(f"src/{n}.py" for n in range(50_000)), "setup.py"])
    chain = Chain([PlanScope(allow=["src/**"], root="/r")])
    result, turns = await run_beside_another_task(chain, Batch([many]))
    assert result.observations[0].flags[0].detail == "outside the plan: setup.py"
    assert turns > 1


@pytest.mark.parametrize(
    ("claimed", "edited"),
    [("{}/a.py", "/r/{}/a.py"), ("/r/{}/a.py", "{}/a.py"), ("{}/A.py", "C:/r/{}/a.py")],
)
async def test_many_files_against_much_evidence(claimed, edited):
    """Provenance does not hold each claimed path against each edited one."""
    numbers = range(20_000)
    many = Observation(files_modified=[claimed.format(n) for n in (*numbers, "x")])
    ctx = context(evidence=Evidence(files_modified=map(edited.format, numbers)))
    result, turns = await run_beside_another_task(Chain([Provenance()]), Batch([many]), ctx)
    assert result.observations[0].flags[0].detail == f"no tool call edited {claimed.format('x')}"
    assert turns > 1


async def test_text_too_long_for_a_path():
    """It is in no plan, and only the very same text is evidence for it."""
    path = "a/" * 500_000 + "c"
    chain = Chain([PlanScope(deny=["**/a/**/b"]), Provenance()])
    ctx = context(evidence=Evidence(files_modified=[path]))
    given = Batch([Observation(files_modified=[each]) for each in (path, f"./{path}")])
    result = await chain.run(given, ctx)
    codes = [[flag.code for flag in o.flags] for o in result.observations]
    assert codes == [["out_of_scope"], ["out_of_scope", "unsupported_edit"]]


async def test_long_text_that_cites_nothing():
    """Attest reads a long observation off the loop."""
    long = Observation(narrative="merged 0a1b2c3x " * 30_000)
    result, turns = await run_beside_another_task(Chain([Attest()]), Batch([long]))
    assert flagged(result) == 0
    assert turns > 1


async def test_refs_throughout_a_long_clause(repo):
    """Wherever the search of a long clause is cut, each ref is found once and whole."""
    sayings = [f"merged the fix as a{n:06} and tagged v{n}.5" for n in range(3000)]
    long = Observation(narrative=" ".join(sayings))
    result = await Chain([Attest(repo=repo.path)]).run(Batch([long]), CTX)
    assert result.observations[0].flags[0].detail.endswith("commit a000004 and 5995 more")


def test_long_line_in_a_patch():
    """A removed line that begins like a diff's header is passed over in linear time."""
    patch = "--- " + "x" * 1_000_000 + "\n--- a/old\n+++ b/new\n"
    assert evidence_from(patches=[patch]).files_modified == ("old", "new")


def test_deeply_nested_tool_input():
    """Input that is too deep to read as JSON leaves the evidence unknown."""
    assert evidence_from([{"name": "Edit", "input": "[" * 100_000}]) is None
