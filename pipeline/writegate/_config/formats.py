"""Read YAML, JSON or TOML into plain data, within limits and without repeated keys."""

import json
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import attrs

from writegate._decoding import decode, syntax_hint, unique_keys
from writegate._errors import ConfigError
from writegate._limits import MAX_DEPTH, TOO_DEEP, too_deep

_MAX_CHARS = 1 << 20


def read(path: Path) -> Any:
    readers: dict[str, Callable[[str], Any]] = {
        ".yaml": _yaml,
        ".yml": _yaml,
        ".json": _json,
        ".toml": _toml,
    }
    if path.suffix.lower() not in readers:
        raise ConfigError(f"{path}: the name must end in .yaml, .yml, .json or .toml")
    try:
        with path.open("rb") as stream, decode(stream) as file:
            text = file.read(_MAX_CHARS + 1)
        if len(text) > _MAX_CHARS:
            raise ValueError("the file is larger than the limit of 1 MiB")
        if not text.strip():
            raise ValueError("the file is empty")
        data = readers[path.suffix.lower()](text)
        if too_deep(data):
            raise RecursionError
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise ConfigError(f"{path}: this is not UTF-8 text; save it as UTF-8") from error
    except RecursionError:
        raise ConfigError(f"{path}: the file {TOO_DEEP}") from None
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from error
    return data


def _json(text: str) -> Any:
    # Objects are read as tuples of pairs first, so that a repeated key can be given its place.
    def build(value: Any, place: str) -> Any:
        if isinstance(value, list):
            return [build(item, f"{place}[{at}]") for at, item in enumerate(value)]
        if not isinstance(value, tuple):
            return value
        pairs = [(key, build(item, f"{place}.{key}")) for key, item in value]
        try:
            return unique_keys(pairs)
        except ValueError as error:
            raise ValueError(f"{place.lstrip('.') or 'the file'}: {error}") from None

    try:
        return build(json.loads(text, object_pairs_hook=tuple), "")
    except json.JSONDecodeError as error:
        hint = syntax_hint(text, error.pos)
        raise ValueError(f"line {error.lineno}: {error.msg}{hint}") from error


def _toml(text: str) -> Any:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = "; a key is repeated" if "overwrite" in str(error) else ""
        if place := re.search(r"line (\d+), column (\d+)", str(error)):
            line = text.split("\n")[int(place[1]) - 1]
            hint = hint or syntax_hint(line, int(place[2]) - 1)
        raise ValueError(f"{error}{hint}") from error


@attrs.frozen
class _Tagged:
    """A value with a tag of the host's own, such as `!env`: fine anywhere but in an entry."""

    tag: str

    def __deepcopy__(self, _: object) -> None:
        raise ValueError(f"kwargs holds the tag {self.tag}; use plain values")


def _yaml(text: str) -> Any:
    from ruamel import yaml  # a twentieth of a second that JSON and TOML users do not pay
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    class Constructor(SafeConstructor):
        pass

    Constructor.add_multi_constructor("!", lambda _, tag, __: _Tagged(f"!{tag}"))
    reader = yaml.YAML(typ="safe", pure=True)
    reader.Constructor = Constructor
    try:
        _check_yaml(yaml.YAML(typ="safe", pure=True).parse(text))
        return reader.load(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        hint = syntax_hint(text, mark.index)
        raise ValueError(f"line {mark.line + 1}: {error.problem}{hint}") from error
    except YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error


def _check_yaml(events: Any) -> None:
    """Refuse deep nesting before it is built, and name the entry that repeats a key."""
    from ruamel import yaml

    # For each open collection: whether it is a mapping, and its children so far.
    trail: list[tuple[bool, list[object]]] = []
    for event in events:
        if isinstance(event, yaml.CollectionEndEvent):
            trail.pop()
        elif isinstance(event, yaml.NodeEvent) and trail:
            mapping, children = trail[-1]
            child = getattr(event, "value", event)
            if mapping and len(children) % 2 == 0 and child in children[::2]:
                steps = [f".{seen[-2]}" if m else f"[{len(seen) - 1}]" for m, seen in trail[:-1]]
                place = "".join(steps).lstrip(".") or "the file"
                line = event.start_mark.line + 1
                raise ValueError(
                    f"line {line}: {place}: the key {show(child)} is repeated; give it once"
                )
            children.append(child)
        if isinstance(event, yaml.CollectionStartEvent):
            trail.append((isinstance(event, yaml.MappingStartEvent), []))
            if len(trail) > MAX_DEPTH:
                raise RecursionError


def show(value: object) -> str:
    if isinstance(value, Mapping | list):
        return "a list" if isinstance(value, list) else "a mapping"
    return json.dumps(value, ensure_ascii=False, default=str)[:80]
