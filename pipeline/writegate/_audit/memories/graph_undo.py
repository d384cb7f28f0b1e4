"""Take a cleaning back in a graph that the server may have written anew since."""

from collections import Counter
from typing import Any

from writegate._audit.json_text import data_in, json_text
from writegate._audit.lines import bare, line_end, lines_of
from writegate._audit.memories.line_undo import Result

RELATION_ENDS = ("from", "to")
_OBSERVATIONS = "observations"


def take_back(before: str, after: str, now: str) -> Result:
    """An entity is restored if it has only gained observations, and it keeps those."""
    lines = lines_of(now)
    places: dict[str, list[int]] = {}
    for index, line in enumerate(lines):
        places.setdefault(_head(data_in(line)), []).append(index)
    restored = 0
    spared: list[int] = []
    #: The old name of each renamed entity that is restored, and the names of those that are not.
    old_names: dict[str, str] = {}
    kept_names: set[str] = set()
    for number, old_line, cleaned_line in _changed_lines(before, after):
        old = data_in(old_line)
        cleaned = data_in(cleaned_line)
        if _place_of(old, places, lines) is not None:
            continue  # it is back already
        at = _place_of(cleaned, places, lines)
        is_renamed = old["type"] == "entity" and old["name"] != cleaned["name"]
        if at is None or kept_names.intersection(_ends(cleaned)):
            spared.append(number)
            if is_renamed:
                kept_names.add(cleaned["name"])
            continue
        if is_renamed:
            old_names[cleaned["name"]] = old["name"]
        text = bare(old_line)
        if gained := _gained(data_in(lines[at]), cleaned):
            text = json_text({**old, _OBSERVATIONS: old[_OBSERVATIONS] + gained})
        lines[at] = text + line_end(lines[at])
        places[_head(cleaned)].remove(at)
        restored += 1
    if old_names:
        lines = [_with_old_names(line, old_names) for line in lines]
    return Result("".join(lines), restored, sorted(spared))


def _changed_lines(before: str, after: str) -> list[tuple[int, str, str]]:
    """Each with its number. Entities come first, since relations follow their names."""
    pairs = zip(lines_of(before), lines_of(after), strict=True)
    changed = [(number, old, new) for number, (old, new) in enumerate(pairs, 1) if old != new]
    return sorted(changed, key=lambda change: data_in(change[1])["type"] != "entity")


def _ends(data: Any) -> list[str]:
    """The names that a relation joins. Any other line joins none."""
    if not isinstance(data, dict) or data.get("type") != "relation":
        return []
    return [str(data.get(end)) for end in RELATION_ENDS]


def _with_old_names(line: str, old_names: dict[str, str]) -> str:
    """A relation that is newer than the cleaning must still lead to its entities."""
    data = data_in(line)
    names = _ends(data)
    if old_names.keys().isdisjoint(names):
        return line
    for end, name in zip(RELATION_ENDS, names, strict=True):
        data[end] = old_names.get(name, name)
    return json_text(data) + line_end(line)


def _head(data: Any) -> str:
    """All but the observations."""
    if not isinstance(data, dict):
        return ""
    return json_text(sorted(pair for pair in data.items() if pair[0] != _OBSERVATIONS))


def _observations(data: dict[str, Any]) -> list[str]:
    return [str(each) for each in data.get(_OBSERVATIONS) or []]


def _place_of(data: dict[str, Any], places: dict[str, list[int]], lines: list[str]) -> int | None:
    """The line that has this entity or relation, with all its observations."""
    wanted = Counter(_observations(data))
    for at in places.get(_head(data), []):
        if wanted <= Counter(_observations(data_in(lines[at]))):
            return at
    return None


def _gained(now: dict[str, Any], cleaned: dict[str, Any]) -> list[str]:
    return list((Counter(_observations(now)) - Counter(_observations(cleaned))).elements())
