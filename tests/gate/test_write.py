"""What a gate lets through, and what it says of it."""

import json
import uuid
from contextlib import asynccontextmanager

import anyio
import pytest

from tests.gate.conftest import no_drafts
from tests.samples import SECRET, events_named, sql
from writegate import Batch, Gate, Redaction, Stage, StoreError, load_config, open_store
from writegate_stages import AgentFilter, Dedup, Redact

LONG = "The nightly report job reads the orders table and writes a summary to the shared bucket"


def test_one_string():
    """It takes three lines, and says what was changed."""
    with Gate([Redact()]).write("notes", {"a": f"key {SECRET}", "b": "tea"}) as decision:
        assert decision.changes == {"a": "key [REDACTED]", "b": "tea"}
    assert (decision.namespace, decision.refused) == ("notes", {})
    assert decision.redactions == (Redaction("value", "github_token", "a"),)
    assert decision.message == '"a" was stored with changes: value was redacted (github_token).'


def test_the_host_is_the_truth(host):
    """A deleted fact can be told again, and Paris, Berlin, Paris is three good writes."""
    host = host(Dedup(near="drop"))
    steps = [{"m": "Lives in Paris"}, {"m": "Lives in Berlin"}, {"m": "Lives in Paris"}]
    steps += [{"m": "Lives in Paris"}, {"m": None}, {"n": "Lives in Paris"}]
    steps += [{"n": None, "o": "Lives in Paris"}]
    for changes in steps:
        decision = host.write(changes)
        assert (decision.changes, decision.message) == (changes, "")
    host.memory.clear()
    host.memory["behind its back"] = "Likes tea"
    decision = host.write({"p": "Lives in Paris", "q": "likes TEA.", "r": "Lives in Paris"})
    assert {key: each.detail for key, each in decision.refused.items()} == {
        "q": 'repeats "behind its back"',
        "r": 'repeats "p"',
    }


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"content": LONG, "user": "ann"}, {"content": LONG, "user": "bob"}),
        ({"content": {"text": LONG, "of": [1]}}, {"content": {"text": LONG, "of": [2]}}),
        ({"likes": "tea"}, {"hates": "tea"}),
    ],
)
def test_the_whole_value_counts(host, first, second):
    """Equal text about another person is no repeat, and an equal value is."""
    host = host(Dedup(near="drop"))
    host.write({"a": first, "b": second, "c": dict(reversed(second.items()))})
    assert host.memory == {"a": first, "b": second}


def test_flags_come_back_beside_the_value(host, log):
    """They name the host's key, and are counted in the log."""
    host = host(Dedup())
    host.write({"a": {"content": f"{LONG} every day"}})
    decision = host.write({"b": (value := {"content": LONG})})
    assert decision.changes["b"] is value
    assert [(f.code, f.detail) for f in decision.flags["b"]] == [
        ("near_duplicate", 'adds nothing to "a"')
    ]
    assert (decision.message, log[-1]["flags"]) == ("", 1)


def test_one_dedup_in_two_gates(host):
    """Each gate's items are its own history, also once the other is closed."""
    dedup = Dedup()
    first, second = host(dedup), host(dedup)
    first.write({"a": "Lives in Paris"})
    assert not second.write({"b": "lives in Paris."}).refused
    assert list(first.write({"c": "lives in paris"}).refused) == ["c"]
    second.gate.close()
    assert list(first.write({"d": "LIVES IN PARIS"}).refused) == ["d"]


def test_repeat_beyond_the_window(host):
    """An equal value is found however old it is, also after many updates of another key."""
    host = host(Dedup(window=4))
    host.memory.update({n: f"Fact number {n}" for n in range(50)})
    assert host.write({"new": "Fact number 0"}).refused["new"].detail == "repeats 0"


def test_outdated_rows_do_not_push_out_true_ones(host, monkeypatch):
    """Many updates of one key leave the other items within a stage's window."""
    monkeypatch.setattr("writegate._gate.items._OUTDATED", 5)
    host = host(Dedup(window=20))
    host.write({"tea": "Likes tea"})
    for number in range(60):
        host.write({"counter": f"Step {number}"})
        host.write({"other": f"Other {number}"})
    assert list(host.write({"new": "likes tea!"}).refused) == ["new"]


def test_unique_keys_of_a_stage(host):
    """They hold for as long as the item that has them is unchanged."""

    async def by_title(found, ctx):
        return Batch(o.with_key("title", o.title) for o in found.observations)

    host = host(by_title)
    host.write({"a": {"title": "Plan", "text": "one"}})
    assert list(host.write({"b": {"title": "Plan", "text": "two"}}).refused) == ["b"]
    host.write({"a": None})
    assert not host.write({"b": {"title": "Plan", "text": "two"}}).refused


class BrokenScrub(Stage):
    async def __call__(self, found, ctx):
        return found

    def scrub(self, text):
        if "poison" in text:
            raise ValueError("cannot")
        return text


class Unstartable(Stage):
    @asynccontextmanager
    async def lifespan(self, history):
        raise ConnectionError
        yield

    async def __call__(self, found, ctx):
        return found


async def hang(found, ctx):
    await anyio.sleep_forever()


async def split(found, ctx):
    return Batch(found.observations * 2)


@pytest.mark.parametrize(
    ("stage", "reason"),
    [
        (lambda *_: 1 / 0, "exception"),
        (hang, "timeout"),
        (split, "bad_return"),
        (BrokenScrub(), "scrub_failed"),
        (Unstartable(), "lifespan_failed"),
    ],
)
def test_stage_that_fails(host, log, stage, reason):
    """It refuses, with the error set, and the ledger has the entry."""
    host = host(stage, stage_timeout=0.2 if stage is hang else 30)
    decision = host.write({"a": "poison"})
    assert (decision.changes, decision.refused["a"].reason) == ({}, reason)
    assert isinstance(decision.refused["a"].error, Exception)
    assert [(entry.status, entry.reason) for entry in host.entries()] == [("errored", reason)]
    assert events_named(log, "batch")[0]["log_level"] == "error"


def test_refusal_that_cannot_be_kept(host, log):
    """`write` raises before the block runs, and the namespace is free again."""
    host = host(no_drafts)
    host.write({"a": "fine"})
    refusal = "BEGIN SELECT RAISE(ABORT, 'no'); END"
    sql(host.target, f"CREATE TRIGGER t BEFORE INSERT ON ledger {refusal}")
    with pytest.raises(StoreError):
        host.write({"b": "a draft", "c": "fine too"})
    assert [entry["status"] for entry in log] == ["stored", "deferred", "deferred"]
    host.write({"d": "fine"})
    assert list(host.memory) == ["a", "d"]


def test_value_over_the_limit(host):
    """It is refused, and the ledger keeps its start."""
    host = host(Redact())
    decision = host.write({"a": f"{SECRET} " + "word " * 2**20, "b": {"text": "word " * 50_000}})
    [entry] = host.entries()
    assert (list(decision.changes), decision.refused["a"].reason) == (["b"], "too_large")
    assert entry.text.startswith("[REDACTED] word")
    with pytest.raises(ValueError, match="whole value"):
        host.restore(entry.id)


def test_log_event(host, log):
    """It is the pipeline's, one for each put, without text or keys. A failed block is no store."""
    host = host(Redact(), no_drafts)
    with pytest.raises(KeyError), host.gate.write("n", {"a": "private", "b": "draft"}):
        raise KeyError("private")
    host.write({"private": SECRET, "gone": None})
    assert [(e["status"], e["reason"]) for e in log] == [
        ("deferred", "store_failed"),
        ("rejected", "draft"),
        ("stored", None),
    ]
    assert list(log[-1].pop("stage_us")) == ["Redact", "no_drafts"]
    assert log[-1].pop("total_us") > 0
    assert log[-1] == {
        "event": "writegate.batch",
        "log_level": "info",
        "status": "stored",
        "claim": None,
        "claim_id": None,
        "scope": "lead",
        "project": "users.ann",
        "session": "users.ann",
        "stage": None,
        "reason": None,
        "observations_in": 1,
        "observations_out": 1,
        "redactions": 1,
        "rules": {"github_token": 1},
    }
    assert "private" not in repr(log)


def test_config_scope_and_context(tmp_path):
    """A config's scopes apply, and further keywords reach the context."""
    entry = {"class": "writegate_stages:AgentFilter", "kwargs": {"deny_agents": ["explore"]}}
    (tmp_path / "g.json").write_text(json.dumps({"stages": [entry | {"apply_to": "subagent"}]}))
    gate = Gate(load_config(tmp_path / "g.json"))
    for scope, refused in [("lead", []), ("subagent", ["a"])]:
        with gate.write("n", {"a": "x"}, scope=scope, agent_type="explore") as decision:
            assert list(decision.refused) == refused


def test_existing_is_called_only_if_needed(host):
    """Not for a chain that only scrubs, nor for a delete that no ledger could keep."""
    calls = []

    def load():
        calls.append("load")
        return {}

    for gate, changes in [
        (host(Redact()).gate, {"a": "x", "b": None}),
        (Gate([Dedup()]), {"b": None}),
    ]:
        with gate.write("n", changes, existing=load) as decision:
            assert (decision.changes, calls) == (changes, [])
    with Gate([Dedup()]).write("n", {"a": "x", "b": "y"}, existing=load):
        assert calls == ["load"]


def test_unchanged_items_are_read_once(host):
    """A stage that asks for what is new gets only what has changed, also if changed in place."""

    class Reader(Stage):
        read = []  # noqa: RUF012
        last = 0

        @asynccontextmanager
        async def lifespan(self, history):
            self.history = history
            yield

        async def __call__(self, found, ctx):
            rows = await self.history.recent(ctx.project, after=self.last, limit=9999)
            self.last = max([self.last, *(row.id for row in rows)])
            self.read.append([row.record.narrative for row in rows])
            assert await self.history.recent("another project") == []
            return found

    host = host(Reader())
    host.memory.update({n: {"text": str(n), "tags": ("a",)} for n in range(300)})
    host.write({"a": "first"})
    host.memory[7]["text"] = "changed"
    host.write({"b": "second"})
    assert [len(Reader.read[0]), Reader.read[1]] == [300, ["first", "changed"]]


@pytest.mark.anyio
async def test_write_that_passes_makes_no_commit(tmp_path):
    """The ledger's file does not change."""
    async with open_store(tmp_path / "g.db") as store:
        before = {file: file.read_bytes() for file in tmp_path.glob("g.db")}
        wal = (tmp_path / "g.db-wal").read_bytes()
        gate = Gate([Redact(), Dedup()], ledger=store)
        async with gate.write("n", {"a": SECRET, "b": None}, existing={"b": "old"}):
            pass
        assert {file: file.read_bytes() for file in before} == before
        assert (tmp_path / "g.db-wal").read_bytes() == wal


def test_shadow(host, log):
    """Everything is written as it came, and the ledger and the log say what would have happened."""
    host = host(Redact(), no_drafts, shadow=True)
    host.memory["old"] = "x"
    changes = {"a": f"a draft {SECRET}", "b": SECRET, "old": None}
    decision = host.write(changes)
    assert (decision.changes, decision.refused, decision.message) == (changes, {}, "")
    assert [(e["status"], e["shadow"], e["redactions"]) for e in log] == [
        ("rejected", True, 1),
        ("stored", True, 1),
    ]
    [entry] = host.entries()
    assert (entry.shadow, entry.value, host.gate.scrub(SECRET)) == (
        True,
        "a draft [REDACTED]",
        SECRET,
    )
    with pytest.raises(ValueError, match="shadow mode"):
        host.restore(entry.id)
    sql(host.target, "CREATE TRIGGER t BEFORE INSERT ON ledger BEGIN SELECT RAISE(ABORT, ''); END")
    assert host.write({"c": "another draft"}).changes
    assert len(events_named(log, "ledger_failed")) == 1


def test_scrub():
    """It cleans any data and refuses nothing, starts a scrubber's resources, and fails closed."""

    class WithResource(BrokenScrub):
        @asynccontextmanager
        async def lifespan(self, history):
            self.names = ["Ann"]
            yield

        def scrub(self, text):
            return super().scrub(text).replace(self.names[0], "[name]")

    gate = Gate([no_drafts, Redact(), WithResource()])
    assert gate.scrub([{"content": f"Ann's draft {SECRET}"}]) == [
        {"content": "[name]'s draft [REDACTED]"}
    ]
    with pytest.raises(ValueError, match="cannot"):
        gate.scrub("poison")


def holds_itself():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g: Gate(Redact()), "use a list"),
        (lambda g: Gate("gate.yaml"), "load_config"),
        (lambda g: Gate([Redact]), "is a class"),
        (lambda g: Gate([], ledger=7), "use a path"),
        (lambda g: Gate([], stage_timeout=0), "above 0"),
        (lambda g: g.write(["a"], {}), "a tuple of texts"),
        (lambda g: g.write("", {}), "empty"),
        (lambda g: g.write("a\0", {}), "holds NUL"),
        (lambda g: g.write("n", "Likes tea"), "use a mapping"),
        (lambda g: g.write("n", {uuid.uuid4(): "x"}), "key that is UUID"),
        (lambda g: g.write("n", {"a": {"b": object()}}), "holds object"),
        (lambda g: g.write("n", {"a": holds_itself()}), "limit of 64"),
        (lambda g: g.write("n", {}, scope="Lead"), 'use "lead" or "subagent"'),
        (lambda g: g.write("n", {}, agent="x"), "unknown keyword 'agent'"),
        (lambda g: g.write("n", {}, evidence={}), "use Evidence"),
        (lambda g: g.write("n", {}, existing=["x"]), "existing is list"),
        (lambda g: g.write("n", {"a": "x"}, existing=list).__enter__(), "existing is list"),
        (lambda g: g.scan("n", None), "items is NoneType"),
        (lambda g: g.restore("1"), "entry's number"),
    ],
)
def test_wrong_argument(call, message):
    """The error says what is wrong, and what to do."""
    with pytest.raises((TypeError, ValueError), match=message):
        call(Gate([AgentFilter(deny_types=["x"])]))


def test_ledger_that_can_never_work(tmp_path):
    """The first write says so, and does not wait for the first refusal."""
    gate = Gate([], ledger=tmp_path / "absent" / "g.db")
    with pytest.raises(StoreError, match="cannot be created"), gate.write("n", {"a": "x"}):
        pytest.fail("the block ran")
    with Gate([], ledger=tmp_path / "absent" / "g.db", shadow=True).write(
        "n", {"a": "x"}
    ) as shadow:
        assert shadow.changes == {"a": "x"}
