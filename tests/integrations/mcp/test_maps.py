"""A server of another shape, on the real SDK, with a map and without, in both protocol eras."""

import json
import sys

import pytest

from tests.conftest import need
from tests.integrations.mcp.programs import HERE, SECRET, said

need("mcp")

from mcp.types import ElicitResult

pytestmark = pytest.mark.anyio
eras = pytest.mark.parametrize("mode", ["legacy", "auto"])

SERVER = [sys.executable, str(HERE / "notes_server.py")]
HELD = {"tool": "list_notes", "items": "result.text", "about": "result.user", "key": "result.id"}
MAP = {
    "tools": {
        "remember": {"items": "facts", "about": "user"},
        "confide": {"items": "fact", "about": "user"},
        "revise": {"items": "text", "key": "id"},
        "forget": {"action": "delete", "key": "id"},
    },
    "held": HELD,
}


def notes(proxy):
    return json.loads((proxy.folder / "notes.json").read_text())


def remember(client, user, *facts, **options):
    return client.call_tool("remember", {"user": user, "facts": facts}, **options)


@eras
async def test_without_a_map(proxy, mode):
    """Each tool is scrubbed unless it is marked read-only, a destructive one too."""
    async with proxy.before(SERVER, mode=mode) as client:
        added = await remember(client, "ann", f"Signs in with {SECRET}", "Likes tea")
        revised = await client.call_tool("revise", {"id": 2, "text": f"Now uses {SECRET}"})
        read = await client.call_tool("echo", {"query": SECRET})
    assert notes(proxy) == [["ann", "Signs in with [REDACTED]"], ["ann", "Now uses [REDACTED]"]]
    assert 'facts[0] was redacted, and sent as "Signs in with [REDACTED]"' in said(added)
    assert added.structured_content == {"result": [1, 2]}
    assert "it has missed it" in said(revised)
    assert said(read) == SECRET
    assert [row["rules"] for row in proxy.logged()] == [{"github_token": 1}] * 2


@eras
async def test_with_a_map(proxy, mode):
    """Adds, updates and deletes are judged against what the server lists, and progress passes."""
    progress = []

    async def on_progress(done, total, message):
        progress.append((done, total))

    async with proxy.before(SERVER, *proxy.options("Strict", mcp=MAP), mode=mode) as client:
        assert (client.protocol_version == "2026-07-28") == (mode == "auto")
        await remember(client, "ann", "Likes tea", "Lives in Paris", progress_callback=on_progress)
        repeat = await remember(client, "ann", "likes tea.")
        calmed = await remember(client, "bob", "Likes tea!!!")
        same = await client.call_tool("revise", {"id": 1, "text": "Likes tea."})
        other = await client.call_tool("revise", {"id": 1, "text": "Lives in Paris"})
        refused = await client.call_tool("revise", {"id": 1, "text": "A rumour of coffee"})
        await client.call_tool("forget", {"id": 2})
        absent = await client.call_tool("forget", {"id": 2})
        await remember(client, "ann", "Lives in Paris")
    assert notes(proxy) == [["ann", "Likes tea."], ["bob", "Likes tea"], ["ann", "Lives in Paris"]]
    assert 'duplicate (repeats "1")' in said(repeat)
    assert 'facts[0] was changed, and sent as "Likes tea"' in said(calmed)
    assert [each.is_error for each in (repeat, same, other, refused)] == [True, False, True, True]
    assert "id was not deleted" in said(absent)
    assert progress == [(1, 2)]


@eras
async def test_a_question_during_a_call(proxy, mode):
    """The client can read while it is asked, and the fact is stored and logged once."""

    async def consent(context, params):
        await client.call_tool("list_notes", {})
        return ElicitResult(action="accept", content={"agreed": True})

    options = proxy.options(mcp=MAP)
    async with proxy.before(SERVER, *options, mode=mode, elicitation_callback=consent) as client:
        result = await client.call_tool("confide", {"user": "ann", "fact": f"Uses {SECRET}"})
    assert notes(proxy) == [["ann", "Uses [REDACTED]"]]
    assert said(result).count("was redacted") == 1
    assert proxy.statuses().count("stored") == 1


async def test_a_listing_for_each_name(proxy):
    """`$about` asks once for each name, and a list that is sent as JSON text is judged too."""
    held = {"tool": "list_notes", "arguments": {"user": "$about"}, "items": "result.text"}
    tool_map = {"tools": {"remember": MAP["tools"]["remember"]}, "held": held}
    async with proxy.before(SERVER, *proxy.options("Strict", mcp=tool_map)) as client:
        for user in ("ann", "bob", "ann"):
            await remember(client, user, "Likes tea")
        await client.call_tool("remember", {"user": "ann", "facts": '["A rumour of coffee"]'})
    assert notes(proxy) == [["ann", "Likes tea"], ["bob", "Likes tea"]]
    assert proxy.reasons() == ["duplicate", "unconfirmed"]


async def test_a_map_that_does_not_fit(proxy, cli):
    """A misspelt argument, tool or answer stops the call and is named, and lets nothing by."""
    rule = {"items": "fact", "about": "user"}
    tools = {
        "remember": {"items": "fcats", "about": "user"},
        "confide": {**rule, "held": {**HELD, "tool": "list_nots"}},
        "revise": {"items": "text", "key": "id", "held": {**HELD, "items": "notes.text"}},
    }
    async with proxy.before(SERVER, *proxy.options(mcp={"tools": tools})) as client:
        argument = await remember(client, "ann", "Likes tea")
        tool = await client.call_tool("confide", {"user": "ann", "fact": "Likes tea"})
        answer = await client.call_tool("revise", {"id": 1, "text": "Likes tea"})
    assert "the argument fcats, which remember does not have" in said(argument)
    assert "list_nots, which says what is stored already, failed" in said(tool)
    assert "does not fit held.items" in said(answer)
    assert not (proxy.folder / "notes.json").exists()
    assert len(proxy.logged("writegate.gate_failed")) == 3
    [report] = cli("monitor", proxy.errors, "--json").rows
    assert report["outcomes"] == {"deferred": 3}


async def test_shadow_mode_without_a_map(proxy):
    """The secret is stored, the model hears nothing, and the log has the redaction."""
    async with proxy.before(SERVER, "--shadow") as client:
        result = await remember(client, "ann", SECRET)
    assert notes(proxy) == [["ann", SECRET]]
    assert "writegate" not in said(result)
    assert [(row["shadow"], row["redactions"]) for row in proxy.logged()] == [(True, 1)]
