"""Sum up `writegate.batch` log lines, in memory that does not grow with their number."""

import json
import math
import time
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from writegate._sources.dates import parse_date

#: The outcomes that mean work is not being remembered.
TROUBLE = ("errored", "unparsed", "deferred", "abandoned")
_BUCKETS = (60, 300, 900, 3600, 6 * 3600, 86400, 7 * 86400, 30 * 86400, 365 * 86400)
_MAX_BUCKETS = 12


class LogStats:
    def __init__(self, since: float | None) -> None:
        self._since = since
        self.outcomes: Counter[str] = Counter()
        #: Lines that look like ours, but are not JSON.
        self.unreadable = 0
        self.last_stored: float | None = None
        self._reasons: Counter[tuple[str, str, str]] = Counter()
        self._minutes: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._times: defaultdict[tuple[str, str], Counter[int]] = defaultdict(Counter)

    def add(self, line: str) -> None:
        """Take one line of a log. The host's own lines are passed over."""
        if not (event := _batch_event(line)):
            self.unreadable += "writegate.batch" in line
            return
        status, moment = event["status"], None
        with suppress(ValueError):
            moment = parse_date(event.get("timestamp", event.get("time"))).timestamp()
        if moment is not None and status == "stored":
            self.last_stored = max(moment, self.last_stored or moment)
        if moment is not None and self._since is not None and moment < self._since:
            return
        self.outcomes[status] += 1
        if moment is not None:
            self._minutes[int(moment // 60) * 60][status] += 1
        if event.get("reason"):
            self._reasons[status, str(event.get("stage") or ""), str(event["reason"])] += 1
        stages = event["stage_us"] if isinstance(event.get("stage_us"), dict) else {}
        for stage, micros in {**stages, "(whole batch)": event.get("total_us")}.items():
            if isinstance(micros, int | float) and 0 <= micros < 1e15:
                self._times[str(event.get("scope")), stage][int(float(f"{micros:.3g}"))] += 1

    @property
    def error_share(self) -> float:
        return sum(self.outcomes[status] for status in TROUBLE) / (self.outcomes.total() or 1)

    @property
    def silence(self) -> float | None:
        return None if self.last_stored is None else max(0, time.time() - self.last_stored)

    def summary(self) -> dict[str, Any]:
        return {
            "batches": self.outcomes.total(),
            "outcomes": dict(self.outcomes.most_common()),
            "error_share": self.error_share,
            "seconds_since_stored": self.silence,
            "timeline": self._timeline(),
            "reasons": [
                {"status": status, "stage": stage or None, "reason": reason, "count": count}
                for (status, stage, reason), count in self._reasons.most_common(10)
            ],
            "stages": [
                {"scope": scope, "stage": stage, "count": times.total()}
                | {"p50_us": _percentile(times, 50), "p99_us": _percentile(times, 99)}
                for (scope, stage), times in sorted(self._times.items(), key=lambda x: x[0][0])
            ],
        }

    def _timeline(self) -> list[dict[str, Any]]:
        span = max(self._minutes, default=0) - min(self._minutes, default=0)
        width = next((each for each in _BUCKETS if span < each * _MAX_BUCKETS), _BUCKETS[-1])
        buckets: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for minute, counts in sorted(self._minutes.items()):
            buckets[minute // width * width] += counts
        return [
            {"start": datetime.fromtimestamp(start, UTC).isoformat(), "outcomes": dict(counts)}
            for start, counts in buckets.items()
        ]


def _batch_event(line: str) -> dict[str, Any] | None:
    if "writegate.batch" not in line:
        return None
    try:  # a log collector may have put its own prefix first
        event, _ = json.JSONDecoder().raw_decode(line, line.index("{"))
    except (ValueError, RecursionError):
        return None
    is_batch = "writegate.batch" in (event.get("event"), event.get("message"), event.get("msg"))
    return event if is_batch and isinstance(event.get("status"), str) else None


def _percentile(times: Counter[int], percent: int) -> int:
    rank = math.ceil(times.total() * percent / 100)
    for micros in sorted(times):
        rank -= times[micros]
        if rank <= 0:
            break
    return micros
