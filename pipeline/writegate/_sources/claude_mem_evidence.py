"""The files that claude-mem takes an agent's tool calls to have read and modified."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from writegate._records import Evidence

WRITERS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit", "write_file"})
_FILE_FIELDS = ("file_path", "filePath", "notebook_path", "notebookPath")
_READ_FIELDS = (*_FILE_FIELDS, "filePaths")
_EDIT_FIELDS = (*_FILE_FIELDS, "path")
_WRITE_FIELDS = (*_EDIT_FIELDS, "filePaths")
_PATCH_HEADERS = ("*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: ")
_DIFF_HEADER = "+++ "


def evidence_of(tool_uses: Iterable[tuple[str, object]]) -> Evidence:
    """The evidence in pairs of a tool's name and its input, which may still be JSON text.

    As in claude-mem, a call that failed counts, and a shell command touches nothing.
    """
    read: list[str] = []
    modified: list[str] = []
    for tool, given in tool_uses:
        if tool == "Read":
            read += _paths(_arguments(given) or {}, _READ_FIELDS)
        elif tool in WRITERS:
            modified += _written(_arguments(given) or {})
        elif tool == "apply_patch":
            for patch in _patches(given):
                modified += _patched(patch)
    return Evidence(files_read=dict.fromkeys(read), files_modified=dict.fromkeys(modified))


def _arguments(given: object) -> Mapping[str, Any] | None:
    if isinstance(given, str):
        try:
            given = json.loads(given)
        except (ValueError, RecursionError):
            return None
    if isinstance(given, Mapping):
        return given
    return None


def _paths(arguments: Mapping[str, Any], fields: Iterable[str]) -> Iterator[str]:
    for field in fields:
        value = arguments.get(field)
        if isinstance(value, list):
            yield from _texts(value)
        else:
            yield from _texts([value])


def _texts(values: Iterable[object]) -> list[str]:
    return [value.strip() for value in values if isinstance(value, str) and value.strip()]


def _edits(arguments: Mapping[str, Any]) -> list[object]:
    edits = arguments.get("edits")
    if isinstance(edits, list):
        return edits
    return []


def _written(arguments: Mapping[str, Any]) -> Iterator[str]:
    yield from _paths(arguments, _WRITE_FIELDS)
    for edit in _edits(arguments):
        if isinstance(edit, Mapping):
            yield from _texts(edit.get(field) for field in _EDIT_FIELDS)


def _patches(given: object) -> list[str]:
    arguments = _arguments(given)
    if arguments is None:
        return _texts([given])
    patches = [arguments.get("patch")]
    for edit in _edits(arguments):
        if isinstance(edit, Mapping):
            patches.append(edit.get("patch"))
        else:
            patches.append(edit)
    return _texts(patches)


def _patched(patch: str) -> Iterator[str]:
    for line in _texts(patch.split("\n")):
        if line.startswith(_PATCH_HEADERS):
            yield line.partition(": ")[2].strip()
        elif line.startswith(_DIFF_HEADER):
            path = line.removeprefix(_DIFF_HEADER).removeprefix("b/").strip()
            if path not in ("", "/dev/null"):
                yield path
