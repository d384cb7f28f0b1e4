"""The one place where the pipeline scrubs.

The store, the ledger, the outcome and the log are all made from an `Outgoing`, and from nothing
else that holds text.
"""

from collections.abc import Sequence
from typing import NamedTuple

from writegate._pipeline.ledger_entries import Origin, Refused, entries_for, excerpt
from writegate._pipeline.snapshots import as_it_arrived
from writegate._pipeline.values import Case, Submission, Verdict, verdict_on
from writegate._records import Batch, Context, LedgerEntry, NoBatch, Owner, Reject, Status, is_large
from writegate._scrubbers import Scrubbers
from writegate._serialization import loosely

_REFUSALS = (Status.REJECTED, Status.ERRORED, Status.UNPARSED, Status.ABANDONED)


class Outgoing(NamedTuple):
    """A verdict with all its text, scrubbed."""

    context: Context
    verdict: Verdict
    #: What is stored or, under any other status, what arrived.
    batch: Batch | None
    entries: Sequence[LedgerEntry]


def scrub_out(case: Case, verdict: Verdict, owner: Owner) -> Outgoing:
    """A batch that cannot be scrubbed comes out as `errored`."""
    scrubbers = case.scrubbers
    context = case.submission.context
    if scrubbers.are_present:
        context = scrubbers.for_report(context)
        verdict = scrub_verdict(verdict, scrubbers)
    batch = verdict.batch
    if batch is not None:
        if not batch.dropped and not batch.unread:
            return Outgoing(context, verdict, batch, ())
        entries = entries_for(batch, _origin(case, context, owner))
        return Outgoing(context, verdict, batch, entries)
    if isinstance(case.content, Batch) and verdict.status is not Status.REPEATED:
        batch = scrubbers.for_report(as_it_arrived(case.content, case.snapshot))
    if verdict.status not in _REFUSALS:
        return Outgoing(context, verdict, batch, ())
    text = excerpt(_text_of(case), scrubbers.for_report)
    entries = entries_for(Refused(verdict, batch, text), _origin(case, context, owner))
    return Outgoing(context, verdict, batch, entries)


def takes_long(case: Case, verdict: Verdict) -> bool:
    """Whether `scrub_out` has so much to do that it belongs in a thread."""
    batch = verdict.batch
    if batch is None:
        return is_large(case.content, verdict, _source_of(case.submission))
    if batch.dropped or batch.unread:
        return is_large(batch, _source_of(case.submission))
    evidence = case.submission.context.evidence
    return case.scrubbers.are_present and is_large(batch.observations, batch.summary, evidence)


def scrub_verdict(verdict: Verdict, scrubbers: Scrubbers) -> Verdict:
    if verdict.batch is not None:
        verdict = verdict_on(scrubbers.for_memory(verdict.batch))
        if verdict.batch is not None:
            return verdict
    if verdict.status not in (Status.REJECTED, Status.ERRORED):  # The reason is writegate's own.
        return verdict._replace(detail=scrubbers.for_report(verdict.detail))
    words = Reject(verdict.reason or "", verdict.detail, dropped=verdict.dropped)
    clean = scrubbers.for_report(words)
    return verdict._replace(reason=clean.reason, detail=clean.detail, dropped=clean.dropped)


def _text_of(case: Case) -> str | None:
    if isinstance(case.content, NoBatch):
        return case.content.text
    if isinstance(case.content, str):
        return case.content
    return None


def _source_of(submission: Submission) -> object:
    if submission.replays:
        return submission.replays.source
    if submission.source is None and submission.delivery.lease:
        return [message.body for message in submission.delivery.lease.messages]
    return submission.source


def _message_ids(submission: Submission) -> tuple[str, ...]:
    if submission.replays:
        return submission.replays.message_ids
    if submission.source is None and submission.delivery.lease:
        return tuple(message.id for message in submission.delivery.lease.messages)
    return ()


def _origin(case: Case, context: Context, owner: Owner) -> Origin:
    submission, scrub = case.submission, case.scrubbers.for_report
    message_ids = _message_ids(submission)
    source = loosely(_source_of(submission))
    if message_ids:  # Each message is a text of its own, and keeps its place in the list.
        source = [scrub(body) for body in source]
    else:
        source = scrub(source)
    if submission.replays:
        first_context = scrub(submission.replays.context)
        return Origin(first_context, source, message_ids, owner, submission.replays.recorded_at)
    return Origin(context, source, message_ids, owner)
