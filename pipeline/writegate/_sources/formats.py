"""Choose whether a text is events or one raw reply, so that no reply picks its own project."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import chain
from pathlib import PurePath
from typing import Literal

import attrs

from writegate._errors import InputError
from writegate._limits import MAX_REPLY_BYTES
from writegate._sources.claude_mem import is_export
from writegate._sources.json_document import Unreadable, Value
from writegate._sources.json_values import first_character, json_values

FormatName = Literal["events", "reply"]

_EVENT_SUFFIXES = (".json", ".jsonl", ".ndjson")
_REPLY_SUFFIXES = (".txt", ".md", ".xml")
_CONTENT_FIELDS = ("reply", "observations", "summary", "work")
_REPLY_HINT = "if the whole text is one raw reply, give --format reply"
_AMBIGUOUS = (
    "is ambiguous: an event with its own project, session or scope, or part of a raw reply; "
    "give --format events or --format reply"
)


@attrs.frozen
class ReadOptions:
    """`project` and `session` are a raw reply's, and fill in for events that have none."""

    project: str | None = None
    session: str | None = None
    format: FormatName | None = None
    #: Also give the prompts and sessions of claude-mem's export, each as an event's work.
    with_transcripts: bool = False

    @property
    def allows_reply(self) -> bool:
        return bool(self.project and self.session)


class Format(Enum):
    EVENTS = auto()
    REPLY = auto()
    #: The text opens as events do, but a raw reply could too. See `without_ambiguous`.
    LIKELY_EVENTS = auto()


def choose_format(name: str, options: ReadOptions, preview: Iterator[str]) -> Format:
    """Go by the option, or else by the suffix, or else by how the text in `preview` opens."""
    suffix = PurePath(name).suffix.lower()
    if options.format == "reply":
        return Format.REPLY
    if options.format == "events" or suffix in _EVENT_SUFFIXES:
        return Format.EVENTS
    if options.allows_reply:
        if suffix not in _REPLY_SUFFIXES and _opens_with_event(preview):
            return Format.LIKELY_EVENTS
        return Format.REPLY
    opening = next(filter(None, map(first_character, preview)), "")
    if opening not in ("{", "[", ""):
        raise InputError(
            "is not JSON; to gate it as one raw reply, give --project and --session, "
            "or to read its lines as events, --format events"
        )
    return Format.EVENTS


def _opens_with_event(preview: Iterator[str]) -> bool:
    """`{"reply": ...` and `[{"work": ...` do; `[note] ...` and `{"title": "x"}` do not."""
    pieces = []
    opening = ""
    for piece in preview:
        pieces.append(piece)
        opening += "".join(piece.replace("\ufeff", "").split())
        if opening not in ("", "["):
            break
    if not opening.startswith(("{", "[{")):
        return False
    first = next(json_values(chain(pieces, preview)))
    if isinstance(first, Unreadable):
        return True  # the other events must not be lost with a bad first one
    return isinstance(first.data, dict) and any(field in first.data for field in _CONTENT_FIELDS)


def without_ambiguous(
    values: Iterable[Value | Unreadable], options: ReadOptions
) -> Iterator[Value | Unreadable]:
    """Refuse the events that name their own place, if the text may be a raw reply after all.

    It may if it is a single object, or if some of it is not JSON. To find out, everything from the
    first such event is held until the text ends, or is too long for a reply.
    """
    held: list[Value | Unreadable] = []
    count = 0
    size = 0
    has_other_text = False
    values = iter(values)
    for value in values:
        count += 1
        size += _size(value)
        if isinstance(value, Unreadable):
            has_other_text = True
            value = Unreadable(value.line, f"{value.problem}; {_REPLY_HINT}")
        if held or _names_own_place(value, options):
            held.append(value)
        else:
            yield value
        if size > MAX_REPLY_BYTES:
            break
    is_single_object = count == 1 and size <= MAX_REPLY_BYTES and not any(map(_is_in_array, held))
    may_be_reply = has_other_text or is_single_object
    for value in chain(held, values):
        if may_be_reply and _names_own_place(value, options):
            yield Unreadable(value.line, _AMBIGUOUS)
        else:
            yield value


def _size(value: Value | Unreadable) -> int:
    if isinstance(value, Unreadable):
        return len(value.problem)
    return value.size


def _is_in_array(value: Value | Unreadable) -> bool:
    return isinstance(value, Value) and value.in_array


def _names_own_place(value: Value | Unreadable, options: ReadOptions) -> bool:
    if not isinstance(value, Value) or not isinstance(value.data, dict):
        return False
    given = {"project": options.project, "session": options.session, "scope": "lead"}
    differs = (value.data.get(field) not in (None, "", place) for field, place in given.items())
    return any(differs) or is_export(value.data)
