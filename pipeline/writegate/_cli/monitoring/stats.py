"""Count `writegate.batch` log lines, in memory that does not grow with their number."""

from collections import Counter, defaultdict

import attrs

from writegate._cli.monitoring.log_lines import EVENT, GATE_FAILED, BatchLine, read_line


@attrs.frozen
class Cause:
    status: str
    stage: str | None
    reason: str


@attrs.frozen
class Timed:
    scope: str
    stage: str


class LogStats:
    """Counts the lines from `since` on, in seconds since the epoch, and those without a time."""

    def __init__(self, since: float | None) -> None:
        self._since = since
        self.outcomes: Counter[str] = Counter()
        self.causes: Counter[Cause] = Counter()
        #: The outcomes of each minute, by its first second.
        self.minutes: defaultdict[int, Counter[str]] = defaultdict(Counter)
        #: How often each stage took so many microseconds, to three significant digits.
        self.durations: defaultdict[Timed, Counter[int]] = defaultdict(Counter)
        self.flags = 0
        self.redactions = 0
        self.rules: Counter[str] = Counter()
        #: The batches that were stored as they came, whatever their status.
        self.in_shadow = 0
        #: Lines that name the event, but are not JSON.
        self.unreadable = 0
        #: When a batch was last stored, even before `since`.
        self.last_stored: float | None = None

    def add(self, line: str) -> None:
        """Take one line of a log. The host's own lines are passed over."""
        if EVENT not in line and GATE_FAILED not in line:
            return
        batch = read_line(line)
        if batch is None:
            self.unreadable += 1
            return
        if batch.moment is not None:
            if batch.status == "stored":
                self._note_stored(batch.moment)
            if self._since is not None and batch.moment < self._since:
                return
        self._count(batch)

    def _note_stored(self, moment: float) -> None:
        if self.last_stored is None or moment > self.last_stored:
            self.last_stored = moment

    def _count(self, batch: BatchLine) -> None:
        self.outcomes[batch.status] += 1
        self.flags += batch.flags
        self.redactions += batch.redactions
        self.rules.update(batch.rules)
        self.in_shadow += batch.shadow
        if batch.moment is not None:
            minute = int(batch.moment // 60) * 60
            self.minutes[minute][batch.status] += 1
        if batch.reason:
            self.causes[Cause(batch.status, batch.stage, batch.reason)] += 1
        for stage, micros in batch.micros.items():
            rounded = int(float(f"{micros:.3g}"))
            self.durations[Timed(batch.scope, stage)][rounded] += 1
