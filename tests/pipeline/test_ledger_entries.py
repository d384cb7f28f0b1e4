"""What the ledger keeps, and what a replay may do with it."""

import attrs
import pytest

from tests.samples import CTX, SECRET, batch, ledger, reply, sql, stored_titles, titles
from writegate import Batch, Observation, Pipeline, Reject, open_store
from writegate.testing import MemoryStore
from writegate_stages import Dedup, Redact

pytestmark = pytest.mark.anyio

ACROSS_THE_CUT = reply("first") * 900 + reply(f"<private>{'word ' * 8000}</private>") * 200


async def refuse(found, ctx):
    return Reject("no")


@pytest.mark.parametrize("format_1", [False, True])
@pytest.mark.parametrize("text", [ACROSS_THE_CUT, reply("a b") * 9000], ids=["private", "plain"])
async def test_cut_text_is_never_replayed(tmp_path, text, format_1):
    """No scrubber can hide that a text was cut, in today's entries or in older ones."""
    async with open_store(tmp_path / "m.db") as store, Pipeline(store) as pipeline:
        pipeline.register(Redact())
        await pipeline.process(text, CTX)
        [entry] = await ledger(store)
        assert entry.cut_from == len(text)
        if format_1:
            old = "json_remove(content, '$.cut_from', '$.earlier_id', '$.owner')"
            if text is ACROSS_THE_CUT:
                old = f"replace({old}, ' [cut: {len(text)} characters in all]', '')"
            sql(tmp_path / "m.db", f"UPDATE ledger SET content = {old}")
            [entry] = await ledger(store)
        assert await pipeline.replay(entry) is None


async def test_text_that_quotes_the_note_of_a_cut(memory):
    """Only the field says that a text was cut."""
    async with Pipeline(memory, max_observations=1) as pipeline:
        await pipeline.process(reply("a", "b") + " [cut: 99 characters in all]", CTX)
    async with Pipeline(memory) as pipeline:
        [entry] = await ledger(memory)
        assert (await pipeline.replay(entry)).status == "stored"


async def test_secret_across_the_cut(memory):
    """A quoted password is scrubbed whole, although the cut falls between its words."""
    text = "x " * 32755 + 'password = "correct horse battery staple"' + " y" * 50_000
    async with Pipeline(memory) as pipeline:
        pipeline.register(Redact())
        await pipeline.process(text, CTX)
    assert "correct" not in (await ledger(memory))[0].text


async def test_entry_of_a_hosts_store(memory):
    """Only a pipeline on a host's store replays it."""
    async with Pipeline(host := MemoryStore(), ledger=memory) as pipeline:
        pipeline.register(refuse)
        await pipeline.process(batch("a"), CTX)
        [entry] = await ledger(memory)
        async with Pipeline(memory) as built_in:
            assert (entry.owner, await built_in.replay(entry)) == ("host", None)
        assert (await stored_titles(memory), await ledger(memory)) == ([], [entry])
        pipeline.unregister_all()
        await pipeline.replay(entry)
    assert ([titles(saved) for saved, _ in host.saved], await ledger(memory)) == ([["a"]], [])


async def test_earlier_id(store):
    """Flags, drops and entries have the id of the observation that they cite."""
    facts = ["The cache key includes the locale", "Stale pages came from a shared key"]
    first = Observation(title="Cache fixed", facts=facts)
    near = attrs.evolve(first, title="The cache is fixed")
    async with Pipeline(store) as pipeline:
        pipeline.register(Dedup())
        await pipeline.process(batch("unrelated"), CTX)
        [first_id] = (await pipeline.process(Batch([first]), CTX)).ids
        await pipeline.process(Batch([first]), CTX)
        await pipeline.process(Batch([first, near]), CTX)
    [flag] = (await store.recent("shop"))[-1].record.flags
    assert [flag.earlier_id, *(e.earlier_id for e in await ledger(store))] == [first_id] * 3


@pytest.mark.parametrize("odd", [10**5000, {"detail": SECRET}, ValueError(SECRET)], ids=type)
async def test_odd_detail_and_source(memory, odd):
    """Whatever a stage or a host hands in, the entry is written, without a secret."""

    async def stage(found, ctx):
        return Reject("no", None if isinstance(odd, int) else odd)

    async with Pipeline(memory) as pipeline:
        pipeline.register(stage)
        pipeline.register(Redact())
        assert (await pipeline.process(batch("a"), CTX, source=[odd])).status == "rejected"
    assert SECRET not in repr(await ledger(memory))
