"""One bad event never stops the rest, in any layout, and reading takes little time and memory."""

import json
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.samples import event, reply, write_events

LAYOUTS = {
    "lines": lambda events: "\n".join(map(json.dumps, events)),
    "one line": json.dumps,
    "compact": lambda events: json.dumps(events, separators=(",", ":")),
    "an item a line": lambda events: "[\n" + ",\n".join(map(json.dumps, events)) + "\n]",
    "pretty": lambda events: json.dumps(events, indent=2),
    "pretty objects": lambda events: "\n".join(json.dumps(each, indent=2) for each in events),
}
#: What stands in place of the last value of an event, and of the brace that closes the event.
DAMAGE = {
    "repeated key": '1, "id": 2}',
    "bare word": "oops}",
    "lost brace": "1",
    "lost bracket": "[1}",
    "lost inner brace": '[{"a": 1]}',
    "lost closing quote": '"text}',
    "lost opening quote": 'text"}',
    "quotes in text": '"he said "no" twice"}',
    "bad escape": '"C:\\users"}',
    "trailing comma": "1,}",
    "too deep": "[" * 5000 + "]" * 5000 + "}",
    "huge integer": "9" * 5000 + "}",
    "not UTF-8": '"caf\udce9"}',
}


def run(cli, text):
    Path("in.json").write_text(text, encoding="utf-8", errors="surrogateescape")
    return cli("run", "in.json", "--json", "--store", ":memory:")


def ids(result):
    return [row["id"] for row in result.rows]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_one_bad_event(cli, layout, damage, place):
    """It is reported once, and neither its neighbours nor what it holds are taken for it."""
    events = [event("a", id=str(number)) for number in range(3)]
    events[place] |= {"work": [event("nested", id="nested")], "last": "HERE"}
    before, after = LAYOUTS[layout](events).split('"HERE"')
    result = run(cli, before + DAMAGE[damage] + after.split("}", 1)[1])
    assert ids(result) == [str(number) for number in range(3) if number != place]
    assert len(result.complaints) == 1


@pytest.mark.parametrize("layout", ["lines", "an item a line", "pretty", "pretty objects"])
def test_event_cut_off_inside_a_list(cli, layout):
    """The next event is found by its indentation."""
    text = LAYOUTS[layout]([event("a", id="1", work=["HERE"]), event("b", id="2")])
    before, after = text.split('"HERE"')
    result = run(cli, before + '"cut' + after.split("}", 1)[1])
    assert (ids(result), len(result.complaints)) == (["2"], 1)


def test_commented_out_event(cli):
    """An event behind a comment mark is reported, and not read."""
    hidden, kept = json.dumps(event("a", id="1")), json.dumps(event("b", id="2"))
    for text in (f"// {hidden}\n{kept}", f"[\n// {hidden},\n{kept}\n]"):
        result = run(cli, text)
        assert (ids(result), "JSON has no comments" in result.complaints[0]) == (["2"], True)


def test_any_valid_data_is_read(cli):
    """The rules for broken JSON leave valid JSON alone."""
    texts = st.text('{}[]",:\\ \na', max_size=8)
    data = st.recursive(texts, lambda inner: st.lists(inner) | st.dictionaries(texts, inner))

    @settings(max_examples=50)
    @given(st.lists(data, min_size=1, max_size=3), st.sampled_from(list(LAYOUTS)))
    def check(values, layout):
        events = [event("a", id=n, observations=[{"x": [each]}]) for n, each in enumerate(values)]
        rows = run(cli, LAYOUTS[layout](events)).rows
        assert [row["observations"][0]["metadata"]["x"][0] for row in rows] == values

    check()


def test_array_past_the_limit_of_a_line(cli):
    """An array on one line is read item by item, so the limit of a line does not apply."""
    Path("in").write_text(json.dumps([event("a", id=n, pad="x" * 2**20) for n in range(33)]))
    assert cli("enqueue", "in", "--json").rows == [{"enqueued": 33, "known": 0}]


def test_many_bad_events_in_pretty_print(cli):
    """An error costs no time for the text before it, which here would take many minutes."""
    bad = '  {\n    "id": oops\n  },\n'
    result = run(
        cli, "[\n" + " " * 2**25 + "\n" + bad * 10_000 + json.dumps(event("a", id="1")) + "]"
    )
    assert (ids(result), len(result.complaints)) == (["1"], 10_000)
    assert "in.json:30001: this is not valid JSON" in result.complaints[-1]


@pytest.mark.parametrize("layout", ["lines", "one line", "pretty"])
def test_memory_does_not_grow_with_the_file(cli, layout):
    """Of 48 MiB of events, `run` holds a few at a time."""
    events = [event("a", id=number, work="x" * 2**20) for number in range(48)]
    Path("in").write_text(LAYOUTS[layout](events))
    tracemalloc.start()
    try:
        status = cli("run", "in", "--store", ":memory:").status
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (status, peak < 32 * 2**20) == (0, True)


@pytest.mark.parametrize(
    ("command", "fields", "message"),
    [
        ("enqueue", {"work": {"n": 1e99}}, "work holds a number that is too large"),
        ("enqueue", {"observations": [{"rank": 1e99}]}, "metadata holds a number that is too"),
        ("run", {"observations": [{"metadata": {"n": [-1e99]}}]}, "metadata holds a number"),
        ("run", {"created_at": "9" * 400}, "is not a date"),
        ("run", {"created_at": "31 Dec 9999 23:59 -0500"}, "is not a date"),
    ],
)
def test_numbers_out_of_range(cli, command, fields, message):
    """The event is reported by its field, and the next of its session goes in."""
    path = Path(write_events("in.jsonl", event("a", **fields), event("b", id="2")))
    path.write_text(path.read_text().replace("e+99", "e+999"))
    result = cli(command, path)
    [complaint] = result.complaints
    assert (result.status, message in complaint) == (1, True)
    cli("work", "--drain")
    assert [row["id"] for row in cli("export").rows] == ["2"]


@pytest.mark.parametrize("date", ["0001-01-01T00:00:00+00:00", "9999-12-31T23:59:59+00:00"])
def test_dates_at_the_edge_of_the_calendar(cli, date):
    """They are stored, found, exported and drawn."""
    chat = {"project": "p", "session": "s", "reply": "Hello"}
    dated = [{**chat, "created_at": each} for each in (date, "2030-01-01")]
    write_events("in.jsonl", event("a", created_at=date), *dated)
    commands = ["run in.jsonl", "search a", "ledger list", "audit in.jsonl --html page.html"]
    assert [cli(*command.split()).status for command in commands] == [0] * 4
    assert cli("export").rows[0]["created_at"] == date


def test_bad_row_in_an_export(cli):
    """The other rows of claude-mem's export are still read."""
    result = run(cli, json.dumps({"observations": [7, {"id": 1, "title": "a"}], "sessions": []}))
    assert (ids(result), "not a list of objects" in result.complaints[0]) == (
        ["observations-1"],
        True,
    )


def test_reply_with_work(cli):
    """The inbox keeps both: a reply is stored, and one that is not keeps its work in the ledger."""
    base = {"project": "p", "session": "s", "work": {"tool": "Edit"}}
    write_events("in.jsonl", {**base, "reply": reply("a")}, {**base, "reply": "Hello"}, base)
    cli("enqueue", "in.jsonl")
    cli("work", "--drain")
    assert [row["observations"] for row in cli("export").rows] == [[{"title": "a"}]]
    assert [(row["text"], row["source"]) for row in cli("ledger", "list", "--json").rows] == [
        ("Hello", [{"tool": "Edit"}]),
        (None, [{"tool": "Edit"}]),
    ]


def test_observer_gets_the_bare_work(cli):
    """A reply that came with the work stands beside the body."""
    Path("seeing.py").write_text(
        "async def observe(messages):\n"
        "    [message] = messages\n"
        "    return message.content['reply'].replace('TOOL', message.body['tool'])\n"
    )
    given = {"project": "p", "session": "s", "work": {"tool": "Edit"}, "reply": reply("TOOL")}
    cli("enqueue", write_events("in.jsonl", given))
    cli("work", "--drain", "--observer", "seeing:observe")
    assert [row["observations"] for row in cli("export").rows] == [[{"title": "Edit"}]]
