"""What every adapter promises, whatever its host.

Each `*_host.py` beside this file has `HOSTS`, a mapping of names to context managers. One takes a
`Setup`, and yields an object that drives the real host as its model would:

- `remember(text)` adds one memory, and `update(old, new)` rewrites one. Both return all that the
  model is told, as text.
- `texts()` lists the memories, read past the gate.
- `everything()` is all that the host has kept anywhere, as text.
"""

import importlib
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import anyio
import pytest

from writegate import Gate, load_config, open_store

HERE = Path(__file__).parent
HOSTS = {}
for path in sorted(HERE.glob("*_host.py")):
    HOSTS |= importlib.import_module(f"{__package__}.{path.stem}").HOSTS

SECRET = "ghp_" + "Zx9Qw7Er5Ty3Ui1Op0As8Df6Gh4Jk2LmNbVc"
FACT = "Ann deploys the shop from the release branch on Fridays"
STAGES = "stages: [writegate_stages:Redact, writegate_stages:Dedup, contract_stages:Strict]"


class Setup(NamedTuple):
    """`folder` is empty, and the host's own."""

    folder: Path
    config: Path
    ledger: Path
    shadow: bool

    def gate(self):
        return Gate(load_config(self.config), ledger=self.ledger, shadow=self.shadow)

    def options(self):
        """The same, for a command."""
        words = ["--config", str(self.config), "--store", str(self.ledger)]
        if self.shadow:
            words.append("--shadow")
        return words


@pytest.fixture(params=HOSTS)
def start(request, tmp_path, monkeypatch):
    shutil.copy(HERE / "stages.py", tmp_path / "contract_stages.py")
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "gate.yaml").write_text(STAGES)
    (tmp_path / "host").mkdir()
    with ExitStack() as stack:

        def start(*, shadow=False):
            setup = Setup(tmp_path / "host", tmp_path / "gate.yaml", tmp_path / "gate.db", shadow)
            return stack.enter_context(HOSTS[request.param](setup))

        yield start


@pytest.fixture
def ledger(tmp_path):
    async def read():
        async with open_store(tmp_path / "gate.db") as store:
            return [entry async for entry in store.ledger.entries()]

    return lambda: anyio.run(read)


def test_a_secret(start, ledger):
    """The memory is stored without it, the host has it nowhere, and the model is told."""
    host = start()
    told = host.remember(f"The deploy job signs in with {SECRET} every night")
    assert host.texts() == ["The deploy job signs in with [REDACTED] every night"]
    assert "redacted" in told.lower()
    assert SECRET not in told + host.everything()
    assert ledger() == []


def test_a_repeat(start, ledger):
    """It is stored once, the ledger has the second, and the model is told."""
    host = start()
    assert "duplicate" not in host.remember(FACT)
    assert "duplicate" in host.remember(FACT.lower() + ".")
    assert host.texts() == [FACT]
    assert [(entry.stage, entry.reason) for entry in ledger()] == [("Dedup", "duplicate")]


def test_a_refusal(start, ledger):
    """Nothing is stored, the model learns why, and the ledger has it without its secret."""
    host = start()
    told = host.remember(f"A rumour says that the key is {SECRET} these days")
    assert host.texts() == []
    assert "unconfirmed" in told
    [entry] = ledger()
    assert (entry.status, entry.reason) == ("rejected", "unconfirmed")
    assert "A rumour says that the key is [REDACTED] these days" in repr(entry)
    assert SECRET not in told + host.everything() + repr(entry)


def test_an_update(start, ledger):
    """It is scrubbed and is no repeat of the memory that it replaces."""
    host = start()
    host.remember(FACT)
    host.update(FACT, f"{FACT} with {SECRET}")
    assert host.texts() == [f"{FACT} with [REDACTED]"]
    assert SECRET not in host.everything()
    assert ledger() == []


def test_a_refused_update(start, ledger):
    """The old memory stays."""
    host = start()
    host.remember(FACT)
    assert "unconfirmed" in host.update(FACT, "A rumour says that Ann has stopped deploying")
    assert host.texts() == [FACT]
    assert "unconfirmed" in [entry.reason for entry in ledger()]


def test_an_update_that_a_stage_erases(start, ledger):
    """The old memory is not replaced by a blank."""
    host = start()
    host.remember(FACT)
    told = host.update(FACT, "Ann says off the record that she has stopped deploying")
    assert host.texts() == [FACT]
    assert "emptied" in told
    assert ("Strict", "emptied") in [(entry.stage, entry.reason) for entry in ledger()]


def test_a_failing_stage(start, ledger):
    """Nothing unchecked is stored, the ledger has it, and the next write works."""
    host = start()
    assert "failed" in host.remember("The build explodes whenever the cache is cold")
    host.remember(FACT)
    assert host.texts() == [FACT]
    assert [(entry.status, entry.stage) for entry in ledger()] == [("errored", "Strict")]


def test_shadow_mode(start, ledger):
    """All is stored as it came, the model hears of no gate, and the ledger says what would be."""
    host = start(shadow=True)
    texts = [f"The deploy job signs in with {SECRET}", "A rumour says that Ann has moved"]
    told = "".join(host.remember(text) for text in texts)
    assert sorted(host.texts()) == sorted(texts)
    assert "unconfirmed" not in told
    assert "redacted" not in told.lower()
    assert [(entry.reason, entry.shadow) for entry in ledger()] == [("unconfirmed", True)]
