import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.audit import stages
from tests.audit.stages import configured
from tests.audit.test_claude_mem import KEY
from tests.audit.test_markdown import apply, read, undo, write
from tests.conftest import unavailable
from tests.programs import installed
from tests.samples import SECRET, event, write_events

FILE = "memory.jsonl"


def entity(name, *observations):
    return {"type": "entity", "name": name, "entityType": "thing", "observations": [*observations]}


def relation(start, end):
    return {"type": "relation", "from": start, "to": end, "relationType": "uses"}


def lines(*items, end="\n"):
    return end.join(json.dumps(each, separators=(",", ":"), ensure_ascii=False) for each in items)


@pytest.mark.parametrize(("bom", "end"), [("", "\n"), ("\ufeff", "\r\n\r\n")])
def test_apply(cli, bom, end):
    """A repeat goes within its entity only, other lines keep their bytes, and an undo is exact."""
    spaced = json.dumps(entity("Zoë", "Likes tea", "a\u2028b", ""))
    old = lines(entity("Ann", "Likes tea", f"Key {SECRET}", "likes tea.", "é\u2028"), end=end)
    new = lines(entity("Ann", "Likes tea", "Key [REDACTED]", "é\u2028"), end=end)
    write(bom + old + end + spaced, FILE)
    [secret] = cli("audit", FILE, "--json").rows[0]["secrets"]
    assert (secret["place"], secret["field"]) == (f"{FILE}:1", "entity.observations[1]")
    assert (apply(cli, FILE).status, read(FILE)) == (0, bom + new + end + spaced)
    assert cli("audit", FILE, "--json").rows[0]["findings"] == []
    assert (undo(cli, FILE).status, read(FILE)) == (0, bom + old + end + spaced)


def test_secret_names(cli):
    """Entities stay apart, their relations follow them, and no output shows the names."""
    other = f"{SECRET[:-1]}0"
    write(lines(entity(SECRET, "a", "A"), entity(other), relation(other, SECRET)), FILE)
    assert SECRET[4:12] not in apply(cli, FILE).out
    first, second = "[REDACTED]", "[REDACTED] 2"
    assert read(FILE) == lines(entity(first, "a"), entity(second), relation(second, first))


def test_key_over_several_observations(cli):
    """Its lines were stored one by one."""
    apply(cli, write(lines(entity("Host", *KEY.split("\n"), "Is up")), FILE))
    assert [each for each in json.loads(read(FILE))["observations"] if each] == [
        "[REDACTED]",
        "Is up",
    ]


def test_other_stages(cli):
    """They drop and rewrite single observations. An entity stays, with none left too."""
    write(lines(entity("Ann", "gossip", "teh tea"), entity("Bob", "gossip")), FILE)
    apply(cli, FILE, *configured(stages.DropsGossip, stages.Spells))
    assert read(FILE) == lines(entity("Ann", "the tea"), entity("Bob"))


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('{"type": "entity", "na', "this is not JSON"),
        ('{"type": "note"}', "neither an entity nor a relation"),
        ('{"type": ["entity"]}', "neither an entity nor a relation"),
        ("7", "neither an entity nor a relation"),
        ('{"type": "relation", "from": "a", "to": 1}', 'no text in "to"'),
        (lines(entity("Ann", {"text": "a"})), "not a list of texts"),
    ],
)
def test_line_that_is_not_understood(cli, line, problem):
    """It is named by its number, and nothing is changed."""
    content = f"{line}\n{lines(entity('Ann', SECRET))}"
    write(content, FILE)
    for result in (cli("audit", FILE), apply(cli, FILE)):
        assert (result.status, f"{FILE}:1: " in result.complaints[0]) == (1, True)
        assert problem in result.complaints[0]
    assert read(FILE) == content


def test_other_files(cli):
    """An empty graph is clean. Events and other JSON cannot be cleaned, and say so."""
    assert "nothing to clean" in cli("clean", write("", FILE)).out
    write_events("in.jsonl", event(SECRET, type="entity"))
    write(json.dumps({"entities": [entity(SECRET)]}, indent=2), "graph.json")
    for source in ("in.jsonl", "graph.json", "-"):
        assert "is not a claude-mem database" in cli("clean", source).complaints[0]
    assert (cli("audit", "in.jsonl").status, cli("audit", "graph.json").status) == (0, 1)


def test_real_server(cli, tmp_path):
    """The server reads its cleaned file, and an undo spares what it has added since."""
    installed.need_programs(installed.MEMORY_SERVER)
    if not (node := shutil.which("node")):
        unavailable("node is not installed")

    def call(tool, **arguments):
        params = {"name": tool, "arguments": arguments}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        env = installed.environment(tmp_path) | {"MEMORY_FILE_PATH": str(Path(FILE).absolute())}
        command = [node, installed.MEMORY_SERVER]
        answer = subprocess.check_output(
            command, input=f"{json.dumps(request)}\n".encode(), env=env
        )
        return json.loads(answer)["result"]["structuredContent"]

    def remembered():
        return {each["name"]: each["observations"] for each in call("read_graph")["entities"]}

    call("create_entities", entities=[entity("Bob", SECRET), entity("Ann", "Tea", "tea", SECRET)])
    apply(cli, FILE)
    assert remembered() == {"Bob": ["[REDACTED]"], "Ann": ["Tea", "[REDACTED]"]}
    call("create_entities", entities=[entity("Cy")])
    call("add_observations", observations=[{"entityName": "Bob", "contents": ["New"]}])
    undo(cli, FILE)
    assert remembered() == {"Bob": [SECRET, "New"], "Ann": ["Tea", "tea", SECRET], "Cy": []}


def test_undo_spares_what_was_deleted(cli):
    """An entity that has lost an observation stays as it is, and a second undo adds nothing."""
    apply(cli, write(lines(entity("Ann", SECRET, "Tea"), entity("Bob", "a", "A")), FILE))
    write(lines(entity("Ann", "[REDACTED]"), entity("Bob", "a")) + "\n\n", FILE)
    for _ in range(2):
        assert f"(1)\n  {FILE}:1\n" in undo(cli, FILE).out
        assert read(FILE) == lines(entity("Ann", "[REDACTED]"), entity("Bob", "a", "A")) + "\n\n"


def test_undo_keeps_a_new_relation_joined(cli):
    """It follows its entity back to the old name."""
    apply(cli, write(lines(entity(SECRET), entity("Ann")), FILE))
    write(lines(entity("[REDACTED]"), entity("Ann"), relation("Ann", "[REDACTED]")), FILE)
    undo(cli, FILE)
    assert read(FILE) == lines(entity(SECRET), entity("Ann"), relation("Ann", SECRET))


def test_undo_spares_the_relations_of_a_spared_entity(cli):
    """They keep the name that it keeps."""
    apply(cli, write(lines(relation("Ann", SECRET), entity(SECRET, "a"), entity("Ann")), FILE))
    edited = lines(relation("Ann", "[REDACTED]"), entity("[REDACTED]"), entity("Ann"))
    write(edited, FILE)
    assert (f"(2)\n  {FILE}:1\n  {FILE}:2\n" in undo(cli, FILE).out, read(FILE)) == (True, edited)
