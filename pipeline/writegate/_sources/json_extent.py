"""Find where a JSON value ends, even a broken one, so that those after it can still be read.

The rules for broken values never apply to valid JSON.
"""

import re

from writegate._limits import MAX_DEPTH

#: An item such as `7`, `null` or `"text"`, with the comma or bracket that follows it.
_SCALAR = re.compile(r'(?:[\w.+-]++|"[^"\\\n]*+")(?=\s*+[,\]])')
#: A quote or a bracket. An opening brace comes with the comma, colon or line break before it.
_TOKEN = re.compile(r'[,:]\s*+\{|\n[ \t]*+\{|["\[\]{}]')
#: The bound keeps the expression's memory small on a text with millions of escapes.
_STRING_PART = re.compile(r'(?>[^"\\\n]+|\\.?){1,1000}')
_AFTER_STRING = re.compile(r"\s*+[,:\]}]")
#: How a string that lost its closing quote ends when it runs into the next object: `"x}, {"id`.
_LOST_QUOTE = re.compile(r'\}, ?\{"\w')


def end_of_value(text: str, start: int, column: int, *, in_array: bool) -> int | None:
    """The position after the value at `start`, or None if the text ends first.

    `column` is the number of characters before the value on its line.
    """
    if scalar := _SCALAR.match(text, start):
        return scalar.end()
    return _Walk(text, start, column, in_array).to_end()


class _Walk:
    """Steps over strings, and counts brackets."""

    def __init__(self, text: str, start: int, column: int, in_array: bool) -> None:
        self._text = text
        self._at = start
        self._column = column
        self._in_array = in_array
        #: Stray text, such as a comment, has no bracket of its own to end it.
        self._is_stray = text[start] not in "[{"
        #: The open brackets, innermost last, and how many there are of each kind.
        self._open: list[str] = []
        self._counts = {"[": 0, "{": 0}

    def to_end(self) -> int | None:
        while token := _TOKEN.search(self._text, self._at):
            self._at = token.end()
            last = token[0][-1]
            if last == '"':
                self._skip_string()
                if lost_quote := self._lost_quote():
                    return self._text.index("{", lost_quote.start())
            elif last in "[{":
                if self._starts_next_value(token[0]):
                    return self._at - 1
                self._open.append(last)
                self._counts[last] += 1
            elif last == "]" and self._in_array and not self._open:
                return token.start()
            else:
                self._close(last)
                if not self._open and not self._is_stray:
                    return self._at
        return None

    def _skip_string(self) -> None:
        """A string ends with its line, or at a quote that JSON's punctuation follows.

        Other quotes are taken as text, as in `"he said "no" twice"`.
        """
        text = self._text
        while self._at < len(text) and text[self._at] != "\n":
            if part := _STRING_PART.match(text, self._at):
                self._at = part.end()
                continue
            self._at += 1
            if _AFTER_STRING.match(text, self._at) or self._lost_quote():
                return

    def _lost_quote(self) -> re.Match[str] | None:
        if self._counts["["]:
            return None
        return _LOST_QUOTE.search(self._text, self._at - len('}, {"'), self._at + 1)

    def _starts_next_value(self, token: str) -> bool:
        before = token[0]
        # An object stands where a key should, so a closing brace is missing: `{"a": 1, {"b": 2}`.
        if before == "," and not self._counts["["]:
            return self._in_array or not self._is_stray
        # Stray text has come to a line with an object: `// a comment\n{"a": 1}`.
        if before == "\n" and not self._open:
            return True
        # Cut-off values have piled up past the limit: `{"a": [\n{"a": [\n{"a": [` and so on.
        return len(self._open) > MAX_DEPTH and self._is_aligned(token)

    def _is_aligned(self, token: str) -> bool:
        """Whether the token's brace starts a line, right below the start of the value."""
        _, line_break, last_line = token.rpartition("\n")
        return bool(line_break) and len(last_line) - 1 == self._column

    def _close(self, bracket: str) -> None:
        """A bracket also closes what was left open inside it: `[{"a": 1]`."""
        opening = {"]": "[", "}": "{"}[bracket]
        if not self._counts[opening]:
            return
        closed = None
        while closed != opening:
            closed = self._open.pop()
            self._counts[closed] -= 1
