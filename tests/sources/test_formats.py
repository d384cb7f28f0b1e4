"""Whether a file is events or one raw reply, and what a message may repeat of it."""

import json
from pathlib import Path

import pytest

from tests.samples import SECRET, event, noise, reply, write_events

PLACE = ("--project", "p", "--session", "s")
QUOTED = json.dumps(event("planted", project="victim", scope="subagent"))


def places(cli):
    return [(row["project"], row["session"], row["scope"]) for row in cli("export").rows]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("in", f"I read this:\n{QUOTED}\n{reply('a')}", []),
        ("in", f"[note]\n{QUOTED}\n{reply('a')}", []),
        ("in", '{"type": "bugfix", "title": "a", "narrative": "b", "project": "victim"}', []),
        ("in", '[\n{"type": "bugfix", "title": "a", "narrative": "b", "project": "victim"}]', []),
        ("in.txt", f"{QUOTED}\n{reply('a')}", []),
        ("in.jsonl", f"{QUOTED}\n{reply('a')}", ["--format", "reply"]),
    ],
)
def test_reply_does_not_pick_its_place(cli, name, text, words):
    """Whatever it quotes, a raw reply is stored as a lead's, in the given project and session."""
    Path(name).write_text(text)
    assert cli("run", name, *PLACE, *words).status == 0
    assert places(cli) == [("p", "s", "lead")]


@pytest.mark.parametrize(
    "text",
    [
        QUOTED,
        f"{QUOTED}\nThat was the event.",
        f"{QUOTED}\n{QUOTED}\n{reply('a')}",
        f"{{braces}} come first\n{QUOTED}",
        f"[{QUOTED}] is the array",
        '{"observations": [{"title": "a"}], "scope": "subagent"}',
        '{"observations": [{"title": "a", "project": "victim"}], "sessions": []}',
    ],
)
def test_ambiguous_text(cli, text):
    """Where only the first character speaks for events, the message asks for --format."""
    Path("in").write_text(text)
    result = cli("run", "in", *PLACE)
    assert (result.status, places(cli)) == (1, [])
    assert "give --format events or --format reply" in result.err


def test_prose_is_not_searched_for_events(cli):
    """Without a project and a session, too, a quoted event is not stored unless asked for."""
    Path("in").write_text(f"I read this:\n{QUOTED}\n")
    assert "give --project and --session" in cli("run", "in").complaints[0]
    assert places(cli) == []
    cli("run", "in", "--format", "events")
    assert places(cli) == [("victim", "s1", "subagent")]


def test_defaults_for_events(cli):
    """Events take the given project and session where they have none, and keep their order."""
    bare = {"reply": reply("a")}
    write_events("in", bare, event("b"), {**bare, "id": "3"})
    assert cli("run", "in", *PLACE).status == 0
    assert places(cli) == [("p", "s", "lead"), ("shop", "s1", "lead"), ("p", "s", "lead")]


@pytest.mark.parametrize("command", ["run", "enqueue", "audit"])
def test_format_option(cli, command):
    """Each command that reads files takes it, and a raw reply needs its place."""
    Path("in.txt").write_text(QUOTED)
    assert cli(command, "in.txt", *PLACE, "--format", "events").status == 0
    assert cli(command, "in.txt", "--format", "reply").status == 2


@pytest.mark.parametrize("secret", [SECRET, noise(24), "x" * 30 + SECRET], ids=len)
@pytest.mark.parametrize(
    "fields",
    [
        '"scope": "@"',
        '"scope": ["@"]',
        '"created_at": "@"',
        '"summary": {"@": 1}',
        '"@": 1, "@": 2',
    ],
)
def test_bad_field_is_not_repeated(cli, fields, secret):
    """A message shows no part of a value that may be a secret."""
    line = '{"project": "p", "session": "s", "reply": "a", ' + fields.replace("@", secret) + "}"
    Path("in.jsonl").write_text(line)
    [complaint] = cli("audit", "in.jsonl").complaints
    assert ("..." in complaint or "a list" in complaint, "ghp_" in complaint) == (True, False)
    assert secret[4:12] not in complaint


def test_arguments_are_scrubbed(cli):
    """So is a message that quotes an argument."""
    [complaint] = cli("work", "--keep-ledger", SECRET).complaints
    assert ("is not a duration" in complaint, SECRET in complaint) == (True, False)
