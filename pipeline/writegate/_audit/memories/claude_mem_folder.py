"""What lies beside claude-mem's database: the worker's pid file, and copies of its text."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from writegate._audit.memories.neighbours import backups_of, listed, undo_files
from writegate._audit.memory import Copy
from writegate._errors import StoreUnavailable

STOP_THE_WORKER = "close Claude Code, whose hooks start the worker, and run `npx claude-mem stop`"

_PID_FILES = ("worker.pid", ".server-beta.pid")
#: The fields of /proc/PID/stat after the program's name.
_STATE = 0
_START_TIME = 19


def check_worker_is_stopped(folders: Iterable[Path]) -> None:
    """A worker that is starting has no lock on the database yet, but it has its pid file."""
    for path in (folder / name for folder in folders for name in _PID_FILES):
        noted = _json_object(path)
        pid = noted.get("pid")
        if type(pid) is int and pid > 0 and _is_running(pid, noted.get("startToken")):
            raise StoreUnavailable(
                f"claude-mem's worker is running, as process {pid}; {STOP_THE_WORKER}. "
                f"If that process is another program, delete {path}"
            )


def _is_running(pid: int, start_token: object) -> bool:
    if os.name == "nt":  # where every signal ends the process; the lock still tells
        return False
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    try:
        status = Path(f"/proc/{pid}/stat").read_text("latin-1").rpartition(") ")[2].split()
    except OSError:
        return True
    is_reused = bool(start_token) and start_token != status[_START_TIME]
    return status[_STATE] != "Z" and not is_reused


def _json_object(path: Path) -> dict[str, Any]:
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    if isinstance(data, dict):
        return data
    return {}


def copies(database: Path, *, has_synced: bool) -> list[Copy]:
    folder = database.parent
    settings = _json_object(folder / "settings.json")
    if isinstance(settings.get("env"), dict):  # the older layout
        settings = settings["env"]
    settings |= os.environ
    backups = [*backups_of([database]), *folder.glob("backups")]
    logs = [*folder.glob("logs"), *sorted(folder.glob("*.log"))]
    return [
        _chroma(folder, settings),
        _cloud_sync(has_synced or bool(settings.get("CLAUDE_MEM_CLOUD_SYNC_TOKEN"))),
        listed("logs", logs, "Delete them; claude-mem does not need them."),
        listed("backups", backups, "Clean each database with this command, or delete it."),
        listed("corpora", folder.glob("corpora"), "Delete them, or have claude-mem rebuild them."),
        *_waiting_work(folder),
        *undo_files(database),
        Copy(
            "Claude Code's transcripts",
            "They are in ~/.claude/projects. Delete those of the sessions concerned.",
        ),
        Copy(
            "CLAUDE.md files",
            "If claude-mem writes titles into your projects' CLAUDE.md, clean those files too.",
        ),
    ]


def _waiting_work(folder: Path) -> list[Copy]:
    """The journals of an attached gate hold raw prompts."""
    journals = sorted({path.parent for path in folder.glob("writegate/waiting/*/*.json")})
    if not journals:
        return []
    advice = "It goes once its session has another event. Delete it to give that work up."
    return [listed("the gate's waiting work", journals, advice)]


def _chroma(folder: Path, settings: dict[str, Any]) -> Copy:
    state = folder / "chroma-sync-state.json"
    rebuilt = "The worker builds it again from the cleaned database."
    if settings.get("CLAUDE_MEM_CHROMA_MODE") == "remote":
        advice = f"Delete claude-mem's collections on your Chroma server, and {state}. {rebuilt}"
        return Copy("Chroma", advice)
    advice = f"With the worker stopped, delete it and {state.name} beside it. {rebuilt}"
    return listed("Chroma", folder.glob("chroma"), advice)


def _cloud_sync(is_in_use: bool) -> Copy:
    if not is_in_use:
        return Copy("cloud sync", None)
    return Copy(
        "cloud sync",
        "The sync service and your other devices keep what was uploaded. Run this command on "
        "each device, and ask the service to erase your data.",
    )
