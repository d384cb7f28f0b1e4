"""Find the places where scrubbing has changed a text, and quote the scrubbed text around them."""

import re
import string
from collections.abc import Iterator
from difflib import SequenceMatcher
from os.path import commonprefix
from typing import NamedTuple

MARK = "[REDACTED]"

_LINE_END = re.compile(r"\r\n?|\n")
_WORD_CHARACTERS = string.ascii_letters + string.digits
_BEFORE = 40
_AFTER = 24
#: The lines of a longer text are not aligned, which can take quadratic time.
_MAX_ALIGNED_LINES = 20_000


class Spot(NamedTuple):
    """The first and last line of the old text, from 1, and the new text that stands there."""

    line: int
    last_line: int
    text: str
    at: int

    def surroundings(self) -> str:
        before = words_before(self.text, self.at, _BEFORE)
        after = words_after(self.text, self.at, len(MARK) + _AFTER)
        quoted = " ".join((before + after).split())
        if len(before) < self.at:
            quoted = f"…{quoted}"
        if self.text[self.at + len(after) :].strip():
            quoted = f"{quoted}…"
        return quoted


def words_before(text: str, at: int, limit: int) -> str:
    """No word is cut, since the part of a secret could not be recognised and hidden."""
    if at <= limit:
        return text[:at]
    return text[at - limit : at].lstrip(_WORD_CHARACTERS)


def words_after(text: str, at: int, limit: int) -> str:
    if at + limit >= len(text):
        return text[at:]
    return text[at : at + limit].rstrip(_WORD_CHARACTERS)


def spots(old: str, new: str) -> Iterator[Spot]:
    """Each new mark, or else the first difference of each changed line."""
    old_lines = _LINE_END.split(old)
    new_lines = _LINE_END.split(new)
    for old_range, new_range in changed_runs(old_lines, new_lines):
        is_line_for_line = len(old_range) == len(new_range)
        for offset, index in enumerate(new_range):
            first = min(old_range.start + offset, len(old_lines) - 1)
            last = first
            if not is_line_for_line and index == new_range[-1]:
                last = max(first, old_range.stop - 1)
            for at in _positions(old_lines[first], new_lines[index]):
                yield Spot(first + 1, last + 1, new_lines[index], at)


def changed_runs(old: list[str], new: list[str]) -> list[tuple[range, range]]:
    """The runs of lines that differ, as indices of each list."""
    if len(old) == len(new):
        places = (at for at in range(len(old)) if old[at] != new[at])
        return [(range(at, at + 1), range(at, at + 1)) for at in places]
    if len(old) > _MAX_ALIGNED_LINES:
        start = len(commonprefix([old, new]))  # noqa: RUF071 (lines, not paths)
        return [(range(start, len(old)), range(start, len(new)))]
    steps = SequenceMatcher(None, old, new).get_opcodes()
    return [(range(a, b), range(c, d)) for tag, a, b, c, d in steps if tag != "equal"]


def _positions(old: str, new: str) -> list[int]:
    if old == new:
        return []
    marks = [found.start() for found in re.finditer(re.escape(MARK), new)]
    if MARK in old:
        marks = [at for at in marks if new[max(at - _BEFORE, 0) : at + len(MARK)] not in old]
    return marks or [len(commonprefix([old, new]))]  # noqa: RUF071 (texts, not paths)
