"""Pair a delete with a refusal, where a host sends the two halves of a replacement apart."""

import threading
from collections.abc import Mapping
from time import monotonic
from typing import Any, NamedTuple

from cachetools import TTLCache

from writegate._gate.arguments import Key
from writegate._records import LedgerEntry

#: A delete and a refusal in one namespace belong together if at most so many seconds apart.
WINDOW = 60
_NAMESPACES = 100_000


class _Deleted(NamedTuple):
    value: Any
    at: float


class Replacements:
    """What each namespace has lately refused and deleted, by its project, in memory only.

    Any thread may use it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._refusals: TTLCache[str, LedgerEntry] = TTLCache(_NAMESPACES, WINDOW)
        self._deleted: TTLCache[str, dict[Key, _Deleted]] = TTLCache(_NAMESPACES, WINDOW)

    def recent_refusal(self, project: str) -> LedgerEntry | None:
        with self._lock:
            return self._refusals.get(project)

    def recently_deleted(self, project: str) -> dict[Key, Any]:
        with self._lock:
            return {key: each.value for key, each in self._fresh(project).items()}

    def note_refusal(self, project: str, refusal: LedgerEntry) -> None:
        """Call this once the refusal and the recent deletes are in the ledger."""
        with self._lock:
            self._refusals[project] = refusal
            self._deleted.pop(project, None)

    def note_deleted(self, project: str, values: Mapping[Key, Any]) -> None:
        now = monotonic()
        with self._lock:
            new = {key: _Deleted(value, now) for key, value in values.items()}
            self._deleted[project] = self._fresh(project) | new

    def _fresh(self, project: str) -> dict[Key, _Deleted]:
        oldest = monotonic() - WINDOW
        deleted = self._deleted.get(project, {})
        return {key: each for key, each in deleted.items() if each.at >= oldest}
