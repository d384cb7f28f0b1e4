"""Read a date as people write it, and refuse to guess."""

import re
import warnings
from datetime import UTC, datetime

from writegate._serialization import aware

_HINT = "write it as 2030-01-31T09:00:00Z"


def parse_date(value: object) -> datetime:
    """Epoch seconds or milliseconds, or text, as UTC. So is a time without a zone."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError(f"is not a date; {_HINT}")
    text = str(value).strip()
    try:
        if re.fullmatch(r"\d{9,}(\.\d+)?|0", text) and not re.fullmatch(r"20\d{12}", text):
            seconds = float(text)
            while seconds > 1e11:
                seconds /= 1000
            return datetime.fromtimestamp(seconds, UTC)
        try:
            return aware(datetime.fromisoformat(text)).astimezone(UTC)
        except ValueError:
            readings = _readings(text[:100])
    except (ValueError, OverflowError, Warning):
        raise ValueError(f"{text[:40]!r} is not a date; {_HINT}") from None
    if len(readings) > 1:
        raise ValueError(f"{text[:40]!r} is ambiguous or incomplete; {_HINT}")
    return readings.pop().astimezone(UTC)


def _readings(text: str) -> set[datetime]:
    """The text read day first and month first, with two defaults for whatever it leaves out."""
    from dateutil import parser

    year_first = bool(re.match(r"\d{4}", text))
    # dateutil takes "GMT+2" for two hours west, as POSIX does and people do not.
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)", " ", re.sub(r" \([\w ]+\)$", "", text))
    with warnings.catch_warnings(action="error"):  # it only warns of a zone that it cannot read
        return {
            aware(parser.parse(text, default=default, dayfirst=day_first and not year_first))
            for day_first, default in [
                (False, datetime(2001, 1, 1)),  # noqa: DTZ001
                (True, datetime(2003, 3, 3)),  # noqa: DTZ001
            ]
        }
