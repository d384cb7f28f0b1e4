"""Turn what the stages said into findings, which name places and show no secret."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from writegate._audit.findings import Action, Earlier, Finding, Offer, Report
from writegate._audit.memory import Entry, Mend, Record
from writegate._audit.secrets import Mask, Secret
from writegate._audit.verdicts import Remark
from writegate._citations import with_names
from writegate._records import Observation, Summary
from writegate._scrubbers import WITHHELD
from writegate._scrubbing import scrubbed


class Reporter:
    def __init__(self, report: Report, mask: Mask, history: Sequence[Entry]) -> None:
        self._report = report
        self._mask = mask
        self._history = history
        self._withheld: set[Entry] = set()
        #: The position of each offer's finding, and its removal.
        self._offers: list[tuple[int, Mend]] = []

    def earlier(self, remark: Remark) -> Entry | None:
        return self._cited(remark.earlier_id)

    def add(self, entry: Entry, remark: Remark, action: Action) -> None:
        self._report.findings.append(self._finding(entry, remark, action))

    def offer(self, entry: Entry, remark: Remark) -> None:
        """Nobody can choose without the other side, so then the entry is simply kept."""
        earlier = self.earlier(remark)
        if earlier is None:
            self.add(entry, remark, Action.KEEP)
            return
        removal = Mend(entry=entry, is_removal=True, successor=earlier)
        self._offers.append((len(self._report.findings), removal))
        self.add(entry, remark, Action.ASK)

    def add_secrets(self, entry: Entry, stage: str, secrets: Sequence[Secret]) -> None:
        finding = self._finding(entry, Remark(stage, "redacted"), Action.REDACT)
        placed = [(finding.place, secret) for secret in secrets]
        if entry.id is None and entry.is_in_file:
            placed = [(f"{finding.table}:{_lines(secret)}", secret) for secret in secrets]
            finding = attrs.evolve(finding, id=secrets[0].line, place=placed[0][0])
        self._report.findings.append(attrs.evolve(finding, secrets=tuple(placed)))

    def withhold_spans(self, data: Mapping[str, Any], parts: Sequence[Entry]) -> None:
        """A part may lie within a secret that the config leaves, and look harmless by itself."""
        masked = [self._mask.of_data(value) for value in data.values()]
        if masked == list(data.values()):
            return
        left = "\n".join(map(str, masked))
        for part in parts:
            assert isinstance(part.record, Observation)
            lines = self._mask.scrub(part.record.narrative or "").splitlines()
            if not all(line.strip() in left for line in lines):
                self._withheld.add(part)

    def hide_known_secrets(self) -> None:
        """A password that was found by its name may stand bare in an earlier finding."""
        findings = self._report.findings
        findings[:] = map(self._without_known, findings)
        self._report.offers = [Offer(findings[at], removal) for at, removal in self._offers]

    def _without_known(self, finding: Finding) -> Finding:
        hide = self._mask.hide_known
        secrets = [
            (place, attrs.evolve(secret, surroundings=hide(secret.surroundings)))
            for place, secret in finding.secrets
        ]
        return attrs.evolve(
            finding,
            detail=scrubbed(finding.detail, hide),
            record=scrubbed(finding.record, hide),
            earlier=scrubbed(finding.earlier, hide),
            secrets=tuple(secrets),
        )

    def _finding(self, entry: Entry, remark: Remark, action: Action) -> Finding:
        scrub = self._mask.scrub
        earlier = None
        if cited := self.earlier(remark):
            earlier = Earlier(self._place(cited), self._shown(cited))
        return Finding(
            table=scrub(entry.table),
            id=scrub(entry.id),
            place=self._place(entry),
            stage=remark.stage,
            code=scrub(remark.code),
            action=action,
            detail=scrub(with_names(remark.detail, self._citation)),
            created_at=entry.context.created_at,
            record=self._shown(entry),
            earlier=earlier,
        )

    def _cited(self, history_id: int | None) -> Entry | None:
        if history_id is None or not 0 < history_id <= len(self._history):
            return None
        return self._history[history_id - 1]

    def _citation(self, history_id: int) -> str:
        entry = self._cited(history_id)
        if entry is None:
            return f"observation {history_id}"
        if entry.is_in_file:
            return self._place(entry)
        return f"observation {entry.id}"

    def _place(self, entry: Entry) -> str:
        place = f"{entry.table} {entry.id}"
        if entry.id is None:
            place = entry.table
        elif entry.is_in_file:
            place = f"{entry.table}:{entry.id}"
        return self._mask.scrub(place)

    def _shown(self, entry: Entry) -> Record | None:
        if entry.record is None:
            return None
        shown = self._mask.scrub(entry.record)
        if entry in self._withheld or not isinstance(shown, Observation | Summary):
            return Observation(narrative=WITHHELD)
        return shown


def _lines(secret: Secret) -> str:
    if secret.last_line > secret.line:
        return f"{secret.line}-{secret.last_line}"
    return str(secret.line)
