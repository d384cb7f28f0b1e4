"""Walk a host's data, in which a value's name and neighbours say what it is."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import is_
from pathlib import PurePath
from typing import Any, NamedTuple

from writegate._scrubbing import objects, shapes
from writegate._scrubbing.changes import Change, Path, Scrubber
from writegate._scrubbing.framed import scrub_text
from writegate._scrubbing.joined import Joined, scrub_command, scrub_lines
from writegate._scrubbing.names import (
    ARGUMENTS_KEYS,
    NO_NAMES,
    Frame,
    Names,
    frames_after,
    frames_of,
    is_value_half,
)
from writegate._scrubbing.objects import has_no_text, text_of, with_text

_ARGUMENTS = (*shapes.TEXTS, int, PurePath)
#: Shared references can put one value in a vast number of places. Past this, one is reported.
_MAX_REPEATED_CHANGES = 10_000


class _Visit(NamedTuple):
    """A finished walk of one value. It holds the value, so that no other can take its id."""

    value: object
    clean: object
    depth: int
    changes: Sequence[Change]


class DataWalk:
    """One pass over one value. A part that is in many places is walked once for each name."""

    def __init__(
        self,
        scrub: Scrubber,
        changes: list[Change] | None,
        walk_record: Callable[[object, Path], Any],
    ) -> None:
        self._scrub = scrub
        self._changes = changes
        self._walk_record = walk_record
        self._visits: dict[tuple[int, Names], _Visit] = {}
        self._entered: set[int] = set()
        self._frames: dict[Names, list[Frame]] = {}
        self._texts: dict[tuple[str, Names, str], tuple[str, list[str]]] = {}

    def walk(self, value: Any, path: Path, names: Names = NO_NAMES) -> Any:
        kind: type = type(value)
        if shapes.is_single(kind):
            return self._single(value, path, names)
        if kind in (list, tuple, dict) and not value:
            return value
        visit = self._visits.get((id(value), names))
        if visit is not None:
            self._repeat_changes(visit, path)
            return visit.clean
        if id(value) in self._entered:
            raise RecursionError("a value that holds itself cannot be scrubbed")
        self._entered.add(id(value))
        reported = len(self._changes or [])
        clean = self._composite(value, path, names)
        self._entered.remove(id(value))
        own_changes = (self._changes or [])[reported:]
        self._visits[id(value), names] = _Visit(value, clean, len(path), own_changes)
        return clean

    def _composite(self, value: Any, path: Path, names: Names) -> Any:
        kind: type = type(value)
        if kind is dict:
            return self._mapping(value, path, names)
        if kind is list or kind is tuple:
            return self._sequence(value, path, names)
        if objects.record_fields(kind) is not None:
            return self._walk_record(value, path)
        if objects.has_fields(kind):
            return self._object(value, path, names)
        if isinstance(value, Mapping):
            return self._mapping(value, path, names)
        if isinstance(value, shapes.SEQUENCES):
            return self._sequence(value, path, names)
        return self._set(value, path, names)

    def _single(self, value: object, path: Path, names: Names, previous: str = "") -> Any:
        """`previous` is the text of the item before this one in a list."""
        if has_no_text(value):
            return value
        if isinstance(value, int) and not names.name and not previous:
            return value
        text = text_of(value)
        known = self._texts.get((text, names, previous))
        if known is None:
            if names not in self._frames:
                self._frames[names] = frames_of(names)
            frames = self._frames[names] + frames_after(previous)
            known = scrub_text(text, frames, self._scrub)
            self._texts[text, names, previous] = known
        clean, changed = known
        if clean == text:
            return value
        for shown in changed:
            self._report(path, shown)
        return with_text(value, clean)

    def _mapping(self, mapping: Mapping[Any, Any], path: Path, names: Names) -> Any:
        keys = self._keys(mapping, path)
        old = list(mapping.values())
        new = self._members(keys, old, path, names)
        same_keys = keys == list(mapping)
        if same_keys and all(map(is_, new, old)):
            return mapping
        return dict(zip(keys, new, strict=True))

    def _keys(self, mapping: Mapping[Any, Any], path: Path) -> list[Any]:
        """The scrubbed keys. One that would fall together with another gets a number."""
        keys = list(mapping)
        taken = set(keys)
        for index, key in enumerate(keys):
            reported = len(self._changes or [])
            clean = self.walk(key, path)
            if clean is key:
                continue
            while clean in taken:
                clean = f"{text_of(clean)} {index}"
            taken.add(clean)
            keys[index] = clean
            if self._changes:
                key_path = (*path, shapes.step_of(clean))
                moved = [Change(key_path, change.shown) for change in self._changes[reported:]]
                self._changes[reported:] = moved
        return keys

    def _object(self, value: object, path: Path, names: Names) -> Any:
        fields = objects.fields_of(value)
        new = self._members(list(fields), list(fields.values()), path, names)
        pairs = zip(fields, new, strict=True)
        new_fields = {name: clean for name, clean in pairs if clean is not fields[name]}
        if new_fields:
            value = objects.with_fields(value, new_fields)
        if objects.writes_own_text(type(value)):
            return self._single(value, path, NO_NAMES)
        return value

    def _members(self, keys: list[Any], values: list[Any], path: Path, names: Names) -> list[Any]:
        """The scrubbed values of a mapping or an object."""
        steps = [shapes.step_of(key) for key in keys]
        label = shapes.label_in(steps, values)
        result = []
        for step, value in zip(steps, values, strict=True):
            if isinstance(step, int):
                own_names = names  # numbered members are like the items of a list
            elif not label:
                own_names = names.member(step)
            elif is_value_half(step):
                own_names = names.labelled(step, label)
            else:
                own_names = NO_NAMES.member(step)
            result.append(self.walk(value, (*path, step), own_names))
        for index, step in enumerate(steps):
            if step in ARGUMENTS_KEYS and type(result[index]) in (list, tuple):
                program = shapes.program_in(steps, result)
                result[index] = self._arguments(program, result[index], (*path, step))
        return result

    def _arguments(self, program: list[str], old: Sequence[Any], path: Path) -> Any:
        items = list(old)
        if program:
            self._join(items, _ARGUMENTS, partial(scrub_command, program=program), path)
        return objects.with_items(old, items)

    def _set(self, members: set[Any] | frozenset[Any], path: Path, names: Names) -> Any:
        clean = [self.walk(member, path, names) for member in members]
        if all(map(is_, clean, members)):
            return members
        if isinstance(members, frozenset):
            return frozenset(clean)
        return set(clean)

    def _sequence(self, old: Sequence[Any], path: Path, names: Names) -> Any:
        items = list(old)
        # Lines come first: an opening tag that is scrubbed alone no longer marks the next line.
        self._join(items, shapes.TEXTS, scrub_lines, path)
        if isinstance(old, tuple) and shapes.is_pair(old):
            items = self._pair(items, path, names)
        elif all(map(shapes.is_pair, items)):
            items = [self._pair(pair, (*path, index), names) for index, pair in enumerate(items)]
        previous = ""
        for index, item in enumerate(items):
            kind: type = type(item)
            if shapes.is_single(kind):
                items[index] = self._single(item, (*path, index), names, previous)
            else:
                items[index] = self.walk(item, (*path, index), names)
            previous = ""
            if isinstance(item, shapes.TEXTS):
                previous = text_of(items[index])
        if any(map(shapes.is_option, items)):
            self._join(items, _ARGUMENTS, scrub_command, path)
        return objects.with_items(old, items)

    def _pair(self, pair: Sequence[Any], path: Path, names: Names) -> Any:
        """Scrub ("password", "...") as an entry of a mapping.

        A lone list of two is not taken for one: ["password", "hashing"] may be two tags.
        """
        name, value = pair
        clean_name = self._scrub(text_of(name))
        clean = self.walk(value, (*path, 1), names.member(clean_name))
        return objects.with_items(pair, [name, clean])

    def _join(
        self,
        items: list[Any],
        kinds: tuple[type, ...],
        scrub_joined: Callable[[list[str], Scrubber], Joined],
        path: Path,
    ) -> None:
        """Scrub the items of these kinds as one text, in place."""
        indices = [index for index, item in enumerate(items) if isinstance(item, kinds)]
        indices = [index for index in indices if not has_no_text(items[index])]
        if not indices:
            return
        texts = [text_of(items[index]) for index in indices]
        joined = scrub_joined(texts, self._scrub)
        changed = []
        for index, text, clean in zip(indices, texts, joined.items, strict=True):
            if clean != text:
                items[index] = with_text(items[index], clean)
                changed.append(index)
        if len(changed) == 1:
            self._report((*path, *changed), joined.shown)
        elif changed:
            self._report(path, joined.shown)

    def _report(self, path: Path, shown: str) -> None:
        if self._changes is not None:
            self._changes.append(Change(path, shown))

    def _repeat_changes(self, visit: _Visit, path: Path) -> None:
        if self._changes and len(self._changes) < _MAX_REPEATED_CHANGES:
            for change in visit.changes:
                self._report((*path, *change.path[visit.depth :]), change.shown)
