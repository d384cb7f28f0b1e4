"""Stream the JSON values of a file in any layout: lines, an array, or pretty print.

Text comes in pieces, each a line or a part of a long one. JSON Lines are read one at a time, so
that a pipe's events are answered at once, and a broken line cannot swallow the next.
"""

import json
import re
from collections.abc import Iterator
from itertools import chain

from writegate._sources.json_document import (
    DECODER,
    OPENS_TOO_DEEP,
    Document,
    Unreadable,
    Value,
    checked,
)

MAX_LINE = 32 << 20

_VISIBLE = re.compile(r"[^\s\ufeff]")


def json_values(pieces: Iterator[str]) -> Iterator[Value | Unreadable]:
    """Each value or, in its place, why it cannot be read. An array gives its items."""
    lines = _Lines(pieces)
    if not lines.find_next():
        return
    first_number = lines.number
    if _opens_array_document(lines.opening):
        yield from Document(chain([lines.opening], pieces), first_number).values()
        return
    if lines.is_array:
        yield from _line_values(lines)
    else:
        first = lines.whole()
        if isinstance(first, str) and _is_unfinished(first):
            yield from _after_unfinished_line(first, lines, pieces)
            return
        yield from _text_values(first, first_number)
    yield from _remaining_lines(lines)


def first_character(text: str) -> str:
    """The first that is neither white space nor a byte-order mark, or "" if there is none."""
    if visible := _VISIBLE.search(text):
        return visible[0]
    return ""


class _Lines:
    """Steps through the lines that are not blank. Each is read by `pieces` or by `whole`."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = pieces
        self.number = 0
        #: The current line's first piece that is not blank.
        self.opening = ""

    def find_next(self) -> bool:
        self.number += 1
        for piece in self._pieces:
            if first_character(piece):
                self.opening = piece
                return True
            if piece.endswith("\n"):
                self.number += 1
        return False

    @property
    def is_array(self) -> bool:
        return first_character(self.opening) == "["

    def pieces(self) -> Iterator[str]:
        for piece in chain([self.opening], self._pieces):
            yield piece
            if piece.endswith("\n"):
                return

    def whole(self) -> str | Unreadable:
        kept = []
        length = 0
        for piece in self.pieces():
            length += len(piece.removesuffix("\n"))
            if length <= MAX_LINE:
                kept.append(piece)
        if length > MAX_LINE:
            problem = f"is longer than the limit of {MAX_LINE >> 20} MiB a line"
            return Unreadable(self.number, problem)
        return "".join(kept)


def _opens_array_document(opening: str) -> bool:
    """Whether an array starts here that may go on past this line."""
    if first_character(opening) != "[" or OPENS_TOO_DEEP.match(opening):
        return False
    try:
        DECODER.decode(opening)
    except (ValueError, RecursionError):
        return True
    return False


def _is_unfinished(line: str) -> bool:
    try:
        DECODER.decode(line)
    except json.JSONDecodeError as error:
        return error.pos >= len(line.rstrip()) and not OPENS_TOO_DEEP.match(line)
    except (ValueError, RecursionError):
        return False
    return False


def _after_unfinished_line(
    first: str, lines: _Lines, pieces: Iterator[str]
) -> Iterator[Value | Unreadable]:
    """Either pretty print starts here, or the first of the JSON Lines is cut off."""
    first_number = lines.number
    has_second = lines.find_next()
    if has_second and not lines.opening.startswith("{"):
        blank_lines = "\n" * (lines.number - first_number - 1)
        text = chain([first, blank_lines, lines.opening], pieces)
        yield from Document(text, first_number).values()
        return
    yield from _text_values(first, first_number)
    if has_second:
        yield from _line_values(lines)
        yield from _remaining_lines(lines)


def _remaining_lines(lines: _Lines) -> Iterator[Value | Unreadable]:
    while lines.find_next():
        yield from _line_values(lines)


def _line_values(lines: _Lines) -> Iterator[Value | Unreadable]:
    if not lines.is_array:
        yield from _text_values(lines.whole(), lines.number)
        return
    # An array is read item by item, so its line may have any length.
    pieces = lines.pieces()
    yield from Document(pieces, lines.number).values()
    for _ in pieces:  # what follows a value over the limit
        pass


def _text_values(line: str | Unreadable, number: int) -> Iterator[Value | Unreadable]:
    if isinstance(line, Unreadable):
        yield line
        return
    try:
        data = DECODER.decode(line)
    except (ValueError, RecursionError):
        yield from Document(iter([line]), number).values()
    else:
        yield checked(Value(number, data, len(line)), line)
