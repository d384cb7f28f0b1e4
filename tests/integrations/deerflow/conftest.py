from contextlib import ExitStack

import anyio
import pytest

from tests.integrations.deerflow.running import config, running
from writegate import open_store


@pytest.fixture
def start(tmp_path):
    """Start the real DeerFlow, with a whole config or with the keywords of `config`."""
    with ExitStack() as stack:

        def start(settings=None, **options):
            return stack.enter_context(running(tmp_path, settings or config(**options)))

        yield start


@pytest.fixture
def ledger(tmp_path):
    async def read():
        async with open_store(tmp_path / "state/writegate.db") as store:
            return [entry async for entry in store.ledger.entries()]

    return lambda: anyio.run(read)
