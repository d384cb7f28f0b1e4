"""Precision and recall of Dedup on labelled pairs.

    python -m benchmarks.dedup_quality PAIRS.jsonl [--semantic]

Each line has `earlier` and `later` (observations), `duplicate` (true if the later adds no material
fact) and optionally `kind`, by which the results are grouped.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import anyio

from writegate import Observation, Reject
from writegate.testing import run_stage
from writegate_stages import Dedup


async def count(pairs, dedup):
    counts = defaultdict(Counter)
    for pair in pairs:
        earlier, later = Observation(**pair["earlier"]), Observation(**pair["later"])
        result = await run_stage(dedup, later, committed=[earlier])
        found = isinstance(result, Reject) or bool(result.observations[0].flags)
        counts[pair.get("kind", "all")][pair["duplicate"], found] += 1
    return counts


def share(part, whole):
    return f"{part / whole:.2f} ({part}/{whole})" if whole else "none"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--semantic", action="store_true", help="also match with MiniLM")
    parser.add_argument("--similarity", type=float, default=0.85)
    args = parser.parse_args()
    lines = args.pairs.read_text(encoding="utf-8-sig").split("\n")
    embedder = "writegate_stages.semantic:MiniLM" if args.semantic else None
    dedup = Dedup(embedder=embedder, similarity=args.similarity)
    counts = anyio.run(count, [json.loads(line) for line in lines if line.strip()], dedup)
    for kind, c in counts.items():
        right = c[True, True]
        precision, recall = (
            share(right, right + c[False, True]),
            share(right, right + c[True, False]),
        )
        print(f"{kind}: {c.total()} pairs, precision {precision}, recall {recall}")


if __name__ == "__main__":
    main()
