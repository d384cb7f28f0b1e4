"""Read a date as people write it, and refuse to guess."""

import re
import warnings
from datetime import UTC, datetime, timedelta

from writegate._quoting import quotable
from writegate._serialization import aware

_HINT = "write it as 2030-01-31T09:00:00Z"
_MAX_LENGTH = 100

#: Nine digits or more, as in 1893553445 or 1893553445000.5, or the epoch itself.
_EPOCH_NUMBER = re.compile(r"\d{9,}(\.\d+)?|0")
#: Digits that are a date and a time, as in 20300102030405.
_COMPACT_DATE = re.compile(r"20\d{12}")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
#: As seconds this is the year 5138, so a larger number counts a smaller unit.
_MAX_EPOCH_SECONDS = 1e11
#: Seconds, milliseconds, microseconds and nanoseconds.
_UNITS_PER_SECOND = (1, 10**3, 10**6, 10**9)

#: JavaScript ends a date with its zone's name, as in "GMT+0200 (EET)".
_ZONE_NAME = re.compile(r" \([\w ]+\)$")
#: dateutil takes "GMT+2" for two hours west, as POSIX does and people do not.
_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")
_YEAR_FIRST = re.compile(r"\d{4}")
#: Two dates that differ in year, month and day, to fill in what a text leaves out.
_ONE_DEFAULT = datetime(2001, 1, 1)  # noqa: DTZ001
_OTHER_DEFAULT = datetime(2003, 3, 3)  # noqa: DTZ001


def parse_date(value: object) -> datetime:
    """An epoch number or a text, as UTC. A time without a zone is taken as UTC.

    Raises `ValueError` with the end of a sentence, such as "is not a date; ...".
    """
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError(f"is not a date; {_HINT}")
    text = str(value).strip()
    try:
        readings = {aware(each).astimezone(UTC) for each in _readings(text)}
    except (ValueError, ArithmeticError, Warning):
        raise ValueError(f"{quotable(text)!r} is not a date; {_HINT}") from None
    if len(readings) > 1:
        raise ValueError(f"{quotable(text)!r} is ambiguous or incomplete; {_HINT}")
    return readings.pop()


def _readings(text: str) -> list[datetime]:
    if len(text) > _MAX_LENGTH:
        raise ValueError("too long for a date")
    if _EPOCH_NUMBER.fullmatch(text) and not _COMPACT_DATE.fullmatch(text):
        return [_from_epoch(float(text))]
    try:
        return [datetime.fromisoformat(text)]
    except ValueError:
        return _free_form_readings(text)


def _from_epoch(number: float) -> datetime:
    for units in _UNITS_PER_SECOND:
        seconds = number / units
        if seconds <= _MAX_EPOCH_SECONDS:
            return _EPOCH + timedelta(seconds=seconds)
    raise ValueError("too large for a date")


def _free_form_readings(text: str) -> list[datetime]:
    """The text read month first and day first, with two defaults for whatever it leaves out."""
    from dateutil import parser

    may_be_day_first = not _YEAR_FIRST.match(text)
    text = _ZONE_NAME.sub("", text)
    text = _BEFORE_OFFSET.sub(" ", text)
    with warnings.catch_warnings(action="error"):  # it only warns of a zone that it cannot read
        return [
            parser.parse(text, default=_ONE_DEFAULT, dayfirst=False),
            parser.parse(text, default=_OTHER_DEFAULT, dayfirst=may_be_day_first),
        ]
