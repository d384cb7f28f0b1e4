"""Ledger entries as SQL rows, and back."""

import json
from datetime import UTC, datetime

from writegate._records import LedgerEntry
from writegate._serialization import from_plain, loosely, to_plain
from writegate._sql.database import Row
from writegate._sql.encoding import json_text, text
from writegate._storable import storable

LEDGER = ("recorded_at", "project", "status", "stage", "reason", "content")


def ledger_row(entry: LedgerEntry) -> Row:
    content = {
        "context": to_plain(entry.context),
        "detail": entry.detail,
        "batch": entry.batch,
        "text": entry.text,
        "source": entry.source,
        "message_ids": entry.message_ids,
    }
    return (
        entry.recorded_at.timestamp(),
        storable(entry.context.project),
        entry.status,
        text(entry.stage),
        text(entry.reason),
        json_text(loosely(content)),
    )


def ledger_entry(row: Row) -> LedgerEntry:
    entry_id, recorded_at, _, status, stage, reason, content = row
    moment = datetime.fromtimestamp(recorded_at, UTC).isoformat()
    fields = {"id": entry_id, "recorded_at": moment, "status": status, "stage": stage}
    return from_plain({**fields, "reason": reason, **json.loads(content)}, LedgerEntry)
