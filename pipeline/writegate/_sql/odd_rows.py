"""Read stored values that do not have their proper type, losing nothing that they say.

Such rows come from stages whose results were stored unchecked, and from edits by hand.
"""

import json
from collections.abc import Sequence
from typing import Any

import attrs

from writegate._records import Context, Flag, Observation, Stored, Summary
from writegate._serialization import from_plain

#: What `from_plain` raises for data of another shape.
UNREADABLE = (TypeError, ValueError, KeyError, AttributeError)

#: The key of `metadata` for the values that a context cannot hold.
_ODD_CONTEXT = "odd_context"
_TEXT_FIELDS = ("memory_session_id", "agent_name", "agent_id", "agent_type", "cwd", "claim_id")
_BLANK_NAME = "(blank)"
_JSON_SPACE = " \t\n\r"


def as_text(value: object) -> str:
    """Text for any value of a column or of JSON: 5 is "5", and ["a"] is '["a"]'."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return json.dumps(value, ensure_ascii=False)


def optional_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return as_text(value)


def parsed(column: object) -> Any:
    """The data in a JSON column. What is not JSON is taken as one text."""
    text = as_text(column)
    bare = text.strip(_JSON_SPACE)
    try:
        data, end = _decode(bare)
    except (ValueError, RecursionError):
        return text
    if end < len(bare):
        return text
    return data


def texts(column: object) -> tuple[str, ...]:
    return tuple(map(as_text, _items(column)))


def mapping(column: object) -> dict[str, Any]:
    """Other data than an object is kept under "value": [1] is {"value": [1]}."""
    if column == "{}":
        return {}
    data = parsed(column)
    if isinstance(data, dict):
        return data
    if data is None:
        return {}
    return {"value": data}


def flags(column: object) -> tuple[Flag, ...]:
    return tuple(map(_flag, _items(column)))


def context(fields: dict[str, Any], known: dict[str, Any]) -> tuple[Context, dict[str, Any]]:
    """The `known` context with each field that can be read, and the fields that cannot."""
    readable = dict(known)
    unreadable = {}
    for name, value in fields.items():
        if _is_readable({**readable, name: value}):
            readable[name] = value
        else:
            unreadable[name] = value
    return from_plain(readable, Context), unreadable


def with_odd_context(record: Observation | Summary, odd: dict[str, Any]) -> Any:
    """The record, with these values in its metadata or, for a summary, its notes."""
    if not odd:
        return record
    if isinstance(record, Observation):
        earlier = record.metadata.get(_ODD_CONTEXT)
        if isinstance(earlier, dict):
            odd = earlier | odd
        return attrs.evolve(record, metadata={**record.metadata, _ODD_CONTEXT: odd})
    lines = filter(None, [record.notes, f"{_ODD_CONTEXT}: {as_text(odd)}"])
    return attrs.evolve(record, notes="\n".join(lines))


def portable(batch: Sequence[Stored[Any]]) -> tuple[Context, list[Observation | Summary]]:
    """A batch's context as an event can state it, and its records with what that leaves out.

    A host may put anything into a `Context`, and gets it back as it was. Events are stricter.
    """
    ctx = batch[0].context
    changes: dict[str, Any] = {name: optional_text(getattr(ctx, name)) for name in _TEXT_FIELDS}
    odd: dict[str, Any] = {}
    if ctx.session_db_id is not None and not as_text(ctx.session_db_id).isdecimal():
        odd["session_db_id"] = ctx.session_db_id
        changes["session_db_id"] = None
    for name in ("project", "content_session_id", "claim_id"):
        value = getattr(ctx, name)
        is_generated = name == "claim_id" and not value
        if not is_generated and not as_text(value).strip():
            odd[name] = value
            changes[name] = _BLANK_NAME
    if ctx.evidence:
        changes["evidence"] = attrs.evolve(
            ctx.evidence,
            files_read=map(as_text, ctx.evidence.files_read),
            files_modified=map(as_text, ctx.evidence.files_modified),
        )
    return attrs.evolve(ctx, **changes), [with_odd_context(each.record, odd) for each in batch]


#: NaN and Infinity are not JSON, and could not be written again.
_decode = json.JSONDecoder(parse_constant=str).raw_decode


def _items(column: object) -> list[Any]:
    """A lone value is a list of one."""
    if column == "[]":
        return []
    data = parsed(column)
    if isinstance(data, list):
        return data
    if data is None:
        return []
    return [data]


def _flag(item: object) -> Flag:
    """A value with no code is its own: "review" is `Flag("review")`."""
    if not isinstance(item, dict) or "code" not in item:
        return Flag(as_text(item))
    code = as_text(item["code"])
    earlier_id = item.get("earlier_id")
    has_other_keys = bool(item.keys() - attrs.fields_dict(Flag).keys())
    if has_other_keys or type(earlier_id) not in (int, type(None)):
        return Flag(code, as_text({key: item[key] for key in item if key != "code"}))
    return Flag(code, optional_text(item.get("detail")), earlier_id=earlier_id)


def _is_readable(fields: dict[str, Any]) -> bool:
    if fields.keys() - attrs.fields_dict(Context).keys():
        return False
    try:
        from_plain(fields, Context)
    except UNREADABLE:
        return False
    return True
