"""Apply a text scrubber to every piece of text in a record, at any depth."""

from collections.abc import Callable, Mapping
from enum import Enum
from functools import lru_cache
from operator import is_
from types import MappingProxyType
from typing import Any, TypeVar, cast

import attrs

T = TypeVar("T")
Scrubber = Callable[[str], str]

#: Metadata for an attrs field that holds a code or an identifier, which must keep its value.
VERBATIM = MappingProxyType({"verbatim": True})

_NO_TEXT = (int, float, Enum)
_COLLECTIONS = (tuple, list, set, frozenset)


def scrubbed(value: T, scrub: Scrubber) -> T:
    """Return `value` with its text scrubbed: the very same object if nothing had to change."""
    return cast(T, _walk(value, scrub))


def _walk(value: Any, scrub: Scrubber) -> Any:
    kind: type = type(value)
    if kind is str:
        clean = scrub(value)
        if clean == value:
            return value
        if not isinstance(clean, str):
            raise TypeError(f"scrub returned {type(clean).__name__}, not text")
        return clean
    if value is None or isinstance(value, _NO_TEXT):
        return value
    if isinstance(value, _COLLECTIONS):
        items = [_walk(item, scrub) for item in value]
        if all(map(is_, items, value)):
            return value
        return tuple(items) if isinstance(value, tuple) else items
    if (fields := _text_fields(kind)) is not None:
        changes = {}
        for name, alias in fields:
            old = getattr(value, name)
            if old and (new := _walk(old, scrub)) is not old:
                changes[alias] = new
        return attrs.evolve(value, **changes) if changes else value
    if isinstance(value, Mapping):
        return _walk_mapping(value, scrub)
    # Anything else is written out as its str(), so that is what must be clean.
    text = str(value)
    return value if (clean := scrub(text)) == text else clean


def _walk_mapping(mapping: Mapping[Any, Any], scrub: Scrubber) -> Any:
    result: dict[Any, Any] = {}
    changed = False
    for key, value in mapping.items():
        new_key, new_value = _walk(key, scrub), _walk(value, scrub)
        if isinstance(new_key, str):
            new_value = _under_name(new_key, new_value, scrub)
        if new_key in result:
            new_key = f"{new_key} {len(result)}"
        changed = changed or new_key is not key or new_value is not value
        result[new_key] = new_value
    return result if changed else mapping


def _under_name(name: str, value: Any, scrub: Scrubber) -> Any:
    """Scrub a value as an assignment, since only its name may show that it is a password."""
    if isinstance(value, _COLLECTIONS):
        items = [_under_name(name, item, scrub) for item in value]
        return value if all(map(is_, items, value)) else items
    if not isinstance(value, str | bytes):
        return value
    head = f'{name}="'
    assignment = f'{head}{value if isinstance(value, str) else value.decode(errors="replace")}"'
    clean = scrub(assignment)
    if clean == assignment:
        return value
    return clean.removeprefix(head).removesuffix('"')


@lru_cache(maxsize=256)
def _text_fields(kind: type) -> tuple[tuple[str, str], ...] | None:
    if not attrs.has(kind):
        return None
    return tuple((f.name, f.alias) for f in attrs.fields(kind) if "verbatim" not in f.metadata)
