"""Stream the JSON values in a text, with their line numbers: lines, an array, or pretty print."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from writegate._decoding import syntax_hint, unique_keys
from writegate._errors import InputError
from writegate._limits import MAX_DEPTH, TOO_DEEP, too_deep

MAX_LINE = 32 << 20
MAX_DOCUMENT = 512 << 20

_SPACE = re.compile(r"[\s\ufeff]*+")
_SEPARATOR = re.compile(r"[\s\ufeff,]*+")
# Newer Pythons parse far deeper before they give up, and then report something else.
_OPENS_TOO_DEEP = re.compile(rf'(?:\s*+(?:\[|\{{\s*+"[^"]*+"\s*+:)){{{MAX_DEPTH + 1}}}')
_UNDECODED = re.compile("[\udc80-\udcff]")

Found = tuple[int, Any | InputError]


def json_values(file: TextIO) -> Iterator[Found]:
    """Each value or, in its place, why it cannot be read. An array gives its items."""
    decoder = json.JSONDecoder(object_pairs_hook=unique_keys, parse_constant=lambda _: None)
    lines = _lines(file)
    for number, line in lines:
        if isinstance(line, str) and _is_unfinished(line, decoder):
            # Either a pretty-printed document starts here, or the first of the lines is cut off.
            after = next(lines, None)
            another = after and (not isinstance(after[1], str) or after[1].startswith("{"))
            if after and isinstance(after[1], str) and (line.lstrip()[0] == "[" or not another):
                gap = "\n" * (after[0] - number - 1)
                text = line + gap + after[1] + file.read(MAX_DOCUMENT)
                yield from _values(_too_long() if file.read(1) else text, number, decoder)
                return
            yield from _values(line, number, decoder)
            if after is None:
                return
            number, line = after
        yield from _values(line, number, decoder)
        break
    for number, line in lines:
        yield from _values(line, number, decoder)


def _lines(file: TextIO) -> Iterator[tuple[int, str | InputError]]:
    number = 0
    while line := file.readline(MAX_LINE + 1):
        number += 1
        if len(line) > MAX_LINE and not line.endswith("\n"):
            yield number, InputError(f"is longer than the limit of {MAX_LINE >> 20} MiB a line")
            while line and not line.endswith("\n"):
                line = file.readline(1 << 20)
        elif not _SPACE.fullmatch(line):
            yield number, line


def _is_unfinished(line: str, decoder: json.JSONDecoder) -> bool:
    try:
        decoder.decode(line)
    except json.JSONDecodeError as error:
        return error.pos >= len(line.rstrip()) and not _OPENS_TOO_DEEP.match(line)
    except (ValueError, RecursionError):
        pass
    return False


def _too_long() -> InputError:
    limit = f"{MAX_DOCUMENT >> 20} MiB"
    return InputError(f"starts a document over the limit of {limit}; use JSON Lines")


def _values(text: str | InputError, number: int, decoder: json.JSONDecoder) -> Iterator[Found]:
    if isinstance(text, InputError):
        yield number, text
        return
    at = counted = 0
    in_array = False
    while (at := _skip(text, at)) < len(text):
        number, counted = number + text.count("\n", counted, at), at
        if text[at] == ("]" if in_array else "["):
            in_array, at = not in_array, at + 1
            continue
        try:
            value, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            yield _failure(error, text, at, number)
            # In pretty print, the next value starts on a line with the same indentation.
            indent = text[text.rfind("\n", 0, at) + 1 : at]
            if indent.strip() or (at := text.find(f"\n{indent}{{", at)) < 0:
                return
            continue
        yield number, _checked(value, text[at:end])
        at = end
    if in_array:
        yield number, InputError("is not valid JSON: the array is never closed; is it cut off?")


def _skip(text: str, at: int) -> int:
    gap = _SEPARATOR.match(text, at)
    return gap.end() if gap else at


def _failure(error: Exception, text: str, start: int, number: int) -> Found:
    if isinstance(error, RecursionError) or _OPENS_TOO_DEEP.match(text, start):
        return number, InputError(TOO_DEEP)
    if not isinstance(error, json.JSONDecodeError):
        return number, InputError(f"is not valid: {error}")
    at = min(error.pos, len(text.rstrip()))
    column = at - text.rfind("\n", 0, at)
    problem = error.msg.removesuffix(" at").removesuffix(" starting")
    line = number + text.count("\n", start, at)
    hint = syntax_hint(text, at)
    return line, InputError(f"is not valid JSON: {problem} at column {column}{hint}")


def _checked(value: object, source: str) -> object:
    if not source.isascii() and _UNDECODED.search(source):
        return InputError("is not UTF-8 text; save the file as UTF-8")
    if source.count("[") + source.count("{") > MAX_DEPTH and too_deep(value):
        return InputError(TOO_DEEP)
    return value
