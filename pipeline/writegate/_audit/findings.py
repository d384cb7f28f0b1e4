"""What an audit has found. All that may be shown of it is scrubbed."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

import attrs

from writegate._audit.memory import Copy, Entry, Mend, Record
from writegate._audit.secrets import Secret


class Action(StrEnum):
    """What `clean` does about a finding."""

    REDACT = "redact"
    REMOVE = "remove"
    REWRITE = "rewrite"
    #: A near repeat, which goes only if a person says so.
    ASK = "ask"
    KEEP = "keep"
    #: A stage has failed, so nothing is known.
    FAILED = "failed"


@attrs.frozen
class Earlier:
    place: str
    record: Record | None


@attrs.frozen(kw_only=True)
class Finding:
    """`id` is the source's own: a row's, an event's, or the number of a line."""

    table: str
    id: object
    place: str
    stage: str | None
    code: str
    action: Action
    detail: str | None = None
    created_at: datetime | None = None
    record: Record | None = None
    earlier: Earlier | None = None
    secrets: tuple[tuple[str, Secret], ...] = ()


class Offer(NamedTuple):
    """A near repeat, and the change that would remove it."""

    finding: Finding
    removal: Mend


@attrs.define
class Report:
    #: The records that were judged, and the other entries by table.
    counts: dict[str, int] = attrs.field(factory=lambda: {"observations": 0, "summaries": 0})
    searched: Counter[str] = attrs.field(factory=Counter)
    findings: list[Finding] = attrs.field(factory=list)
    #: What was not looked at, and how many entries could not be read.
    gaps: list[str] = attrs.field(factory=list)
    faults: int = 0
    copies: list[Copy] = attrs.field(factory=list)
    #: What `clean` does unasked. Unlike the findings, these hold the entries as they are.
    mends: dict[Entry, Mend] = attrs.field(factory=dict, repr=False)
    offers: list[Offer] = attrs.field(factory=list, repr=False)

    @property
    def secrets(self) -> list[tuple[str, Secret]]:
        """Each with its place."""
        return [each for finding in self.findings for each in finding.secrets]

    @property
    def is_empty(self) -> bool:
        return not (any(self.counts.values()) or self.searched or self.findings)

    @property
    def has_work(self) -> bool:
        """Whether `clean` has something to do or to offer."""
        return bool(self.mends or self.offers)

    @property
    def is_complete(self) -> bool:
        """Whether all could be read, and no stage has failed."""
        return not self.faults and not self.having(Action.FAILED)

    def mends_with(self, chosen: Iterable[Mend]) -> list[Mend]:
        """All that is to be done, once these near repeats have been chosen for removal."""
        mends = self.mends | {removal.entry: removal for removal in chosen}
        result = []
        for mend in mends.values():
            successor = mend.successor
            while successor in mends and mends[successor].is_removal:
                successor = mends[successor].successor
            result.append(attrs.evolve(mend, successor=successor))
        return result

    def having(self, action: Action) -> list[Finding]:
        return [finding for finding in self.findings if finding.action is action]
