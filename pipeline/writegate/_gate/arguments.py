"""Check what a host hands to a gate, before anything is judged or written."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import attrs

from writegate._gate.values import children
from writegate._limits import MAX_DEPTH, TOO_DEEP
from writegate._records import Context, Evidence, Scope
from writegate._storable import is_storable

Namespace = str | tuple[str, ...]
Key = str | int

_PLAIN = (str, bytes, int, float, set, frozenset)
_CONTEXT_FIELDS = sorted(attrs.fields_dict(Context).keys() - {"project", "scope"})


def context_for(namespace: object, scope: Scope | str, fields: Mapping[str, Any]) -> Context:
    """The namespace is the project, and the session too unless one is given."""
    project = ".".join(_labels(namespace))
    if scope not in ("lead", "subagent"):
        raise ValueError(f'scope is {scope!r}; use "lead" or "subagent"')
    for name, value in fields.items():
        if name not in _CONTEXT_FIELDS:
            raise TypeError(f"unknown keyword {name!r}; use one of {', '.join(_CONTEXT_FIELDS)}")
        if value is not None and not isinstance(value, expected := _type_of(name)):
            raise TypeError(f"{name} is {type(value).__name__}; use {expected.__name__}")
    given = {name: value for name, value in fields.items() if value is not None}
    return Context(project=project, scope=scope, **{"content_session_id": project, **given})


def _type_of(field: str) -> type:
    special: dict[str, type] = {"evidence": Evidence, "created_at": datetime, "session_db_id": int}
    return special.get(field, str)


def _labels(namespace: object) -> tuple[str, ...]:
    labels = namespace
    if isinstance(namespace, str):
        labels = (namespace,)
    if not isinstance(labels, tuple) or not all(isinstance(label, str) for label in labels):
        raise TypeError('a namespace is a text or a tuple of texts, such as ("users", "ann")')
    if not any(labels):
        raise ValueError("the namespace is empty")
    if not all(map(is_storable, labels)):
        raise ValueError("the namespace holds NUL or a lone surrogate, which no ledger can keep")
    return labels


def checked_items(name: str, items: object) -> dict[Key, Any]:
    """A copy of a mapping of keys to values."""
    if not isinstance(items, Mapping):
        kind = type(items).__name__
        raise TypeError(f'{name} is {kind}; use a mapping of keys to values: {{"m1": "Likes tea"}}')
    for key in items:
        if not isinstance(key, str | int):
            raise TypeError(
                f"{name} has a key that is {type(key).__name__}; use a text or a number"
            )
    return dict(items)


def checked_values(name: str, items: object) -> dict[Key, Any]:
    """Like `checked_items`, and each value is a text or JSON-like data."""
    copy = checked_items(name, items)
    for value in copy.values():
        _check_value(name, value)
    return copy


def check_existing(name: str, existing: object) -> None:
    if not isinstance(existing, Mapping) and not callable(existing):
        kind = type(existing).__name__
        raise TypeError(f"{name} is {kind}; use a mapping by key, or a function that returns one")


def _check_value(name: str, value: object) -> None:
    """Level by level, so that data which holds itself is refused as too deep."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = {id(each): each for each in level if not _is_plain(each)}
        if not nested:
            return
        level = []
        for each in nested.values():
            parts = children(each)
            if parts is None:
                raise TypeError(f"{name} holds {type(each).__name__}; use text or JSON-like data")
            level += parts.values()
    raise ValueError(f"a value in {name} {TOO_DEEP}")


def _is_plain(value: object) -> bool:
    """A value with no parts. One with a spelling of its own, such as a date or a URL, counts."""
    if value is None or isinstance(value, _PLAIN):
        return True
    has_spelling = type(value).__str__ is not object.__str__
    return has_spelling and children(value) is None
