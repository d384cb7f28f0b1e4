"""A refusal never costs the old memory, and can be found and restored."""

import uuid

import anyio
import pytest

from tests.gate.conftest import apply, no_drafts
from tests.samples import CTX, SECRET, batch
from writegate import Gate, Pipeline, open_store
from writegate_stages import Dedup, Redact


def test_refusal_cancels_the_deletes_of_its_change_set(host):
    """The other puts go in, and the model is told of both."""
    host = host(no_drafts)
    host.memory["old"] = "Lives in Paris"
    decision = host.write({"old": None, "new": "a draft", "other": "Likes tea"})
    assert host.memory == {"old": "Lives in Paris", "other": "Likes tea"}
    assert decision.message.splitlines() == [
        '"new" was not stored: no_drafts rejected it: draft (it is not final).',
        '"old" was not deleted, because what came with it was not stored.',
    ]
    assert [(entry.id, entry.key) for entry in host.entries()] == [
        (decision.entry_ids["new"], "new")
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_replacement_sent_apart(host, target, order):
    """In either order the deleted value is in the ledger, scrubbed, and can be restored."""
    host = host(Redact(), no_drafts, ledger=target)
    host.memory["old"] = {"text": f"Paris {SECRET}"}
    for changes in [{"new": "a draft"}, {"other": "Likes tea"}, {"old": None}][::order]:
        host.write(changes)
    refusal, deleted = host.entries()
    assert (refusal.key, deleted.key, deleted.reason) == ("new", "old", "deleted")
    assert deleted.detail == 'deleted beside the refused "new"'
    host.restore(deleted.id)
    assert host.memory == {"other": "Likes tea", "old": {"text": "Paris [REDACTED]"}}


def test_delete_after_a_refusal_by_the_gate_itself(host):
    """It is kept although no stage judges, under either spelling of the namespace."""
    host = host(Redact())
    with host.gate.write("ann", {"new": "word " * 2**20}):
        pass
    with host.gate.write(("ann",), {"old": None}, existing={"old": "Lives in Paris"}):
        pass
    assert [entry.reason for entry in host.entries()] == ["too_large", "deleted"]


def test_plain_delete_leaves_no_copy(host, monkeypatch):
    """Nor one beside another namespace's refusal, one that failed, or one long before or after."""
    monkeypatch.setattr("writegate._gate.replacements.WINDOW", 0)
    long_apart = host(no_drafts)
    long_apart.memory.update(a="private", b="private")
    for changes in ({"a": None}, {"new": "draft 1"}, {"b": None}):
        long_apart.write(changes)
    monkeypatch.undo()
    host = host(no_drafts)
    host.memory.update(a="private")
    host.write({"a": None})
    with pytest.raises(KeyError), host.gate.write("bob", {"b": None}, existing={"b": "private"}):
        raise KeyError
    with host.gate.write("bob", {"new": "draft 2"}):
        pass
    assert [entry.value for entry in host.entries()] == ["draft 1", "draft 2"]


def test_retried_refusal_makes_one_entry(host, target):
    """Also under a fresh random key, and from another gate. Other keys have their own entries."""
    first, second = host(no_drafts, ledger=target), host(no_drafts, ledger=target)
    keys = [str(uuid.uuid4()), uuid.uuid4().hex, "home", "home", "work"]
    ids = [each.write({key: "a draft"}).entry_ids[key] for key in keys for each in (first, second)]
    entries = first.entries()
    assert [entry.key for entry in entries] == [keys[1], "home", "work"]
    assert list(dict.fromkeys(ids)) == [entry.id for entry in entries]
    first.restore(entries[1].id)
    second.write({"home": "a draft"})
    assert len(first.entries()) == 3


def test_restore(host, log):
    """The entry is scrubbed by today's rules, and leaves the ledger only if the block succeeds."""
    before = host(no_drafts)
    entry_id = before.write({"a": {"text": f"a draft {SECRET}"}}).entry_ids["a"]
    host = host(no_drafts, Redact())
    with pytest.raises(KeyError), host.gate.restore(entry_id):
        raise KeyError
    assert [entry.namespace for entry in host.entries()] == [("users", "ann")]
    decision = host.restore(entry_id)
    assert (decision.namespace, decision.redactions[0].field) == (("users", "ann"), "text")
    assert (host.memory, host.entries()) == ({"a": {"text": "a draft [REDACTED]"}}, [])
    assert [entry["status"] for entry in log] == ["rejected", "deferred", "stored"]
    with pytest.raises(LookupError, match=f"no entry {entry_id}"):
        host.restore(entry_id)


@pytest.mark.parametrize(
    ("then", "now", "restored"),
    [
        ("old", "old", True),
        ("old", None, True),
        (None, "a draft", True),
        ("old", "newer", False),
        (None, "newer", False),
    ],
)
def test_restore_never_replaces_a_changed_value(host, then, now, restored):
    """The entry then stays."""
    host = host(no_drafts)
    host.memory["a"] = then
    entry_id = host.write({"a": "a draft"}).entry_ids["a"]
    host.memory["a"] = now
    decision = host.restore(entry_id)
    assert [each.reason for each in decision.refused.values()] == ["changed"] * (not restored)
    assert (host.memory["a"], len(host.entries())) == (("a draft", 0) if restored else (now, 1))


def test_dropped_fact(host):
    """The value is stored without it, and restoring brings back the whole."""

    async def trim(found, ctx):
        return found.drop_fact(found.observations[0], "rain today", "passing")

    host = host(trim)
    whole = {"facts": ["uses UTC", "rain today"]}
    assert "a part was dropped (passing)" in host.write({"a": whole}).message
    assert host.memory == {"a": {"facts": ["uses UTC"]}}
    host.restore(host.entries()[0].id)
    assert host.memory == {"a": whole}


def test_secret_in_a_key(host):
    """The host gets its own key back, and neither the message nor the ledger has it."""
    host = host(Redact(), no_drafts, Dedup())
    decision = host.write({SECRET: SECRET, f"{SECRET} ": "a draft", "b": SECRET})
    assert list(host.memory) == [SECRET]
    assert SECRET not in repr([decision.message, decision.redactions, host.entries()])


@pytest.mark.parametrize("key", [SECRET, "a\0b"])
def test_key_that_the_ledger_cannot_keep(host, key):
    """The value is kept, and is never restored under an altered key."""
    host = host(Redact(), no_drafts)
    entry_id = host.write({key: "a draft"}).entry_ids[key]
    assert [(entry.key, entry.value) for entry in host.entries()] == [(None, "a draft")]
    with pytest.raises(ValueError, match="could not be kept"):
        host.restore(entry_id)


def test_entries_stay_with_their_owner(host, cli):
    """The command line says how to restore a gate's entry, and a gate refuses a pipeline's."""
    host = host(no_drafts)
    host.write({"a": "a draft"})
    for words in (["replay"], ["replay", "--requeue"], ["show", 1]):
        result = cli("ledger", *words, "--store", host.target)
        assert "gate.restore(1)" in result.out + result.err
        assert result.status == ("replay" in words)
    assert "a draft" in cli("ledger", "list", "--project", "users.ann", "--store", host.target).out
    assert (cli("export", "--store", host.target).out, len(host.entries())) == ("", 1)

    async def refuse_in_a_pipeline():
        async with open_store(host.target) as store, Pipeline(store) as pipeline:
            pipeline.register(lambda *_: 1 / 0)
            await pipeline.process(batch("b"), CTX)

    anyio.run(refuse_in_a_pipeline)
    with pytest.raises(ValueError, match=r"Pipeline\.replay"):
        host.restore(2)
    with pytest.raises(RuntimeError, match="no ledger"), Gate([]).restore(1):
        pass


ITEMS = {"a": "Likes tea", "b": f"key {SECRET}", "c": "likes tea.", "d": "a draft", "e": "fine"}


def test_scan(host):
    """Its changes are only those that clean, the older repeat stays, and the rest is kept."""
    host = host(Redact(), Dedup(), no_drafts)
    host.memory.update(ITEMS)
    for expected in ({"b": "key [REDACTED]", "c": None, "d": None}, {}):
        with host.gate.scan(("users", "ann"), lambda: host.memory) as decision:
            apply(host.memory, decision)
        assert (decision.changes, len(decision.message.splitlines())) == (expected, len(expected))
    repeat, draft = host.entries()
    assert repeat.detail == 'repeats "a"'
    host.restore(draft.id)
    assert list(host.memory) == [*"abed"]


def test_scan_deletes_nothing_for_a_failure(host):
    """An item on which a stage fails stays, scrubbed. In shadow mode nothing changes at all."""
    with host(Redact(), lambda *_: 1 / 0).gate.scan("n", ITEMS) as decision:
        assert (decision.changes, list(decision.refused)) == ({"b": "key [REDACTED]"}, [*ITEMS])
    shadow = host(Redact(), no_drafts, shadow=True)
    with shadow.gate.scan("n", ITEMS) as decision:
        assert decision.changes == {}
    assert [(entry.key, entry.shadow) for entry in shadow.entries()] == [("d", True)]
