"""Open the files that users name, and the limits on what they hold."""

import io
import json
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

MAX_REPLY_BYTES = 4 << 20
MAX_DEPTH = 64
TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"

#: Marks a SQLite file as a writegate store: "wgat".
APPLICATION_ID = 0x77676174


def decode(stream: io.BufferedReader, errors: str = "strict") -> io.TextIOWrapper:
    """Read Unicode text, with or without a byte-order mark, whatever its line ends."""
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)), errors)


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook`: left alone, `json` silently keeps the last of two equal keys."""
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"the key {json.dumps(key[:80])} is repeated; give it once")
        result[key] = value
    return result


def syntax_hint(text: str, at: int) -> str:
    """Name the likely cause of a syntax error, where a parser says only what it expected."""
    before, after = text[max(0, at - 80) : at], text[at : at + 3]
    causes = {
        "remove the Markdown fence": after == "```",
        "JSON has no comments": after.startswith(("//", "#", "/*")),
        "remove the trailing comma": before.rstrip().endswith(",") and after[:1] in ("}", "]"),
        "use straight double quotes": after[:1] in ("'", "“", "”", "‘"),
        "indent with spaces, not tabs": after.startswith("\t"),
        "replace the no-break space with a plain one": "\xa0" in before + after,
    }
    return next((f"; {cause}" for cause, applies in causes.items() if applies), "")


def too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        # YAML aliases can put one list in a great many places: each is visited once a level.
        nested = {id(each): each for each in level if isinstance(each, list | Mapping)}.values()
        if not nested:
            return False
        level = [x for each in nested for x in (each if isinstance(each, list) else each.values())]
    return True


def read_only_sqlite(path: Path) -> sqlite3.Connection:
    """Connect without writing to the file or leaving anything beside it.

    Even a read-only connection creates a WAL file and its index. Where there is none, nobody
    has the database open, and it can be read as an immutable file.
    """
    path = path.resolve()
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "mode=ro&immutable=1"
    return sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, check_same_thread=False)
