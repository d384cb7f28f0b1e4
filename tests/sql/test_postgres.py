"""What is particular to a PostgreSQL server, its settings and its poolers."""

import anyio
import pytest

from tests import servers
from tests.conftest import need, server
from tests.samples import CTX, batch, context, sql, stored_titles
from writegate import Message, StoreError, StoreUnavailable, open_store
from writegate._sql.opening import open_existing

need("psycopg")
pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def refusal(url):
    with pytest.raises(StoreError) as failure:
        async with open_store(url):
            pass
    return failure.value


async def test_connection_that_turned_read_only(postgres_url):
    """The refused write is an outage, and the next one gets a new connection."""
    database = postgres_url.rpartition("/")[2]
    async with open_store(postgres_url):
        pass
    sql(postgres_url, f"ALTER DATABASE {database} SET default_transaction_read_only = on")
    async with open_store(postgres_url) as store:
        writable = f"{postgres_url}?options=-cdefault_transaction_read_only%3Doff"
        sql(writable, f"ALTER DATABASE {database} RESET ALL")
        with pytest.raises(StoreUnavailable, match="read-only"):
            await store.save(batch("a"), CTX)
        await store.save(batch("b"), CTX)
        assert await stored_titles(store) == ["b"]


@pytest.mark.parametrize("encoding", ["LATIN1", "WIN1252"])
async def test_narrow_encoding(postgres, encoding):
    """A database that cannot hold all text is refused, and nothing is made in it."""
    with postgres.database(encoding) as url:
        assert f"has the encoding {encoding}" in str(await refusal(url))
        assert sql(url, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == [(0,)]


async def test_old_store_in_a_narrow_encoding(postgres, monkeypatch):
    """What such a database already holds can still be read."""
    with postgres.database("LATIN1") as url:
        with monkeypatch.context() as as_released:
            as_released.setattr("writegate._sql.postgres._FULL_ENCODINGS", ["LATIN1"])
            async with open_store(url) as store:
                await store.save(batch("café"), CTX)
        async with open_existing(url, read_only=True) as store:
            assert await stored_titles(store) == ["café"]
            with pytest.raises(StoreError, match="read-only"):
                await store.save(batch("b"), CTX)


async def test_sql_ascii(postgres):
    """A database that converts nothing holds and finds any text."""
    with postgres.database("SQL_ASCII") as url:
        async with open_store(url) as store:
            await store.save(batch("a → 数据库"), CTX)
            assert [found.record.title for found in await store.search("数据")] == ["a → 数据库"]


@pytest.mark.parametrize("options", ["-csearch_path%3Dgate", "--search-path%3Dgate,%5C%20public"])
async def test_schema_through_pgbouncer(postgres_url, options):
    """The URL's `options` select a schema also behind a pooler that refuses that parameter."""
    sql(postgres_url, "CREATE SCHEMA gate")
    with server(servers.pgbouncer(postgres_url)) as pooled:
        async with open_store(f"{pooled}?options={options}") as store:
            await store.save(batch("a"), CTX)
            assert await stored_titles(store) == ["a"]
    assert sql(postgres_url, "SELECT title FROM gate.observations") == [("a",)]


async def test_other_options_reach_the_server(postgres_url):
    """A setting that writegate does not make itself is passed on."""
    options = "-c%20search_path%3Dpublic%20-c%20no_such_setting%3D1"
    assert "no_such_setting" in str(await refusal(f"{postgres_url}?options={options}"))


@pytest.mark.parametrize(
    ("ending", "complaint"),
    [
        ("me:hunter2@127.0.0.1:1/db?sslmode=disable&schema=x", "unknown parameter 'schema'"),
        ("me@127.0.0.1:1/db?password=hun&ter2=x", "unknown parameter after its password"),
        ("me:hun/a?ter2=x@127.0.0.1:1/db", "percent-encoded"),
    ],
)
async def test_unknown_parameter(ending, complaint):
    """An unknown parameter is named, unless it may be a piece of the password."""
    error = await refusal(f"postgresql://{ending}")
    assert complaint in str(error)
    assert "ter2" not in f"{error} {error.__cause__} {error.__context__}"


async def inbox_rows_read(url):
    """A backend reports its counts as it ends."""
    others = """SELECT pid FROM pg_stat_activity WHERE datname = current_database()
                AND backend_type = 'client backend' AND pid <> pg_backend_pid()"""
    while sql(url, others):
        await anyio.sleep(0.01)
    counts = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'inbox'"
    [(count,)] = sql(url, counts)
    return count


async def test_hot_session(postgres_url):
    """Claiming and confirming a small session reads none of another session's backlog."""
    async with open_store(postgres_url) as store:
        await store.inbox.enqueue(*(Message(str(n), context("hot"), "w") for n in range(5000)))
        await store.inbox.enqueue(*(Message(str(n), context(f"s{n}"), "w") for n in range(3)))
    sql(postgres_url, "ANALYZE inbox")
    before = await inbox_rows_read(postgres_url)
    async with open_store(postgres_url) as store:
        for _ in range(4):
            claim = await store.inbox.claim()
            await claim.confirm()
    assert await inbox_rows_read(postgres_url) - before < 100
    assert sql(postgres_url, "SELECT count(*) FROM lanes") == [(1,)]
