"""Calls to servers that do what the real ones seldom do."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.integrations.mcp.lines import both_ends, call, request, response, text, told
from tests.integrations.mcp.programs import SECRET

MAP = {"tools": {"save": {"items": "text"}}}
READ_ONLY = {"name": "note", "annotations": {"readOnlyHint": True}}


def test_lists_of_tools(proxy):
    """Only a tool that the list marks read-only right now is spared, on whichever page it is."""
    lists = [
        ([{"tools": [], "nextCursor": "b"}, {"tools": [READ_ONLY]}], SECRET),
        ([{"tools": [{"name": "note"}]}], "[REDACTED]"),
        ([{"tools": [{**READ_ONLY, "annotations": {"readOnlyHint": "true"}}]}], "[REDACTED]"),
        ([{"tools": []}], "[REDACTED]"),
        ([{}], "[REDACTED]"),
    ]
    own = []
    with both_ends(proxy) as (client, server):
        for pages, expected in lists:
            client.send(call(1, "note", deep=[{"er": SECRET}]))
            own += [server.answer(page) for page in pages]
            assert server.answer(text("ok")) == call(1, "note", deep=[{"er": expected}])
            assert client.read()["id"] == 1
        server.send(response(own[0]["id"], {"tools": []}), request(1, "ping"))
        assert client.read() == request(1, "ping")
    assert own[1]["params"] == {"cursor": "b"}
    assert len({each["id"] for each in own}) == len(own)


def test_secrets_in_any_shape(proxy):
    """A key, and a value that only its name gives away, are scrubbed as well."""
    additive = {"name": "set", "annotations": {"destructiveHint": False}}
    with both_ends(proxy) as (client, server):
        client.send(call(1, "set", key="wifi_password", value="hunter2x", tags={SECRET: 1}))
        server.answer({"tools": [additive]})
        arguments = server.answer(text("ok"))["params"]["arguments"]
        note = told(client.read())
    assert arguments == {"key": "wifi_password", "value": "[REDACTED]", "tags": {"[REDACTED]": 1}}
    assert SECRET not in note
    assert "missed" not in note


def test_a_relative_of_the_reference_server(proxy):
    """Without open_nodes it still works, and an older one's answer is read from its text."""
    rows = [{"entityName": "Ann", "contents": ["Likes tea", "likes tea."]}]
    graph = {"entities": [{"name": "Ann", "observations": ["Likes tea"]}], "relations": []}
    with both_ends(proxy) as (client, server):
        client.send(call(1, "add_observations", observations=rows))
        server.answer({**text("Unknown tool"), "isError": True})
        server.answer({"tools": [{"name": "add_observations"}]})
        [sent] = server.answer(text("ok"))["params"]["arguments"]["observations"]
        assert sent["contents"] == ["Likes tea"]
        client.read()
        client.send(call(2, "add_observations", observations=rows))
        assert server.answer(text(json.dumps(graph)))["params"]["arguments"] == {"names": ["Ann"]}
        assert client.read()["result"]["isError"]
        client.send(call(3, "add_observations", observations=rows))
        server.answer(text("A graph in prose"))
        server.answer({"tools": [{"name": "open_nodes"}]})
        assert "The check failed" in told(client.read())


def test_a_list_sent_as_text(proxy):
    """It stays JSON after its secret has gone."""
    entities = json.dumps([{"name": f"key {SECRET}"}])
    with both_ends(proxy) as (client, server):
        client.send(call(1, "create_entities", entities=entities))
        sent = server.answer(text("ok"))["params"]["arguments"]["entities"]
        client.read()
    assert json.loads(sent) == [{"name": "key [REDACTED]"}]


def test_an_object_that_lacks_the_mapped_key(proxy):
    """It is judged whole, so a slip deep in a path lets nothing by."""
    tool_map = {"tools": {"save": {"items": "notes.txet"}}}
    with both_ends(proxy, *proxy.options("Strict", mcp=tool_map)) as (client, server):
        client.send(call(1, "save", notes=[{"text": "A rumour"}, {"text": "Likes tea"}]))
        assert server.answer(text("ok")) == call(1, "save", notes=[{"text": "Likes tea"}])
        assert "notes[0] was not stored" in told(client.read())


def test_an_item_that_is_too_large(proxy):
    """It is refused, and the others are sent."""
    with both_ends(proxy, *proxy.options(mcp=MAP)) as (client, server):
        client.send(call(1, "save", text=["." * (5 << 20), "Likes tea"]))
        assert server.answer(text("ok")) == call(1, "save", text=["Likes tea"])
        assert "too_large" in told(client.read())


def test_a_tag_that_a_rule_would_take(proxy):
    """It goes before the name, which then comes back unchanged."""
    stage = {"class": "writegate_stages:Redact", "kwargs": {"patterns": ["pin (?P<secret>.*)"]}}
    tool_map = {"tools": {"save": {"items": "text", "about": "user"}}}
    (proxy.folder / "gate.json").write_text(json.dumps({"stages": [stage], "mcp": tool_map}))
    with both_ends(proxy, "--config", "gate.json") as (client, server):
        client.send(call(1, "save", user="pin 1234", text="Opens the door"))
        sent = server.answer(text("ok"))["params"]["arguments"]
        client.read()
        client.send(call(2, "save", **sent))
        assert server.answer(text("ok"))["params"]["arguments"] == sent
        client.read()
    assert sent["user"].endswith(" pin [REDACTED]")


def test_other_arguments_of_a_listing(proxy):
    """`$name` is that argument of the call, and a refused item of an update stops all of it."""
    arguments = {"book": "$book", "shelf": "$shelf", "limit": 500}
    held = {"tool": "list", "arguments": arguments, "items": "lines", "key": "id"}
    tool_map = {"tools": {"set": {"items": "lines", "key": "id"}}, "held": held}
    with both_ends(proxy, *proxy.options("Strict", mcp=tool_map)) as (client, server):
        client.send(call(1, "set", book="b", id="p1", lines=["Likes tea", "A rumour", "Is new"]))
        asked = server.answer({"structuredContent": [{"id": "p1", "lines": ["Likes tea", "Old"]}]})
        assert "changed nothing" in told(client.read())
    assert asked["params"]["arguments"] == {"book": "b", "limit": 500}
    assert proxy.statuses() == ["deferred", "rejected", "deferred"]


def test_a_delete_that_cannot_be_checked(proxy):
    """It is scrubbed, and the model is warned against the server's word."""
    tool_map = {"tools": {"drop": {"action": "delete", "items": "text"}}}
    with both_ends(proxy, *proxy.options(mcp=tool_map)) as (client, server):
        client.send(call(1, "drop", text=SECRET))
        assert server.answer(text("Deleted")) == call(1, "drop", text="[REDACTED]")
        assert "whatever the server says" in told(client.read())


def test_an_error_of_the_protocol(proxy):
    """Its message gains the note, which is bounded, and nothing is logged as stored."""
    facts = [f"Key {number} is {SECRET} {'and so on ' * 50}" for number in range(60)]
    with both_ends(proxy, *proxy.options(mcp=MAP)) as (client, server):
        client.send(call(1, "save", text=facts))
        server.read()
        server.send({"jsonrpc": "2.0", "id": 1, "error": {"code": -32603, "message": "Disk full"}})
        message = client.read()["error"]["message"]
    assert message.startswith("Disk full\nwritegate checked")
    assert message.endswith("(cut short here).\nThere are 10 more such remarks.")
    assert set(proxy.statuses()) == {"deferred"}


@pytest.mark.parametrize(
    ("handle", "method", "finished"),
    [
        ({"task": {"taskId": "t"}}, "tasks/result", text("ok")),
        ({"resultType": "task", "taskId": "t"}, "tasks/get", {"result": text("ok")}),
    ],
)
def test_a_call_that_becomes_a_task(proxy, handle, method, finished):
    """The note comes with the task's result, in the form of either revision."""
    with both_ends(proxy, *proxy.options(mcp=MAP)) as (client, server):
        client.send(call(1, "save", text=SECRET))
        server.answer(handle)
        assert client.read() == response(1, handle)
        client.send(request(2, "tasks/get", taskId="t"), request(3, method, taskId="t"))
        server.answer({"status": "working"})
        server.answer(finished)
        assert client.read() == response(2, {"status": "working"})
        assert "was redacted" in str(client.read())
    assert proxy.statuses() == ["deferred"]


def test_a_client_that_shows_only_structured_content(proxy):
    """Its schemas make room for the note, or are left out if they cannot."""
    plain = {"type": "object", "properties": {}, "additionalProperties": False}
    tools = [{"outputSchema": plain}, {"outputSchema": {"allOf": [plain]}}, {}]
    with both_ends(proxy) as (client, server):
        client.send(request(1, "tools/list"))
        server.answer({"tools": tools})
        assert client.read()["result"]["tools"] == tools
        info = {"io.modelcontextprotocol/clientInfo": {"name": "claude-code"}}
        client.send(request(2, "tools/list", _meta=info))
        server.answer({"tools": tools})
        extended = {**plain, "properties": {"writegate": {"type": "string"}}}
        assert client.read()["result"]["tools"] == [{"outputSchema": extended}, {}, {}]


def test_a_scrubber_that_fails(proxy):
    """Only a read is sent on, and the error's message goes nowhere."""
    with both_ends(proxy, *proxy.options("BrokenScrubber", mcp=MAP)) as (client, server):
        client.send(call(1, "save", text="poison"), call(2, "other", text="poison"))
        server.answer({"tools": [READ_ONLY]})
        answers = [client.read(), client.read()]
        client.send(call(3, "note", text="poison"))
        server.answer({"tools": [READ_ONLY]})
        assert server.answer(text("ok"))["id"] == 3
        client.read()
    assert all("raised ValueError" in told(answer) for answer in answers)
    assert "poison" not in str(answers) + proxy.errors.read_text()
    assert proxy.reasons() == ["scrub_failed"] * 2
    assert proxy.logged()[0]["stage"] == "BrokenScrubber"


@pytest.mark.parametrize("shadow", [False, True])
def test_a_ledger_that_fails(proxy, shadow):
    """Not even the good items are sent, except in shadow mode, and later calls work."""
    options = proxy.options("Strict", mcp=MAP) + ["--shadow"] * shadow
    sent = call(1, "save", text=["Likes tea", "A rumour"])
    with both_ends(proxy, *options) as (client, server):
        with closing(sqlite3.connect(proxy.ledger)) as db:
            db.execute("DROP TABLE IF EXISTS ledger")
            db.execute("CREATE TABLE another_programs (x)")
        client.send(sent)
        if shadow:
            assert server.answer(text("ok")) == sent
        answer = client.read()
        client.send(call(2, "save", text="Likes tea"))
        assert server.answer(text("ok"))["id"] == 2
        client.read()
    assert ("could not be kept in the ledger" in told(answer)) != shadow


def test_a_key_that_cannot_be_kept(proxy):
    """A call with a secret in a name is stopped, with the cause."""
    (proxy.folder / ".config").write_text("a file where the folder should be")
    proxy.environment["XDG_CONFIG_HOME"] = str(proxy.folder / ".config")
    with both_ends(proxy, *proxy.options()) as (client, _):
        client.send(call(1, "create_entities", entities=[{"name": SECRET}]))
        assert "mcp-names.key cannot be used" in told(client.read())


def test_a_relative_with_only_read_graph(proxy):
    """The whole graph is read in place of open_nodes, so a repeat is still found."""
    graph = {"entities": [{"name": "Ann", "observations": ["Likes tea"]}], "relations": []}
    rows = [{"entityName": name, "contents": ["likes tea."]} for name in ("Ann", "Bob")]
    with both_ends(proxy) as (client, server):
        client.send(call(1, "add_observations", observations=rows))
        server.answer({**text("Unknown tool"), "isError": True})
        server.answer({"tools": [{"name": "add_observations"}, {"name": "read_graph"}]})
        asked = server.answer(text(json.dumps(graph)))["params"]
        assert asked == {"name": "read_graph", "arguments": {}}
        sent = server.answer(text("ok"))["params"]["arguments"]["observations"]
        assert 'repeats "Ann #1"' in told(client.read())
    assert [row["contents"] for row in sent] == [[], ["likes tea."]]


def test_a_relative_with_a_graph_of_another_shape(proxy):
    """Nobody wrote a map for it, so its writes are checked without a history, and not stopped."""
    rows = [{"entityName": "Ann", "contents": [f"Uses {SECRET}"]}]
    with both_ends(proxy) as (client, server):
        client.send(call(1, "add_observations", observations=rows))
        server.answer(text(json.dumps({"nodes": []})))
        server.answer({"tools": [{"name": "open_nodes"}]})
        [sent] = server.answer(text("ok"))["params"]["arguments"]["observations"]
        assert "was redacted" in told(client.read())
    assert sent["contents"] == ["Uses [REDACTED]"]
