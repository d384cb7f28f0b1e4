"""Watching a policy: what was redacted, and what would have happened."""

import json
from pathlib import Path

import attrs
import pytest

from tests.samples import CTX, CUT, SECRET, batch, event, ledger, reply, titles, write_events
from writegate import Batch, Observation, Pipeline, Redaction, Reject, Stage, Summary
from writegate.testing import MemoryStore, RecordingClaim
from writegate_stages import Dedup, Redact

pytestmark = pytest.mark.anyio


async def judge(found, ctx):
    first = found.observations[0]
    first.metadata["meddled"] = True
    match first.title.split()[0]:
        case "reject":
            return Reject("draft")
        case "raise":
            raise ValueError
        case "drop":
            return found.drop(first, "noise")
    return found.flag(first, "seen")


async def adds_a_secret(found, ctx):
    return attrs.evolve(found, summary=Summary(notes="password=hunter22x"))


class Staff(Stage):
    async def __call__(self, found, ctx):
        return found

    def scrub(self, text):
        return text.replace("EMP-42", "[employee]")


@pytest.mark.parametrize("order", [1, -1])
async def test_redactions(log, order):
    """Each has its field and its rule, wherever the scrubber stands, and none has the value."""
    metadata = {"db": {"password": "letmein"}, SECRET: 1}
    given = Batch(
        [Observation(title="by EMP-42", facts=["a", f"{SECRET} {SECRET}"], metadata=metadata)]
    )
    async with Pipeline(MemoryStore()) as pipeline:
        for stage in [Redact(), adds_a_secret, Staff()][::order]:
            pipeline.register(stage)
        outcome = await pipeline.process(given, CTX)
    assert sorted((each.field, each.rule) for each in outcome.redactions) == [
        ("observations[0].facts[1]", "github_token"),
        ("observations[0].facts[1]", "github_token"),
        ("observations[0].metadata.[REDACTED]", "github_token"),
        ("observations[0].metadata.db.password", "password"),
        ("observations[0].title", "Staff"),
        ("summary.notes", "password"),
    ]
    assert (log[0]["redactions"], log[0]["rules"]) == (
        6,
        {"github_token": 3, "password": 2, "Staff": 1},
    )


async def test_redactions_in_what_is_not_stored(memory, log):
    """A key that was leaked must be replaced all the same. A clean batch reports none."""
    async with Pipeline(memory) as pipeline:
        pipeline.register(judge)
        pipeline.register(Redact())
        texts = [reply(f"reject {SECRET}"), f"prose {SECRET}", reply("clean")]
        outcomes = [await pipeline.process(text, CTX) for text in texts]
    assert [outcome.redactions for outcome in outcomes] == [
        (Redaction("observations[0].title", "github_token"),),
        (Redaction("text", "github_token"),),
        (),
    ]
    assert ("redactions" in log[2], log[2]["flags"]) == (False, 1)


@pytest.mark.parametrize(
    ("word", "status", "kept"),
    [
        ("pass", "stored", []),
        ("drop", "stored", ["dropped"]),
        ("reject", "rejected", ["rejected"]),
        ("raise", "errored", ["errored"]),
    ],
)
async def test_shadow(store, log, word, status, kept):
    """The batch is stored as it came. Its entries are scrubbed, and cannot be stored again."""
    claim = RecordingClaim()
    async with Pipeline(store, shadow=True) as pipeline:
        pipeline.register(judge)
        pipeline.register(Redact())
        outcome = await pipeline.process(reply(f"{word} {SECRET}", "b"), CTX, claim=claim, source=1)
        entries = await ledger(store)
        assert [await pipeline.replay(e) or await store.ledger.requeue(e) for e in entries] == [
            0
        ] * len(kept)
    rows = await store.recent("shop")
    assert Batch(row.record for row in rows) == batch(f"{word} {SECRET}", "b")
    assert (outcome.status, outcome.shadow, outcome.ids) == (
        status,
        True,
        tuple(r.id for r in rows),
    )
    assert [(entry.status, entry.shadow) for entry in entries] == [(each, True) for each in kept]
    assert (log[0]["status"], log[0]["shadow"], claim.confirmed) == (status, True, 1)
    assert SECRET not in repr([outcome, entries, log])


async def test_shadow_with_unique_keys(memory):
    """A repeat that only a key would catch is reported, and stored."""
    async with Pipeline(memory) as enforcing, Pipeline(memory, shadow=True) as watching:
        for pipeline in (enforcing, watching):
            pipeline.register(Dedup(window=1))
        keyed = (await enforcing.process(batch("a", "b"), CTX)).batch
        outcomes = [await watching.process(given, CTX) for given in (batch("a"), keyed)]
    assert [(each.status, len(each.ids)) for each in outcomes] == [("rejected", 1), ("rejected", 2)]


async def test_shadow_with_a_hosts_store(memory):
    """What the parser could not read is not stored, so its entry is a real one."""
    async with Pipeline(host := MemoryStore(), ledger=memory, shadow=True) as pipeline:
        pipeline.register(judge)
        for text in (reply("drop", "b") + CUT, "prose"):
            await pipeline.process(text, CTX)
    assert [titles(saved) for saved, _ in host.saved] == [["drop", "b"]]
    assert [entry.shadow for entry in await ledger(memory)] == [True, False, False]


@pytest.mark.parametrize("command", ["run", "work"])
def test_commands(cli, command):
    """`--shadow` stores all. The log, `run` and `monitor` count redactions and flags."""
    text = "The nightly report job reads the orders table and writes a summary to the bucket"
    titles = [SECRET, f"{text} every day", text, text]
    write_events("in.jsonl", *(event(title, id=n + 1) for n, title in enumerate(titles)))
    cli("init")
    words = ["--config", "writegate.yaml", "--shadow"]
    if command == "run":
        result = cli("run", "in.jsonl", *words)
        assert ("shadow mode" in result.out, result.out.split()[-2:]) == (
            True,
            ["github_token", "1"],
        )
    else:
        cli("enqueue", "in.jsonl")
        result = cli("work", "--drain", *words)
    assert [row["observations"] for row in cli("export").rows] == [[{"title": t}] for t in titles]
    assert "rejected (shadow)" in cli("ledger", "list").out
    assert "shadow mode" in cli("ledger", "replay").err
    odd = {"event": "writegate.batch", "status": "stored", "flags": "x", "rules": [1]}
    Path("log").write_text(result.err + json.dumps(odd))
    [report] = cli("monitor", "log", "--json").rows
    counts = [report[name] for name in ("flags", "redactions", "rules", "shadow")]
    assert counts == [1, 1, {"github_token": 1}, 4]
    assert "flags: 1, redactions: 1" in cli("monitor", "log").out
    [row] = cli("run", write_events("b.jsonl", event(SECRET)), *words[:2], "--json").rows
    assert row["redactions"] == [{"field": "observations[0].title", "rule": "github_token"}]
