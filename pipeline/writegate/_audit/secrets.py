"""Find the secrets in an entry, and say where they are without showing them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs

from writegate._audit.json_text import data_in, json_aware
from writegate._audit.surroundings import MARK, Spot, spots, words_after, words_before
from writegate._concurrency import from_any_thread
from writegate._scrubbers import WITHHELD, Scrubbers, field_name
from writegate._scrubbing import find_changes, has_fields, scrubbed
from writegate._stage import Stage

Path = tuple[str | int, ...]

_WORD = re.compile(r"[^\W_]{6,}")
#: A word that could be a key that no rule knows, such as "x7Kq92mPz4Lw".
_RANDOM_WORD = re.compile(r"\b(?=[^\W_]*\d)(?=[^\W_]*[^\W\d_])[^\W_]{12,}")
_HIDDEN = "•••"
#: More than can be shown, since hiding a long word makes room.
_READ_AROUND = 500


@attrs.frozen(kw_only=True)
class Secret:
    """`line` and `last_line` count the lines of the field's text."""

    field: str
    rule: str
    surroundings: str
    line: int = 1
    last_line: int = 1


class Mask:
    """Hides secrets from a report: those that a scrubber finds, wherever else they stand too."""

    def __init__(self, stages: Iterable[tuple[str, Stage]]) -> None:
        self._stages = list(stages)
        self.scrub = Scrubbers(self._stages).for_report
        self._known: set[str] = set()

    def of_data(self, value: Any) -> Any:
        try:
            for _, stage in self._stages:
                value = scrubbed(value, json_aware(from_any_thread(stage.scrub)))
        except Exception:
            return WITHHELD
        return value

    def learn(self, old: str, new: str) -> set[str]:
        """The words that scrubbing took out. Those that are not plain words are remembered."""
        taken = set(Counter(_WORD.findall(old)) - Counter(_WORD.findall(new)))
        self._known.update(word for word in taken if not _is_plain(word))
        return taken

    def hide_known(self, text: str) -> str:
        return _without(self._known, text)


def _is_plain(word: str) -> bool:
    return word.isalpha() and word in (word.lower(), word.upper(), word.title())


def _without(words: set[str], text: str) -> str:
    def hide(found: re.Match[str]) -> str:
        if found[0] in words:
            return _HIDDEN
        return found[0]

    return _WORD.sub(hide, text)


def secrets_in(value: Any, stage: Stage, mask: Mask, field: str | None = None) -> list[Secret]:
    """What a stage scrubs from a record, or from the data of this field.

    Surroundings are cut from the value as it is after all scrubbing. They cannot be scrubbed
    afterwards: half of a key is no longer known for one.
    """
    masked = mask.of_data(value)
    shown_at: dict[Path, list[str]] = {}
    for path, shown in _changes(value, stage, is_data=field is not None):
        shown_at.setdefault(path, []).append(shown)
    found = []
    for path, texts in shown_at.items():
        whole_path = path
        if field:
            whole_path = (field, *path)
        name = mask.scrub(field_name(whole_path))
        rules = [str(rule) for shown in texts for rule in stage.scrub_rules(shown)]
        places = _places(_text_at(value, path), _text_at(masked, path), mask)
        for index, rule in enumerate(rules or [type(stage).__name__]):
            spot = places[min(index, len(places) - 1)]
            found.append(
                Secret(
                    field=name,
                    rule=mask.scrub(rule),
                    surroundings=spot.surroundings(),
                    line=spot.line,
                    last_line=spot.last_line,
                )
            )
    return found


def _changes(value: Any, stage: Stage, *, is_data: bool) -> Iterator[tuple[Path, str]]:
    scrub = from_any_thread(stage.scrub)
    if is_data:
        scrub = json_aware(scrub)
    for change in find_changes(value, scrub):
        inner = None
        if is_data:
            inner = data_in(change.shown)
        if inner is None:
            yield change.path, change.shown
            continue
        for path, shown in _changes(inner, stage, is_data=True):
            yield (*change.path, *path), shown


def _places(old: str, masked: str, mask: Mask) -> list[Spot]:
    taken = mask.learn(old, masked) - {MARK.strip("[]")}

    def hide(text: str) -> str:
        return _RANDOM_WORD.sub(_HIDDEN, _without(taken, text))

    places = []
    for spot in spots(old, masked):
        before = hide(words_before(spot.text, spot.at, _READ_AROUND))
        after = hide(words_after(spot.text, spot.at, _READ_AROUND))
        places.append(spot._replace(text=before + after, at=len(before)))
    return places or [Spot(1, 1, MARK, 0)]


def _text_at(value: Any, path: Path) -> str:
    """The text at the end of a path, or as far along it as scrubbing has left anything."""
    for step in path:
        value = _decoded(value)
        try:
            if has_fields(type(value)):
                value = getattr(value, str(step))
            elif isinstance(value, Mapping | list | tuple):
                value = value[step]  # type: ignore[index]
        except (LookupError, TypeError, AttributeError):
            return ""
    value = _decoded(value)
    if isinstance(value, list | tuple):
        return "\n".join(map(str, value))
    return str(value)


def _decoded(value: Any) -> Any:
    while isinstance(value, str) and (data := data_in(value)) is not None:
        value = data
    return value
