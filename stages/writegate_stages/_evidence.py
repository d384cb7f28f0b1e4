"""Build evidence from what an agent's tools were asked to do."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from writegate import Evidence

_READERS = frozenset({"Read", "NotebookRead"})
_EDITORS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})
_HARMLESS = frozenset(
    {"Glob", "Grep", "LS", "WebFetch", "WebSearch", "TodoWrite", "TodoRead", "AskUserQuestion"}
    | {"EnterPlanMode", "ExitPlanMode", "BashOutput", "ToolSearch"}
)
_READ_ONLY_COMMAND = re.compile(
    r"\s*(?:(?:cat|cd|diff|echo|grep|head|ls|pwd|rg|stat|tail|wc|which)"
    r"|git (?:blame|diff|log|show|status))(?:\s[^<>`$]*)?"
)
_PATCHED = re.compile(
    r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"
    r"|^--- (?:a/)?([^\t\n]+)(?:\t.*)?\n\+\+\+ (?:b/)?([^\t\n]+)"
    r"|^diff --git a/(.+) b/(.+)",
    re.MULTILINE,
)


def evidence_from(
    tool_calls: Iterable[Mapping[str, Any]] = (), patches: Iterable[str] = ()
) -> Evidence | None:
    """The files that Claude Code tool calls and patches touched.

    A call is a hook's payload (`tool_name`, `tool_input`) or a `tool_use` block (`name`,
    `input`). A patch is a unified diff or an `apply_patch` text.

    A shell command or an unknown tool may edit any file and leave no trace. The result is then
    None, "cannot check", since a list with gaps would make true edits look invented.
    """
    read: list[str] = []
    modified = [path for patch in patches for path in _patched(patch)]
    for call in tool_calls:
        tool = call.get("tool_name") or call.get("name")
        given = _arguments(call.get("tool_input", call.get("input")))
        if tool in _READERS or tool in _EDITORS:
            path = given.get("file_path") or given.get("notebook_path")
            if not isinstance(path, str):
                return None
            if not _failed(call):
                (read if tool in _READERS else modified).append(path)
        elif tool == "apply_patch":
            patch = given.get("patch") or given.get("input") or given.get("command")
            modified += [] if _failed(call) else _patched(str(patch))
        elif tool not in _HARMLESS and not (tool == "Bash" and _only_reads(given.get("command"))):
            return None
    return Evidence(files_read=dict.fromkeys(read), files_modified=dict.fromkeys(modified))


def _arguments(given: object) -> Mapping[str, Any]:
    """Queues often hold a tool's input as JSON text."""
    if isinstance(given, str):
        try:
            given = json.loads(given)
        except (ValueError, RecursionError):
            return {"input": given}
    return given if isinstance(given, Mapping) else {}


def _failed(call: Mapping[str, Any]) -> bool:
    response = _arguments(call.get("tool_response"))
    errors = (call.get("is_error"), call.get("error"), response.get("is_error"))
    return any(errors) or response.get("success") is False


def _only_reads(command: object) -> bool:
    if not isinstance(command, str) or "--output" in command:
        return False
    return all(map(_READ_ONLY_COMMAND.fullmatch, re.split(r"[;&|\n]+", command.strip())))


def _patched(patch: str) -> list[str]:
    paths = (path.strip() for found in _PATCHED.findall(patch) for path in found if path)
    return [path for path in paths if path != "/dev/null"]
