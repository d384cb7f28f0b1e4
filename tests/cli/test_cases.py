"""Replies with their right results, most of them modelled on a public bug report."""

import json
from pathlib import Path

import pytest

from tests.samples import ROOT, write_events

CASES = (ROOT / "tests/data/cases.jsonl").read_text(encoding="utf-8").splitlines()


def strings(value):
    if isinstance(value, dict | list):
        return "\n".join(map(strings, value.values() if isinstance(value, dict) else value))
    return str(value)


@pytest.mark.parametrize("line", CASES, ids=lambda line: json.loads(line)["name"])
def test_case(cli, repo, line):
    """Each case gives the expected outcome through `writegate run`."""
    case = json.loads(line.replace("{repo}", repo.path.as_posix()).replace("{commit}", repo.commit))
    Path("gate.json").write_text(json.dumps({"stages": case.get("stages", [])}))
    write_events("in.jsonl", {"project": "p", "session": "s", **case["event"]})
    [outcome] = cli(
        "run", "in.jsonl", "--json", "--config", "gate.json", "--store", ":memory:"
    ).rows
    expect, found = case["expect"], outcome["observations"]
    stored = strings([found, outcome["summary"]])
    actual = {
        **outcome,
        "titles": [o["title"] for o in found],
        "flags": sorted({flag["code"] for o in found for flag in o["flags"]}),
        "first": {name: found[0][name] for name in expect.get("first", ())},
        "contains": [text for text in expect.get("contains", ()) if text in stored],
        "absent": [text for text in expect.get("absent", ()) if text not in strings(outcome)],
    }
    assert {name: actual[name] for name in expect} == expect
