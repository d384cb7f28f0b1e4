"""The contract that both built-in stores keep, and what is particular to each."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

import anyio
import attrs
import pytest

from tests.conftest import need
from tests.samples import CTX, CUT, batch, context, ledger, reply, sql, stored_titles, titles
from writegate import (
    Batch,
    Evidence,
    Flag,
    Observation,
    Pipeline,
    Reject,
    StoreError,
    StoreUnavailable,
    Summary,
    open_store,
)
from writegate.testing import MemoryStore, RecordingClaim

pytestmark = pytest.mark.anyio

FULL = Observation(
    type="bugfix",
    title="Retry 'quoted' %s :name",
    subtitle="",
    facts=["一", "a \\u0000 b"],
    narrative="line\nline",
    concepts=["gotcha"],
    files_read=["a"],
    files_modified=["b"],
    metadata={"n": [1.5, None, {"x": True}]},
    flags=[Flag("x", "why"), Flag("y")],
)


async def refuse(found, ctx):
    return Reject("no")


async def keyed(found, ctx):
    return attrs.evolve(
        found, observations=[o.with_key("title", o.title) for o in found.observations]
    )


async def test_round_trip(target):
    """All that is stored comes back the same after reopening."""
    when = datetime(2030, 1, 2, 3, 4, 5, 678, UTC)
    ctx = context(
        scope="subagent", session_db_id=4, created_at=when, evidence=Evidence(), claim_id="m"
    )
    async with open_store(target) as store:
        await store.save(Batch([FULL], Summary(learned="much")), ctx)
    async with open_store(target) as store:
        [found] = [each async for each in store.export()]
    assert [(s.record, s.context) for s in found] == [(FULL, ctx), (Summary(learned="much"), ctx)]


async def test_change_reaches_the_row(store, target):
    """A stage's change is what the SQL row holds, under the id in the outcome."""

    async def retitle(found, ctx):
        return batch("changed")

    async with Pipeline(store) as pipeline:
        pipeline.register(retitle)
        outcome = await pipeline.process(reply("a"), CTX)
    assert sql(target, "SELECT id, title FROM observations") == [(*outcome.ids, "changed")]


async def test_odd_text_and_values(store):
    """NUL and lone surrogates become U+FFFD everywhere, and common types become JSON."""
    odd, ctx = "a\0b\ud800", context("\0", project="\udfff")
    metadata = {odd: {1}, "at": datetime(2030, 1, 1, tzinfo=UTC), "id": UUID(int=0)}
    async with Pipeline(store) as pipeline:
        given = Batch([Observation(title=odd, facts=[odd], metadata=metadata, flags=[Flag(odd)])])
        await pipeline.process(given, ctx, claim=RecordingClaim(odd))
        await pipeline.process(odd, ctx, source=odd)
    [found] = await store.search(odd, flag=odd, project="\udfff")
    assert (found.record.title, *found.record.facts) == ("a\ufffdb\ufffd",) * 2
    assert list(found.record.metadata.values()) == [
        [1],
        "2030-01-01T00:00:00+00:00",
        str(UUID(int=0)),
    ]
    assert [e.text for e in await ledger(store)] == ["a\ufffdb\ufffd"]


async def test_claim_ids_are_per_session(store):
    """The same id in another session or project is no repeat."""
    async with Pipeline(store) as pipeline:
        contexts = [CTX, context("s2"), context(project="other"), CTX]
        outcomes = [await pipeline.process(batch("a"), c, claim=RecordingClaim()) for c in contexts]
    assert [o.status for o in outcomes] == ["stored"] * 3 + ["repeated"]


async def test_one_bad_batch_fails_alone(store, target):
    """A batch that the database refuses does not take its group with it."""
    if target.startswith("postgres"):
        sql(target, "ALTER TABLE observations ADD CHECK (title <> '7')")
    else:
        refusal = "WHEN new.title = '7' BEGIN SELECT RAISE(ABORT, 'no'); END"
        sql(target, f"CREATE TRIGGER t BEFORE INSERT ON observations {refusal}")
    async with Pipeline(store) as pipeline:
        outcomes = pipeline.subscribe()
        async with anyio.create_task_group() as tasks:
            for number in map(str, range(20)):
                tasks.start_soon(pipeline.process, batch(number), context(number))
    async with outcomes:
        assert [(o.reason, titles(o.batch)) async for o in outcomes if o.reason] == [
            ("store_failed", ["7"])
        ]
    assert len(await stored_titles(store)) == 19


async def test_unique_keys_under_a_race(target):
    """Of many sessions on two connections, one gets a key; the others lose that observation."""
    async with (
        open_store(target) as one,
        open_store(target) as two,
        Pipeline(one) as a,
        Pipeline(two) as b,
    ):
        async with anyio.create_task_group() as tasks:
            for pipeline in (a, b):
                pipeline.register(keyed)
            for n in range(20):
                tasks.start_soon(
                    (a, b)[n % 2].process, batch("same", str(n), str(n)), context(str(n))
                )
        outcome = await a.process(batch("same"), CTX)
        await one.save(await keyed(batch("same"), CTX), CTX)
        assert (await a.process(batch("same"), context(project="other"))).status == "stored"
        assert sorted(await stored_titles(one)) == sorted(["same", "same", *map(str, range(20))])
        assert len(await ledger(one, status="dropped", stage="title")) == 19 + 20 + 1
    assert (outcome.status, outcome.stage, outcome.reason) == ("rejected", "title", "duplicate")


async def test_history_and_export_in_pages(store):
    """History gives the newest rows after an id, and export gives all in order."""
    for number in range(210):
        await store.save(batch(f"{number}a", f"{number}b"), context(project=str(number % 2)))
    newest = await store.recent("1", limit=3)
    assert [s.record.title for s in newest] == ["207b", "209a", "209b"]
    assert await store.recent("1", after=newest[1].id) == newest[2:]
    assert await stored_titles(store) == [f"{n}{x}" for n in range(210) for x in "ab"]


async def test_search(store):
    """Queries are plain text in any script; titles rank first; filters narrow."""
    records = [
        Observation(
            title="Note", narrative="The cache is cold today, and NOT warm", type="discovery"
        ),
        Observation(
            title="Cache fixed", files_modified=["src/web-app/cache.py"], flags=[Flag("x")]
        ),
        Observation(title="数据库连接池", narrative="ユーザー認証を修正。Café ÜBER"),
    ]
    await store.save(Batch(records, Summary(learned="zebra")), CTX)
    expected = {
        "CACHE": [1, 0],
        "src/web-app/cache.py": [1],
        '"cold" -warm': [0],
        "NOT": [0],
        "cache OR x": [],
        "连接": [2],
        "库": [2],
        "認証": [2],
        "接连": [],
        "cafe über": [2],
        "'; -- * (": [],
        "title:x": [],
    }
    for query, places in expected.items():
        assert [s.record for s in await store.search(query)] == [records[at] for at in places], (
            query
        )
    for only, places in [
        ({"type": "discovery"}, [0]),
        ({"flag": "x"}, [1]),
        ({"project": "x"}, []),
    ]:
        assert [s.record for s in await store.search("cache", **only)] == [
            records[p] for p in places
        ]
    assert [s.record for s in await store.search("zebra")] == [Summary(learned="zebra")]


async def test_huge_record(store):
    """A record too large for the index is stored whole, and found by its beginning."""
    text = "start " + "x" * 5000 + " ".join(map(str, range(200_000)))
    await store.save(Batch([Observation(title="一" * 2000, narrative=text)]), CTX)
    assert [s.record.narrative for s in await store.search("start")] == [text]


async def test_replay(store):
    """An entry stays while it is refused, leaves when it is stored, and is stored once."""
    async with Pipeline(store) as pipeline:
        pipeline.register(refuse)
        await pipeline.process(batch("a"), CTX, claim=RecordingClaim(), source="work")
        await pipeline.process("prose", CTX)
        entry, prose = await ledger(store)
        assert (await pipeline.replay(entry)).status == "rejected"
        assert [(e.id, e.source) for e in await ledger(store, stage="refuse")] == [
            (entry.id, "work")
        ]
        pipeline.unregister_all()
        assert await pipeline.replay(prose) is None
        statuses = [
            (await pipeline.replay(entry, dry_run=dry)).status for dry in (True, False, False)
        ]
    assert statuses == ["stored", "stored", "repeated"]
    assert (await stored_titles(store), await ledger(store)) == (["a"], [prose])


async def test_requeue(store):
    """An entry's source goes into the inbox once, unless the rest of its batch is stored."""
    async with Pipeline(store) as pipeline:
        await pipeline.process("prose", CTX, claim=RecordingClaim(), source={"x": 1})
        await pipeline.process(reply("a") + CUT, CTX, source={"x": 2})
        await pipeline.process("no source", CTX)
    entries = await ledger(store)
    assert [await store.ledger.requeue(entry) for entry in entries * 2] == [1, 0, 0, 0, 0, 0]
    assert [m.body for m in (await store.inbox.claim()).messages] == [{"x": 1}]
    assert await ledger(store) == entries[1:]


async def test_replay_of_unfit_text(memory):
    """A refused reply, or the start of an oversized one, is not stored by a replay."""
    async with Pipeline(memory, max_reply_bytes=70_000) as pipeline:
        await pipeline.process(reply("a"), CTX, finish_reason="content_filter")
        await pipeline.process(reply("a b " * 500) * 40, CTX)
        assert [await pipeline.replay(entry) for entry in await ledger(memory)] == [None, None]


async def test_replay_into_a_hosts_store(memory):
    """What a replay drops has a claim id of its own when its turn comes."""

    async def keep_one(found, ctx):
        return found.drop(found.observations[1], "later") if found.observations[1:] else found

    async with Pipeline(host := MemoryStore(), ledger=memory) as pipeline:
        pipeline.register(refuse)
        await pipeline.process(batch("a", "b"), CTX, claim=RecordingClaim())
        pipeline.unregister_all()
        pipeline.register(keep_one)
        while entries := await ledger(memory):
            await pipeline.replay(entries[0])
    assert list({ctx.claim_id: titles(saved) for saved, ctx in host.saved}.values()) == [
        ["a"],
        ["b"],
    ]


async def test_retention(target):
    """Entries and claim ids are kept for good, unless a retention says otherwise."""

    async def visit(**keep):
        async with open_store(target, **keep) as store, Pipeline(store) as pipeline:
            before = len(await ledger(store))
            return before, (await pipeline.process("prose", CTX, claim=RecordingClaim())).status

    day = timedelta(days=1)
    assert [await visit(), await visit(keep_ledger=day, keep_settled=day)] == [
        (0, "unparsed"),
        (1, "repeated"),
    ]
    assert await visit(keep_ledger=timedelta()) == (0, "repeated")
    assert await visit(keep_settled=timedelta()) == (0, "unparsed")


async def test_opening_together(target):
    """Many may open an empty database at once."""

    async def visit(number):
        async with open_store(target) as store:
            await store.save(batch(number), CTX)

    async with anyio.create_task_group() as tasks:
        for number in "012345":
            tasks.start_soon(visit, number)
    assert sql(target, "SELECT count(*) FROM observations") == [(6,)]


async def refused(target, message):
    with pytest.raises(StoreError, match=message) as failure:
        async with open_store(target):
            pass
    return failure.value


async def test_newer_format(target):
    """A store from a newer version is refused untouched."""
    async with open_store(target):
        pass
    on_disk = not target.startswith("postgres")
    sql(
        target,
        "PRAGMA user_version = 99" if on_disk else "UPDATE writegate_format SET version = 99",
    )
    before = on_disk and Path(target).read_bytes()
    await refused(target, "format 99, written by a newer writegate")
    assert before == (on_disk and Path(target).read_bytes())


@pytest.mark.parametrize("mode", ["DELETE", "WAL", None])
async def test_foreign_file(tmp_path, mode):
    """Another program's file is refused, and neither it nor its folder changes."""
    path = tmp_path / "theirs.db"
    if mode:
        with closing(sqlite3.connect(path)) as db:
            db.executescript(f"PRAGMA journal_mode = {mode}; CREATE TABLE observations (x)")
    else:
        path.write_text("my notes\n" * 100)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    await refused(path, "not a writegate store")
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


async def test_file_is_private_and_in_wal_mode(tmp_path):
    """The file and its companions are readable by their owner only."""
    async with open_store(tmp_path / "m.db") as store:
        await store.save(batch("a"), CTX)
        assert [file.stat().st_mode & 0o777 for file in tmp_path.iterdir()] == [0o600] * 3


async def test_bad_targets(tmp_path):
    """A target that cannot be a store is named as such."""
    await refused(tmp_path, "is a folder")
    await refused(tmp_path / "absent" / "m.db", "cannot be created")
    await refused("mysql://me:hunter2@localhost/x", "^a store is a path")


async def test_foreign_table(postgres_url):
    """A table of the same name is left alone, and nothing is created beside it."""
    sql(postgres_url, "CREATE TABLE observations (x int)")
    await refused(postgres_url, "another program")
    assert sql(postgres_url, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == [(1,)]


@pytest.mark.parametrize("password", ["hunter2", "hun@ter2", "hun/ter2", "hunter2%zz", "hun?ter2"])
async def test_password_is_never_shown(postgres_url, password):
    """No error, nor its cause, quotes any part of the password."""
    need("psycopg")
    host = postgres_url.rpartition("@")[2].partition("/")[0]
    error = await refused(f"postgresql://nobody:{password}@{host}/absent", "(?i)postgresql")
    assert "ter2" not in f"{error} {error.__cause__} {error.__context__}"
    assert isinstance(error, StoreUnavailable) == (password == "hunter2")
