"""Turn the files that users name into text and JSON, and explain what is wrong with them."""

import io
import json
import re
import sys
from pathlib import Path
from typing import Any

from writegate._quoting import quotable_name

_UNDECODED = re.compile("[\udc80-\udcff]")


def open_bytes(name: str) -> io.BufferedReader:
    """Open a file, or standard input for "-". Closing the stream leaves the process's own open."""
    if name == "-":
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return Path(name).open("rb")


def label_of(name: str) -> str:
    """What messages call a file."""
    if name == "-":
        return "<stdin>"
    return name


def decode(stream: io.BufferedReader, errors: str = "strict") -> io.TextIOWrapper:
    """Read Unicode text, with or without a byte-order mark, whatever its line ends."""
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)), errors)


def has_undecoded_bytes(text: str) -> bool:
    """Whether text that was decoded with "surrogateescape" came from bytes that are not Unicode."""
    return not text.isascii() and bool(_UNDECODED.search(text))


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook`: left alone, `json` silently keeps the last of two equal keys."""
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"the key {json.dumps(quotable_name(key))} is repeated; give it once")
        result[key] = value
    return result


def syntax_hint(text: str, at: int) -> str:
    """Name the likely cause of a syntax error, where a parser says only what it expected."""
    before = text[max(0, at - 80) : at]
    after = text[at : at + 3]
    causes = {
        "remove the Markdown fence": after == "```",
        "JSON has no comments": after.startswith(("//", "#", "/*")),
        "remove the trailing comma": before.rstrip().endswith(",") and after[:1] in ("}", "]"),
        "use straight double quotes": after[:1] in ("'", "“", "”", "‘"),
        "indent with spaces, not tabs": after.startswith("\t"),
        "replace the no-break space with a plain one": "\xa0" in before + after,
    }
    return next((f"; {cause}" for cause, applies in causes.items() if applies), "")
