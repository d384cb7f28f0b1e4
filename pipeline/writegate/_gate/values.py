"""A host's value as the observation that stages judge, and back.

Top-level keys that are named like an observation's fields are those fields. The value's main text
is the narrative, and the rest is metadata.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from writegate._records import Observation, digest
from writegate._scrubbing import fields_of, has_fields, with_fields
from writegate._serialization import loosely

TEXT_FIELDS = ("type", "title", "subtitle")
LIST_FIELDS = ("facts", "concepts", "files_read", "files_modified")
#: Where memory tools put their text, the likeliest first.
_MAIN_KEYS = ("narrative", "content", "text", "memory", "data")
#: The key in the metadata for a value that has no keys of its own, such as a list.
_WHOLE = "value"

Path = tuple[Any, ...]
Texts = dict[Path, str]


class _Layout(NamedTuple):
    #: The top-level keys that are fields of the observation.
    fields: list[str]
    #: The texts that make up the narrative, by their place in the value.
    main: Texts


def children(value: object) -> dict[Any, Any] | None:
    """What a mapping, a model or a list holds, by key or index; None for any other value."""
    if isinstance(value, Mapping):
        return dict(value)
    if has_fields(type(value)):
        return fields_of(value)
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return None


def fingerprint(value: object) -> str:
    """Equal for values that are equal as JSON data. The ledger keeps these: it can never change."""
    return digest(json.dumps(loosely(value), sort_keys=True))


def is_one_word(value: object) -> bool:
    """Whether a value is no more than a word or a number, bare or as in `{"value": "tea"}`."""
    parts = children(value)
    if parts is None:
        return not isinstance(value, str) or len(value.split(maxsplit=1)) == 1
    return len(parts) == 1 and all(map(is_one_word, parts.values()))


def has_lost_its_text(given: Observation, left: Observation) -> bool:
    """Whether its main text is gone. Only where it has none do its headings and facts count."""
    if _has_text(given.narrative):
        return not _has_text(left.narrative)
    had_text = _has_text(given.title, given.subtitle, *given.facts)
    return had_text and not _has_text(left.narrative, left.title, left.subtitle, *left.facts)


def to_observation(value: Any) -> Observation:
    """Its metadata shares its parts with the value."""
    if isinstance(value, str):
        return Observation(narrative=value)
    layout = _layout(value)
    rest = _with_texts(value, _placeholders(layout.main))
    narrative = "\n".join(layout.main.values())
    if not _has_keys(value):
        return Observation(narrative=narrative, metadata={_WHOLE: rest})
    metadata = children(rest) or {}
    fields = {name: metadata.pop(name) for name in layout.fields}
    for name in _MAIN_KEYS:
        if (name,) in layout.main:
            del metadata[name]
    return Observation(**fields, narrative=narrative, metadata=metadata)


def from_observation(observation: Observation, value: Any) -> Any:
    """The value as a stage has changed it, in its old shape.

    Raises:
        ValueError: The changed narrative cannot be shared out among the texts that it came from.
    """
    if isinstance(value, str):
        return observation.narrative or ""
    layout = _layout(value)
    texts = _split(observation.narrative or "", layout.main)
    if not _has_keys(value):
        return _with_texts(observation.metadata.get(_WHOLE, value), texts)
    old = children(value) or {}
    new = dict(observation.metadata)
    for name in (*TEXT_FIELDS, *LIST_FIELDS):
        field = getattr(observation, name)
        if field or name in layout.fields:
            new[name] = list(field) if name in LIST_FIELDS else field
    if observation.narrative and not layout.main:
        new["narrative"] = observation.narrative
    for first, *_ in texts:  # A stage that builds its observation afresh has no metadata.
        new.setdefault(first, old[first])
    in_old_order = {key: new[key] for key in old if key in new} | new
    return _with_texts(_with_children(value, in_old_order), texts)


def _has_text(*texts: str | None) -> bool:
    return any(text and not text.isspace() for text in texts)


def _placeholders(main: Texts) -> dict[Path, int | None]:
    """Several texts leave their numbers behind, so that swapping two makes another value."""
    if len(main) == 1:
        return dict.fromkeys(main)
    return {place: number for number, place in enumerate(main)}


def _has_keys(value: object) -> bool:
    return isinstance(value, Mapping) or has_fields(type(value))


def _layout(value: object) -> _Layout:
    top = children(value) or {}
    fields = [name for name in TEXT_FIELDS if isinstance(top.get(name), str)]
    fields += [name for name in LIST_FIELDS if _is_text_list(top.get(name))]
    rest = {key: child for key, child in top.items() if key not in fields}
    main = _under_main_key(rest, ())
    if not any(_is_surely_main(place, text) for place, text in main.items()):
        main = _prose(rest, ()) or main
    if not main and "title" not in fields and "facts" not in fields:
        main = _longest(rest, ())
    return _Layout(fields, main)


def _is_surely_main(place: Path, text: str) -> bool:
    """Not so an empty `content`, or the id in `{"data": {"id": "x1"}, "note": "Likes tea"}`."""
    is_named = all(step in _MAIN_KEYS or isinstance(step, int) for step in place)
    return _is_prose(text) or (is_named and bool(text))


def _is_prose(text: str) -> bool:
    """More than one English word."""
    return " " in text or not text.isascii()


def _is_text_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _main_texts(value: object, path: Path) -> Texts:
    return _under_main_key(value, path) or _prose(value, path) or _longest(value, path)


def _under_main_key(value: object, path: Path) -> Texts:
    """As in `{"kind": "Memory", "content": {"content": "Likes tea"}}`, or in a list of such."""
    parts = children(value) or {}
    named = [key for key in _MAIN_KEYS if key in parts]
    for key in sorted(named, key=lambda key: not isinstance(parts[key], str)):
        if texts := _main_texts(parts[key], (*path, key)):
            return texts
    texts = {}
    for key, child in parts.items():
        if key not in named:
            texts |= _under_main_key(child, (*path, key))
    return texts


def _prose(value: object, path: Path) -> Texts:
    return {place: text for place, text in _all_texts(value, path) if _is_prose(text)}


def _longest(value: object, path: Path) -> Texts:
    texts = dict(_all_texts(value, path))
    if not texts:
        return {}
    place = max(texts, key=lambda place: len(texts[place]))
    return {place: texts[place]}


def _all_texts(value: object, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    for key, child in (children(value) or {}).items():
        yield from _all_texts(child, (*path, key))


def _split(narrative: str, main: Texts) -> Texts:
    if len(main) <= 1:
        return dict.fromkeys(main, narrative)
    lines = narrative.split("\n")
    texts = {}
    start = 0
    for place, text in main.items():
        end = start + text.count("\n") + 1
        texts[place] = "\n".join(lines[start:end])
        start = end
    if start != len(lines):
        raise ValueError("the narrative is several texts of the value; keep its number of lines")
    return texts


def _with_texts(value: Any, texts: Mapping[Path, object]) -> Any:
    """A copy with these texts in their places. What is not on the way to one is shared."""
    if () in texts:
        return texts[()]
    by_key: dict[Any, dict[Path, object]] = {}
    for (key, *rest), text in texts.items():
        by_key.setdefault(key, {})[tuple(rest)] = text
    if not by_key:
        return value
    parts = children(value) or {}
    for key, inner in by_key.items():
        parts[key] = _with_texts(parts.get(key), inner)
    return _with_children(value, parts)


def _with_children(value: Any, parts: dict[Any, Any]) -> Any:
    if has_fields(type(value)):
        return with_fields(value, {name: parts[name] for name in fields_of(value) if name in parts})
    if isinstance(value, tuple):
        return tuple(parts.values())
    if isinstance(value, list):
        return list(parts.values())
    return parts
