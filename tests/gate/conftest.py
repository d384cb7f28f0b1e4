import anyio
import attrs
import pytest

from tests.samples import ledger
from writegate import Batch, Gate, Reject, Stage, open_store


async def no_drafts(found, ctx):
    if "draft" in (found.observations[0].narrative or ""):
        return Reject("draft", "it is not final")
    return found


class Seen(Stage):
    def __init__(self):
        self.observations = []

    async def __call__(self, found, ctx):
        self.observations += found.observations
        self.ctx = ctx
        return found


async def shout(found, ctx):
    return Batch(attrs.evolve(o, narrative=o.narrative.upper()) for o in found.observations)


def apply(memory, decision):
    for key, value in decision.changes.items():
        if value is None:
            memory.pop(key, None)
        else:
            memory[key] = value


def entries_in(target):
    async def read():
        async with open_store(target) as store:
            return await ledger(store)

    return anyio.run(read)


class Host:
    """A dictionary behind a gate."""

    def __init__(self, gate, target):
        self.gate, self.target, self.memory = gate, target, {}

    def write(self, changes, **keywords):
        with self.gate.write(
            ("users", "ann"), changes, existing=self.memory, **keywords
        ) as decision:
            apply(self.memory, decision)
        return decision

    def restore(self, entry_id):
        with self.gate.restore(entry_id, existing=self.memory) as decision:
            apply(self.memory, decision)
        return decision

    def entries(self):
        return entries_in(self.target)


@pytest.fixture
def host(tmp_path):
    gates = []

    def host(*stages, ledger=tmp_path / "gate.db", **options):
        gates.append(Gate(stages, ledger=ledger, **options))
        return Host(gates[-1], ledger)

    yield host
    for gate in gates:
        gate.close()
