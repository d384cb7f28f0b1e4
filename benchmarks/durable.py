"""From a reply to a durable, searchable commit, beside plain loops on the same databases."""

import itertools
import json
import multiprocessing
import sqlite3
import time
from contextlib import closing

import anyio
import attrs
import psycopg

from benchmarks import corpus
from benchmarks.measure import CTX, Claim, Row, Timer, log_as_json, race
from tests.servers import postgres
from writegate import Batch, Message, Pipeline, Worker, open_store, parse_reply

COLUMNS = "type, title, subtitle, narrative, facts, concepts, files_read, files_modified"


def columns(o):
    lists = (o.facts, o.concepts, o.files_read, o.files_modified)
    return (o.type, o.title, o.subtitle, o.narrative, *map(json.dumps, lists))


def body(o):
    return "\n".join(
        (o.subtitle, o.narrative, *o.facts, *o.concepts, *o.files_read, *o.files_modified)
    )


async def load(gate, replies, sessions, latencies=None):
    """Each session sends its replies one after the other."""

    async def session(number):
        ctx = attrs.evolve(CTX, content_session_id=f"s{number}")
        for at in range(number, len(replies), sessions):
            claim, start = Claim(f"m{at}"), time.perf_counter()
            outcome = await gate.process(replies[at], ctx, claim=claim)
            assert (outcome.status, claim.confirmed) == ("stored", 1)
            if latencies is not None:
                latencies.append(time.perf_counter() - start)

    async with anyio.create_task_group() as tasks:
        for number in range(sessions):
            tasks.start_soon(session, number)


def check_sqlite(path, batches):
    word = batches[0].observations[0].narrative.split()[0]
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT count(*) FROM observations").fetchone() == (3 * len(batches),)
        assert db.execute("SELECT 1 FROM search WHERE search MATCH ?", [f'"{word}"']).fetchone()


async def sqlite(folder):
    batches = corpus.batches(1024)
    replies = [corpus.render(batch) for batch in batches]
    paths = (folder / f"durable-{number}.db" for number in itertools.count())

    async def plain():
        with closing(sqlite3.connect(path := next(paths), isolation_level=None)) as db:
            db.executescript(f"""
                PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
                CREATE TABLE observations (id INTEGER PRIMARY KEY, project, session, {COLUMNS});
                CREATE VIRTUAL TABLE search USING fts5 (title, body, content = '');
            """)
            with Timer(len(batches)) as timer:
                for batch in batches:
                    db.execute("BEGIN IMMEDIATE")
                    for o in batch.observations:
                        sql = "INSERT INTO observations VALUES (NULL,'shop','s1',?,?,?,?,?,?,?,?)"
                        row = db.execute(sql, columns(o)).lastrowid
                        sql = "INSERT INTO search (rowid, title, body) VALUES (?,?,?)"
                        db.execute(sql, (row, o.title, body(o)))
                    db.execute("COMMIT")
        check_sqlite(path, batches)
        return timer

    def ours(sessions):
        async def contestant():
            async with open_store(path := next(paths)) as store, Pipeline(store) as gate:
                with Timer(len(replies)) as timer:
                    await load(gate, replies, sessions)
            check_sqlite(path, batches)
            return timer

        return contestant

    times = await race(3, many=ours(64), plain=plain, one=ours(1))
    peer = "a plain sqlite3 loop"
    return [
        Row("reply to commit, SQLite, 64 sessions", peer, times["many"], times["plain"], 1 / 2.5),
        Row("reply to commit, SQLite, one session", peer, times["one"], times["plain"], 1 / 0.6),
    ]


def in_two_processes(work, url, size, count):
    """The clock runs from when both have started and connected until both are done."""
    context = multiprocessing.get_context("spawn")
    barrier = context.Barrier(3, timeout=120)
    workers = [context.Process(target=work, args=(url, size, barrier)) for _ in range(2)]
    for worker in workers:
        worker.start()
    barrier.wait()
    with Timer(count) as timer:
        barrier.wait()
    for worker in workers:
        worker.join()
    with psycopg.connect(url) as db:
        counts = "SELECT (SELECT count(*) FROM search), (SELECT count(*) FROM inbox)"
        assert db.execute(counts).fetchone() == (3 * count, 0)
    return timer


def our_worker(url, size, barrier):
    async def observer(messages):
        return "\n".join(message.body for message in messages)

    async def work():
        log_as_json()
        async with open_store(url) as store, Pipeline(store) as gate:
            barrier.wait()
            await Worker(gate, observer if size > 1 else None, batch_size=size, concurrency=32).run(
                drain=True
            )
            barrier.wait()

    anyio.run(work)


def plain_worker(url, size, barrier):
    with psycopg.connect(url) as db, db.cursor() as cursor:
        barrier.wait()
        while session := db.execute(
            "SELECT id FROM sessions WHERE EXISTS (SELECT FROM inbox WHERE session = sessions.id)"
            " LIMIT 1 FOR UPDATE SKIP LOCKED"
        ).fetchone():
            claimed = db.execute(
                "DELETE FROM inbox WHERE seq IN (SELECT seq FROM inbox WHERE session = %s"
                " ORDER BY seq LIMIT %s) RETURNING seq, reply",
                (session[0], size),
            )
            batch = Batch(o for _, r in sorted(claimed) for o in parse_reply(r).observations)
            cursor.executemany(
                f"WITH new AS (INSERT INTO observations ({COLUMNS})"
                " VALUES (%s,%s,%s,%s,%s,%s,%s,%s) RETURNING id, title)"
                " INSERT INTO search SELECT id, setweight(to_tsvector('simple', title), 'A')"
                " || to_tsvector('simple', %s) FROM new",
                [(*columns(o), body(o)) for o in batch.observations],
            )
            db.commit()
        barrier.wait()


async def postgresql():
    replies, rows = [corpus.render(batch) for batch in corpus.batches(1024)], []
    with postgres() as server:
        for size in (1, 16):

            async def ours(size=size):
                with server.database() as url:
                    async with open_store(url) as store:
                        contexts = [
                            attrs.evolve(CTX, content_session_id=f"s{n}") for n in range(64)
                        ]
                        await store.inbox.enqueue(
                            *(Message(str(n), contexts[n % 64], r) for n, r in enumerate(replies))
                        )
                    return in_two_processes(our_worker, url, size, len(replies))

            async def plain(size=size):
                with server.database() as url:
                    with psycopg.connect(url) as db:
                        db.execute(f"""
                            CREATE TABLE sessions AS SELECT generate_series(0, 63) AS id;
                            CREATE TABLE inbox (seq serial PRIMARY KEY, session int, reply text);
                            CREATE INDEX ON inbox (session, seq);
                            CREATE TABLE observations (
                                id bigserial PRIMARY KEY, {COLUMNS.replace(",", " text,")} text);
                            CREATE TABLE search (id bigint PRIMARY KEY, words tsvector);
                            CREATE INDEX ON search USING gin (words);
                        """)
                        db.cursor().executemany(
                            "INSERT INTO inbox (session, reply) VALUES (%s, %s)",
                            [(n % 64, reply) for n, reply in enumerate(replies)],
                        )
                        db.execute("ANALYZE")
                    return in_two_processes(plain_worker, url, size, len(replies))

            times = await race(3, ours=ours, plain=plain)
            work = f"PostgreSQL worker, two processes, claiming {size}"
            rows.append(Row(work, "a plain psycopg loop", *times.values(), 1 / 0.8))
    return rows
