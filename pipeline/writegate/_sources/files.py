"""Read events from what users have: event files, raw replies and claude-mem's memory."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import tee
from pathlib import Path

import attrs

from writegate._decoding import decode, has_undecoded_bytes, label_of, open_bytes
from writegate._errors import InputError
from writegate._limits import MAX_REPLY_BYTES
from writegate._quoting import quotable_name
from writegate._sources import claude_mem
from writegate._sources.events import Event, read_event
from writegate._sources.formats import Format, ReadOptions, choose_format, without_ambiguous
from writegate._sources.json_document import Unreadable, Value
from writegate._sources.json_values import json_values

SQLITE_MAGIC = b"SQLite format 3\0"
_GZIP_AND_ZIP_MAGIC = (b"\x1f\x8b", b"PK\3\4")
#: A longer line is read in several pieces.
_PIECE = 1 << 16


@attrs.frozen
class Item:
    """An event and where it stands. `table` and `ids` are those of a database's rows."""

    place: str
    event: Event
    table: str | None = None
    ids: tuple[object, ...] = ()
    #: About how many characters the event holds.
    size: int = 0


def read_file(name: str, options: ReadOptions) -> Iterator[Item | InputError]:
    """The events in a file, or in standard input for "-". What is wrong comes in their place."""
    label = label_of(name)
    try:
        with open_bytes(name) as stream:
            yield from _read(stream, name, options)
    except OSError as error:
        yield InputError(f"{label}: {error.strerror}")
    except UnicodeError:
        yield InputError(f"{label}: this is not UTF-8 text; save it as UTF-8")
    except InputError as error:
        yield InputError(f"{label} {error}")


def located(place: str, error: InputError) -> InputError:
    """An event's error with its place, and with a subject if it names no field."""
    if str(error).startswith(("is ", "has ", "needs ")):
        return InputError(f"{place}: the event {error}")
    return InputError(f"{place}: {error}")


def _read(
    stream: io.BufferedReader, name: str, options: ReadOptions
) -> Iterator[Item | InputError]:
    head = stream.peek(len(SQLITE_MAGIC))
    if head.startswith(_GZIP_AND_ZIP_MAGIC):
        raise InputError("is compressed; unpack it first")
    if options.format == "reply" or not head.startswith(SQLITE_MAGIC):
        return _read_text(decode(stream, "surrogateescape"), name, options)
    if name == "-":
        raise InputError("is a database; name its file")
    stream.close()  # closing it later would drop this process's SQLite locks on the file
    return _row_items(claude_mem.read_database(Path(name)), name)


def _read_text(
    text: io.TextIOWrapper, name: str, options: ReadOptions
) -> Iterator[Item | InputError]:
    label = label_of(name)
    pieces, preview = tee(iter(partial(text.readline, _PIECE), ""))
    chosen = choose_format(name, options, preview)
    del preview  # or every piece would be kept for it
    if chosen is Format.REPLY:
        yield _reply_item(pieces, label, options)
        return
    values = json_values(pieces)
    if chosen is Format.LIKELY_EVENTS:
        values = without_ambiguous(values, options)
    for value in values:
        yield from _value_items(value, label, options)


def _reply_item(pieces: Iterator[str], label: str, options: ReadOptions) -> Item | InputError:
    # One character over the limit is enough for the gate to refuse it.
    longest = MAX_REPLY_BYTES + 1
    collected = io.StringIO()
    for piece in pieces:
        collected.write(piece)
        if collected.tell() >= longest:
            break
    reply = collected.getvalue()[:longest]
    if has_undecoded_bytes(reply):
        raise UnicodeError
    data = {"project": options.project, "session": options.session, "reply": reply}
    return _item(label, data, len(reply))


def _value_items(
    value: Value | Unreadable, label: str, options: ReadOptions
) -> Iterator[Item | InputError]:
    place = f"{label}:{value.line}"
    if isinstance(value, Unreadable):
        yield InputError(f"{place}: this {value.problem}")
    elif claude_mem.is_export(value.data):
        yield from _row_items(claude_mem.read_export(value.data), label)
        if options.with_transcripts:
            yield from _row_items(claude_mem.read_transcripts(value.data), label)
    else:
        yield _item(place, _with_defaults(value.data, options), value.size)


def _with_defaults(data: object, options: ReadOptions) -> object:
    if not isinstance(data, dict):
        return data
    defaults = {"project": options.project, "session": options.session}
    missing = {field: value for field, value in defaults.items() if data.get(field) is None}
    return data | missing


def _row_items(
    rows: Iterator[claude_mem.RowEvent | InputError], label: str
) -> Iterator[Item | InputError]:
    for row in rows:
        if isinstance(row, InputError):
            yield InputError(f"{label} {row}")
            continue
        place = f"{label}: {row.table} row {quotable_name(str(row.id))}"
        item = _item(place, row.event, row.size)
        if isinstance(item, Item):
            item = attrs.evolve(item, table=row.table, ids=(row.id,))
        yield item


def _item(place: str, data: object, size: int) -> Item | InputError:
    try:
        return Item(place, read_event(data), size=size)
    except InputError as error:
        return located(place, error)
