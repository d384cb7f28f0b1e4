"""A put of which the stages leave no text."""

import attrs
import pytest

from tests.gate.conftest import apply
from writegate import Batch, Stage

OLD = "Lives in Paris"


async def erases(found, ctx):
    [seen] = found.observations
    if "gossip" not in repr(seen):
        return found
    return Batch([attrs.evolve(seen, narrative=None, title=None, facts=())])


class Erasing(Stage):
    async def __call__(self, found, ctx):
        return found

    def scrub(self, text):
        return text.replace("some gossip", " ")


SHAPES = {
    "text": lambda text: text,
    "beside other prose": lambda text: {"content": text, "category": "about the user"},
    "nested": lambda text: {"kind": "Memory", "content": {"content": text}},
    "under a subtitle": lambda text: {"content": text, "subtitle": "Was wrong"},
    "title": lambda text: {"title": text},
    "facts": lambda text: {"facts": [text]},
}


@pytest.mark.parametrize("stage", [erases, Erasing()], ids=["stage", "scrubber"])
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("key", ["old", "new"])
def test_it_is_refused(host, stage, shape, key):
    """The old value stays, the deletes are cancelled, and the ledger says why."""
    host = host(stage)
    host.memory = {"old": shape(OLD), "other": shape("Likes tea")}
    decision = host.write({key: shape("some gossip"), "other": None})
    assert decision.changes == {}
    assert decision.refused[key].reason == "emptied"
    assert [(entry.key, entry.reason) for entry in host.entries()] == [(key, "emptied")]


@pytest.mark.parametrize("stage", [erases, Erasing()], ids=["stage", "scrubber"])
def test_an_edit_keeps_the_line_that_it_would_replace(host, stage):
    """The old lines beside it do not count as its text."""
    host = host(stage)
    host.memory = {"notes": f"Likes tea\n{OLD}"}
    host.write({"notes": "Likes tea\nsome gossip"})
    assert host.memory == {"notes": f"Likes tea\n{OLD}"}


def test_an_old_line_may_be_scrubbed_away(host):
    """It does not block an edit that only removes another."""
    host = host(Erasing())
    host.memory = {"notes": f"some gossip\n{OLD}"}
    assert host.write({"notes": "some gossip"}).changes == {"notes": " "}


def test_it_can_be_restored(host):
    """The ledger has the text, and names the stage that took it."""
    host = host(erases)
    decision = host.write({"a": "some gossip"})
    assert decision.refused["a"].stage == "erases"
    host.restore(decision.entry_ids["a"])
    assert host.memory == {"a": "some gossip"}


@pytest.mark.parametrize("value", ["", {"content": " "}, {"enabled": True}])
def test_a_blank_of_the_hosts_own_passes(host, value):
    """No stage has taken anything from it."""
    host = host(Erasing(), erases)
    host.memory = {"old": OLD}
    assert host.write({"old": value}).changes == {"old": value}


def test_what_keeps_its_main_text_passes(host):
    """It may lose its title."""
    value = {"title": "some gossip", "content": OLD}
    assert host(Erasing()).write({"a": value}).changes == {"a": {"title": " ", "content": OLD}}


@pytest.mark.parametrize("value", [OLD, {"memory": OLD}, {"content": OLD, "subtitle": "Was wrong"}])
def test_a_heading_is_no_stand_in_for_the_main_text(host, value):
    """The host would store a blank where its memory stands."""

    async def makes_a_title(found, ctx):
        return Batch(attrs.evolve(o, title=o.narrative, narrative=None) for o in found.observations)

    assert host(makes_a_title).write({"a": value}).refused["a"].reason == "emptied"


def test_a_scan_moves_it_to_the_ledger(host):
    """It leaves no blank item behind."""
    host = host(erases)
    host.memory = {"a": OLD, "b": "some gossip"}
    with host.gate.scan("ann", host.memory) as decision:
        apply(host.memory, decision)
    assert host.memory == {"a": OLD}
    assert [entry.value for entry in host.entries()] == ["some gossip"]
