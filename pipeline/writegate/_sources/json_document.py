"""Read the values of one JSON text, holding little more than one of them at a time."""

import json
import re
from collections.abc import Iterator

import attrs

from writegate._decoding import has_undecoded_bytes, syntax_hint, unique_keys
from writegate._errors import InputError
from writegate._limits import MAX_DEPTH, TOO_DEEP, too_deep
from writegate._sources.json_extent import end_of_value

#: Characters in one value that is not an array of events. An array is read item by item.
MAX_VALUE = 512 << 20
_MIN_READ = 1 << 16

_NOT_SEPARATOR = re.compile(r"[^\s\ufeff,]")
_INDENT_OF_OBJECT = re.compile(r"\n(?P<spaces>[ \t]*+)(?=\{)")
#: Newer Pythons parse far deeper before they give up, and then report something else.
OPENS_TOO_DEEP = re.compile(rf'(?>\s*+(?:\[|\{{\s*+"[^"]*+"\s*+:)){{{MAX_DEPTH + 1}}}')

#: NaN and Infinity become null, as they do in JavaScript.
DECODER = json.JSONDecoder(object_pairs_hook=unique_keys, parse_constant=lambda _: None)


@attrs.frozen
class Value:
    """A value, the line on which it starts, and the length of its text."""

    line: int
    data: object
    size: int
    in_array: bool = False


@attrs.frozen
class Unreadable:
    """Text that is no value. `problem` continues the sentence "this ..."."""

    line: int
    problem: str


def checked(value: Value, source: str) -> Value | Unreadable:
    """Refuse what the decoder lets through."""
    if has_undecoded_bytes(source):
        return Unreadable(value.line, "is not UTF-8 text; save the file as UTF-8")
    brackets = source.count("[") + source.count("{")
    if brackets > MAX_DEPTH and too_deep(value.data):
        return Unreadable(value.line, TOO_DEEP)
    return value


class Document:
    """A text that comes in pieces, and starts on line number `line`."""

    def __init__(self, pieces: Iterator[str], line: int) -> None:
        self._pieces = pieces
        self._text = ""
        #: The place that is read next: in `_text`, and in the file.
        self._at = 0
        self._line = line
        self._column = 0
        self._in_array = False

    def values(self) -> Iterator[Value | Unreadable]:
        """Each value, or why it cannot be read. An array gives its items."""
        try:
            while self._skip_separators():
                if self._is_at_array_bracket():
                    self._in_array = not self._in_array
                    self._advance(1)
                else:
                    yield self._next_value()
        except InputError as error:
            yield Unreadable(self._line, str(error))
            return
        if self._in_array:
            yield Unreadable(
                self._line, "is not valid JSON: the array is never closed; is it cut off?"
            )

    def _is_at_array_bracket(self) -> bool:
        if self._in_array:
            return self._text[self._at] == "]"
        return self._text[self._at] == "["

    def _next_value(self) -> Value | Unreadable:
        # Each value is decoded alone: an error costs time for all the text that comes before it.
        source, has_end = self._next_source()
        try:
            data = DECODER.decode(source)
        except (ValueError, RecursionError) as error:
            failure = self._failure(error, source)
            if isinstance(error, json.JSONDecodeError) or not has_end:
                return self._skip_broken(failure, source, has_end=has_end)
            self._advance(len(source))
            return failure
        value = Value(self._line, data, len(source), self._in_array)
        self._advance(len(source))
        return checked(value, source)

    def _next_source(self) -> tuple[str, bool]:
        """The text of the next value, and whether its end came before that of the document."""
        while True:
            end = end_of_value(self._text, self._at, self._column, in_array=self._in_array)
            if end is not None:
                return self._text[self._at : end], True
            if not self._read_more():
                return self._text[self._at :], False

    def _skip_broken(self, failure: Unreadable, source: str, *, has_end: bool) -> Unreadable:
        """A broken value may have swallowed the next, which pretty print puts right below it."""
        for indent in _INDENT_OF_OBJECT.finditer(source):
            if len(indent["spaces"]) == self._column:
                self._advance(indent.end())
                return failure
        self._advance(len(source))
        if self._in_array and not has_end:
            self._in_array = False
            return Unreadable(failure.line, f"{failure.problem}; the array is not read any further")
        return failure

    def _failure(self, error: Exception, source: str) -> Unreadable:
        if isinstance(error, RecursionError) or OPENS_TOO_DEEP.match(source):
            return Unreadable(self._line, TOO_DEEP)
        if not isinstance(error, json.JSONDecodeError):
            return Unreadable(self._line, f"is not valid: {error}")
        at = min(error.pos, len(source.rstrip()))
        lines_down = source.count("\n", 0, at)
        column = at - source.rfind("\n", 0, at)
        if not lines_down:
            column += self._column
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        hint = syntax_hint(source, at)
        message = f"is not valid JSON: {problem} at column {column}{hint}"
        return Unreadable(self._line + lines_down, message)

    def _skip_separators(self) -> bool:
        """Move to the next value or bracket, and return whether there is one."""
        while not (found := _NOT_SEPARATOR.search(self._text, self._at)):
            rest = self._text[self._at :]
            if not self._read_more():
                return False
            self._advance(len(rest))
        self._advance(found.start() - self._at)
        return True

    def _advance(self, length: int) -> None:
        end = self._at + length
        line_breaks = self._text.count("\n", self._at, end)
        if line_breaks:
            self._line += line_breaks
            self._column = end - self._text.rindex("\n", self._at, end) - 1
        else:
            self._column += length
        self._at = end

    def _read_more(self) -> bool:
        """Double the unread text, so that a long value is searched only a few times."""
        unread = self._text[self._at :]
        if len(unread) > MAX_VALUE:
            limit = f"{MAX_VALUE >> 20} MiB"
            raise InputError(f"starts a document over the limit of {limit}; use JSON Lines")
        wanted = min(max(2 * len(unread), _MIN_READ), MAX_VALUE + 1)
        parts = [unread]
        length = len(unread)
        for piece in self._pieces:
            parts.append(piece)
            length += len(piece)
            if length >= wanted:
                break
        self._text = "".join(parts)
        self._at = 0
        return length > len(unread)
