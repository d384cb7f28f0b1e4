import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.audit import stages
from tests.audit.claude_mem import files_holding
from tests.audit.stages import DEDUP, REDACT, configured
from tests.samples import ROOT, SECRET, event, sql, write_events
from writegate._audit.memories.store import Store

FACTS = ["The cache key includes the locale", "Stale pages came from a shared key"]
TABLES = ("batches", "observations", "summaries", "unique_keys", "ledger", "inbox")


def dump(target):
    return {table: sql(target, f"SELECT * FROM {table} ORDER BY 1") for table in TABLES}


def apply(cli, target, *words):
    return cli("clean", target, "--apply", "--undo-file", "undo.json", *words)


def undo(cli, target):
    return cli("clean", target, "--undo", "undo.json")


def run(cli, target, *events, words=()):
    return cli("run", write_events("in.jsonl", *events), "--store", target, "--json", *words)


def found(cli, target, word):
    return len(cli("search", word, "--store", target, "--json").rows)


@pytest.fixture
def filled(cli, target):
    """A secret in every table that holds text. Row 4 repeats row 3, and row 5 nearly does."""
    flag = {"code": "note", "detail": SECRET}
    secret = {"title": f"Key {SECRET}", "facts": [SECRET], "metadata": {"a": SECRET}}
    titles = ("Cache fixed", "cache fixed.", "The cache is fixed")
    repeats = [{"title": title, "facts": FACTS} for title in titles]
    run(
        cli,
        target,
        event(
            "", observations=[{**secret, "flags": [flag]}], summary={"notes": SECRET}, cwd=SECRET
        ),
        event("", observations=repeats),
        {"project": "shop", "session": "s1", "reply": f"Hello {SECRET}", "agent_name": SECRET},
    )
    cli("enqueue", write_events("in.jsonl", event(SECRET, scope="subagent")), "--store", target)
    return target


def test_apply(cli, filled):
    """No table, index or file holds the secret, and the store goes on working."""
    before = dump(filled)
    places = {each["table"] for each in cli("audit", filled, "--json").rows[0]["secrets"]}
    assert places == set(TABLES) - {"unique_keys"}
    assert (cli("clean", filled).status, dump(filled)) == (0, before)
    assert apply(cli, filled).status == 0
    assert (SECRET[4:] in str(dump(filled)), files_holding(path=filled)) == (False, [])
    assert [row[0] for row in dump(filled)["observations"]] == [1, 3, 5]
    assert (found(cli, filled, SECRET), found(cli, filled, "locale")) == (0, 2)
    assert cli("ledger", "list", "--store", filled, "--json").rows[0]["text"] == "Hello [REDACTED]"
    assert cli("work", "--drain", "--store", filled).status == 0
    assert found(cli, filled, "redacted") == 3


def test_second_run(cli, filled):
    """Only the near repeat is left to say."""
    apply(cli, filled)
    before = dump(filled)
    assert "There is nothing to clean." in cli("clean", filled, "--apply").out
    codes = [each["code"] for each in cli("audit", filled, "--json").rows[0]["findings"]]
    assert (dump(filled), codes) == (before, ["near_duplicate"])


def test_undo(cli, filled):
    """Every row is as it was, and is found again."""
    before = dump(filled)
    apply(cli, filled)
    assert (undo(cli, filled).status, dump(filled)) == (0, before)
    assert (found(cli, filled, SECRET), found(cli, filled, "locale")) == (2, 3)
    assert "nothing to restore" in undo(cli, filled).out


def test_undo_spares_what_is_newer(cli, filled):
    """A new record stays, and neither a settled message nor an erased batch comes back."""
    apply(cli, filled)
    cli("work", "--drain", "--store", filled)
    sql(filled, "DELETE FROM observations WHERE batch = 3")
    sql(filled, "DELETE FROM batches WHERE id = 3")
    assert "(2)\n  observations 4\n  inbox 1\n" in undo(cli, filled).out
    titles = sql(filled, "SELECT title FROM observations ORDER BY id")
    assert titles == [(f"Key {SECRET}",), ("[REDACTED]",)]


def test_unique_keys(cli, target):
    """A key follows a removed repeat to the row that stays, and goes with any other removal."""
    dedup = configured(DEDUP)
    run(cli, target, event("Cache fixed"))
    sql(target, "UPDATE observations SET title = 'later'")
    run(cli, target, event("Cache fixed", id="2"), event("gossip"), event(SECRET), words=dedup)
    sql(target, "UPDATE observations SET title = 'Cache fixed' WHERE id = 1")
    before = dump(target)
    apply(cli, target, *configured(REDACT, DEDUP, stages.DropsGossip))
    owners = sql(target, "SELECT observation FROM unique_keys ORDER BY 1")
    assert owners == [(1,), (4,), (4,)]
    undo(cli, target)
    assert dump(target) == before


def test_gated_store_is_clean(cli):
    """What the same stages have let in, and what they put in the ledger, needs no cleaning."""
    config = configured(REDACT, DEDUP)
    cli("run", ROOT / "docs/examples/replies.jsonl", *config)
    assert "0 to change, 0 to remove" in cli("clean", "writegate.db", *config).out


def test_odd_rows(cli):
    """A column that is not the JSON it should be is still scrubbed."""
    run(cli, "m.db", event("a"))
    sql("m.db", f"UPDATE batches SET context = 'by hand {SECRET}'")
    sql("m.db", f"UPDATE observations SET facts = 'by hand {SECRET}'")
    assert (apply(cli, "m.db").status, files_holding(path="m.db")) == (0, [])


def test_reason_in_the_ledger(cli, filled):
    """A stage may have quoted a record in its reason, which has a column of its own."""
    sql(filled, f"UPDATE ledger SET reason = 'bad: {SECRET}'")
    before = dump(filled)
    apply(cli, filled)
    assert set(sql(filled, "SELECT reason FROM ledger")) == {("bad: [REDACTED]",)}
    undo(cli, filled)
    assert dump(filled) == before


def test_format_1(cli):
    """A store of the older format is cleaned as it is, so that older workers can still open it."""
    Path("old.db").write_bytes((ROOT / "tests/data/format-1.db").read_bytes())
    sql("old.db", f"UPDATE observations SET subtitle = '{SECRET}'")
    assert (apply(cli, "old.db").status, files_holding(path="old.db")) == (0, [])
    assert sql("old.db", "PRAGMA user_version") == [(1,)]


def test_open_file(cli):
    """A SQLite store that another program has open is refused."""
    run(cli, "m.db", event(SECRET))
    with closing(sqlite3.connect("m.db")) as worker:
        worker.execute("SELECT * FROM inbox").fetchall()
        [complaint] = apply(cli, "m.db").complaints
    assert "stop its workers and gates first" in complaint


def test_worker_on_a_server(cli, postgres_url):
    """A live lease refuses the cleaning, and no output holds the URL."""
    cli("enqueue", write_events("in.jsonl", event(SECRET)), "--store", postgres_url)
    sql(postgres_url, "UPDATE lanes SET lease = 'x', ready_at = ready_at + 600")
    assert "a worker is running" in apply(cli, postgres_url).complaints[0]
    assert cli("audit", postgres_url).out.endswith('writegate clean "$STORE_URL"\n')
    sql(postgres_url, "UPDATE lanes SET ready_at = 0")
    assert cli("clean", postgres_url, "--apply").status == 0
    [path] = Path().glob("writegate.undo-*")
    assert json.loads(path.read_text())["source"].startswith("the schema ")


@pytest.mark.parametrize(
    ("statement", "status"), [("DELETE FROM inbox", 0), ("UPDATE ledger SET content = '{}'", 1)]
)
def test_written_meanwhile(cli, postgres_url, monkeypatch, statement, status):
    """A server is judged without locks: a row that went is passed over, and an edit stops all."""
    chat = {"project": "p", "session": "s", "reply": f"Hello {SECRET}"}
    run(cli, postgres_url, event(SECRET), chat)
    cli("enqueue", write_events("in.jsonl", event(SECRET, id="new")), "--store", postgres_url)
    mend = Store.mend
    monkeypatch.setattr(Store, "mend", lambda *args: (sql(postgres_url, statement), mend(*args)))
    assert apply(cli, postgres_url).status == status
    assert (SECRET in str(dump(postgres_url))) is bool(status)


def test_no_store(cli, postgres_url):
    """An empty database and another kind of URL are errors."""
    assert "is not a writegate store" in cli("clean", postgres_url).complaints[0]
    assert "a path or a postgresql:// URL" in cli("clean", "mysql://localhost/a").complaints[0]
