"""Read and write a host's own JSON settings, and leave what is not ours as it was."""

import json
from pathlib import Path
from typing import Any

from writegate._decoding import syntax_hint, unique_keys
from writegate._errors import ConfigError
from writegate._file_writes import replace_file


def read_settings(path: Path) -> dict[str, Any]:
    """A file that is missing or blank has no settings.

    Raises:
        ConfigError: The file is no JSON object, so rewriting it would lose what it holds.
    """
    if not path.exists():
        return {}
    content = path.read_bytes()
    if not content.strip():
        return {}
    try:
        settings = json.loads(content, object_pairs_hook=unique_keys)
    except json.JSONDecodeError as error:
        hint = syntax_hint(error.doc, error.pos)
        raise ConfigError(f"{path}, line {error.lineno}: {error.msg}{hint}") from error
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from error
    if not isinstance(settings, dict):
        raise ConfigError(f"{path} is no JSON object; mend it or move it away")
    return settings


def write_settings(path: Path, settings: dict[str, Any]) -> None:
    text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, text.encode(errors="backslashreplace"))
