"""Frozen records. Nothing here does I/O."""

from writegate._records.batch import (
    Batch,
    Dropped,
    Flag,
    Observation,
    Reject,
    Summary,
    digest,
    headline,
    replaced,
)
from writegate._records.context import Context, Evidence, Scope
from writegate._records.outcome import BLAMELESS, OUTAGES, NoBatch, Outcome, Status
from writegate._records.rows import LedgerEntry, Message, Stored

__all__ = [
    "BLAMELESS",
    "OUTAGES",
    "Batch",
    "Context",
    "Dropped",
    "Evidence",
    "Flag",
    "LedgerEntry",
    "Message",
    "NoBatch",
    "Observation",
    "Outcome",
    "Reject",
    "Scope",
    "Status",
    "Stored",
    "Summary",
    "digest",
    "headline",
    "replaced",
]
