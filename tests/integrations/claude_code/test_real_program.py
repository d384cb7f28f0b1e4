"""The hook under the real Claude Code, installed by `attach`."""

import json
import shutil
from pathlib import Path

import pytest

from tests.integrations.claude_code.program import (
    FACT,
    SECRET,
    SUBAGENT_PROMPT,
    ClaudeCode,
    edit,
    read,
    write,
)


@pytest.fixture
def claude(tmp_path):
    return ClaudeCode(tmp_path / "home")


def test_edits_leave_exactly_the_gated_file(claude):
    """Line ends, a BOM, `replace_all`, curly quotes and deletions mean to both sides the same."""
    half, rest = SECRET[:9], SECRET[9:]
    cases = {
        "crlf": ("\ufeffa\r\nb\r\nc", "a\nb", f"x\n{SECRET}", "\ufeffx\r\n[REDACTED]\r\nc"),
        "all": ("x ?\ny\nx ?\n", "?", SECRET, "x [REDACTED]\ny\nx [REDACTED]\n"),
        "curly": (f"“{half}” $&\n", f'"{half}"', SECRET, "[REDACTED] $&\n"),
        "joined": (f"key {half}#\n{rest}\nend\n", "#", "", "key [REDACTED]\nend\n"),
        "elsewhere": (f"{SECRET}\r\ntea\r\n", "tea", "milk", "[REDACTED]\r\nmilk\r\n"),
    }
    calls = []
    for name, (before, old, new, _) in cases.items():
        path = claude.memory / f"{name}.md"
        path.write_bytes(before.encode())
        calls += [read(path), edit(path, old, new, replace_all=name == "all")]
    calls.append(edit(claude.memory / "new.md", "", f"made with {SECRET}\n"))
    claude.writegate("attach", "claude-code")
    claude.run(*calls)
    expected = {name: case[-1] for name, case in cases.items()} | {"new": "made with [REDACTED]\n"}
    stored = {name: (claude.memory / f"{name}.md").read_bytes().decode() for name in expected}
    assert stored == expected


def test_notes_with_front_matter(claude):
    """The next edit matches what the model was told, and a stamp does not hide a repeat."""

    def note(name, body):
        front = f"---\nname: {name}\ndescription: about {name}\nmetadata:\n  type: project\n---\n"
        return write(claude.memory / f"{name}.md", f"{front}\n{body}\n")

    claude.writegate("attach", "claude-code")
    told = claude.run(
        note("deploys", f"{FACT} with {SECRET}"),
        edit(claude.memory / "deploys.md", " with [REDACTED]", "."),
        note("fridays", FACT),
    )
    stored = (claude.memory / "deploys.md").read_text()
    assert f"8\t{FACT} with [REDACTED]" in told
    assert stored.endswith(f"\n{FACT}.\n")
    assert "originSessionId" in stored
    assert "REDACTED" not in stored
    assert 'repeats "deploys.md"' in told
    assert not (claude.memory / "fridays.md").exists()


def test_a_subagent(claude):
    """It has its own chain, and its own memory folder is gated."""
    shutil.copy(Path(__file__).parents[1] / "contract/stages.py", claude.home / "rules.py")
    stages = ["writegate_stages:Redact", {"class": "rules:Strict", "apply_to": "subagent"}]
    (claude.home / "gate.json").write_text(json.dumps({"stages": stages}))
    (claude.home / ".claude/agents").mkdir()
    agent = "---\nname: scribe\ndescription: Takes notes\nmemory: user\n---\nYou take notes.\n"
    (claude.home / ".claude/agents/scribe.md").write_text(agent)
    own = claude.home / ".claude/agent-memory/scribe"
    task = {"description": "Notes", "prompt": SUBAGENT_PROMPT, "subagent_type": "scribe"}
    claude.writegate("attach", "claude-code", "--config", "gate.json")
    told = claude.run(
        write(claude.memory / "lead.md", "A rumour from the lead"),
        ("Agent", task | {"run_in_background": False}),
        subagent=[write(own / "a.md", "A rumour from below"), write(own / "b.md", f"Use {SECRET}")],
    )
    assert (claude.memory / "lead.md").exists()
    assert "unconfirmed" in told
    assert not (own / "a.md").exists()
    assert (own / "b.md").read_text() == "Use [REDACTED]"


def test_no_permission_is_granted(claude):
    """A write that needs one still does, whether the gate has changed it or not."""
    folder = claude.home / "notes"
    claude.writegate("attach", "claude-code", "--memory", folder)
    told = claude.run(write(folder / "a.md", FACT), write(folder / "b.md", f"Use {SECRET}"))
    assert told.count("haven't granted") == 2
    assert not folder.exists()


def test_a_moved_memory(claude):
    """The folder that Claude Code names to its model is the one that is gated."""
    (claude.project / ".claude").mkdir()
    (claude.project / ".claude/settings.local.json").write_text('{"autoMemoryDirectory": "~/m"}')
    claude.writegate("attach", "claude-code")
    claude.run(write("../m/a.md", f"Use {SECRET}"))
    assert f"{claude.home}/m/" in claude.prompt
    assert (claude.home / "m/a.md").read_text() == "Use [REDACTED]"


def test_a_broken_config_and_detach(claude):
    """Only the memory is closed, until the hook is taken out."""
    (claude.home / "gate.yaml").write_text("stages: []")
    claude.writegate("attach", "claude-code", "--config", "gate.yaml")
    (claude.home / "gate.yaml").unlink()
    calls = write(claude.memory / "a.md", FACT), write(claude.project / ".env.txt", SECRET)
    assert "gate.yaml" in claude.run(*calls, options=["--permission-mode", "acceptEdits"])
    assert not (claude.memory / "a.md").exists()
    assert (claude.project / ".env.txt").read_text() == SECRET
    claude.writegate("detach", "claude-code")
    claude.run(calls[0])
    assert (claude.memory / "a.md").read_text() == FACT


def test_a_hook_that_cannot_start(claude):
    """Claude Code blocks the write, as `attach` has asked it to."""
    claude.writegate("attach", "claude-code")
    settings = claude.home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace("-m writegate", "-m uninstalled"))
    assert "uninstalled" in claude.run(write(claude.memory / "a.md", SECRET))
    assert not (claude.memory / "a.md").exists()
