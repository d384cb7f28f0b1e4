"""The ledger entries that a verdict leaves."""

import re
from datetime import UTC, datetime
from functools import partial

import attrs

from writegate._pipeline.job import Job, Verdict
from writegate._records import Batch, LedgerEntry, Status
from writegate._serialization import loosely
from writegate._sql.inbox import InboxClaim
from writegate._sql.ledger import dropped_entry

MAX_TEXT = 64 * 1024
_MAX_TOKEN = 4096


def entries_for(job: Job, verdict: Verdict) -> list[LedgerEntry]:
    stored = verdict.batch
    if verdict.status is Status.SKIPPED or (stored and not stored.dropped and not stored.unread):
        return []
    clean = job.chain._clean
    source, message_ids = _source(job)
    ctx = clean(job.replays.context if job.replays else job.ctx)
    entry = partial(
        LedgerEntry,
        recorded_at=job.replays.recorded_at if job.replays else datetime.now(UTC),
        context=ctx,
        source=source,
        message_ids=message_ids,
    )
    if stored is None:
        # The batch as it arrived, so that a replay does not apply a stage's changes twice.
        reply = job.reply
        text = reply if isinstance(reply, str) else None if isinstance(reply, Batch) else reply.text
        return [
            entry(
                status=verdict.status.value,
                stage=verdict.stage,
                reason=verdict.reason,
                detail=verdict.detail and _bounded(verdict.detail),
                batch=clean(reply) if isinstance(reply, Batch) else None,
                text=text and clean(_bounded(text)),
            )
        ]
    entries = [
        attrs.evolve(dropped_entry(each, ctx), source=source, message_ids=message_ids)
        for each in stored.dropped
    ]
    if stored.unread:
        reason = "truncated_tail" if "truncated_tail" in stored.repairs else "block_ignored"
        entries.append(entry(status="dropped", reason=reason, text=_bounded(stored.unread)))
    return entries


def _source(job: Job) -> tuple[object, tuple[str, ...]]:
    clean = job.chain._clean
    if job.replays:
        return clean(job.replays.source), job.replays.message_ids
    if job.source is None and isinstance(job.claim, InboxClaim):
        messages = job.claim.messages
        return clean([each.body for each in messages]), tuple(each.id for each in messages)
    return clean(loosely(job.source)), ()


def was_cut(text: str) -> bool:
    return bool(re.search(r" \[cut: \d+ characters in all\]$", text[-60:]))


def _bounded(text: str) -> str:
    """Cut between words: no scrubber would know the first half of a secret."""
    if len(text) <= MAX_TEXT:
        return text
    head = text[:MAX_TEXT]
    gap = max(head.rfind(" "), head.rfind("\n"), MAX_TEXT - _MAX_TOKEN)
    return f"{head[:gap]} [cut: {len(text)} characters in all]"
