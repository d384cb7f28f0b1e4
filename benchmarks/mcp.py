"""A call through `writegate mcp` beside a direct one: `python -m benchmarks.mcp`.

Both go from the Python SDK's client to a reference memory server of their own.
"""

import itertools
import json
import os
import statistics
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

import anyio

from benchmarks import corpus
from benchmarks.measure import Row, Timer, race
from tests.programs.installed import MEMORY_SERVER, environment

ENTITIES = 50
FACTS = 20
CALLS = 50
ROUNDS = 9


def facts(count, seed):
    [batch] = corpus.batches(1, seed=seed, observations=count)
    return [each.facts[0] for each in batch.observations]


def graph():
    held = iter(facts(ENTITIES * FACTS, seed=1))
    for number in range(ENTITIES):
        observations = list(itertools.islice(held, FACTS))
        entity = {"name": f"e{number}", "entityType": "topic", "observations": observations}
        yield json.dumps({"type": "entity", **entity})


async def connect(stack, home, before):
    from mcp import Client, StdioServerParameters, stdio_client

    home.mkdir()
    program, *words = [*before, "node", str(MEMORY_SERVER)]
    variables = {**environment(home), "MEMORY_FILE_PATH": str(home / "memory.jsonl")}
    server = StdioServerParameters(command=program, args=words, env=variables)
    nowhere = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
    return await stack.enter_async_context(Client(stdio_client(server, nowhere)))


def writing(client, home):
    """Each round starts from the same graph, and adds one new fact to each entity."""
    start = "\n".join(graph())
    fresh = iter(facts(CALLS * (ROUNDS + 1), seed=2))

    async def contestant():
        (home / "memory.jsonl").write_text(start)
        with Timer(CALLS) as timer:
            for number, fact in enumerate(itertools.islice(fresh, CALLS)):
                rows = [{"entityName": f"e{number % ENTITIES}", "contents": [fact]}]
                result = await client.call_tool("add_observations", {"observations": rows})
                assert result.structured_content["results"][0]["addedObservations"] == [fact]
        return timer

    return contestant


def reading(client):
    async def contestant():
        with Timer(CALLS) as timer:
            for number in range(CALLS):
                result = await client.call_tool("open_nodes", {"names": [f"e{number % ENTITIES}"]})
                assert result.structured_content["entities"]
        return timer

    return contestant


async def calls(folder):
    proxy = [sys.executable, "-m", "writegate", "mcp", "--"]
    async with AsyncExitStack() as stack:
        direct = await connect(stack, folder / "direct", [])
        gated = await connect(stack, folder / "gated", proxy)
        writes = await race(
            ROUNDS, ours=writing(gated, folder / "gated"), theirs=writing(direct, folder / "direct")
        )
        reads = await race(ROUNDS, ours=reading(gated), theirs=reading(direct))
    return [
        Row("open_nodes through writegate mcp", "a direct call", **reads),
        Row("add_observations through writegate mcp", "a direct call", **writes),
    ]


def main():
    with tempfile.TemporaryDirectory() as folder:
        rows = anyio.run(calls, Path(folder))
    for row in rows:
        ours, theirs = (statistics.median(each) / 1000 for each in (row.ours, row.theirs))
        low, *_, high = row.ratios
        spread = f"{row.ratio:.1f} ({low:.1f} to {high:.1f})"
        print(f"{row.work}: {ours:.1f} ms against {theirs:.1f} ms, ratio {spread}")


if __name__ == "__main__":
    main()
