"""What `audit` and `clean` need of an existing memory, whatever its kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from writegate._errors import InputError
from writegate._records import Context, Observation, Summary

Record = Observation | Summary
#: Makes what a memory needs to take a cleaning back durable. It is given JSON data.
SaveUndo = Callable[[Any], None]


@attrs.frozen(kw_only=True, eq=False)
class Entry:
    """A row, a file, or an item of a file. `table` and `id` are the source's own."""

    table: str
    id: object
    context: Context
    #: What the chain judges.
    record: Record | None = None
    #: All its other text, by field. That is only scrubbed.
    data: Mapping[str, Any] = attrs.field(factory=dict)
    #: The entries in its scrubbed data. A secret may reach across them, so they come second.
    parts: Callable[[Mapping[str, Any]], Iterable["Entry"]] | None = None
    #: The fields of the record that the memory has room for, if not all.
    writable: Collection[str] | None = None
    #: The same words in another setting, as under another heading, may say something else.
    setting: object = None
    #: Whether `id` counts the lines of the file that `table` names.
    is_in_file: bool = False
    #: Why a reply holds no record, if it does not.
    unparsed: str | None = None
    #: Whatever its memory needs to find it again.
    origin: Any = None


@attrs.frozen(kw_only=True)
class Mend:
    """What is to become of an entry."""

    entry: Entry
    #: The new values of those fields of its data, and of its record, that change.
    data: Mapping[str, Any] = attrs.field(factory=dict)
    fields: Mapping[str, Any] = attrs.field(factory=dict)
    #: The unique keys that the chain gave the new record.
    keys: Sequence[str] = ()
    is_removal: bool = False
    #: The entry that a removed one repeats.
    successor: Entry | None = None


class Copy(NamedTuple):
    """A place beyond reach that may hold the same text. It has no advice if it was not found."""

    what: str
    advice: str | None


class Undone(NamedTuple):
    restored: int
    #: What was left alone, because it has changed since.
    spared: list[str]


class Memory(ABC):
    """A memory that can be read."""

    #: How reports refer to it: never with a password.
    name: str
    #: Whether reading may wait for ever, as on a pipe.
    is_stream = False
    #: The command that gates what this kind of memory is given from now on.
    gate_command: str | None = None

    @abstractmethod
    def entries(self) -> Iterator[Entry | InputError]:
        """All entries, records oldest first. What cannot be read comes in their place."""

    @abstractmethod
    def gaps(self) -> list[str]:
        """What `entries` has left out."""

    def copies(self) -> list[Copy]:
        return []

    def close(self) -> None:  # noqa: B027
        """Let go of its locks."""


class MendableMemory(Memory):
    """A memory that can be changed in place, if it was opened for that."""

    #: Its file or folder, if it has one.
    path: Path | None

    @abstractmethod
    def identity(self) -> str:
        """What tells it from every other memory, before and after a cleaning."""

    @abstractmethod
    def mend(self, mends: Sequence[Mend], save_undo: SaveUndo) -> None:
        """Make all these changes or none. `save_undo` is called before any is durable."""

    def sweep(self) -> None:
        """Erase what its files still hold of old text. It is safe to repeat."""

    @abstractmethod
    def restore(self, undo: Any) -> Undone:
        """Take back the cleaning that saved `undo`, and spare all that is newer."""
