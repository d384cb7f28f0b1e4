"""What a store does while it opens, so that its users need not wait for it later."""

import subprocess
import sys

FIRST_COMMIT = """
import sys

import anyio

from writegate import Context, Pipeline, open_store

async def main():
    async with open_store(":memory:") as store, Pipeline(store) as pipeline:
        loaded = set(sys.modules)
        reply = "<observation><title>Fixed the race</title></observation>"
        outcome = await pipeline.process(reply, Context("shop", "s1", "lead"))
        print(outcome.status, *sorted(set(sys.modules) - loaded))

anyio.run(main)
"""


def test_the_first_commit_imports_nothing():
    """An import would hold up the event loop while batches are under way."""
    printed = subprocess.check_output([sys.executable, "-c", FIRST_COMMIT], text=True)
    assert printed.splitlines()[-1] == "stored"
