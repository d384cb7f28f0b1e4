import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.audit import stages
from tests.audit.claude_mem import DB, add, column, create, dump, files_holding
from tests.audit.stages import DEDUP, REDACT, configured
from tests.programs import installed
from tests.samples import SECRET, noise, sql

APPLY = ("clean", DB, "--apply", "--undo-file", "undo.json")
UNDO = ("clean", DB, "--undo", "undo.json")
FACTS = ["The cache key includes the locale", "Stale pages came from a shared key"]
KEY_BODY = noise(64)
KEY = f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{KEY_BODY}\n-----END RSA PRIVATE KEY-----"


@pytest.fixture
def db(cli):
    return create()


@pytest.fixture
def filled(db):
    """A secret in each kind of place, an exact repeat (3) and a near one (4)."""
    add("observations", title=f"Key {SECRET}", facts=[SECRET], metadata={"a": SECRET}, text=SECRET)
    for title in ("Cache fixed", "cache fixed.", "The cache is fixed"):
        add("observations", title=title, facts=FACTS, content_hash=title)
    add("session_summaries", notes=SECRET, files_read=[SECRET])
    add("user_prompts", prompt_text=f"Deploy with {SECRET} please")
    add("sdk_sessions", content_session_id="c2", user_prompt=SECRET)
    add("tool_uses", tool_response={"stdout": f"a\n{SECRET}\n"}, observation_id=3)


def test_dry_run(cli, filled):
    """It lists the secrets and the removals, writes nothing, and ends with the real command."""
    before = (sorted(Path().iterdir()), Path(DB).read_bytes())
    result = cli("clean", DB)
    assert (sorted(Path().iterdir()), Path(DB).read_bytes()) == before
    assert "tool_uses 1, tool_response.stdout: github_token" in result.out
    assert "To remove (1)\n  observations 3, Dedup: duplicate" in result.out
    assert result.out.endswith(f"writegate clean {DB} --apply\n")
    assert (result.status, SECRET[4:] in result.out) == (0, False)


def test_apply(cli, filled):
    """The secret's bytes go, the other rows keep their ids, and the index still finds them."""
    assert files_holding() == [DB]
    result = cli(*APPLY)
    assert (result.status, files_holding(), SECRET[4:] in result.out) == (0, [], False)
    assert column("observations", "id") == [1, 2, 4]
    assert column("user_prompts", "prompt_text") == ["Deploy with [REDACTED] please"]
    assert column("tool_uses", "observation_id") == [2]
    assert sql(DB, "SELECT rowid FROM observations_fts('locale')") == [(2,), (4,)]
    sql(DB, "INSERT INTO observations_fts (observations_fts, rank) VALUES ('integrity-check', 1)")
    assert sql(DB, "PRAGMA journal_mode") == [("wal",)]


def test_second_run(cli, filled):
    """It changes no row, and writes no undo file."""
    cli(*APPLY)
    before = dump()
    result = cli("clean", DB, "--apply")
    assert (dump(), list(Path().glob("*.undo-*"))) == (before, [])
    assert cli("audit", DB, "--json").rows[0]["secrets"] == []
    assert result.out.endswith("There is nothing to clean.\n")


def test_text_that_was_deleted_before(cli, db):
    """Freed pages, old segments of the index and a WAL that a crash has left are erased too."""
    crash = f"""
import os, sqlite3
db = sqlite3.connect("{DB}", isolation_level=None)
db.execute("PRAGMA secure_delete = OFF")
db.execute("INSERT INTO user_prompts (prompt_text) VALUES (?)", ["{SECRET} " * 500])
db.execute("PRAGMA wal_checkpoint")
db.execute("DELETE FROM user_prompts")
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", crash], check=True)
    assert files_holding() == [DB, f"{DB}-wal"]
    assert (cli(*APPLY).status, files_holding()) == (0, [])


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"out": f"a\n{SECRET}\tb", "n": 1.5}, {"out": "a\n[REDACTED]\tb", "n": 1.5}),
        ({"env": {"password": 'hun"ter\\22x'}}, {"env": {"password": "[REDACTED]"}}),
        ({"a": "<private>x", "b": "\ud83d"}, {"a": "[REDACTED]", "b": "\ud83d"}),
        ({"file": f"x\n{KEY}\ny"}, {"file": "x\n[REDACTED]\ny"}),
        ({SECRET: 1}, {"[REDACTED]": 1}),
        (f"a\n{SECRET}", "a\n[REDACTED]"),
    ],
    ids=["escapes", "by name", "open span", "private key", "as a key", "a string"],
)
@pytest.mark.parametrize("depth", [1, 2, 3])
def test_json_stays_json(cli, db, given, expected, depth):
    """Also in a string of other JSON."""
    for _ in range(depth):
        given = json.dumps(given)
    add("tool_uses", tool_input=given)
    cli(*APPLY)
    [found] = column("tool_uses", "tool_input")
    for _ in range(depth):
        found = json.loads(found)
    assert found == expected
    assert cli("audit", DB, "--json").rows[0]["findings"] == []


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"out": f"a\n{SECRET}\n{KEY}\nb"})[:-3] + "…[truncated: 99999 bytes]",
        json.dumps(json.dumps({"out": f"a\t{SECRET}\n{KEY}"}))[:-40] + "…[truncated: 99999 bytes]",
        f'{{"a": "{SECRET}", "a": 1}}',
        f'[1e999, "{SECRET}"]',
        "[" * 100 + f'"{SECRET}"' + "]" * 100,
    ],
    ids=["cut off", "cut off in a string", "repeated key", "huge number", "deep"],
)
def test_json_that_cannot_be_written_again(cli, db, text):
    """It is scrubbed as text."""
    add("tool_uses", tool_response=text)
    assert (cli(*APPLY).status, files_holding(), files_holding(KEY_BODY)) == (0, [], [])


@pytest.mark.parametrize("name", ["metadata", "facts"])
@pytest.mark.parametrize("text", ['[{"a": "KEY", "a": 1}]', '{"a": "KEY", "b": 1e999, "c": NaN}'])
def test_odd_json_of_an_observation(cli, db, name, text):
    """It is scrubbed as text too, so no secret is passed over and no number is changed."""
    add("observations", title="Odd", **{name: text.replace("KEY", SECRET)})
    cli(*APPLY)
    assert column("observations", name) == [text.replace("KEY", "[REDACTED]")]


def test_repeat_with_a_text_of_its_own(cli, db):
    """The stages do not see `text` beside a narrative, so such a row does not go unasked."""
    for text in ("One", "Two", "Two"):
        add("observations", title="Same", narrative="Same words", text=text)
    cli(*APPLY)
    assert column("observations", "text") == ["One", "Two"]


def test_odd_values_and_unknown_tables(cli, db):
    """Bytes, broken UTF-8 and tables without a key are cleaned, and come back as they were."""
    sql(DB, 'CREATE TABLE "new ""one""" (note, weight)')
    content = (b"\xff " + SECRET.encode()).hex()
    sql(
        DB,
        f'''INSERT INTO "new ""one""" VALUES (x'{content}', 1), (CAST(x'{content}' AS TEXT), 2)''',
    )
    sql(DB, "CREATE VIRTUAL TABLE loose USING fts5(body)")
    add("observations", text=f"old {SECRET}", facts="bare", metadata=f'["{SECRET}"]')
    query = 'SELECT typeof(note), hex(note) FROM "new ""one"""'
    before = (sql(DB, query), dump())
    assert "The virtual table loose." in cli(*APPLY).out
    clean = b"\xff [REDACTED]".hex().upper()
    assert (files_holding(), sql(DB, query)) == ([], [("blob", clean), ("text", clean)])
    row = sql(DB, "SELECT text, narrative, facts, metadata FROM observations")
    assert row == [("old [REDACTED]", None, "bare", '["[REDACTED]"]')]
    cli(*UNDO)
    assert (sql(DB, query), dump()) == before


def test_hashes(cli, db):
    """No hash of a secret is left, and rows that now say the same still have hashes apart."""
    for number in (1, 2):
        title = f"Key {SECRET[:-1]}{number}"
        add("observations", title=title, facts=[FACTS[number - 1]], content_hash=f"old{number}")
    add("tool_uses", tool_input=SECRET, content_hash="old")
    cli(*APPLY)
    hashes = column("observations", "content_hash") + column("tool_uses", "content_hash")
    assert ([len(each) for each in hashes], len(set(hashes))) == ([16] * 3, 3)


def test_uploads_that_wait(cli, db):
    """A sealed upload is withdrawn, and its row gets a revision that the service has not seen."""
    add("user_prompts", prompt_text=SECRET)
    sealed = {"body": {"text": SECRET}, "operation_sha256": "x"}
    add("sync_content_outbox", kind="prompt", origin_local_id="1", entity_rev="4", **sealed)
    add("sync_content_outbox", kind="prompt", origin_local_id="2", entity_rev="1", body="{}")
    add("sync_outbox", op_uuid="old", canonical_body={"text": SECRET}, **sealed)
    before = dump()
    cli(*APPLY)
    assert (files_holding(), column("sync_content_outbox", "id")) == ([], [2])
    assert column("user_prompts", "sync_rev") == ["5"]
    query = "SELECT op_uuid = 'old', canonical_body, operation_sha256 FROM sync_outbox"
    assert sql(DB, query) == [(0, None, None)]
    cli(*UNDO)
    assert dump() == before


def test_rows_that_refer_to_a_removed_one(cli, filled):
    """They follow their foreign key, and come back with it."""
    for name, action in (("votes", "CASCADE"), ("links", "SET NULL")):
        reference = f"o REFERENCES observations ON DELETE {action}"
        sql(DB, f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, {reference})")
        sql(DB, f"INSERT INTO {name} (o) VALUES (2), (3)")
    cli(*APPLY)
    assert (column("votes", "o"), column("links", "o")) == ([2], [2, None])
    cli(*UNDO)
    assert (column("votes", "o"), column("links", "o")) == ([2, 3], [2, 3])


def test_index_that_has_lost_a_row(cli, filled):
    """Its triggers would fail on that row, so it is built anew first."""
    sql(DB, "INSERT INTO observations_fts (observations_fts) VALUES ('delete-all')")
    assert (cli(*APPLY).status, files_holding()) == (0, [])


def test_what_the_chain_drops(cli, db):
    """Observations, summaries and single facts go, and a tool call is left without its link."""
    add("observations", title="gossip")
    add("observations", title="Cache", facts=["true", "gossip"])
    add("session_summaries", notes="gossip")
    add("tool_uses", observation_id=1)
    assert "1 changed, 2 removed" in cli(*APPLY, *configured(stages.DropsGossip)).out
    assert (column("observations", "facts"), column("session_summaries", "id")) == (
        ['["true"]'],
        [],
    )
    assert column("tool_uses", "observation_id") == [None]


@pytest.mark.parametrize(
    "chain", [(REDACT, stages.Crashes, DEDUP), (stages.Crashes, DEDUP, REDACT)]
)
def test_failing_stage(cli, filled, chain):
    """Nothing is removed, all is still scrubbed, and the exit status tells."""
    result = cli(*APPLY, *configured(*chain))
    assert (result.status, column("observations", "id"), files_holding()) == (1, [1, 2, 3, 4], [])
    assert result.complaints == ["writegate: a stage failed on 5 of the records, which are kept"]


def test_failing_scrubber(cli, db):
    """The row stays, with what the other scrubbers could take out of it."""
    add("observations", title=f"poison {SECRET}")
    add("observations", title=f"poison {SECRET}")
    result = cli(*APPLY, *configured(stages.CannotScrub, REDACT, DEDUP))
    assert (result.status, column("observations", "title")) == (1, ["poison [REDACTED]"] * 2)


def test_stage_that_splits(cli, db):
    """A row has no room for two records, so it keeps all that it says."""
    add("observations", title="Cache", facts=FACTS)
    cli(*APPLY, *configured(stages.Splits))
    assert column("observations", "facts") == [json.dumps(FACTS)]


def test_near_repeats_stay_whatever_the_config(cli, filled):
    """Without a terminal nobody has chosen. An exact repeat of one still goes."""
    add("observations", title="The cache is fixed", facts=FACTS)
    cli(*APPLY, *configured({"class": DEDUP, "kwargs": {"near": "drop"}}))
    assert column("observations", "id") == [1, 2, 4]


def test_open_database(cli, filled):
    """Even an idle connection stops a cleaning and its undoing, but not a dry run."""
    with closing(sqlite3.connect(DB)) as worker:
        worker.execute("SELECT * FROM observations").fetchall()
        results = [cli(*APPLY), cli(*UNDO), cli("clean", DB)]
    assert [result.status for result in results] == [1, 1, 0]
    assert "is open in a running program; close Claude Code" in results[0].complaints[0]
    assert (files_holding(), Path("undo.json").exists()) == ([DB], False)


def test_worker_that_has_lost_its_lock(cli, filled):
    """Reading its own file, as for a backup, drops a process's locks on it. It is still noticed."""
    worker = f"""
import pathlib, sqlite3
db = sqlite3.connect("{DB}")
db.execute("SELECT * FROM observations").fetchall()
pathlib.Path("{DB}").read_bytes()
input("ready")
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", worker], **pipes) as process:
        process.stdout.read(len("ready"))
        result = cli(*APPLY)
        process.communicate(b"\n")
    assert ("is open in a running program" in result.err, files_holding()) == (True, [DB])


def test_pid_file(cli, filled):
    """A live worker stops a cleaning. A dead one does not, nor a pid that is another's by now."""

    def status(content):
        Path("worker.pid").write_text(content)
        return cli("clean", DB, "--apply").status

    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    assert (status(json.dumps({"pid": os.getpid()})), files_holding()) == (1, [DB])
    stale = [json.dumps({"pid": ended.pid}), '{"pid": 0}', "[]", "{"]
    if sys.platform == "linux":
        stale.append(json.dumps({"pid": os.getpid(), "startToken": "1"}))
    assert {status(content) for content in stale} == {0}


KILLED = """
import os, signal, sqlite3, sys
from writegate._cli import main

def connect(*args, real=sqlite3.connect, **kwargs):
    def trace(statement):
        if statement.startswith(sys.argv[0]) and os.path.exists("undo.json") == is_late:
            os.kill(os.getpid(), signal.SIGKILL)
    connection = real(*args, **kwargs)
    connection.set_trace_callback(trace)
    return connection

sys.argv.pop(0)
is_late = not sys.argv[0].startswith("UPDATE")
sqlite3.connect = connect
main()
"""


@pytest.mark.parametrize(
    ("statement", "is_done"),
    [('UPDATE "user_prompts"', False), ("COMMIT", False), ("VACUUM", True), ("PRAGMA wal_", True)],
)
def test_kill(cli, filled, statement, is_done):
    """Every row is cleaned or none is, and the next run finishes the work."""
    before = dump()
    done = subprocess.run([sys.executable, "-c", KILLED, statement, *APPLY], capture_output=True)
    assert done.returncode == -signal.SIGKILL
    secrets = cli("audit", DB, "--json").rows[0]["secrets"]
    assert len(secrets) == (0 if is_done else 9)
    assert (cli("clean", DB, "--apply").status, files_holding()) == (0, [])
    [undo, *_] = [*Path().glob("*.undo-*"), "undo.json"]
    cli("clean", DB, "--undo", undo)
    assert dump() == before


def test_journal_of_a_crash(cli, filled):
    """A backup has no WAL. Its half-written file is rolled back, and its journal goes."""
    crash = f"""
import os, sqlite3
db = sqlite3.connect("{DB}", isolation_level=None)
db.executescript("PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1")
db.executescript("BEGIN; DROP TABLE observations")
db.execute("INSERT INTO tool_uses (cwd) VALUES (zeroblob(1000000))")
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", crash], check=True)
    assert f"{DB}-journal" in files_holding()
    assert (cli(*APPLY).status, files_holding(), column("observations", "id")) == (0, [], [1, 2, 4])


def test_undo_file(cli, filled):
    """It is private, says what it holds, and is never overwritten."""
    result = cli("clean", DB, "--apply")
    [path] = Path().glob(f"{DB}.undo-*.json")
    assert (path.stat().st_mode & 0o777, "holds the secrets" in result.out) == (0o600, True)
    assert "holds the secrets" in path.read_text().splitlines()[1]
    assert result.out.endswith(f"--undo {path.absolute()}\n")
    add("user_prompts", prompt_text=SECRET)
    for name in (path, "missing/undo.json"):
        assert (cli("clean", DB, "--apply", "--undo-file", name).status, files_holding()) == (
            2,
            [DB],
        )
    assert f"earlier undo files: {path.absolute()}" in cli("clean", DB, "--apply").out
    assert len(list(Path().glob("*.undo-*"))) == 2


def test_undo_file_that_cannot_be_written(cli, filled, monkeypatch):
    """Nothing is changed, and no half of it is left."""

    def full(_):
        raise OSError(28, "No space left on device")

    before = dump()
    monkeypatch.setattr(os, "fsync", full)
    assert cli(*APPLY).complaints == ["writegate: undo.json: No space left on device"]
    assert (dump(), Path("undo.json").exists()) == (before, False)


def test_undo(cli, filled):
    """All rows are back and can be found, and a second undo finds nothing to do."""
    before = dump()
    cli(*APPLY)
    assert (cli(*UNDO).status, dump()) == (0, before)
    assert sql(DB, "SELECT rowid FROM observations_fts('locale')") == [(2,), (3,), (4,)]
    again = cli(*UNDO).out
    assert ("nothing to restore" in again, "Left as" in again, dump()) == (True, False, before)


def test_undo_spares_what_is_newer(cli, filled):
    """New, edited and deleted rows stay so, and a row follows its session's new id."""
    cli(*APPLY)
    add("observations", title="New")
    sql(DB, "UPDATE user_prompts SET prompt_text = 'edited'")
    sql(DB, "DELETE FROM session_summaries")
    for table in ("sdk_sessions", "observations"):
        sql(DB, f"UPDATE {table} SET memory_session_id = 'm2' WHERE memory_session_id = 'm1'")
    result = cli(*UNDO)
    assert "(2)\n  session_summaries 1\n  user_prompts 1\n" in result.out
    assert sql(DB, "SELECT id, memory_session_id FROM observations WHERE id > 2 ORDER BY id") == [
        (3, "m2"),
        (4, "m2"),
        (5, "m2"),
    ]
    assert column("user_prompts", "prompt_text") == ["edited"]


def test_undo_without_the_session(cli, filled):
    """A removed row does not come back as an orphan."""
    cli(*APPLY)
    sql(DB, "DELETE FROM sdk_sessions")
    assert "observations 3" in cli(*UNDO).out
    assert (column("observations", "id"), column("tool_uses", "observation_id")) == ([1, 2, 4], [2])


def test_wrong_undo(cli, filled):
    """Another database, a new one at the same path, and a file that is not whole are refused."""
    cli(*APPLY)
    content = Path("undo.json").read_text()
    [complaint] = cli("clean", create("other.db"), "--undo", "undo.json").complaints
    assert "was written for claude-mem's database" in complaint
    for broken, problem in [
        (content[:-20], "not a whole undo file"),
        (content.replace("Deploy", "deploy"), "damaged"),
        (content.replace('"writegate_undo": 1', '"writegate_undo": 2'), "newer writegate"),
    ]:
        Path("broken.json").write_text(broken)
        assert problem in cli("clean", DB, "--undo", "broken.json").complaints[0]
    Path(DB).unlink()
    create(made="2031-01-01")
    assert (cli(*UNDO).status, files_holding()) == (1, [])
    assert cli(*UNDO, "--config", "gate.json").status == 2


def test_other_databases(cli):
    """Another program's is left as it is, and a damaged one is no clean memory."""
    sql("other.db", "CREATE TABLE notes (text)")
    before = Path("other.db").read_bytes()
    assert "neither claude-mem nor" in cli("clean", "other.db", "--apply").complaints[0]
    assert Path("other.db").read_bytes() == before
    Path(DB).write_bytes(Path(create()).read_bytes()[:9000])
    results = [cli("audit", DB), cli("clean", DB), cli(*APPLY)]
    assert [(result.status, result.out) for result in results] == [(1, "")] * 3


def test_copies(cli, filled):
    """Those that exist are named with what to do, and the others as absent."""
    assert "No sign here of: Chroma, cloud sync, logs, backups, corpora." in cli("clean", DB).out
    for name in ("chroma", "logs", "backups"):
        Path(name).mkdir()
    Path(f"{DB}.bak").touch()
    Path("writegate/waiting/7").mkdir(parents=True)
    Path("writegate/waiting/7/000000001.json").touch()
    Path("settings.json").write_text('{"env": {"CLAUDE_MEM_CLOUD_SYNC_TOKEN": "t"}}')
    copies = {each["what"]: each["advice"] for each in cli("audit", DB, "--json").rows[0]["copies"]}
    assert str(Path("waiting/7")) in copies["the gate's waiting work"]
    assert "chroma-sync-state.json" in copies["Chroma"]
    assert (f"{DB}.bak" in copies["backups"], "Delete" in copies["logs"]) == (True, True)
    assert "cloud sync: The sync service" in cli(*APPLY).out
    Path("settings.json").write_text('{"CLAUDE_MEM_CHROMA_MODE": "remote"}')
    assert "on your Chroma server" in cli("clean", DB).out


def test_real_schema(cli, tmp_path):
    """In a database that claude-mem made, a cleaned row has the hash that it would give it."""
    module = installed.MODULES / "claude-mem/plugin/sqlite/SessionStore.js"
    installed.need_programs(installed.BUN, module)

    def store(key):
        record = {"type": "discovery", "title": f"Key {key}", "narrative": "é", "subtitle": None}
        record |= dict.fromkeys(("facts", "concepts", "files_read", "files_modified"), ())
        Path("store.js").write_text(f"""
            const store = new (require({json.dumps(str(module))}).SessionStore)("{DB}");
            const session = store.createSDKSession("c1", "shop", "{key}");
            store.ensureMemorySessionIdRegistered(session, "m1");
            store.saveUserPrompt("c1", "{key}".length, "{key}", session);
            store.upsertToolUse({{toolUseId: "{len(key)}", contentSessionId: "c1", project: "shop",
                toolName: "Read", toolInput: "{{}}", toolResponse: JSON.stringify(["{key}"])}});
            store.storeObservations("m1", "shop", [{json.dumps(record)}], null);
        """)
        with installed.only_loopback():
            command = [installed.BUN, "--no-install", "store.js"]
            subprocess.run(command, env=installed.environment(tmp_path), check=True)

    store(SECRET)
    assert (cli(*APPLY).status, files_holding()) == (0, [])
    store("[REDACTED]")
    assert column("observations", "title") == ["Key [REDACTED]"]
    assert len(set(column("tool_uses", "content_hash"))) == 1
