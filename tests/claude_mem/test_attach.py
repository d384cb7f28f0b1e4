"""attach, detach and restore, on files alone."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import anyio
import pytest

from writegate import Batch, Context, NoBatch, Observation, Pipeline, Reject, open_store
from writegate._claude_mem import frames

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the launcher is a shell script")


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """claude-mem's settings file, in a home that has Claude Code in its usual place."""
    for name in ("CLAUDE_MEM_DATA_DIR", "CLAUDE_MEM_PROVIDER", "CLAUDE_CODE_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "no programs"))
    program(tmp_path / ".local/bin/claude")
    (tmp_path / ".claude-mem").mkdir()
    return tmp_path / ".claude-mem/settings.json"


def program(path, status=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\necho "$0"\nexit {status}\n')
    path.chmod(0o755)
    return path


def started_by(settings):
    values = json.loads(settings.read_text())
    launcher = values.get("env", values)["CLAUDE_CODE_PATH"]
    assert launcher.endswith("writegate/claude")
    return subprocess.check_output([launcher, "--version"], text=True).strip()


@pytest.mark.parametrize(
    "before",
    [
        {"CLAUDE_MEM_MODEL": "häiku"},
        {"CLAUDE_CODE_PATH": "", "CLAUDE_MEM_PROVIDER": "claude"},
        {"CLAUDE_CODE_PATH": "~/.local/bin/claude"},
        {"env": {"CLAUDE_MEM_MODEL": "haiku"}, "hooks": []},
    ],
)
def test_attach_and_detach_are_safe_to_repeat(cli, settings, tmp_path, before):
    """Each says what it changed, and the settings end as they began."""
    settings.write_text(json.dumps(before), encoding="utf-8-sig")
    first = cli("attach", "claude-mem")
    assert "Set CLAUDE_CODE_PATH" in first.out
    assert str(settings.parent / "writegate/gate.log") in first.out
    assert "attached already, with these options" in cli("attach", "claude-mem").out
    assert "new options" in cli("attach", "claude-mem", "--shadow").out
    assert started_by(settings) == str(tmp_path / ".local/bin/claude")

    assert "CLAUDE_CODE_PATH" in cli("detach", "claude-mem").out
    assert "not attached" in cli("detach", "claude-mem").out
    assert json.loads(settings.read_text()) == before
    assert not (settings.parent / "writegate/claude").exists()


def test_a_second_attach_keeps_the_policy(cli, settings, tmp_path):
    """It checks that config again, and does not fall back on the default stages."""
    (tmp_path / "gate.yaml").write_text("stages: []")
    cli("attach", "claude-mem", "--config", "gate.yaml", "--store", "mine.db")
    again = cli("attach", "claude-mem").out
    assert ("gate.yaml" in again, "mine.db" in again) == (True, True)
    (tmp_path / "gate.yaml").write_text("stages: [no_such:Stage]")
    assert "no_such" in cli("attach", "claude-mem").complaints[0]


def test_a_folder_that_has_moved(cli, settings, tmp_path, monkeypatch):
    """attach points the setting at the launcher's new place, and detach still undoes it."""
    cli("attach", "claude-mem")
    moved = settings.parent.rename(tmp_path / "moved") / "settings.json"
    monkeypatch.setenv("CLAUDE_MEM_DATA_DIR", str(moved.parent))
    cli("attach", "claude-mem", "--store", moved.with_name("ledger.db"))
    assert started_by(moved)
    cli("detach", "claude-mem")
    assert json.loads(moved.read_text()) == {}


def test_the_users_own_program_is_kept(cli, settings, tmp_path):
    """The launcher starts it, whatever its path holds."""
    own = program(tmp_path / "it's $(mine) {0}/claude")
    settings.write_text(json.dumps({"CLAUDE_CODE_PATH": str(own)}))
    cli("attach", "claude-mem")
    assert started_by(settings) == str(own)


def test_a_setting_that_changed_since_is_left(cli, settings):
    """detach undoes only its own change."""
    cli("attach", "claude-mem")
    settings.write_text('{"CLAUDE_CODE_PATH": "/newer"}')
    assert "left as it is" in cli("detach", "claude-mem").out
    assert settings.read_text() == '{"CLAUDE_CODE_PATH": "/newer"}'


def test_the_folder_is_found_as_claude_mem_finds_it(cli, settings, tmp_path, monkeypatch):
    """The environment comes first, then the usual settings file."""
    settings.write_text('{"CLAUDE_MEM_DATA_DIR": "~/by file"}')
    assert "there is no folder" in cli("attach", "claude-mem").complaints[0]
    for name in ("by file", "by environment"):
        (tmp_path / name).mkdir()
        assert cli("attach", "claude-mem").status == 0
        assert started_by(tmp_path / name / "settings.json")
        monkeypatch.setenv("CLAUDE_MEM_DATA_DIR", str(tmp_path / "by environment"))


@pytest.mark.parametrize(
    ("text", "environment", "words", "cause"),
    [
        ('{"CLAUDE_MEM_PROVIDER": "gemini"}', {}, [], '"gemini"'),
        ('{"env": {"CLAUDE_MEM_PROVIDER": "openrouter"}}', {}, [], '"openrouter"'),
        ("{}", {"CLAUDE_MEM_PROVIDER": "gemini"}, [], '"gemini"'),
        ('{"CLAUDE_MEM_RUNTIME": "server"}', {}, [], '"server"'),
        ("{}", {"CLAUDE_CODE_PATH": "/bin/claude"}, [], "in the environment"),
        ('{"CLAUDE_CODE_PATH": "/gone"}', {}, [], "no program"),
        ('{"CLAUDE_CODE_PATH": 7}', {}, [], "no program"),
        ('{"CLAUDE_CODE_PATH": "~/broken"}', {}, [], "does not run"),
        ('{"a": 1,}', {}, [], "line 1"),
        ('{"a": 1, "a": 2}', {}, [], "repeated"),
        ("[]", {}, [], "no JSON object"),
        ("{}", {}, ["--config", "gate.yaml"], "no_such"),
        ("{}", {}, ["--store", ":memory:"], "would lose"),
        ("{}", {}, ["--store", "gate.yaml"], "gate.yaml"),
    ],
)
def test_attach_checks_first(cli, settings, tmp_path, monkeypatch, text, environment, words, cause):
    """It names the cause, and leaves the settings as they were."""
    program(tmp_path / "broken", status=1)
    (tmp_path / "gate.yaml").write_text("stages: [no_such:Stage]")
    settings.write_text(text)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    result = cli("attach", "claude-mem", *words)
    assert result.status == 2
    assert cause in result.complaints[0]
    assert settings.read_text() == text


def test_no_claude_code(cli, settings, tmp_path):
    """attach says how to name it."""
    (tmp_path / ".local/bin/claude").unlink()
    assert "put `claude` on the PATH" in cli("attach", "claude-mem").complaints[0]


def test_the_launcher_answers_when_python_is_gone(cli, settings, monkeypatch):
    """claude-mem is told to keep its queue, and the log has the failure."""
    monkeypatch.setattr(sys, "executable", "/removed/python")
    cli("attach", "claude-mem")
    done = subprocess.run(
        [settings.parent / "writegate/claude", "stream-json", "--no-session-persistence"],
        input=b"",
        env={"PATH": os.defpath},
        capture_output=True,
    )
    assert frames.text_of(json.loads(done.stdout)).startswith("Connection error: ")
    assert "gate_failed" in cli("monitor", settings.parent / "writegate/gate.log").out


def test_detach_names_unfinished_work(cli, settings):
    """It is neither deleted nor left in silence."""
    cli("attach", "claude-mem")
    waiting = settings.parent / "writegate/waiting/1/000000001.json"
    waiting.parent.mkdir(parents=True)
    waiting.write_text("{}")
    assert "Unfinished work: 1" in cli("detach", "claude-mem").out
    assert waiting.exists()


class Claim:
    attempt = 1

    def __init__(self, name):
        self.id = name

    async def confirm(self):
        pass

    save = release = lambda *_: anyio.sleep(0)


def test_what_cannot_be_restored_stays(cli, settings):
    """Each entry gets its reason, and the other commands point to restore."""
    ledger = settings.parent / "writegate/ledger.db"
    cli("attach", "claude-mem")

    async def refuse(batch, ctx):
        return Reject("no")

    async def fill():
        ctx = Context("shop", "s1", "lead", created_at=datetime.now(UTC))
        batch = Batch([Observation(title="One")])
        async with open_store(ledger) as store:
            for name, reply, shadow in [
                ("another:1", batch, False),
                ("claude-mem:2", batch, True),
                ("claude-mem:3", NoBatch("no_record", text="Prose"), False),
                ("claude-mem:4", batch, False),
            ]:
                async with Pipeline(Claim(""), ledger=store, shadow=shadow) as pipeline:
                    pipeline.register(refuse)
                    await pipeline.process(reply, ctx, claim=Claim(name))

    anyio.run(fill)
    result = cli("restore", "claude-mem", 1, 2, 3, 4, 5)
    causes = ["not claude-mem's", "shadow mode", "no record", "claude-mem.db", "no entry 5"]
    assert result.status == 1
    for cause, complaint in zip(causes, result.complaints, strict=True):
        assert cause in complaint
    assert "writegate restore claude-mem 4" in cli("ledger", "show", 4, "--store", ledger).out
