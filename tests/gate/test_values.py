"""How a host's value is shown to the stages, and how their changes go back into it."""

import dataclasses
from datetime import date, timedelta

import attrs
import pytest

from tests.gate.conftest import Seen, no_drafts, shout
from tests.samples import SECRET
from writegate import Batch, Redaction, Reject
from writegate_stages import Dedup, Redact


@dataclasses.dataclass(frozen=True)
class Note:
    text: str
    day: date


@pytest.mark.parametrize(
    "shape",
    [
        lambda text: text,
        lambda text: {"n": 1, "content": text, "tags": ("x",)},
        lambda text: {"kind": "Memory", "content": {"content": text}},
        lambda text: {"data": {"n": 1}, "outer": [{"inner": {"memory": text}}]},
        lambda text: {"content": [{"type": "text", "text": text}]},
        lambda text: {"id": "a1", "preference": text},
        lambda text: {"title": "t", "facts": ["f"], "text": text},
        lambda text: {"title": "Plan", "body": text},
        lambda text: {"summary": text, "source": {"text": "chat"}},
        lambda text: {"data": {"id": "x1"}, "note": text},
        lambda text: {"content": "", "summary": text},
        lambda text: {"content": text, "every": timedelta(days=1)},
        lambda text: [text, 3],
        lambda text: Note(text, date(2030, 1, 1)),
        lambda text: {"content": Note(text, date(2030, 1, 1))},
    ],
)
def test_shapes(host, shape):
    """A stage finds the main text however deep it is, and the value keeps its shape."""
    given = shape(f"likes tea {SECRET}")
    assert host(Redact(), seen := Seen()).write({"a": given}).changes == {
        "a": shape("likes tea [REDACTED]")
    }
    assert seen.observations[0].narrative == "likes tea [REDACTED]"
    changed = host(shout).write({"a": shape("likes tea")}).changes["a"]
    assert repr(changed) == repr(shape("LIKES TEA"))
    assert given == shape(f"likes tea {SECRET}")


def test_several_texts(host):
    """All are judged. A change is shared out by lines, or refused if it cannot be."""

    async def one_line(found, ctx):
        return Batch([attrs.evolve(found.observations[0], narrative="all")])

    value = {"notes": ["likes tea", "two\nlines here"]}
    assert host(shout).write({"a": value}).changes == {
        "a": {"notes": ["LIKES TEA", "TWO\nLINES HERE"]}
    }
    assert host(no_drafts).write({"a": ["a long final text", "a draft"]}).changes == {}
    assert host(one_line).write({"a": value}).refused["a"].reason == "bad_return"


def test_secret_that_only_its_key_gives_away(host):
    """No stage sees it, so none can quote it."""

    async def quote(found, ctx):
        return Reject("no", found.observations[0].narrative)

    host = host(Redact(), quote)
    decision = host.write({"a": {"password": "correct horse battery"}})
    assert decision.redactions == (Redaction("password", "password", "a"),)
    assert "horse" not in repr([decision, host.entries()])


def test_stage_cannot_change_the_hosts_value(host):
    """What it changes in place is its own copy, and comes back as a change."""

    async def meddle(found, ctx):
        found.observations[0].metadata["tags"].append("mine")
        return found

    given = {"text": "a", "tags": []}
    assert host(meddle).write({"a": given}).changes == {"a": {"text": "a", "tags": ["mine"]}}
    assert given["tags"] == []


@pytest.mark.parametrize(
    ("value", "narrative"),
    [
        ({"content": "tea", "user": "Ann Smith"}, "tea"),
        ({"title": "Plan", "id": "x1"}, ""),
        ({"age": 30}, ""),
    ],
)
def test_narrative_is_always_text(host, value, narrative):
    """So a stage can search it without a check, and the value comes back as it was."""
    assert host(seen := Seen(), no_drafts).write({"a": value}).changes == {"a": value}
    assert seen.observations[0].narrative == narrative


@pytest.mark.parametrize(
    ("key", "value", "stored"),
    [
        ("password", "hunter2x", "[REDACTED]"),
        ("wifi_password", {"value": "hunter2x"}, {"value": "[REDACTED]"}),
        ("password", "Prefers long ones", "Prefers long ones"),
        ("secret", "DB_PASSWORD=letmein", "DB_PASSWORD=[REDACTED]"),
        ("city", "Paris", "Paris"),
    ],
)
def test_item_key_names_a_lone_word(host, key, value, stored):
    """It does not name a sentence."""
    decision = host(Redact()).write({key: value})
    assert decision.changes == {key: stored}
    assert [each.rule for each in decision.redactions] == ["password"] * (stored != value)


def test_values_that_are_no_repeats(host):
    """Neither settings without text, nor the same texts in each other's places."""
    host = host(Dedup(near="drop"))
    values = [True, True, 30, 30, "", "", {"enabled": True}, {"enabled": True}]
    values += [{"from": "New York", "to": "San Jose"}, {"to": "New York", "from": "San Jose"}]
    host.write(items := dict(enumerate(values)))
    assert host.memory == items
    with host.gate.scan("n", items) as decision:
        assert decision.changes == {}
