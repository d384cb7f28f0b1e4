"""Read YAML, JSON or TOML into plain data, within limits and without repeated keys."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from writegate._config.messages import Step, place_of, without_values
from writegate._decoding import decode, syntax_hint, unique_keys
from writegate._errors import ConfigError
from writegate._limits import MAX_DEPTH, TOO_DEEP, too_deep

_MAX_CHARS = 1 << 20

_TOML_KEY_PART = r"""(?:[\w-]++|"(?>[^"\\\n]+|\\.)*"|'[^'\n]*+')"""
#: A key such as `a.a.a...`, for which tomllib takes time that is quadratic in its parts.
_TOML_KEY_TOO_DEEP = re.compile(
    rf"(?:^|[\[{{,])(?>[ \t]*+{_TOML_KEY_PART}[ \t]*+\.){{{MAX_DEPTH + 1}}}", re.MULTILINE
)


def read(path: Path) -> Any:
    parse = _PARSERS.get(path.suffix.lower())
    if parse is None:
        raise ConfigError(f"{path}: the name must end in .yaml, .yml, .json or .toml")
    try:
        data = parse(_text_of(path))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise ConfigError(f"{path}: this is not UTF-8 text; save it as UTF-8") from error
    except RecursionError:
        raise ConfigError(f"{path}: the file {TOO_DEEP}") from None
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from error
    if too_deep(data):
        raise ConfigError(f"{path}: the file {TOO_DEEP}")
    return data


def _text_of(path: Path) -> str:
    with path.open("rb") as stream, decode(stream) as file:
        text = file.read(_MAX_CHARS + 1)
    if len(text) > _MAX_CHARS:
        raise ValueError("the file is larger than the limit of 1 MiB")
    if not text.strip():
        raise ValueError("the file is empty")
    return text


def _json(text: str) -> Any:
    try:
        # Objects are read as tuples of pairs first, so that a repeated key can be given its place.
        with_pairs = json.loads(text, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        hint = syntax_hint(text, error.pos)
        raise ValueError(f"line {error.lineno}: {error.msg}{hint}") from error
    return _with_mappings(with_pairs, ())


def _with_mappings(value: Any, steps: tuple[Step, ...]) -> Any:
    if len(steps) > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, list):
        return [_with_mappings(item, (*steps, index)) for index, item in enumerate(value)]
    if not isinstance(value, tuple):
        return value
    pairs = [(key, _with_mappings(item, (*steps, key))) for key, item in value]
    try:
        return unique_keys(pairs)
    except ValueError as error:
        raise ValueError(f"{place_of(steps)}: {error}") from None


def _toml(text: str) -> Any:
    import tomllib

    if _TOML_KEY_TOO_DEEP.search(text):
        raise RecursionError
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        problem = without_values(str(error))
        raise ValueError(f"{problem}{_toml_hint(problem, text)}") from None


def _toml_hint(problem: str, text: str) -> str:
    if "overwrite" in problem:
        return "; a key is repeated"
    place = re.search(r"at line (?P<line>\d+), column (?P<column>\d+)\)$", problem)
    if place is None:
        return ""
    line = text.split("\n")[int(place["line"]) - 1]
    return syntax_hint(line, int(place["column"]) - 1)


def _yaml(text: str) -> Any:
    # The import takes a twentieth of a second, which JSON and TOML users do not pay.
    from writegate._config.yaml_format import parse_yaml

    return parse_yaml(text)


_PARSERS: dict[str, Callable[[str], Any]] = {
    ".yaml": _yaml,
    ".yml": _yaml,
    ".json": _json,
    ".toml": _toml,
}
