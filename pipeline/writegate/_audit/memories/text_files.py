"""What memories in text files share: exact bytes, safe replacement, and undoing by lines."""

import codecs
import json
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from writegate._audit.memories.line_undo import Result, take_back
from writegate._audit.memories.neighbours import backups_of, listed, undo_files
from writegate._audit.memory import Copy, Mend, MendableMemory, SaveUndo, Undone
from writegate._errors import InputError
from writegate._file_writes import replace_file

MAX_FILE = 64 << 20

#: The codecs that leave a byte-order mark in the text, and so write the same bytes again.
_MARKED = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_BOM = "\ufeff"


class TextFile(NamedTuple):
    #: Its path within the memory.
    name: str
    path: Path
    #: Without the byte-order mark.
    text: str
    bom: str
    encoding: str

    def encoded(self, text: str) -> bytes:
        return (self.bom + text).encode(self.encoding)


def read_text_file(name: str, path: Path) -> TextFile:
    try:
        if path.stat().st_size > MAX_FILE:
            raise InputError(f"{path} is over the limit of {MAX_FILE >> 20} MiB")
        content = path.read_bytes()
        marked = (codec for bom, codec in _MARKED.items() if content.startswith(bom))
        encoding = next(marked, json.detect_encoding(content))
        text = content.decode(encoding)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{path}: this is not text; it holds a NUL")
    bare = text.removeprefix(_BOM)
    return TextFile(name, path, bare, _BOM * (len(text) - len(bare)), encoding)


class TextFiles(MendableMemory):
    """One file, or the files of one folder."""

    path: Path

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.name = self.path.name
        self._given = path
        self._is_folder = path.is_dir()
        #: The files that `entries` has read.
        self._files: dict[str, TextFile] = {}

    @abstractmethod
    def _mended(self, file: TextFile, mends: Sequence[Mend]) -> str:
        """The new text of a file, given the mends of its entries."""

    def _take_back(self, before: str, after: str, now: str) -> Result:
        return take_back(before, after, now)

    def _path_of(self, name: str) -> Path:
        if self._is_folder:
            return self._given / name
        return self._given

    def _read(self, name: str) -> TextFile:
        self._files[name] = read_text_file(name, self._path_of(name))
        return self._files[name]

    def identity(self) -> str:
        return str(self.path)

    def copies(self) -> list[Copy]:
        places = (self.path, *self.path.parents)
        repositories = [each / ".git" for each in places if (each / ".git").exists()]
        paths = [file.path for file in self._files.values()]
        linked = [path for path in paths if path.stat().st_nlink > 1]
        backups = backups_of(paths)
        within = []
        if self._is_folder:
            within = paths
        return [
            listed("git history", repositories[:1], "Rewrite it, if a secret was committed."),
            listed("backups", backups, "Clean or delete them."),
            listed("hard links", linked, "Their other names keep the old text; delete those."),
            *undo_files(self.path, *within),
            Copy("the agent's transcripts", "Delete those of the sessions concerned."),
        ]

    def mend(self, mends: Sequence[Mend], save_undo: SaveUndo) -> None:
        by_file: dict[str, list[Mend]] = {}
        for mend in mends:
            by_file.setdefault(mend.entry.table, []).append(mend)
        files = [self._files[name] for name in by_file]
        new = {file: self._mended(file, by_file[file.name]) for file in files}
        for file in files:
            _check_is_unchanged(file)
        save_undo([[file.name, file.text, text] for file, text in new.items()])
        _replace_all(new)

    def restore(self, undo: Any) -> Undone:
        new = {}
        count = 0
        spared: list[str] = []
        for name, before, after in undo:
            if not self._path_of(name).exists():
                spared.append(f"{name}, which is gone")
                continue
            file = self._read(name)
            result = self._take_back(before, after, file.text)
            count += result.restored
            spared += _places(name, result.spared_lines)
            if result.text != file.text:
                new[file] = result.text
        _replace_all(new)
        return Undone(count, spared)


def _places(name: str, lines: list[int]) -> Iterator[str]:
    return (f"{name}:{line}" for line in lines)


def _check_is_unchanged(file: TextFile) -> None:
    if file.path.read_bytes() != file.encoded(file.text):
        raise InputError(
            f"{file.path} was written to meanwhile; nothing was changed: run this again"
        )


def _replace_all(new: Mapping[TextFile, str]) -> None:
    """Each file is replaced in one step. If one cannot be, the others are put back."""
    done = []
    try:
        for file, text in new.items():
            _check_is_unchanged(file)
            replace_file(file.path, file.encoded(text))
            done.append(file)
    except BaseException:
        for file in done:
            replace_file(file.path, file.encoded(file.text))
        raise
