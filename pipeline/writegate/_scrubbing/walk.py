"""Walk writegate's own records, whose text is prose and is shown as it is."""

from operator import is_
from typing import Any, TypeVar, cast

import attrs

from writegate._scrubbing.changes import Change, Path, Scrubber, checked
from writegate._scrubbing.data import DataWalk
from writegate._scrubbing.objects import record_fields

T = TypeVar("T")

#: One change can uncover another, as when it shortens a value. Data is walked until none is left.
_MAX_PASSES = 4


def scrubbed(value: T, scrub: Scrubber) -> T:
    """Return `value` with its text scrubbed: the very same object if nothing had to change.

    Raises `RecursionError` for a value that holds itself, and whatever `scrub` raises.
    """
    return cast(T, _walk(value, scrub, (), None))


def find_changes(value: object, scrub: Scrubber) -> list[Change]:
    """Return what `scrubbed` would change, and where.

    A change over several items of a list is reported once, with the path of the list.
    """
    changes: list[Change] = []
    _walk(value, scrub, (), changes)
    return changes


def _walk(value: Any, scrub: Scrubber, path: Path, changes: list[Change] | None) -> Any:
    kind: type = type(value)
    if kind is str:
        clean = scrub(value)
        if clean == value:
            return value
        if changes is not None:
            changes.append(Change(path, value))
        return checked(clean)
    fields = record_fields(kind)
    if fields is None:
        return _walk_data(value, scrub, path, changes)
    new_fields = {}
    for name, alias, is_listing in fields:
        old = getattr(value, name)
        if not old:
            continue
        # Only a search for changes pays for the path.
        field_path = path if changes is None else (*path, name)
        if is_listing and type(old) is tuple:
            new = _walk_listing(old, scrub, field_path, changes)
        else:
            new = _walk(old, scrub, field_path, changes)
        if new is not old:
            new_fields[alias] = new
    if not new_fields:
        return value
    return attrs.evolve(value, **new_fields)


def _walk_listing(
    items: tuple[Any, ...], scrub: Scrubber, path: Path, changes: list[Change] | None
) -> tuple[Any, ...]:
    if changes is None:
        clean = [_walk(item, scrub, path, None) for item in items]
    else:
        clean = [_walk(item, scrub, (*path, index), changes) for index, item in enumerate(items)]
    if all(map(is_, clean, items)):
        return items
    return tuple(clean)


def _walk_data(value: Any, scrub: Scrubber, path: Path, changes: list[Change] | None) -> Any:
    if value is None or isinstance(value, (int, float)):
        return value

    def walk_record(record: object, record_path: Path) -> Any:
        return _walk(record, scrub, record_path, changes)

    for _ in range(_MAX_PASSES):
        clean = DataWalk(scrub, changes, walk_record).walk(value, path)
        if clean is value:
            break
        value = clean
    return value
