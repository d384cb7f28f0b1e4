"""The real SDK's client, which checks each result against its schema, and the reference server."""

import json
import re
import subprocess

import anyio
import pytest

from tests.conftest import need
from tests.integrations.mcp.programs import OTHER_SECRET, SECRET, memory_server, said
from tests.programs import model
from tests.programs.installed import CLAUDE_CODE, need_programs, only_loopback

need("mcp")
pytestmark = pytest.mark.anyio


def create(client, *entities):
    rows = [{"name": n, "entityType": "person", "observations": facts} for n, *facts in entities]
    return client.call_tool("create_entities", {"entities": rows})


def add(client, name, *facts):
    rows = [{"entityName": name, "contents": facts}]
    return client.call_tool("add_observations", {"observations": rows})


def delete(client, name, *facts):
    rows = [{"entityName": name, "observations": facts}]
    return client.call_tool("delete_observations", {"deletions": rows})


def relations(*triples):
    return {"relations": [{"from": a, "relationType": how, "to": b} for a, how, b in triples]}


async def test_no_set_up(proxy):
    """Items are judged one by one, and the ledger is in the user's folder and nowhere else."""
    async with proxy.before_memory_server() as client:
        result = await create(client, ("Ann", "Likes tea", "likes tea.", f"Signs in with {SECRET}"))
        clean = await create(client, ("Bob", "Likes tea"))
    assert proxy.facts() == {"Ann": ["Likes tea", "Signs in with [REDACTED]"], "Bob": ["Likes tea"]}
    assert result.structured_content["entities"][0]["observations"] == proxy.facts()["Ann"]
    assert result.content[-1].text.splitlines() == [
        "writegate checked this call:",
        "entities[0].observations[1] was not stored: Dedup rejected it: "
        'duplicate (repeats "entities[0].observations[0]").',
        'entities[0].observations[2] was redacted, and sent as "Signs in with [REDACTED]".',
    ]
    assert "writegate" not in said(clean)
    [ledger] = proxy.folder.rglob("*.db")
    assert (ledger.parent.name, ledger.name) == ("writegate", "ledger.db")
    assert proxy.statuses() == ["stored", "rejected", "stored", "stored"]
    assert proxy.logged()[2]["rules"] == {"github_token": 1}
    assert "running on stdio" in proxy.errors.read_text()


async def test_the_server_is_the_truth(proxy):
    """A repeat is found after a restart, and a deleted fact can be told again."""
    async with proxy.before_memory_server() as client:
        await create(client, ("Ann", "Lives in Paris"), ("Bob",))
    async with proxy.before_memory_server() as client:
        repeat = await add(client, "Ann", "lives in Paris.")
        await add(client, "Bob", "Lives in Paris")
        await delete(client, "Ann", "Lives in Paris")
        again = await add(client, "Ann", "lives in Paris.")
    assert repeat.is_error
    assert 'duplicate (repeats "Ann #1")' in said(repeat)
    assert not again.is_error
    assert proxy.facts() == {"Ann": ["lives in Paris."], "Bob": ["Lives in Paris"]}


async def test_parallel_calls(proxy):
    """One fact is stored once, and no write is lost to the server's own race for its file."""
    spellings = ["Likes tea", "likes tea", "Likes tea."]
    others = [f"Owns {count} bicycles" for count in range(8)]
    async with proxy.before_memory_server() as client:
        async with anyio.create_task_group() as calls:
            for name in ("Ann", "Bob", "Cy"):
                calls.start_soon(create, client, (name,))
        async with anyio.create_task_group() as calls:
            for fact in spellings + others:
                calls.start_soon(add, client, "Ann", fact)
    assert proxy.facts().keys() == {"Ann", "Bob", "Cy"}
    stored = set(proxy.facts()["Ann"])
    assert len(stored & set(spellings)) == 1
    assert stored >= set(others)


async def test_redacted_names_link_up(proxy):
    """Two stay apart, and each is found by its original or its stored form, after a restart too."""
    first, second = f"key {SECRET}", f"key {OTHER_SECRET}"
    async with proxy.before_memory_server() as client:
        await create(client, (first, "Opens the shop"), (second,))
    one, two = proxy.facts()
    assert re.fullmatch(r"key \[REDACTED\] #[0-9a-f]{8}", one)
    async with proxy.before_memory_server() as client:
        await add(client, second, "Opens the bank")
        await add(client, two, "Expires in May")
        await client.call_tool("create_relations", relations((first, "replaces", second)))
        opened = await client.call_tool("open_nodes", {"names": [first]})
        await client.call_tool("delete_entities", {"entityNames": [first]})
    assert opened.structured_content["entities"][0]["observations"] == ["Opens the shop"]
    assert opened.structured_content["relations"] == relations((one, "replaces", two))["relations"]
    assert proxy.facts() == {two: ["Opens the bank", "Expires in May"]}
    assert "ghp_" not in proxy.errors.read_text()
    [key] = proxy.folder.rglob("mcp-names.key")
    assert key.stat().st_mode & 0o077 == 0


async def test_deletes_by_the_original_text(proxy):
    """They reach the redacted text or an old secret, and say so when they reach nothing."""
    old_name, old_fact = f"key {OTHER_SECRET}", f"Used {OTHER_SECRET} once"
    entities = [("Ann", [old_fact]), (old_name, ["Is old", "Is unused"])]
    rows = [
        {"type": "entity", "name": n, "entityType": "x", "observations": o} for n, o in entities
    ]
    proxy.memory.write_text("\n".join(map(json.dumps, rows)))
    async with proxy.before_memory_server() as client:
        await add(client, "Ann", f"Signs in with {SECRET}", "Likes tea")
        done = await delete(client, "Ann", f"Signs in with {SECRET}", old_fact)
        missed = await delete(client, "Ann", f"Signs in with {SECRET}")
        plain = await delete(client, "Ann", "Likes coffee")
        await delete(client, old_name, "Is old")
        assert proxy.facts()[old_name] == ["Is unused"]
        await client.call_tool("delete_entities", {"entityNames": [old_name]})
    assert proxy.facts() == {"Ann": ["Likes tea"]}
    assert not done.is_error
    assert missed.is_error
    assert "successfully" not in said(missed)
    assert "deletions[0].observations[0] was not deleted" in said(plain)
    assert "ghp_" not in said(done) + said(missed)


async def test_relations(proxy):
    """One is a repeat only between the same two, in the same direction."""
    async with proxy.before_memory_server() as client:
        await create(client, ("Ann",), ("Bob",))
        await client.call_tool("create_relations", relations(("Ann", "knows", "Bob")))
        more = relations(("Ann", "Knows", "Bob"), ("Bob", "knows", "Ann"), ("Cy", "knows", "Di"))
        result = await client.call_tool("create_relations", more)
        deleted = await client.call_tool("delete_relations", relations(("Cy", "knows", "Di")))
    assert "relations[0].relationType was not stored" in said(result)
    assert "writegate" not in said(deleted)
    assert [row["from"] for row in proxy.graph() if "from" in row] == ["Ann", "Bob"]


async def test_what_the_server_does_not_store(proxy):
    """After its error, or a create of an entity that exists, nothing is logged as stored."""
    async with proxy.before_memory_server(*proxy.options("Strict")) as client:
        await create(client, ("Ann",))
        failed = await add(client, "Nobody", f"Signs in with {SECRET}", "A rumour of tea")
        ignored = await create(client, ("Ann", "Likes tea"))
        await create(client, ("Bob", "A rumour of tea"), ("Cy",))
    assert failed.is_error
    assert "not found" in said(failed)
    assert "unconfirmed" in said(failed)
    assert '"Ann" exists already' in said(ignored)
    assert proxy.facts() == {"Ann": [], "Bob": [], "Cy": []}
    assert proxy.statuses() == ["deferred", "rejected", "deferred", "rejected"]


async def test_a_refused_replacement(proxy):
    """What was deleted just before the refusal is in the ledger."""
    async with proxy.before_memory_server(*proxy.options("Strict")) as client:
        await create(client, ("Ann", "Lives in Paris"))
        await delete(client, "Ann", "Lives in Paris")
        await add(client, "Ann", "A rumour says that she has moved")
    assert proxy.reasons() == ["unconfirmed", "deleted"]


async def test_secrets_outside_single_items(proxy):
    """One in a type, or spread over several items, is removed and logged too."""
    facts = ["Her diary: <private>", "she owes money", "</private> ends here"]
    entity = {"name": "Ann", "entityType": f"owner of {SECRET}", "observations": facts}
    async with proxy.before_memory_server() as client:
        result = await client.call_tool("create_entities", {"entities": [entity]})
    assert "owes money" not in proxy.memory.read_text()
    assert proxy.graph()[0]["entityType"] == "owner of [REDACTED]"
    assert "entities[0].entityType was redacted" in said(result)
    assert any("github_token" in row.get("rules", {}) for row in proxy.logged())


def test_claude_code_shows_the_note(proxy):
    """It shows its model only the structured content, and checks that against the schema."""
    need_programs(CLAUDE_CODE)
    program, *words = proxy.command(memory_server())
    server = {"command": program, "args": words, "env": {"MEMORY_FILE_PATH": str(proxy.memory)}}
    entity = {"name": "Ann", "entityType": "person", "observations": ["Likes tea", "likes tea."]}
    results = []

    def respond(request):
        blocks = [b for each in request["messages"] for b in each["content"] if isinstance(b, dict)]
        results.extend(block for block in blocks if block["type"] == "tool_result")
        if results or not request.get("tools"):
            return model.text("Done.")
        return model.tool_use("mcp__memory__create_entities", {"entities": [entity]})

    settings = json.dumps({"mcpServers": {"memory": server}})
    with only_loopback(), model.model(respond) as url:
        subprocess.run(
            [CLAUDE_CODE, "-p", "Hello", "--mcp-config", settings, "--allowedTools", "mcp__memory"],
            env={**proxy.environment, "ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none"},
            cwd=proxy.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
        )
    assert not results[0].get("is_error")
    assert "duplicate" in str(results[0]["content"])
    assert proxy.facts() == {"Ann": ["Likes tea"]}
