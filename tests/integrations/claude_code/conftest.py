import io
import json
import os
import sys
from types import SimpleNamespace

import pytest


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home of its own, and none of the variables that move Claude Code's folders."""
    for name in [name for name in os.environ if name.startswith("CLAUDE")]:
        monkeypatch.delenv(name)
    path = tmp_path / "Zoë's home"
    path.mkdir()
    monkeypatch.setenv("HOME", str(path))
    return path


@pytest.fixture
def notes(home):
    path = home / ".claude/projects/-shop/memory"
    path.mkdir(parents=True)
    return path


@pytest.fixture
def hook(cli, home, monkeypatch):
    """Run the click command in this process. The result's `fields` are the answer's."""

    def run(content, *options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        done = cli("hook", *options)
        fields = json.loads(done.out).get("hookSpecificOutput", {})
        assert fields.get("permissionDecision", "deny") == "deny"
        return SimpleNamespace(
            fields=fields,
            denial=fields.get("permissionDecisionReason"),
            input=fields.get("updatedInput"),
            told=fields.get("additionalContext"),
        )

    return run
