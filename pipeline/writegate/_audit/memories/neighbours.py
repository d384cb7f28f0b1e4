"""Name the copies of a memory that lie beside it."""

import re
from collections.abc import Iterable
from pathlib import Path

from writegate._audit.memory import Copy

_MAX_LISTED = 3
_UNDO = ".undo-"
#: What follows the name in memory.db.bak and memory.db~, and not in SQLite's own memory.db-wal.
_AFTER_NAME = re.compile(r"[.~_]|-(?!(?:wal|shm|journal)$)")
#: As in "memory copy 2.db" and memory-backup.db.
_BEFORE_SUFFIX = re.compile(r"[ ._-]+(?:copy|backup|bak|old|orig)(?![a-z]).*", re.IGNORECASE)


def listed(what: str, paths: Iterable[Path], advice: str) -> Copy:
    names = [str(path) for path in paths]
    if not names:
        return Copy(what, None)
    return Copy(what, f"{some_of(names)}. {advice}")


def some_of(names: list[str]) -> str:
    shown = ", ".join(names[:_MAX_LISTED])
    if len(names) > _MAX_LISTED:
        return f"{shown} and {len(names) - _MAX_LISTED} more"
    return shown


def backups_of(paths: Iterable[Path]) -> list[Path]:
    """The files beside these whose names say that they are copies of them."""
    originals = set(paths)
    found = []
    for folder in {path.parent for path in originals}:
        for path in folder.glob("*"):
            if path not in originals and originals & set(_copied_from(path)):
                found.append(path)
    return sorted(found)


def _copied_from(path: Path) -> list[Path]:
    if _UNDO in path.name:
        return []
    names = [path.name[: mark.start()] for mark in _AFTER_NAME.finditer(path.name)]
    names.append(_BEFORE_SUFFIX.sub("", path.stem) + path.suffix)
    return [path.parent / name for name in names]


def undo_files(*paths: Path) -> list[Copy]:
    """Those that the cleaning of any of these has left beside it."""
    sources = set(paths)
    found = []
    for folder in sorted({path.parent for path in sources}):
        for path in sorted(folder.glob(f"*{_UNDO}*")):
            source_name, _, _ = path.name.rpartition(_UNDO)
            if folder / source_name in sources:
                found.append(path)
    if not found:
        return []
    return [listed("earlier undo files", found, "They hold secrets; delete them when you can.")]
