"""Records to and from plain data."""

import json
from collections.abc import Mapping
from datetime import UTC, date, datetime
from enum import Enum
from functools import cache
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import UUID

import attrs

from writegate._records import Batch, Flag, Observation
from writegate._scrubbing import fields_of, has_fields

if TYPE_CHECKING:
    import cattrs

T = TypeVar("T")

_DEEPEST = 100
#: In bits. Python refuses to write an integer of more than 4,300 digits in decimal.
_LONGEST_INTEGER = 14_000


def aware(moment: datetime) -> datetime:
    """A time without a zone is UTC."""
    if moment.tzinfo:
        return moment
    return moment.replace(tzinfo=UTC)


def _json_form(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return list(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, PurePath | UUID):
        return str(value)
    raise TypeError(f"{type(value).__name__} is not JSON data")


#: JSON text, or `TypeError` or `ValueError` for what has no faithful JSON form.
to_json = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_json_form
).encode


def loosely(value: object, within: tuple[int, ...] = ()) -> Any:
    """JSON data for anything at all: the ledger must take even what the store could not."""
    if isinstance(value, int) and value.bit_length() > _LONGEST_INTEGER:
        return hex(value)
    if value is None or isinstance(value, int | str):
        return value
    if id(value) in within or len(within) > _DEEPEST:
        return "[nested too deeply]"
    within = (*within, id(value))
    if isinstance(value, Mapping):
        return {str(key): loosely(item, within) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [loosely(item, within) for item in value]
    if has_fields(type(value)):
        return loosely(_plain_fields(value), within)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    try:
        return json.loads(to_json(value))
    except (TypeError, ValueError):
        return spelled(value)


def spelled(value: object) -> str:
    """`str(value)`, or the name of its type if that fails."""
    try:
        return str(value)
    except Exception:
        return f"[{type(value).__name__}]"


def _plain_fields(record: Any) -> object:
    """writegate's own records leave out their defaults, unless a field has the wrong type."""
    if not attrs.has(type(record)):
        return fields_of(record)
    try:
        return to_plain(record)
    except Exception:
        return {each.name: getattr(record, each.name, None) for each in attrs.fields(type(record))}


def to_plain(record: object, *, defaults: bool = False) -> Any:
    """Plain data for a record. Fields that have their default are left out unless asked for."""
    return _converter(defaults).unstructure(record)


def from_plain(data: object, kind: type[T]) -> T:
    """The record that `to_plain` made this data from."""
    return _converter(False).structure(data, kind)


def load_converter() -> None:
    """Do now the imports that the first `to_plain` or `from_plain` would wait for."""
    _converter(False)


@cache
def _converter(defaults: bool) -> "cattrs.Converter":
    import cattrs  # a program that writes no record to a store never needs it
    from cattrs.gen import make_dict_unstructure_fn, override

    converter = cattrs.Converter(
        omit_if_default=not defaults,
        detailed_validation=False,
        unstruct_collection_overrides={tuple: list},
    )
    converter.register_unstructure_hook(datetime, lambda moment: aware(moment).isoformat())
    converter.register_structure_hook(datetime, lambda text, _: datetime.fromisoformat(text))
    for kind in (int, str):  # whatever a host put there, what was stored must load again
        converter.register_structure_hook(kind, lambda value, _: value)
    omit = override(omit=True)
    special: dict[type, dict[str, Any]] = {
        Flag: {
            "detail": override(omit_if_default=False),
            "earlier_id": override(omit_if_default=True),
        },
        Observation: {"_keys": omit, "metadata": override(unstruct_hook=loosely)},
        Batch: {"dropped": omit},
    }
    for record, fields in special.items():
        hook: Any = make_dict_unstructure_fn(
            record, converter, _cattrs_omit_if_default=not defaults, **fields
        )
        converter.register_unstructure_hook(record, hook)
    return converter
