"""A legal reply of any size leaves the event loop to other sessions, and ends in linear time."""

from random import Random

import anyio
import pytest

from tests.samples import CTX, batch
from writegate import Batch, Chain, Observation, Stored
from writegate_stages import Dedup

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
    chain = Chain([Dedup()])
    # A busy machine can make any one run last until a pause is due.
    runs = [await run_beside_another_task(chain, batch("a b", "c d")) for _ in range(20)]
    assert min(turns for _, turns in runs) == 0
