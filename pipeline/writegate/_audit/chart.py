"""Lay out the audit page's chart of findings over time, in the units of its SVG."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta

import attrs

from writegate._audit.findings import Finding

_MAX_BARS = 60
#: Colours that colour-blind readers can tell apart. The rarest codes share the last.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#888888")
_LEFT = 50
_BASELINE = 190.0
_WIDTH = 900
_HEIGHT = 170
_WIDEST_STEP = 90
#: The part of a step that its bar fills.
_BAR_SHARE = 0.85
#: The axis reaches at least this far, so that its two dates do not overlap.
_MIN_RIGHT = 230


@attrs.frozen(kw_only=True)
class Segment:
    """The part of one bar that counts one code."""

    x: float
    y: float
    height: float
    start: date
    code: str
    count: int


@attrs.frozen(kw_only=True)
class Chart:
    segments: list[Segment]
    #: By code, the most frequent first.
    colours: dict[str, str]
    first: date
    last: date
    days_per_bar: int
    bar_width: float
    peak: int
    right: float


def chart_of(findings: Iterable[Finding]) -> Chart | None:
    """The chart, or None if no finding has a date."""
    dated = [(each.created_at.date(), each.code) for each in findings if each.created_at]
    if not dated:
        return None
    first = min(day for day, _ in dated)
    last = max(day for day, _ in dated)
    days_per_bar = (last - first).days // _MAX_BARS + 1
    in_bars = [((day - first).days // days_per_bar, code) for day, code in dated]
    totals = Counter(bar for bar, _ in in_bars)
    bar_count = max(totals) + 1
    step = min(_WIDTH / bar_count, _WIDEST_STEP)
    peak = max(totals.values())

    segments = []
    tops = dict.fromkeys(totals, _BASELINE)
    for (bar, code), count in sorted(Counter(in_bars).items()):
        height = _HEIGHT * count / peak
        tops[bar] -= height
        start = first + timedelta(days=bar * days_per_bar)
        x = _LEFT + bar * step
        segments.append(
            Segment(x=x, y=tops[bar], height=height, start=start, code=code, count=count)
        )
    return Chart(
        segments=segments,
        colours=_colours(code for _, code in dated),
        first=first,
        last=last,
        days_per_bar=days_per_bar,
        bar_width=step * _BAR_SHARE,
        peak=peak,
        right=max(_LEFT + step * bar_count, _MIN_RIGHT),
    )


def _colours(codes: Iterable[str]) -> dict[str, str]:
    colours = {}
    for rank, (code, _) in enumerate(Counter(codes).most_common()):
        colours[code] = _COLOURS[min(rank, len(_COLOURS) - 1)]
    return colours
