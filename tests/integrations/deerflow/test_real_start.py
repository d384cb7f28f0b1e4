"""The real DeerFlow's config loader, plugin loader and middleware chains."""

import re

import pytest

from tests.integrations.deerflow.running import PLUGIN, SECRET, config
from tests.samples import ROOT

EXAMPLES = ROOT / "docs/examples"


@pytest.fixture(autouse=True)
def examples_are_importable(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)


def load_plugins():
    """As the Gateway does when it starts."""
    from deerflow.config import get_app_config
    from deerflow.extensions import load_extensions, set_loaded_extensions

    loaded, diagnostics = load_extensions(get_app_config().plugins)
    set_loaded_extensions(loaded)
    return diagnostics


def chains():
    from deerflow.agents.lead_agent.agent import build_middlewares
    from deerflow.agents.middlewares.tool_error_handling_middleware import (
        build_subagent_runtime_middlewares,
    )

    return build_middlewares({}, None), build_subagent_runtime_middlewares()


def contributed(chain):
    return [each.inner for each in chain if hasattr(each, "inner")]


def test_the_example(start):
    """DeerFlow loads it, and each real chain has its entries, in order and built afresh."""
    deerflow = start(EXAMPLES / "host.yaml")
    assert load_plugins() == []
    lead, subagent = map(contributed, chains())
    assert [each.label for each in lead] == ["audit", "planning"]
    assert [each.label for each in subagent] == ["audit", "sandbox"]
    assert lead[0] not in (subagent[0], contributed(chains()[0])[0])
    deerflow.add(f"Signs in with {SECRET}")
    assert deerflow.texts() == ["Signs in with [REDACTED]"]


def test_the_manual(start, tmp_path):
    """The page's blocks of YAML together make a config that DeerFlow starts with."""
    page = (ROOT / "docs/deerflow.md").read_text("utf-8")
    blocks = re.findall(r"^```yml\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    path = tmp_path / "manual.yaml"
    gate, middlewares = blocks
    sandbox = "sandbox: {use: deerflow.sandbox.local:LocalSandboxProvider}\n"
    path.write_text(sandbox + gate + middlewares.removeprefix("writegate:\n"))
    deerflow = start(path)
    assert load_plugins() == []
    assert [len(contributed(chain)) for chain in chains()] == [2, 2]
    deerflow.add(f"Signs in with {SECRET}")
    assert deerflow.texts() == ["Signs in with [REDACTED]"]


def test_middleware_runs_in_the_lead_agent(start, capsys):
    """Only the lead's entries run there, and a plugin needs no gated memory."""
    trace = "scoped_middleware:Trace"
    settings = config(mode="tool", backend={"storage_class": "file"})
    settings["writegate"] = {
        "middlewares": [
            {"class": trace, "kwargs": {"label": "ours"}, "apply_to": "lead"},
            {"class": trace, "kwargs": {"label": "theirs"}, "apply_to": "subagent"},
        ]
    }
    deerflow = start(settings)
    load_plugins()
    deerflow.call("memory_search", query="tea")
    printed = capsys.readouterr().out
    assert printed.count(" ours\n") == 2
    assert "theirs" not in printed


BROKEN = {
    "stages[0] (missing:Stage) cannot be imported": config(stages=["missing:Stage"]),
    "writegate has no stages": {**config(), "writegate": None},
    "there is no writegate.stages": {**config(), "writegate": {"middlewares": []}},
    "writegate.shaddow is unknown": config(shaddow=True),
}
UNGATED = [
    config(backend={"storage_class": None}),
    config(backend={"storage_class": "writegate.integrations.deerflow:GatedStorage"}),
    config(backend={"storage_class": "writegate.integrations.deerflow.Gated"}),
    {**config(), "memory": {**config()["memory"], "manager_class": "noop"}},
]
ENTRY = {"class": "scoped_middleware:Trace", "apply_to": "subagent"}


@pytest.mark.parametrize("problem", BROKEN)
def test_a_storage_that_cannot_start(start, problem):
    """DeerFlow falls back to no other storage."""
    deerflow = start(BROKEN[problem])
    with pytest.raises(ValueError, match=re.escape(problem)):
        deerflow.add("Ann likes tea")
    assert "tea" not in deerflow.everything()


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        *BROKEN.items(),
        *[("would gate nothing", settings) for settings in UNGATED],
        ("middlewares[0] (scoped_middleware:Trace) cannot be built", config(middlewares=[ENTRY])),
        ('apply_to is "Lead"', config(middlewares=[{**ENTRY, "apply_to": "Lead"}])),
        ("takes no config", {**config(), "plugins": [{**PLUGIN, "config": {"stages": []}}]}),
    ],
)
def test_the_plugin_stops_the_start(start, problem, settings):
    """A broken gate, memory that would go ungated and a broken entry each name their cause."""
    start(settings)
    from deerflow.extensions import ExtensionLoadError

    with pytest.raises(ExtensionLoadError) as raised:
        load_plugins()
    assert problem in str(raised.value.__cause__)


def test_a_storage_that_has_changed(start, monkeypatch):
    """If a method that is overridden has gone, the memory does not start."""
    deerflow = start()
    from deerflow.agents.memory.backends.deermem.deermem.core.storage import FileMemoryStorage

    monkeypatch.delattr(FileMemoryStorage, "_commit_changes_locked")
    with pytest.raises(ValueError, match="has no _commit_changes_locked"):
        deerflow.add("Ann likes tea")


def test_the_ledger_from_a_variable(start, tmp_path, monkeypatch):
    """DeerFlow fills it in, as it does its own settings."""
    monkeypatch.setenv("LEDGER", str(tmp_path / "kept here/gate.db"))
    start(ledger="$LEDGER").add("Ann likes tea")
    assert (tmp_path / "kept here/gate.db").exists()
