"""Records as SQL rows, and back. Lists and mappings are JSON text."""

import json
from datetime import UTC, datetime
from json.encoder import encode_basestring
from typing import Any

import attrs

from writegate._records import (
    Batch,
    Context,
    Flag,
    Message,
    Observation,
    Stored,
    Summary,
    digest,
)
from writegate._serialization import from_plain, to_json, to_plain
from writegate._sql.database import Row
from writegate._sql.search_terms import folded
from writegate._storable import storable

BATCH = ("id", "last_row", "project", "session", "scope", "context", "stored_at")
OBSERVATION = (
    *("id", "batch", "project", "type", "title", "subtitle", "narrative"),
    *("facts", "concepts", "files_read", "files_modified", "metadata", "flags"),
)
SUMMARY = ("id", "batch", "project", *(field.name for field in attrs.fields(Summary)))


def claim_key(ctx: Context, claim_id: str) -> str:
    return digest(ctx.project, ctx.content_session_id, claim_id)


def lane_key(ctx: Context) -> str:
    return digest(ctx.project, ctx.content_session_id)


def text(value: str | None) -> str | None:
    return value and storable(value)


def _texts(items: tuple[str, ...]) -> str:
    """Setting up an encoder for each short list would cost more than encoding it."""
    return _storable_json(f"[{','.join(map(encode_basestring, items))}]")


def json_text(value: object) -> str:
    return _storable_json(to_json(value))


def _storable_json(encoded: str) -> str:
    encoded = storable(encoded)
    if "\\u0000" not in encoded:
        return encoded
    # PostgreSQL's JSON functions refuse even an escaped NUL.
    parts = encoded.split("\\\\")
    return "\\\\".join(part.replace("\\u0000", "\ufffd") for part in parts)


def batch_row(ctx: Context) -> Row:
    project, session = storable(ctx.project), storable(ctx.content_session_id)
    return (project, session, ctx.scope.value, json_text(to_plain(ctx)))


def observation_row(o: Observation) -> tuple[Row, Row]:
    """The columns after `project`, and the title and body for the search index."""
    row = (
        text(o.type),
        text(o.title),
        text(o.subtitle),
        text(o.narrative),
        _texts(o.facts),
        _texts(o.concepts),
        _texts(o.files_read),
        _texts(o.files_modified),
        json_text(o.metadata) if o.metadata else "{}",
        json_text([to_plain(flag) for flag in o.flags]) if o.flags else "[]",
    )
    parts = (o.subtitle or "", o.narrative or "", *o.facts, *o.concepts)
    body = [p if p.isascii() else folded(p) for p in (*parts, *o.files_read, *o.files_modified)]
    return row, (folded(row[1] or ""), storable("\n".join(body)))


def summary_row(summary: Summary) -> tuple[Row, Row]:
    request, *rest = row = tuple(map(text, attrs.astuple(summary)))
    return row, (folded(request or ""), folded("\n".join(filter(None, rest))))


def message_text(message: Message) -> str:
    body = to_plain(message.body) if isinstance(message.body, Batch) else message.body
    fields = {"id": message.id, "context": to_plain(message.context), "body": body}
    # Escaped, a lone surrogate or a NUL reaches the observer as it was enqueued.
    return to_json(fields).encode("utf-8", "backslashreplace").decode()


def message(encoded: str) -> Message:
    return from_plain(json.loads(encoded), Message)


def _context(encoded: str, stored_at: float) -> Context:
    fields = json.loads(encoded)
    fields.setdefault("created_at", datetime.fromtimestamp(stored_at, UTC).isoformat())
    return from_plain(fields, Context)


def stored_observation(row: Row) -> Stored[Observation]:
    fields: dict[str, Any] = dict(zip(OBSERVATION[3:7], row[5:9], strict=True))
    *lists, flags = json.loads(f"[{','.join(row[9:])}]")
    fields.update(zip(OBSERVATION[7:12], lists, strict=True))
    observation = Observation(**fields, flags=[from_plain(flag, Flag) for flag in flags])
    return Stored(row[2], observation, _context(row[0], row[1]))


def stored_summary(row: Row) -> Stored[Summary]:
    summary = Summary(**dict(zip(SUMMARY[3:], row[5:], strict=True)))
    return Stored(row[2], summary, _context(row[0], row[1]))
