"""Kill workers at random, then check that each message ended just where it should.

python -m benchmarks.soak [--messages 20000 --sessions 200 --kills 1000] [--store sqlite|postgres]

The workers run Redact and Dedup over replies with secrets, exact repeats and unusable text.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import deque
from contextlib import ExitStack

import anyio

from benchmarks.soak_accounts import FAULTS, account, message, mixed, plain
from benchmarks.soak_workers import CONFIG, ForkedWorker, start_worker
from tests.servers import postgres
from writegate import open_store

WORKERS = 3
#: Seconds without progress after which the soak fails.
PATIENCE = 300


async def enqueue(target, messages, sessions, script=plain):
    async with open_store(target) as store:
        await store.inbox.enqueue(*(message(n, sessions, script) for n in range(messages)))


async def wait_for_backlog(store, at_most):
    while await store.inbox.count() > at_most:
        await anyio.sleep(0.02)


def soak(target, messages, sessions, kills, seed=0):
    """Kill until so many kills have hit a worker at work. `messages` is raised to last for that."""
    anyio.run(enqueue, target, messages, sessions, mixed)
    with tempfile.TemporaryDirectory() as folder:
        counts = anyio.run(_kill_workers, target, folder, messages, sessions, kills, seed)
    return {**anyio.run(account, target, counts["messages"], sessions, mixed), **counts}


async def _kill_workers(target, folder, messages, sessions, kills, seed):
    rng = random.Random(seed)
    workers = deque(ForkedWorker(target, folder) for _ in range(WORKERS))
    counts = {"messages": messages, "kills": 0, "idle_kills": 0}
    try:
        async with open_store(target) as store:
            while counts["kills"] < kills:
                counts["messages"] += await _top_up(store, counts["messages"], sessions)
                victim = workers[0]  # the oldest: a newer one may still be starting
                # The kills are spread over the first four fifths of the original messages.
                settled_first = 0.8 * messages * (counts["kills"] + 1) / kills
                with anyio.fail_after(PATIENCE):
                    await wait_for_backlog(store, counts["messages"] - settled_first)
                    await victim.wait_for_first_batch()
                await anyio.sleep(rng.uniform(0, 0.03))
                victim.kill()
                victim.check_exit(-9, 0)
                if victim.was_at_work():
                    counts["kills"] += 1
                else:
                    counts["idle_kills"] += 1
                workers.popleft()
                workers.append(ForkedWorker(target, folder))
        for worker in workers:
            with anyio.fail_after(PATIENCE):
                await worker.wait_for_exit()
            worker.check_exit(0)
    finally:
        for worker in workers:
            worker.kill()
    return counts


async def _top_up(store, next_number, sessions):
    """Keep a few messages waiting for each session. Return how many were added."""
    reserve = 5 * sessions
    if await store.inbox.count() >= reserve:
        return 0
    numbers = range(next_number, next_number + reserve)
    return await store.inbox.enqueue(*(message(n, sessions, mixed) for n in numbers))


async def memory(target, messages, sessions):
    """One worker's resident megabytes after each fifth of the messages."""
    await enqueue(target, messages, sessions, mixed)
    sizes = []
    async with open_store(target) as store:
        with start_worker(target, "--config", CONFIG) as worker:
            try:
                for fifth in range(4, -1, -1):
                    with anyio.fail_after(PATIENCE):
                        await wait_for_backlog(store, messages * fifth / 5)
                    rss = subprocess.check_output(["ps", "-o", "rss=", "-p", str(worker.pid)])
                    sizes.append(round(int(rss) / 1024, 1))
            finally:
                worker.terminate()
    return sizes


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--store", choices=["sqlite", "postgres"], default="sqlite")
    for name, default in {"messages": 20_000, "sessions": 200, "kills": 1000, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    with ExitStack() as stack:
        if args.store == "postgres":
            server = stack.enter_context(postgres())
            targets = [stack.enter_context(server.database()) for _ in range(2)]
        else:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            targets = [f"{folder}{os.sep}{name}.db" for name in "ab"]
        result = soak(targets[0], args.messages, args.sessions, args.kills, args.seed)
        result["worker_mb"] = anyio.run(memory, targets[1], args.messages, args.sessions)
    print(json.dumps(result))
    sys.exit(any(result[fault] for fault in FAULTS))


if __name__ == "__main__":
    main()
