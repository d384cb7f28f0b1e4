"""Read a list of stages from a file, and build it for one scope."""

import copy
import json
import pkgutil
import re
import tomllib
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeVar, overload

import attrs
import cattrs

from writegate._errors import ConfigError
from writegate._files import MAX_DEPTH, TOO_DEEP, decode, too_deep, unique_keys
from writegate._records import Scope
from writegate._stage import Stage

T = TypeVar("T")
ApplyTo = Literal["both", "lead", "subagent"]

_MAX_CHARS = 1 << 20
_TARGET = re.compile(r"(?!\d)\w+(\.\w+)*:(?!\d)\w+(\.\w+)*")


@attrs.frozen
class Entry:
    target: str
    kwargs: Mapping[str, Any] = attrs.field(factory=dict)
    apply_to: ApplyTo = "both"


@attrs.frozen
class Config:
    """A validated list of stages, none of them imported yet. Get one from `load_config`."""

    _entries: tuple[Entry, ...]
    _where: str

    @overload
    def build(self, scope: Scope | str) -> list[Stage]: ...
    @overload
    def build(self, scope: Scope | str, base: type[T]) -> list[T]: ...
    def build(self, scope: Scope | str, base: type[Any] = Stage) -> list[Any]:
        """Import and construct the entries that apply to `scope`, afresh and in order."""
        if scope not in ("lead", "subagent"):
            raise ConfigError(f'the scope is {_show(scope)}; build "lead" or "subagent"')
        return [
            _construct(entry, base, f"{self._where}[{at}] ({entry.target})")
            for at, entry in enumerate(self._entries)
            if entry.apply_to in ("both", scope)
        ]


def load_config(path: str | PathLike[str], key: str = "stages") -> Config:
    """Read the list under `key`, which may be dotted, from a YAML, JSON or TOML file."""
    items = _read(Path(path))
    for part in key.split("."):
        if not isinstance(items, Mapping) or part not in items:
            raise ConfigError(f"{path}: there is no {_show(key)}; list the stages under that key")
        items = items[part]
    if not isinstance(items, list):
        raise ConfigError(f"{path}: {key} is {_show(items)}; use a list, or [] for no stages")
    converter = cattrs.Converter()
    converter.register_structure_hook(Entry, _entry)
    entries = []
    for at, item in enumerate(items):
        try:
            entries.append(converter.structure(item, Entry))
        except ValueError as error:
            raise ConfigError(f"{path}: {key}[{at}]{error}") from None
    return Config(tuple(entries), f"{path}: {key}")


def check_apply_to(value: object) -> ApplyTo:
    for word in ("both", "lead", "subagent"):
        if value == word:
            return word
    raise ValueError(f'apply_to is {_show(value)}; use "both", "lead" or "subagent"')


def _entry(item: object, _: type) -> Entry:
    """Each message continues the entry's place, as in `stages[2]` + `.apply_to is ...`."""
    fields = {"class": item} if isinstance(item, str) else item
    if not isinstance(fields, Mapping):
        raise ValueError(f' is {_show(item)}; use "module:Class" or a mapping with "class"')
    for name in fields:
        if name not in ("class", "kwargs", "apply_to"):
            raise ValueError(
                f' has the unknown field {_show(name)}; use "class", "kwargs" and "apply_to"'
            )
    target = fields.get("class")
    if not isinstance(target, str) or not _TARGET.fullmatch(target.strip()):
        found = _show(target) if "class" in fields else "missing"
        raise ValueError(f'.class is {found}; use "module:Class"')
    kwargs = {} if fields.get("kwargs") is None else fields["kwargs"]
    if not isinstance(kwargs, Mapping) or not all(isinstance(name, str) for name in kwargs):
        raise ValueError(f".kwargs is {_show(kwargs)}; use a mapping of argument names to values")
    try:
        return Entry(
            target.strip(), copy.deepcopy(kwargs), check_apply_to(fields.get("apply_to", "both"))
        )
    except ValueError as error:
        raise ValueError(f".{error}") from None


def _construct(entry: Entry, base: type[T], where: str) -> T:
    try:
        kind = pkgutil.resolve_name(entry.target)
    except Exception as error:
        raise ConfigError(f"{where} cannot be imported: {type(error).__name__}: {error}") from error
    if not (isinstance(kind, type) and issubclass(kind, base)):
        cause = TypeError(f"{entry.target} is not a subclass of {base.__name__}")
        raise ConfigError(f"{where} is not a subclass of {base.__name__}") from cause
    try:
        return kind(**copy.deepcopy(entry.kwargs))
    except Exception as error:
        raise ConfigError(f"{where} cannot be built: {type(error).__name__}: {error}") from error


def _read(path: Path) -> Any:
    readers: dict[str, Callable[[str], Any]] = {
        ".yaml": _yaml,
        ".yml": _yaml,
        ".json": _json,
        ".toml": tomllib.loads,
    }
    if path.suffix.lower() not in readers:
        raise ConfigError(f"{path}: the name must end in .yaml, .yml, .json or .toml")
    try:
        with path.open("rb") as stream, decode(stream) as file:
            text = file.read(_MAX_CHARS + 1)
        if len(text) > _MAX_CHARS:
            raise ValueError("the file is larger than the limit of 1 MiB")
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
        repeated = str(error).replace("Cannot overwrite a value", "a key is repeated; give it once")
        raise ConfigError(f"{path}: {repeated}") from error
    return data


def _json(text: str) -> Any:
    def keep_pairs(pairs: list[tuple[str, Any]]) -> tuple[tuple[str, Any], ...]:
        return tuple(pairs)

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

    return build(json.loads(text, object_pairs_hook=keep_pairs), "")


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
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"line {line}: {error.problem}") from error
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
                    f"line {line}: {place}: the key {_show(child)} is repeated; give it once"
                )
            children.append(child)
        if isinstance(event, yaml.CollectionStartEvent):
            trail.append((isinstance(event, yaml.MappingStartEvent), []))
            if len(trail) > MAX_DEPTH:
                raise RecursionError


def _show(value: object) -> str:
    if isinstance(value, Mapping | list):
        return "a list" if isinstance(value, list) else "a mapping"
    return json.dumps(value, ensure_ascii=False, default=str)[:80]
