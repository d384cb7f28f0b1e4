"""The file that lets a cleaning be taken back. It holds the secrets, so it is private."""

import json
import os
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from writegate._audit.memory import MendableMemory
from writegate._errors import InputError
from writegate._records import digest
from writegate._sql.store_files import make_private

_FORMAT = 1
_NOTICE = (
    "This file holds the secrets and the records that `writegate clean` took out. "
    "Keep it private, and delete it when you no longer need `writegate clean --undo`."
)


def default_path(memory: MendableMemory) -> Path:
    """A new name beside the memory, or in the working directory for one on a server."""
    source = memory.path or Path("writegate").absolute()
    stem = f"{source.name}.undo-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    path = source.parent / f"{stem}.json"
    for number in count(2):
        if not path.exists():
            break
        path = source.parent / f"{stem}-{number}.json"
    return path


def write(path: Path, memory: MendableMemory, changes: Any) -> None:
    """Make a new file, and return once it would outlive a power cut."""
    content = {
        "notice": _NOTICE,
        "writegate_undo": _FORMAT,
        "source": memory.identity(),
        "digest": _digest(changes),
        "changes": changes,
    }
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with os.fdopen(descriptor, "w", encoding="ascii") as stream:
            make_private(path)
            json.dump(content, stream, indent=1)
            stream.flush()
            os.fsync(descriptor)
        _sync_folder(path.parent)
    except BaseException as error:
        path.unlink()
        if isinstance(error, OSError):
            error.filename = str(path)
        raise


def read(path: Path, memory: MendableMemory) -> Any:
    """The changes in an undo file, if it is whole and was written for this memory."""
    try:
        content = json.loads(path.read_bytes())
        version = content["writegate_undo"]
        source = content["source"]
        is_whole = content["digest"] == _digest(content["changes"])
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(
            f"{path} is not a whole undo file. If `clean` was stopped while writing it, "
            "nothing was changed and it can be deleted"
        ) from None
    if version != _FORMAT:
        raise InputError(f"{path} was written by a newer writegate; upgrade this one")
    if not is_whole:
        raise InputError(f"{path} has been damaged or edited; nothing was changed")
    if source != memory.identity():
        raise InputError(
            f"{path} was written for {source}, and this is {memory.identity()}; nothing was "
            'changed. If that memory has only moved, correct "source" in the file'
        )
    return content["changes"]


def _digest(changes: Any) -> str:
    return digest(json.dumps(changes))


def _sync_folder(folder: Path) -> None:
    if os.name == "nt":  # where a folder cannot be opened
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
