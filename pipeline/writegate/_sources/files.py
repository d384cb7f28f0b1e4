"""Read events from what users have: event files, raw replies and claude-mem's memory."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import attrs

from writegate._decoding import decode
from writegate._errors import InputError
from writegate._limits import MAX_REPLY_BYTES
from writegate._sources import claude_mem
from writegate._sources.events import Event, read_event
from writegate._sources.json_values import json_values

_SQLITE_MAGIC = b"SQLite format 3\0"
_EVENT_LINE = re.compile(rb'^[\s\[]{0,9}\{[^\n]*\n?[^\n]*"project"', re.MULTILINE)
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


@attrs.frozen
class Item:
    """An event and where it stands. `table` and `ids` are those of a database's rows."""

    place: str
    event: Event
    table: str | None = None
    ids: tuple[object, ...] = ()


def read_file(name: str, project: str | None, session: str | None) -> Iterator[Item | InputError]:
    """The events in a file, or in standard input for "-". What is wrong comes in their place.

    `project` and `session` fill in for events that have none, and make a text file one reply.
    """
    label = "<stdin>" if name == "-" else name
    try:
        # A stream of its own on standard input: closing it leaves the process's open.
        stream = open(sys.stdin.fileno() if name == "-" else name, "rb", closefd=name != "-")  # noqa: SIM115
        with closing(stream):
            defaults = {"project": project, "session": session}
            yield from _read(stream, label, defaults)
    except OSError as error:
        yield InputError(f"{label}: {error.strerror}")
    except UnicodeError:
        yield InputError(f"{label}: this is not UTF-8 text; save it as UTF-8")
    except InputError as error:
        yield InputError(f"{label} {error}")


def _read(
    stream: io.BufferedReader, label: str, defaults: dict[str, str | None]
) -> Iterator[Item | InputError]:
    head = stream.peek(4096)
    if head.startswith(_SQLITE_MAGIC):
        if label == "<stdin>":
            raise InputError("is a database; name its file")
        stream.close()  # closing it later would drop this process's SQLite locks on the file
        yield from _rows(claude_mem.read_database(Path(label)), label)
        return
    if head.startswith((b"\x1f\x8b", b"PK\3\4")):
        raise InputError("is compressed; unpack it first")
    head = head.translate(None, b"\0\xef\xbb\xbf\xfe\xff").lstrip()
    first = head[:1]
    is_json = label.lower().endswith(_JSON_SUFFIXES)
    is_array = first == b"[" and b'"project"' in head
    has_events = is_json or first == b"{" or is_array or _EVENT_LINE.search(head)
    if all(defaults.values()) and not has_events:
        # One character over the limit is enough for the gate to refuse it.
        reply = decode(stream).read(MAX_REPLY_BYTES + 1)
        yield _item(label, {**defaults, "reply": reply})
        return
    if not is_json and first and first not in b"{[" and b"{" not in head:
        raise InputError("is not JSON; to gate it as one raw reply, give --project and --session")
    for number, value in json_values(decode(stream, "surrogateescape")):
        place = f"{label}:{number}"
        if isinstance(value, InputError):
            yield InputError(f"{place}: this {value}")
        elif claude_mem.is_export(value):
            yield from _rows(claude_mem.read_export(value), label)
        elif isinstance(value, dict):
            yield _item(place, value | {k: v for k, v in defaults.items() if value.get(k) is None})
        else:
            yield _item(place, value)


def _rows(found: Iterator[claude_mem.Found], label: str) -> Iterator[Item | InputError]:
    for table, row_id, data in found:
        yield _item(f"{label}: {table} row {row_id}", data, table, (row_id,))


def _item(
    place: str, data: Any, table: str | None = None, ids: tuple[object, ...] = ()
) -> Item | InputError:
    try:
        return Item(place, read_event(data), table, ids)
    except InputError as error:
        return located(place, error)


def located(place: str, error: InputError) -> InputError:
    subject = "the event " if str(error).startswith(("is ", "has ", "needs ")) else ""
    return InputError(f"{place}: {subject}{error}")
