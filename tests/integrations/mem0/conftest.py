"""The fixtures of the mem0 tests. Each test runs on `Memory` and on `AsyncMemory`."""

from contextlib import closing

import anyio
import pytest

from tests.integrations.contract.stages import Strict
from tests.integrations.mem0.offline import KINDS, offline
from writegate import Gate, open_store
from writegate_stages import Dedup, Redact

SECRET = "ghp_" + "Zx9Qw7Er5Ty3Ui1Op0As8Df6Gh4Jk2LmNbVc"
ANN = {"user_id": "ann"}


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def rig(kind, tmp_path):
    with offline(kind, tmp_path / "host") as rig:
        yield rig


@pytest.fixture
def gate(tmp_path):
    with closing(Gate([Redact(), Dedup(), Strict()], ledger=tmp_path / "gate.db")) as gate:
        yield gate


@pytest.fixture
def gated(rig, gate):
    from writegate.integrations.mem0 import GatedMemory

    return GatedMemory(rig.inner, gate)


@pytest.fixture
def ledger(tmp_path):
    async def read():
        async with open_store(tmp_path / "gate.db") as store:
            return [entry async for entry in store.ledger.entries()]

    return lambda: anyio.run(read)
