"""What a rule finds, and how findings become marks in the text."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

MARK = "[REDACTED]"

#: One call of an expression holds the GIL, so it tries no more than this many starting points.
_WINDOW = 16_384


class Finding(NamedTuple):
    start: int
    end: int
    rule: str


def matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """As `pattern.finditer(text)`, in steps that let other threads run."""
    if len(text) <= _WINDOW:
        return pattern.finditer(text)
    return _matches_by_window(pattern, text)


def _matches_by_window(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    lead_up = _lead_up_to(pattern)
    at = 0
    while at < len(text):
        skipped = lead_up.match(text, at)
        if skipped is None:
            at += _WINDOW
            continue
        found = pattern.match(text, skipped.end())
        assert found is not None
        yield found
        at = found.end()


@cache
def _lead_up_to(pattern: re.Pattern[str]) -> re.Pattern[str]:
    """Match the text before a match that starts within the window. It may end beyond it."""
    return re.compile(f"(?s:.{{0,{_WINDOW}}}?)(?={pattern.pattern})", pattern.flags)


def replace(
    text: str, findings: list[Finding], ranks: Mapping[str, int]
) -> tuple[str, list[Finding]]:
    """Return the text with one mark for each run of overlapping findings, and those marks.

    A mark takes the name of the rule with the lowest rank in its run.
    """
    pieces = []
    marks: list[Finding] = []
    read = 0
    written = 0
    for start, end, rule in sorted(findings):
        if start >= read:
            pieces += [text[read:start], MARK]
            mark_start = written + start - read
            written = mark_start + len(MARK)
            marks.append(Finding(mark_start, written, rule))
        elif ranks[rule] < ranks[marks[-1].rule]:
            marks[-1] = Finding(marks[-1].start, written, rule)
        read = max(read, end)
    pieces.append(text[read:])
    return "".join(pieces), marks
