"""Read and replace the fields of an object, and the text of a single value."""

import copy
import dataclasses
from collections import deque
from collections.abc import Sequence
from datetime import date
from enum import Enum
from functools import lru_cache
from operator import is_
from types import MappingProxyType
from typing import Any, NamedTuple

import attrs

#: Metadata for a field that holds a code or an identifier, which must keep its value.
VERBATIM = MappingProxyType({"verbatim": True})


class RecordField(NamedTuple):
    name: str
    alias: str
    #: Whether its items are separate statements, as `facts` are, and not parts of one text.
    is_listing: bool


@lru_cache(maxsize=256)
def record_fields(kind: type) -> tuple[RecordField, ...] | None:
    """The fields to scrub in one of writegate's own records; `None` for any other class."""
    is_own = any(base.__module__.startswith("writegate.") for base in kind.__mro__)
    if not is_own or not attrs.has(kind):
        return None
    return tuple(
        RecordField(field.name, field.alias, is_listing=str(field.type).startswith("tuple["))
        for field in attrs.fields(kind)
        if "verbatim" not in field.metadata
    )


def has_fields(kind: type) -> bool:
    """Whether this is an attrs class, a dataclass, a named tuple or a pydantic model."""
    if attrs.has(kind) or dataclasses.is_dataclass(kind):
        return True
    return _is_named_tuple(kind) or _is_model(kind)


def fields_of(value: Any) -> dict[str, Any]:
    kind = type(value)
    if _is_named_tuple(kind):
        return dict(zip(kind._fields, value, strict=True))
    if _is_model(kind):
        return {**vars(value), **(value.model_extra or {})}
    names = [field.name for field in _declared_fields(kind) if "verbatim" not in field.metadata]
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def _declared_fields(kind: type) -> Sequence[Any]:
    if attrs.has(kind):
        return tuple(attrs.fields(kind))
    return dataclasses.fields(kind)


def with_fields(value: Any, fields: dict[str, Any]) -> Any:
    """A copy of the same type. Validators do not run, since they may refuse a scrubbed value."""
    kind = type(value)
    if _is_named_tuple(kind):
        return value._replace(**fields)
    if _is_model(kind):
        return value.model_copy(update=fields)
    result = copy.copy(value)
    if result is value:
        raise TypeError(f"{kind.__name__} cannot be scrubbed, because it cannot be copied")
    for name, new in fields.items():
        object.__setattr__(result, name, new)
    return result


def with_items(old: Sequence[Any], items: list[Any]) -> Sequence[Any]:
    """A sequence of the same kind with these items: the very same one if it holds them already."""
    if all(map(is_, items, old)):
        return old
    if isinstance(old, tuple):
        return tuple(items)
    if isinstance(old, deque):
        return deque(items, old.maxlen)
    return items


def writes_own_text(kind: type) -> bool:
    """Whether the ledger's `str()` of such an object can say more than its fields do."""
    if attrs.has(kind) or _is_named_tuple(kind):
        return False  # the ledger takes these field by field
    method: Any = kind.__str__
    if method is object.__str__:
        method = kind.__repr__
    from_dataclass = method.__name__ == "__repr__" and hasattr(method, "__wrapped__")
    from_pydantic = getattr(method, "__module__", "").startswith("pydantic.")
    return not (from_dataclass or from_pydantic or method is object.__repr__)


def _is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and hasattr(kind, "_fields") and hasattr(kind, "_replace")


def _is_model(kind: type) -> bool:
    return hasattr(kind, "model_copy") and hasattr(kind, "model_extra")


def has_no_text(value: object) -> bool:
    """Floats are measurements, and `cost_per_token=1.25e-06` would read as a generated value."""
    return value is None or isinstance(value, (bool, float, Enum))


def text_of(value: object) -> str:
    """A single value as it is written out."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, (bytes, bytearray)):
        return value.decode(errors="replace")
    if isinstance(value, date):
        return value.isoformat()
    return str(value)


def with_text(value: object, text: str) -> str | bytes | bytearray:
    """What replaces a single value whose text has changed. Bytes stay bytes."""
    if isinstance(value, bytes):
        return text.encode(errors="replace")
    if isinstance(value, bytearray):
        return bytearray(text.encode(errors="replace"))
    return text
