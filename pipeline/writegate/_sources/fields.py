"""Read the fields of an event from plain data. Each error continues the field's name."""

import difflib
import json
from collections.abc import Mapping
from typing import Any

import attrs

from writegate._limits import TOO_DEEP, too_deep
from writegate._quoting import quotable, quotable_name
from writegate._records import Observation, Scope, Summary
from writegate._serialization import to_json

#: Fields for which an empty text, as a spreadsheet writes it, means that there is no value.
_EMPTY_IS_ABSENT = ("id", "scope", "created_at")
#: Bounds on the search for a misspelling, which is slow.
_MAX_UNKNOWN_FIELDS = 50
_MAX_FIELD_LENGTH = 40
#: "sesion" is this close to "session", and "version" is not.
_MISSPELLING_SIMILARITY = 0.86


class RecordFields:
    """Tidies what is the same for all records: nulls, lists and unknown fields."""

    def __init__(self, kind: type) -> None:
        self._kind = kind
        public = [field for field in attrs.fields(kind) if not field.name.startswith("_")]
        self._names = [field.name for field in public]
        self._lists = [field.name for field in public if str(field.type).startswith("tuple")]

    def tidy(self, data: object) -> dict[str, Any]:
        if not isinstance(data, Mapping):
            raise ValueError(f"is {_describe(data)}, not an object")
        given = {key: value for key, value in data.items() if value is not None}
        for key in _EMPTY_IS_ABSENT:
            if given.get(key) == "":
                del given[key]
        for name in self._lists:
            if name in given:
                given[name] = _as_list(given[name])
        unknown = {key: value for key, value in given.items() if key not in self._names}
        if not unknown:
            return given
        _refuse_misspelt(list(unknown), [name for name in self._names if name not in data])
        if self._kind is Summary:
            first = quotable_name(next(iter(unknown)))
            raise ValueError(f"has the unknown field {first!r}; use {', '.join(self._names)}")
        metadata = given.get("metadata", {})
        if self._kind is Observation and isinstance(metadata, Mapping):
            given["metadata"] = {**unknown, **metadata}
        return given


def _as_list(value: object) -> list[object]:
    if isinstance(value, list):
        return value
    if value == "":
        return []
    return [value]


def _refuse_misspelt(unknown: list[str], absent: list[str]) -> None:
    """Other programs' fields are fine, but "Scope" passed over would run the wrong chain."""
    for key in unknown[:_MAX_UNKNOWN_FIELDS]:
        word = key[:_MAX_FIELD_LENGTH].lower()
        with_letters_swapped = [name for name in absent if sorted(name) == sorted(word)]
        similar = difflib.get_close_matches(word, absent, 1, _MISSPELLING_SIMILARITY)
        if meant := with_letters_swapped or similar:
            shown = quotable_name(key)
            raise ValueError(f"has the unknown field {shown!r}; did you mean {meant[0]!r}?")


def read_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"is {_describe(value)}, not text")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def read_name(value: object) -> str:
    text = read_text(value)
    if not text.strip():
        raise ValueError("is blank")
    return text


def read_integer(value: object) -> int:
    text = read_text(value)
    if not text.isdecimal():
        raise ValueError("is not a whole number")
    return int(text)


def read_scope(value: object) -> Scope:
    if value in ("lead", "subagent"):
        return Scope(str(value))
    shown = _describe(value)
    if isinstance(value, str):
        shown = json.dumps(quotable(value))
    raise ValueError(f'is {shown}; use "lead" or "subagent"')


def read_metadata(value: object) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"is {_describe(value)}, not an object")
    if too_deep(value):
        raise ValueError(TOO_DEEP)
    check_storable(value)
    return value


def check_storable(value: object) -> None:
    """Refuse data that can be read but not written, as 1e999 or a database's bytes can."""
    try:
        to_json(value)
    except ValueError:
        raise ValueError("holds a number that is too large; write it as text") from None
    except TypeError:
        raise ValueError("is not JSON data") from None


def _describe(value: object) -> str:
    kinds = {
        type(None): "null",
        str: "text",
        bytes: "binary data",
        list: "a list",
        dict: "an object",
        bool: "true or false",
    }
    return kinds.get(type(value), "a number")
