"""Whatever a stage takes out of a batch is in the ledger, and what it returns can be read back."""

import anyio
import attrs
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.samples import CTX, SECRET, batch, ledger, reply, stored_titles
from writegate import Batch, Chain, Flag, Observation, Pipeline, Reject, Summary, open_store
from writegate.testing import RecordingClaim
from writegate_stages import Dedup, Redact

pytestmark = pytest.mark.anyio

ZEBRA = Summary(learned="the zebra rule")


async def gate(store, given, *stages):
    async with Pipeline(store, max_attempts=1) as pipeline:
        for stage in stages:
            pipeline.register(stage)
        return await pipeline.process(given, CTX, claim=RecordingClaim())


def editing(edit):
    async def stage(found, ctx):
        return edit(found)

    return stage


async def dropped_titles(given, edit):
    result = await Chain([editing(edit)]).run(given, CTX)
    return [each.observation.title for each in result.dropped]


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda found: Batch(found.observations), "removed"),
        (lambda found: attrs.evolve(found, summary=Summary()), "removed"),
        (lambda found: found.drop_summary("stale", "why"), "stale"),
    ],
)
async def test_summary(store, edit, reason):
    """A summary that a stage leaves out is in the ledger once, and a replay stores it."""
    outcome = await gate(store, Batch([Observation(title="a")], ZEBRA), editing(edit))
    [entry] = await ledger(store)
    assert (entry.status, entry.stage, entry.reason) == ("dropped", "stage", reason)
    assert (entry.batch, outcome.dropped[0].summary) == (Batch(summary=ZEBRA), ZEBRA)
    async with Pipeline(store) as pipeline:
        await pipeline.replay(entry)
    assert [found.record for found in await store.search("zebra")] == [ZEBRA]


async def test_last_record_is_a_summary(memory):
    """A batch that loses its only summary is rejected for the stage's reason."""
    outcome = await gate(memory, Batch(summary=ZEBRA), editing(lambda b: b.drop_summary("stale")))
    assert (outcome.status, outcome.reason) == ("rejected", "stale")
    assert [entry.batch.summary for entry in await ledger(memory)] == [ZEBRA]


def drop_two_facts(found):
    [observation] = found.observations
    found = found.flag(observation, "trimmed")
    for fact in ("rain today", "lunch soon"):
        found = found.drop_fact(observation, fact, "passing")
    return found


def keep_last_fact(found):
    return Batch([attrs.evolve(o, facts=o.facts[2:]) for o in found.observations])


@pytest.mark.parametrize(
    ("edit", "reason", "entries"),
    [
        (drop_two_facts, "passing", [["rain today"], ["lunch soon"]]),
        (keep_last_fact, "removed", [["rain today", "lunch soon"]]),
    ],
)
async def test_facts(memory, edit, reason, entries):
    """Each fact that a stage takes out is in the ledger, under its observation's title."""
    given = Observation(title="Notes", facts=["rain today", "lunch soon", "uses UTC"])
    outcome = await gate(memory, Batch([given]), editing(edit))
    assert outcome.batch.observations[0].facts == ("uses UTC",)
    assert [(e.reason, *e.batch.observations) for e in await ledger(memory)] == [
        (reason, Observation(title="Notes", facts=facts)) for facts in entries
    ]
    with pytest.raises(ValueError, match="does not have this fact"):
        Batch([given]).drop_fact(given, "other", "x")


DEPLOY = Observation(
    title="Deploy", narrative="The canary runs first", facts=["uses blue and green", "needs a VPN"]
)


@pytest.mark.parametrize(
    ("fields", "lost"),
    [
        ({"facts": ["uses blue", "uses green"]}, {"facts": ["needs a VPN"]}),
        ({"facts": ["uses blue and green", "reviewed"]}, {"facts": ["needs a VPN"]}),
        ({"facts": ["needs a VPN", "reviewed"]}, {"facts": ["uses blue and green"]}),
        ({"narrative": None}, {"narrative": DEPLOY.narrative}),
        ({"title": ""}, {}),
        ({"facts": ["uses blue and green", "needs [a tunnel]"]}, None),
        ({"facts": ["nutzt Blau und Grün", "braucht Tunnel"]}, None),
        ({"facts": DEPLOY.facts[::-1]}, None),
        ({"narrative": None, "facts": [*DEPLOY.facts, DEPLOY.narrative]}, None),
    ],
    ids=str,
)
async def test_parts_of_a_kept_observation(fields, lost):
    """A fact or a field that is gone is found, whatever the count. A rewritten one is not gone."""
    edit = editing(lambda _: Batch([attrs.evolve(DEPLOY, **fields)]))
    result = await Chain([edit]).run(Batch([DEPLOY]), CTX)
    expected = [] if lost is None else [Observation(title="Deploy", **lost)]
    assert [each.observation for each in result.dropped] == expected


async def test_field_of_a_summary():
    """One that a stage empties is dropped alone."""
    given = Batch(summary=attrs.evolve(ZEBRA, request="ship it"))
    edit = editing(lambda _: Batch(summary=Summary(request="Ship it!")))
    assert [each.summary for each in (await Chain([edit]).run(given, CTX)).dropped] == [ZEBRA]


async def test_large_source_is_kept_once(memory):
    """Or the ledger would grow with the number of drops times its size."""

    def drop_all_but_one(found):
        for observation in found.observations[1:]:
            found = found.drop(observation, "no")
        return found

    async with Pipeline(memory) as pipeline:
        pipeline.register(editing(drop_all_but_one))
        await pipeline.process(batch(*"abcd"), CTX, source="word " * 10_000)
    assert [entry.source is not None for entry in await ledger(memory)] == [True, False, False]


def split_first(found):
    first = found.observations[0]
    return Batch([attrs.evolve(first, title=word) for word in first.title.split()])


@pytest.mark.parametrize(
    ("titles", "edit", "gone"),
    [
        (["cache queue", "retry"], split_first, ["retry"]),
        (["cache queue", "retry"], lambda _: batch("cache", "queue"), ["retry"]),
        (["cache", "retry"], lambda b: Batch([b.observations[0], Observation()]), ["retry"]),
        (["step 1", "step 2"], lambda _: batch("step 2", "step 3"), ["step 1"]),
        (["same", "same"], lambda b: Batch(b.observations[:1]), ["same"]),
        (["cache", "retry"], lambda _: batch("Retry!", "Cache!"), []),
        (["修复了登录页面的错误"], lambda _: batch("修复了登入页面的错误"), []),
        (["cache"], lambda b: Batch([attrs.evolve(b.observations[0], title="other")]), []),
    ],
)
async def test_removal_among_other_changes(titles, edit, gone):
    """A removal is found beside a split or an addition, and an edit is no removal."""
    assert await dropped_titles(batch(*titles), edit) == gone


async def test_scrubbing_is_no_removal():
    """An observation that was nothing but a secret has still only been scrubbed."""
    only_secret = Observation(title=SECRET, metadata={"key": SECRET})
    given = Batch([only_secret, Observation(facts=["kept", SECRET])])
    assert (await Chain([Redact()]).run(given, CTX)).dropped == ()


@pytest.mark.parametrize(
    "fields",
    [
        {"flags": ["review"]},
        {"flags": [Flag(7)]},
        {"metadata": ["a"]},
        {"title": 7},
        {"title": []},
        {"facts": [None]},
    ],
    ids=str,
)
@pytest.mark.parametrize("by_stage", [True, False])
async def test_unreadable_record(store, fields, by_stage):
    """A field of the wrong type is not stored, its ledger entry reads, and Dedup goes on."""
    odd = Batch([Observation(**{"narrative": "zebra", **fields})])
    if by_stage:
        outcome = await gate(store, batch("zebra"), editing(lambda _: odd))
    else:
        outcome = await gate(store, odd)
    assert outcome.reason == ("bad_return" if by_stage else "store_failed")
    [entry] = await ledger(store)
    assert (next(iter(fields)).removesuffix("s") in entry.detail, "zebra" in repr(entry)) == (
        True,
        True,
    )
    async with Pipeline(store) as pipeline:
        pipeline.register(Dedup())
        await pipeline.process(reply("healthy"), CTX)
    assert await stored_titles(store) == ["healthy"]


@pytest.mark.parametrize("metadata", [{}, {"tags": ["a"]}], ids=str)
async def test_metadata_changed_in_place(memory, metadata):
    """The ledger has the metadata as it arrived."""

    async def meddle(found, ctx):
        found.observations[0].metadata.setdefault("tags", []).append("mine")
        return Reject("no")

    arrived = repr(metadata)
    given = Batch([Observation(title="a", metadata={k: list(v) for k, v in metadata.items()})])
    await gate(memory, given, meddle)
    [entry] = await ledger(memory)
    assert repr(entry.batch.observations[0].metadata) == arrived


def _edit(kind, at, found):
    observations = list(found.observations)
    if not observations:
        return found.drop_summary("no") if kind == "drop" else found
    at %= len(observations)
    one = observations[at]
    match kind:
        case "drop":
            return found.drop(one, "no")
        case "drop_fact" if one.facts:
            return found.drop_fact(one, one.facts[0], "no")
        case "forget_summary":
            return Batch(observations)
        case "forget":
            del observations[at]
        case "forget_fact":
            observations[at] = attrs.evolve(one, facts=one.facts[1:])
        case "swap_fact" if len(one.facts) > 1:
            observations[at] = attrs.evolve(one, facts=[*one.facts[1:], one.facts[1] + " too"])
        case "blank":
            observations[at] = attrs.evolve(one, title=None, facts=[])
        case "replace":
            observations[at] = Observation(title="something else")
        case "rebuild":
            observations[at] = Observation(title=f"{one.title} again", facts=one.facts)
        case "split":
            observations[at : at + 1] = [attrs.evolve(one, facts=[f]) for f in one.facts] or [one]
        case "add":
            observations.append(Observation(title="something new"))
        case "reverse":
            observations.reverse()
    return Batch(observations, found.summary)


KINDS = """drop drop_fact forget_summary forget forget_fact swap_fact blank replace rebuild split
           add reverse"""
EDITS = st.lists(st.tuples(st.sampled_from(KINDS.split()), st.integers(0, 4)), max_size=3)


@settings(max_examples=150)
@example(1, [[("swap_fact", 0), ("swap_fact", 0)]])
@given(st.integers(1, 4), st.lists(EDITS, min_size=1, max_size=3))
def test_every_record_is_stored_or_in_the_ledger(count, stages):
    """Under random edits, several to a stage, no title, fact or summary goes missing."""

    def apply(edits):
        def edit(found):
            for kind, at in edits:
                found = _edit(kind, at, found)
            return found

        return editing(edit)

    observations = [
        Observation(title=f"Note title{n}", facts=[f"Has first{n}", f"Has second{n}"])
        for n in range(count)
    ]

    async def kept():
        async with open_store(":memory:") as store:
            await gate(store, Batch(observations, ZEBRA), *map(apply, stages))
            return repr([[found async for found in store.export()], await ledger(store)])

    everything = anyio.run(kept)
    markers = [f"{word}{n}" for n in range(count) for word in ("title", "first", "second")]
    assert [marker for marker in [*markers, "zebra"] if marker not in everything] == []
