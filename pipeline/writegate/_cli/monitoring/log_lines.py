"""Read one `writegate.batch` line of a JSON log."""

import json
from collections.abc import Mapping
from typing import Any

import attrs

from writegate._sources.dates import parse_date

EVENT = "writegate.batch"
#: A gate that cannot run reports no batch, and yet keeps work waiting.
GATE_FAILED = "writegate.gate_failed"

#: Where structlog, the logging module and other collectors put an event's name.
_NAME_FIELDS = ("event", "message", "msg")
_MAX_MICROS = 1e15
_MAX_COUNT = 1e15


@attrs.frozen(kw_only=True)
class BatchLine:
    status: str
    scope: str
    stage: str | None
    reason: str | None
    #: In seconds since the epoch, if the line has a time that can be read.
    moment: float | None
    #: Microseconds by stage, and for "(whole batch)".
    micros: Mapping[str, float]
    flags: int
    redactions: int
    #: How many of the redactions each rule made.
    rules: Mapping[str, int]
    shadow: bool


def read_line(line: str) -> BatchLine | None:
    """The batch that a line reports, if it is such a line and is JSON."""
    try:
        start = line.index("{")  # a log collector may have put its own prefix first
        fields, _ = json.JSONDecoder().raw_decode(line, start)
    except (ValueError, RecursionError):
        return None
    names = [fields.get(name) for name in _NAME_FIELDS]
    if GATE_FAILED in names:
        fields |= {"status": "deferred", "reason": "gate_failed"}
    elif EVENT not in names or not isinstance(fields.get("status"), str):
        return None
    return BatchLine(
        status=fields["status"],
        scope=str(fields.get("scope")),
        stage=_text(fields.get("stage")),
        reason=_text(fields.get("reason")),
        moment=_moment(fields),
        micros=_micros(fields),
        flags=_count(fields.get("flags")),
        redactions=_count(fields.get("redactions")),
        rules=_rules(fields.get("rules")),
        shadow=fields.get("shadow") is True,
    )


def _text(value: object) -> str | None:
    if not value:
        return None
    return str(value)


def _count(value: object) -> int:
    if isinstance(value, int) and 0 <= value < _MAX_COUNT:
        return value
    return 0


def _rules(value: object) -> dict[str, int]:
    if not isinstance(value, dict):
        return {}
    return {rule: _count(count) for rule, count in value.items()}


def _moment(fields: Mapping[str, Any]) -> float | None:
    try:
        return parse_date(fields.get("timestamp", fields.get("time"))).timestamp()
    except ValueError:
        return None


def _micros(fields: Mapping[str, Any]) -> dict[str, float]:
    given = {}
    if isinstance(fields.get("stage_us"), dict):
        given.update(fields["stage_us"])
    given["(whole batch)"] = fields.get("total_us")
    return {stage: value for stage, value in given.items() if _is_duration(value)}


def _is_duration(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value < _MAX_MICROS
