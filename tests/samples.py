"""Small records, and ways to look at what became of them."""

import json
import sqlite3
import string
import sys
from contextlib import closing
from pathlib import Path
from random import Random

from writegate import Batch, Context, Observation

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "writegate"]
QUOTA = "You've hit your weekly limit · resets Mon 12:00am"
CUT = "<observation><title>Cut of"


def context(session="s1", scope="lead", project="shop", **fields):
    return Context(project, session, scope, **fields)


CTX = context()


def batch(*titles):
    return Batch([Observation(title=title) for title in titles])


def reply(*titles):
    return "".join(f"<observation><title>{title}</title></observation>" for title in titles)


def titles(found):
    return [observation.title for observation in found.observations]


def event(title, **fields):
    return {"project": "shop", "session": "s1", "observations": [{"title": title}], **fields}


def write_events(path, *events):
    Path(path).write_text("".join(json.dumps(each) + "\n" for each in events), encoding="utf-8")
    return path


def noise(length, alphabet=string.ascii_letters + string.digits):
    """Fake keys are put together at run time, so that no scanner finds one in this repository."""
    return "".join(Random(length).choices(alphabet, k=length))


SECRET = "ghp" + "_" + noise(36)


async def stored_titles(store):
    return [getattr(s.record, "title", None) async for found in store.export() for s in found]


async def ledger(store, **filters):
    return [entry async for entry in store.ledger.entries(**filters)]


def events_named(log, name):
    return [entry for entry in log if entry["event"] == f"writegate.{name}"]


def sql(target, statement):
    """Run a statement on a store's database, as its operator would."""
    if str(target).startswith("postgres"):
        import psycopg

        with psycopg.connect(target, autocommit=True) as db:
            cursor = db.execute(statement)
            return cursor.fetchall() if cursor.description else []
    with closing(sqlite3.connect(target, isolation_level=None, timeout=30)) as db:
        return db.execute(statement).fetchall()
