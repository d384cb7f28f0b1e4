"""Record content that the parser does not use is kept for the ledger."""

import json

import pytest

from tests.samples import titles
from writegate import parse_reply

A = "<observation><title>A</title></observation>"
A_JSON = '{"title": "A"}'


@pytest.mark.parametrize(
    ("reply", "unread"),
    [
        (
            '{"observations": [{"title": "A"}], "lessons": ["B"], "skip": false}',
            '{"lessons": ["B"]}',
        ),
        ('{"observations": [{"title": "A"}], "observation": "B"}', '{"observation": "B"}'),
        ('{"title": "B", "title": "A"}', '{"title": "B"}'),
        ('{"Title": "B", "title": "A"}', '{"title": "B"}'),
        ('[{"title": "A"}, "B"]', '"B"'),
        (f'{A_JSON}\n{{"title": "B", "why": "C"}}', '{"title": "B", "why": "C"}'),
        (f'{A_JSON}\n{{"id": 2, "title": "B', '{"id": 2, "title": "B'),
        ('{ "a" }\n' * 8 + '{"title": "B"}\n' + A, '{"title": "B"}'),
        (f'{{"title": "B"}}\n{A}', '{"title": "B"}'),
        (f'{A}\n{{"title": B}}', '{"title": B}'),
        ('<observation title="B"><title>A</title></observation>', '<observation title="B">'),
        ('<observation title="A" facts="B"/>', '<observation title="A" facts="B"/>'),
        (
            '<observation><title>A</title><fact text="a" source="B"/></observation>',
            '<fact text="a" source="B"/>',
        ),
    ],
)
def test_unused_content_is_unread(reply, unread):
    """What stands beside a record, or is a second value for its field, is not dropped silently."""
    batch = parse_reply(reply)
    assert titles(batch) == ["A"]
    assert batch.repairs == ("block_ignored",)
    assert unread in batch.unread


def test_json_tail_after_a_block():
    """A cut-off JSON record is the reply's tail, also where blocks come before it."""
    batch = parse_reply(f'{A}\n{{"title": "B')
    assert (batch.repairs, batch.unread) == (("truncated_tail",), '{"title": "B')


def test_records_after_lax_json():
    """A trailing comma in one record does not cost the records after it."""
    names = [f"Record {number}" for number in range(20)]
    reply = "\n".join(f'{{"title": "{name}",}}' for name in names)
    assert titles(parse_reply(reply)) == names


def test_second_field_line():
    """Of two lines that give a title, the one that is not used stays in the narrative."""
    (observation,) = parse_reply("<observation>title: B\ntitle: A</observation>").observations
    assert (observation.title, observation.narrative) == ("A", "title: B")


def test_array_with_more_than_strings():
    """A list that is written as an array loses nothing that stands between its strings."""
    reply = '<observation><facts>["a", 404]</facts></observation>'
    assert parse_reply(reply).observations[0].facts == ('["a", 404]',)


@pytest.mark.parametrize(
    "reply",
    [
        json.dumps({"observations": [{"title": "A"}], "summary": None, "skip": False, "more": []}),
        f'```json\n{{"name": "shop", "title": "Shop", "port": 1}}\n```\n{A}',
        f'{{"title": "A draft"}}\n</think>\n{A}',
        '<observation id="1" title="A"><title>A</title></observation>',
    ],
)
def test_nothing_else_is_unread(reply):
    """Empty keys, quoted JSON, drafts and other attributes make no ledger entry."""
    batch = parse_reply(reply)
    assert (titles(batch), batch.repairs, batch.unread) == (["A"], (), None)
