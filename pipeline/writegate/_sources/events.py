"""The event: one reply or batch with its context, as plain data."""

import difflib
import json
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import cache
from typing import Any, NewType

import attrs
import cattrs
from cattrs.gen import make_dict_structure_fn, override

from writegate._errors import InputError
from writegate._records import (
    Batch,
    Context,
    Evidence,
    Flag,
    Message,
    Observation,
    Scope,
    Summary,
    digest,
)
from writegate._serialization import to_plain
from writegate._sources.dates import parse_date

#: Text that names something: numbers are taken as their digits, and it cannot be blank.
Name = NewType("Name", str)


@attrs.frozen(kw_only=True)
class Content:
    reply: str | None = None
    finish_reason: str | None = None
    observations: tuple[Observation, ...] | None = None
    summary: Summary | None = None

    def gated(self) -> str | Batch:
        """What goes into the pipeline."""
        structured = self.observations is not None or self.summary is not None
        if self.reply is not None and (self.observations or self.summary):
            raise InputError('has both "reply" and records; give one of them')
        if self.reply is None and not structured:
            raise InputError('needs "reply", "observations" or "summary"; "work" needs an observer')
        return Batch(self.observations or (), self.summary) if self.reply is None else self.reply


@attrs.frozen(kw_only=True)
class Event(Content):
    project: Name
    session: Name
    id: Name | None = None
    scope: Scope = Scope.LEAD
    memory_session_id: str | None = None
    session_db_id: int | None = None
    agent_name: str | None = None
    agent_id: str | None = None
    agent_type: str | None = None
    cwd: str | None = None
    created_at: datetime | None = None
    evidence: Evidence | None = None
    #: Any JSON data for an observer to write a reply about; only the inbox takes this.
    work: Any = None

    @property
    def claim_id(self) -> str:
        """Without an id, the content is the identity, so a second run stores nothing twice."""
        return self.id or digest(json.dumps(to_plain(self), sort_keys=True))

    @property
    def context(self) -> Context:
        shared = {name: getattr(self, name) for name in _CONTEXT_FIELDS}
        return Context(self.project, self.session, **shared)

    def message(self) -> Message:
        if self.work is not None:
            return Message(self.claim_id, self.context, self.work)
        self.gated()
        content = Content(**{name: getattr(self, name) for name in attrs.fields_dict(Content)})
        return Message(self.claim_id, self.context, to_plain(content))


_CONTEXT_FIELDS = (attrs.fields_dict(Context).keys() & attrs.fields_dict(Event)) - {"project"}


def event_of(ctx: Context, records: Iterable[Observation | Summary], claim_id: str) -> Event:
    records = list(records)
    return Event(
        id=Name(claim_id),
        project=Name(ctx.project),
        session=Name(ctx.content_session_id),
        observations=tuple(each for each in records if isinstance(each, Observation)) or None,
        summary=next((each for each in records if isinstance(each, Summary)), None),
        **{name: getattr(ctx, name) for name in _CONTEXT_FIELDS},
    )


def read_event(data: object) -> Event:
    return _structure(data, Event)  # type: ignore[no-any-return]


def content_of(body: object) -> tuple[str | Batch, str | None]:
    """The reply and finish reason that an inbox message already is."""
    if isinstance(body, str):
        return body, None
    content = _structure(body, Content)
    return content.gated(), content.finish_reason


def _structure(data: object, kind: type) -> Any:
    def explain(error: BaseException, _: object) -> str:
        return "is missing" if isinstance(error, KeyError) else str(error)

    try:
        return _converter().structure(data, kind)
    except Exception as error:
        problem, _, path = cattrs.transform_error(error, "", explain)[0].rpartition(" @ ")
        raise InputError(f"{path.lstrip('.')} {problem}".strip()) from None


@cache
def _converter() -> cattrs.Converter:
    converter = cattrs.Converter()
    converter.register_structure_hook(str, lambda value, _: _text(value))
    converter.register_structure_hook(int, lambda value, _: _integer(value))
    converter.register_structure_hook(Scope, lambda value, _: _scope(value))
    converter.register_structure_hook(datetime, lambda value, _: parse_date(value))
    converter.register_structure_hook_func(lambda kind: kind is Name, lambda v, _: _name(v))
    for kind in (Flag, Observation, Summary, Evidence, Content, Event):
        special: dict[str, Any] = {}
        if kind is Observation:
            special = {"_keys": override(omit=True), "metadata": override(struct_hook=_metadata)}
        hook = make_dict_structure_fn(kind, converter, **special)
        converter.register_structure_hook(kind, _tidy(kind, hook))
    return converter


def _tidy(kind: type, hook: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Wrap a record's hook with what is the same for all: nulls, lists and unknown fields."""
    fields = {name: f for name, f in attrs.fields_dict(kind).items() if name[0] != "_"}
    lists = [name for name, f in fields.items() if str(f.type).startswith("tuple")]

    def structure(data: object, _: object) -> Any:
        if not isinstance(data, Mapping):
            raise ValueError(f"is {_describe(data)}, not an object")
        given = {key: value for key, value in data.items() if value is not None}
        for key in ("id", "scope", "created_at"):
            if given.get(key) == "":
                del given[key]
        for name in lists:
            if name in given and not isinstance(given[name], list):
                given[name] = [] if given[name] == "" else [given[name]]
        if unknown := [key for key in given if key not in fields]:
            _refuse_misspelt(unknown, [name for name in fields if name not in data])
            if kind is Summary:
                raise ValueError(f"has the unknown field {unknown[0]!r}; use {', '.join(fields)}")
            if kind is Observation and isinstance(given.get("metadata", {}), Mapping):
                given["metadata"] = {**{k: given[k] for k in unknown}, **given.get("metadata", {})}
        return hook(given, kind)

    return structure


def _refuse_misspelt(unknown: list[str], absent: list[str]) -> None:
    """Other programs' fields are fine, but "Scope" passed over would run the wrong chain."""
    for key in unknown[:50]:
        word = key[:40].lower()
        swapped = [name for name in absent if sorted(name) == sorted(word)]
        if close := swapped or difflib.get_close_matches(word, absent, 1, 0.86):
            raise ValueError(f"has the unknown field {key[:40]!r}; did you mean {close[0]!r}?")


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"is {_describe(value)}, not text")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _name(value: object) -> str:
    if not (text := _text(value)).strip():
        raise ValueError("is blank")
    return text


def _integer(value: object) -> int:
    if not _text(value).isdecimal():
        raise ValueError("is not a whole number")
    return int(_text(value))


def _scope(value: object) -> Scope:
    if value not in ("lead", "subagent"):
        raise ValueError(f'is {json.dumps(value)[:40]}; use "lead" or "subagent"')
    return Scope(str(value))


def _metadata(value: object, _: object) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"is {_describe(value)}, not an object")
    return value


def _describe(value: object) -> str:
    kinds = {str: "text", list: "a list", dict: "an object", bool: "true or false"}
    return "null" if value is None else kinds.get(type(value), "a number")
