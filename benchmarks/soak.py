"""Kill workers at random, then check that no message was lost, doubled or reordered.

python -m benchmarks.soak [--messages 20000 --sessions 200 --kills 50] [--store sqlite|postgres]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import anyio

from tests.servers import postgres
from writegate import Context, Message, open_store

ROOT = Path(__file__).parent.parent


async def observer(messages):
    """Slow enough for kills to find work at every step. Every tenth reply is unusable."""
    await anyio.sleep(random.uniform(0, 0.02))
    number = int(messages[0].id)
    return (
        "Nothing new."
        if number % 10 == 9
        else f"<observation><title>{number}</title></observation>"
    )


async def enqueue(target, messages, sessions):
    async with open_store(target) as store:
        contexts = [Context("soak", f"s{number}", "lead") for number in range(sessions)]
        await store.inbox.enqueue(
            *(Message(str(n), contexts[n % sessions], n) for n in range(messages))
        )


def start_worker(target, *words, observer=f"{__spec__.name}:observer", **options):
    command = ["work", "--store", target, "--observer", observer, "--lease", "1", *words]
    options.setdefault("stderr", subprocess.DEVNULL)
    return subprocess.Popen([sys.executable, "-m", "writegate", *command], cwd=ROOT, **options)


async def account(target, messages):
    """What became of the messages, from the store alone."""
    seen, reordered = defaultdict(int), 0
    async with open_store(target) as store:
        stored = [(b[0].context, b[0].record.title) async for b in store.export()]
        kept = [(e.context, e.message_ids[0]) async for e in store.ledger.entries()]
    for rows in (stored, kept):
        order = defaultdict(list)
        for ctx, number in rows:
            seen[int(number)] += 1
            order[ctx.content_session_id].append(int(number))
        reordered += sum(a > b for numbers in order.values() for a, b in pairwise(numbers))
    return {
        "stored": len(stored),
        "in_ledger": len(kept),
        "lost": sum(number not in seen for number in range(messages)),
        "doubled": sum(count > 1 for count in seen.values()),
        "reordered": reordered,
    }


async def wait_for_backlog(target, at_most):
    async with open_store(target) as store:
        with anyio.fail_after(300):
            while (left := await store.inbox.count()) > at_most:
                await anyio.sleep(0.02)
    return left


def soak(target, messages, sessions, kills, seed=0):
    """The kills are spread over the backlog, so that each finds workers at work."""
    rng, busy = random.Random(seed), 0
    anyio.run(enqueue, target, messages, sessions)
    workers = [start_worker(target, "--drain", "--concurrency", "4") for _ in range(3)]
    try:
        for kill in range(kills):
            left = anyio.run(wait_for_backlog, target, messages * (1 - 0.8 * (kill + 1) / kills))
            time.sleep(rng.uniform(0, 0.03))
            victim = workers.pop(0)  # the oldest: a newer one may still be starting
            busy += victim.poll() is None and left > 0
            victim.kill()
            victim.wait()
            workers.append(start_worker(target, "--drain", "--concurrency", "4"))
        assert [worker.wait(300) for worker in workers] == [0, 0, 0]
    finally:
        for worker in workers:
            worker.kill()
    return {**anyio.run(account, target, messages), "kills": busy}


def memory(target, messages, sessions):
    """One worker's resident megabytes after each fifth of the messages."""
    anyio.run(enqueue, target, messages, sessions)
    sizes = []
    with start_worker(target) as worker:
        try:
            for fifth in range(4, -1, -1):
                anyio.run(wait_for_backlog, target, messages * fifth / 5)
                rss = subprocess.check_output(["ps", "-o", "rss=", "-p", str(worker.pid)])
                sizes.append(round(int(rss) / 1024, 1))
        finally:
            worker.terminate()
    return sizes


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--store", choices=["sqlite", "postgres"], default="sqlite")
    for name, default in {"messages": 20_000, "sessions": 200, "kills": 50, "seed": 0}.items():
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
        result["worker_mb"] = memory(targets[1], args.messages, args.sessions)
    print(json.dumps(result))
    sys.exit(any(result[fault] for fault in ("lost", "doubled", "reordered")))


if __name__ == "__main__":
    main()
