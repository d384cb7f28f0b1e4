"""What the hook answers to a call."""

import json
import os

import pytest

from tests.integrations.claude_code.program import FACT, SECRET, edit, event, write

RULES = """
from writegate import Reject, Stage

class NoRumours(Stage):
    async def __call__(self, batch, ctx):
        if "rumour" in batch.observations[0].narrative:
            return Reject("unconfirmed", f"says {ctx.agent_type} in {ctx.content_session_id}")
        return batch
"""


@pytest.fixture
def rules(tmp_path):
    def options(apply_to="both"):
        (tmp_path / "hook_rules.py").write_text(RULES)
        stages = [{"class": "hook_rules:NoRumours", "apply_to": apply_to}]
        (tmp_path / "gate.json").write_text(json.dumps({"stages": stages}))
        return "--config", tmp_path / "gate.json"

    return options


def applied(text, tool_input):
    assert text.count(tool_input["old_string"]) == 1
    assert tool_input["replace_all"] is False
    return text.replace(tool_input["old_string"], tool_input["new_string"])


def test_nothing_to_say(hook, notes, home):
    """A clean write gets no answer, and neither does a secret outside the memory."""
    assert hook(event(write(notes / "a.md", FACT))).fields == {}
    assert hook(event(write(home / "shop/.env", SECRET))).fields == {}


def test_a_write_is_redacted(hook, notes):
    """The rest of the input and the line ends stay, and the model is shown the stored line."""
    answer = hook(event(write(notes / "a.md", f"# Deploy\r\nUse {SECRET} now\r\n")))
    assert answer.input == write(notes / "a.md", "# Deploy\r\nUse [REDACTED] now\r\n")[1]
    assert "2\tUse [REDACTED] now" in answer.told
    assert SECRET not in answer.told
    assert answer.denial is None


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("a\npassword: TODO\nb\n", "TODO", "hunter2x", "a\npassword: [REDACTED]\nb\n"),
        (f"key {SECRET[:9]}...\n", "...", SECRET[9:], "key [REDACTED]\n"),
        (f"key {SECRET[:9]}#\n{SECRET[9:]}\n", "#", "", "key [REDACTED]\n"),
        (f"old {SECRET}\n\nlikes tea\n", "tea", "coffee", "old [REDACTED]\n\nlikes coffee\n"),
        (" \n", "", f"key {SECRET}", "key [REDACTED]"),
    ],
    ids=["named", "across the border", "joined by a deletion", "elsewhere", "blank file"],
)
def test_an_edit_is_scrubbed_whole(hook, notes, before, old, new, after):
    """The new input leaves exactly the clean file."""
    (notes / "a.md").write_text(before)
    assert applied(before, hook(event(edit(notes / "a.md", old, new))).input) == after


def test_multi_edit(hook, notes):
    """Its edits build on each other, and come back as one."""
    (notes / "a.md").write_text("key: A\nkey: A\n")
    edits = [
        {"old_string": "A", "new_string": f"{SECRET[:9]}B", "replace_all": True},
        {"old_string": "B\n", "new_string": f"{SECRET[9:]}\n", "replace_all": True},
    ]
    answer = hook(event(("MultiEdit", {"file_path": str(notes / "a.md"), "edits": edits})))
    [only] = answer.input["edits"]
    assert applied("key: A\nkey: A\n", only) == "key: [REDACTED]\nkey: [REDACTED]\n"


@pytest.mark.parametrize(
    ("tool", "fields", "cause"),
    [
        ("Edit", {"old_string": "milk", "new_string": SECRET}, "not found"),
        ("Edit", {"old_string": "tea", "new_string": SECRET}, "2 occurrences"),
        ("Edit", {"old_string": "", "new_string": SECRET}, "old_string is empty"),
        ("Edit", {"old_string": "[REDACTED]", "new_string": SECRET}, "is already as"),
        ("Edit", {"old_string": "tea"}, "new_string must be a text"),
        ("Write", {"content": [SECRET]}, "content must be a text"),
        ("MultiEdit", {"edits": [SECRET]}, "edits must be a list"),
    ],
)
def test_a_call_that_does_not_fit(hook, notes, tool, fields, cause):
    """It is denied with the cause. In shadow mode it is left to Claude Code."""
    (notes / "a.md").write_text("tea and tea with [REDACTED]\n")
    content = event((tool, {"file_path": str(notes / "a.md"), **fields}))
    denial = hook(content).denial
    assert cause in denial
    assert SECRET not in denial
    assert hook(content, "--shadow").fields == {}


def test_odd_files(hook, notes):
    """None can be edited, and none stops a write beside it."""
    (notes / "latin.md").write_bytes(b"caf\xe9 noir")
    (notes / "broken.md").symlink_to(notes / "gone.md")
    os.mkfifo(notes / "pipe.md")
    assert "not UTF-8" in hook(event(edit(notes / "latin.md", "noir", "blanc"))).denial
    assert "not a regular file" in hook(event(write(notes / "pipe.md", FACT))).denial
    assert hook(event(write(notes / "a.md", FACT))).fields == {}


def test_a_secret_in_the_name(hook, notes):
    """A new file cannot have one."""
    denial = hook(event(write(notes / f"{SECRET}.md", FACT))).denial
    assert "holds a secret" in denial
    assert SECRET not in denial


def test_a_value_that_is_too_large(hook, notes):
    """It is refused."""
    assert "too_large" in hook(event(write(notes / "a.md", "tea " * (2 << 20)))).denial


def test_repeats(hook, notes):
    """The folder's files count, however they were saved; hidden ones and the file itself do not."""
    for name in (".backup/a.md", "team/b.md"):
        (notes / name).parent.mkdir()
    (notes / ".backup/a.md").write_text(FACT)
    assert hook(event(write(notes / "a.md", FACT))).fields == {}
    (notes / "team/b.md").write_bytes(f"{FACT}\r\n".encode("utf-8-sig"))
    assert 'repeats "team/b.md"' in hook(event(write(notes / "a.md", FACT))).denial
    assert hook(event(write(notes / "team/b.md", FACT))).fields == {}


def test_a_flag(hook, notes):
    """The write goes on as it is, and the model is told."""
    (notes / "a.md").write_text(f"{FACT} after lunch")
    answer = hook(event(write(notes / "b.md", f"{FACT} after the lunch")))
    assert answer.input is None
    assert "near_duplicate" in answer.told
    assert "a.md" in answer.told


def test_an_old_line_does_not_block(hook, notes, rules):
    """An edit is judged by what it adds, also in a CRLF file that is written whole."""
    (notes / "a.md").write_bytes(b"an old rumour\r\nlikes tea\r\n")
    assert hook(event(edit(notes / "a.md", "tea", "milk")), *rules()).fields == {}
    assert hook(event(write(notes / "a.md", "an old rumour\nnews\n")), *rules()).fields == {}
    assert "unconfirmed" in hook(event(edit(notes / "a.md", "tea", "a rumour")), *rules()).denial


def test_scope(hook, notes, rules):
    """An `agent_id` makes a subagent. A lead that runs as a named agent has only a type."""
    call = write(notes / "a.md", "a rumour")
    assert hook(event(call, agent_type="Plan"), *rules("subagent")).fields == {}
    answer = hook(event(call, agent_id="a1", agent_type="Plan"), *rules("subagent"))
    assert "says Plan in s1" in answer.denial


def test_ledger_and_log(hook, cli, notes, home, tmp_path, monkeypatch):
    """By default they are private, in Claude Code's config folder, and the commands read them."""
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "config"))
    (notes / "a.md").write_text(FACT)
    hook(event(write(notes / "b.md", FACT)))
    hook(event(write(notes / "c.md", f"Use {SECRET} now")))
    folder = home / "config/writegate"
    [entry] = cli("ledger", "list", "--store", folder / "ledger.db", "--json").rows
    [report] = cli("monitor", folder / "hook.jsonl", "--json").rows
    assert entry["reason"] == "duplicate"
    assert report["outcomes"] == {"rejected": 1, "stored": 1}
    assert SECRET not in (folder / "hook.jsonl").read_text()
    assert folder.stat().st_mode & 0o077 == 0
    assert list(tmp_path.iterdir()) == [home]


def test_a_log_that_cannot_be_written(hook, notes, home):
    """The gate works without it."""
    (home / ".claude/writegate/hook.jsonl").mkdir(parents=True)
    assert hook(event(write(notes / "a.md", SECRET))).input["content"] == "[REDACTED]"


@pytest.mark.parametrize("name", [None, ""])
def test_an_event_without_a_name(hook, notes, name):
    """It is taken for PreToolUse, like one that lacks the field."""
    answer = hook(event(write(notes / "a.md", SECRET), hook_event_name=name))
    assert answer.input["content"] == "[REDACTED]"


@pytest.mark.parametrize(
    ("field", "body", "is_repeat"),
    [
        ("name", "Is a vegetarian.", False),
        ("person", "Is a vegetarian, and does not eat fish or eggs either.", False),
        ("name", FACT, True),
    ],
)
def test_front_matter_that_says_whom_a_note_is_about(hook, notes, field, body, is_repeat):
    """Equal text about another person is no repeat; a full statement under another name is."""
    (notes / "a.md").write_text(f"---\n{field}: Ann\n---\n{body}\n")
    answer = hook(event(write(notes / "b.md", f"---\n{field}: Bob\n---\n{body}\n")))
    assert bool(answer.denial) == is_repeat
