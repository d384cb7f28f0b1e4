"""Rows whose values do not have their proper types are still read, with all that they say."""

import anyio
import pytest

from tests.samples import CTX, batch, context, sql, write_events
from writegate import Batch, Flag, Observation, Summary, open_store

ODD_COLUMNS = [
    ("flags", '["review"]', (Flag("review"),)),
    ("flags", "review", (Flag("review"),)),
    ("flags", '[5,null,{"why":"x"}]', (Flag("5"), Flag("null"), Flag('{"why": "x"}'))),
    ("flags", '[{"code":"a","detail":{"n":1}},"review"]', (Flag("a", '{"n": 1}'), Flag("review"))),
    ("flags", '[{"code":7,"score":1}]', (Flag("7", '{"score": 1}'),)),
    ("flags", '[{"code":"a","detail":"review"}]', (Flag("a", "review"),)),
    ("metadata", '["a",1]', {"value": ["a", 1]}),
    ("metadata", '{"n":NaN}', {"n": "NaN"}),
    ("metadata", "{cut", {"value": "{cut"}),
    ("facts", '[1,["a"],"b"]', ("1", '["a"]', "b")),
    ("facts", '"one"', ("one",)),
    ("concepts", "null", ()),
    ("concepts", ' ["a"] ', ("a",)),
    ("concepts", '["a"] b', ('["a"] b',)),
]


async def fill_with_odd_columns(target):
    async with open_store(target) as store:
        await store.save(batch(*["odd"] * len(ODD_COLUMNS)), CTX)
    for number, (column, value, _) in enumerate(ODD_COLUMNS, 1):
        sql(target, f"UPDATE observations SET {column} = '{value}' WHERE id = {number}")


def exported_twice(cli, target):
    """The export of a store, and that of a second store into which `run` has read it."""
    first = cli("export", "--store", target)
    write_events("export.jsonl", *first.rows)
    assert (first.status, cli("run", "export.jsonl", "--store", "copy.db").status) == (0, 0)
    return first.rows, cli("export", "--store", "copy.db").rows


@pytest.mark.anyio
async def test_odd_columns(target):
    """History and search give every row, and a flag that is plain text can be searched for."""
    await fill_with_odd_columns(target)
    async with open_store(target) as store:
        history = await store.recent("shop")
        assert len(await store.search("odd")) == len(ODD_COLUMNS)
        assert [found.id for found in await store.search("odd", flag="review")] == [4, 2, 1]
        assert [found.id for found in await store.search("odd", flag="review", limit=1)] == [4]
    for stored, (column, _, expected) in zip(history, ODD_COLUMNS, strict=True):
        assert getattr(stored.record, column) == expected


def test_odd_columns_are_exported(target, cli):
    """`run` reads back all that `export` prints of such rows."""
    anyio.run(fill_with_odd_columns, target)
    first, second = exported_twice(cli, target)
    assert len(first[0]["observations"]) == len(ODD_COLUMNS)
    assert second == first


@pytest.mark.anyio
async def test_blob_as_title(tmp_path):
    """SQLite keeps bytes in a text column; they come back as text."""
    async with open_store(tmp_path / "m.db") as store:
        await store.save(batch("a"), CTX)
        sql(tmp_path / "m.db", "UPDATE observations SET title = x'61ff'")
        assert [s.record.title for s in await store.recent("shop")] == ["a\\xff"]


def test_odd_contexts(target, cli):
    """What a context or an event cannot hold is exported with the records."""
    records = Batch([Observation(title="a")], Summary(notes="n"))

    async def fill():
        async with open_store(target) as store:
            await store.save(records, context(" ", session_db_id="abc", agent_name={"a": 1}))
            await store.save(batch("b"), CTX)
            await store.save(batch("c"), CTX)

    anyio.run(fill)
    sql(target, """UPDATE batches SET context = '{"cwd":"/a","created_at":"soon"}' WHERE id = 3""")
    sql(target, "UPDATE batches SET context = 'junk' WHERE id = 4")
    first, second = exported_twice(cli, target)
    assert [event["observations"][0]["metadata"]["odd_context"] for event in first] == [
        {"session_db_id": "abc", "content_session_id": " "},
        {"created_at": "soon"},
        {"value": "junk"},
    ]
    assert first[0]["summary"]["notes"].startswith('n\nodd_context: {"session_db_id": "abc"')
    assert (first[0]["agent_name"], first[1]["cwd"]) == ('{"a": 1}', "/a")
    assert [event["session"] for event in first] == ["(blank)", "s1", "s1"]
    assert second == first
