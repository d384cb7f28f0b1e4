"""Show the stages only what an edit adds, and put their changes back among the old lines."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import attrs

from writegate._gate.values import LIST_FIELDS
from writegate._records import Observation

_HEADINGS = ("title", "subtitle")
#: The key in the metadata that tells the stages that they see only a part of a value.
_EDIT = "writegate_edit"


def additions(new: Observation, old: Observation) -> Observation | None:
    """The new lines, headings and items, with the whole type and metadata; None if none is new.

    If nothing of the old text is left, it is `new` itself.
    """
    added = _new_parts(new, old)
    if not any(added.values()) and (new.type, new.metadata) == (old.type, old.metadata):
        return None
    if added == _new_parts(new, Observation()):
        return new
    return Observation(**added, type=new.type, metadata={**new.metadata, _EDIT: True})


def _new_parts(new: Observation, old: Observation) -> dict[str, Any]:
    parts: dict[str, Any] = {}
    for name in _HEADINGS:
        if getattr(new, name) != getattr(old, name):
            parts[name] = getattr(new, name)
    for name in LIST_FIELDS:
        items = getattr(new, name)
        parts[name] = [items[position] for position in _new_positions(items, getattr(old, name))]
    lines = _lines(new)
    parts["narrative"] = "\n".join(lines[at] for at in _new_positions(lines, _lines(old)))
    return parts


def merged(
    new: Observation, old: Observation, added: Observation, judged: Observation
) -> Observation:
    """`new`, with what the stages made of its additions."""
    if added is new:
        return judged
    metadata = {key: value for key, value in judged.metadata.items() if key != _EDIT}
    fields: dict[str, Any] = {"type": judged.type, "metadata": metadata}
    for name in _HEADINGS:
        if getattr(judged, name) != getattr(added, name):
            fields[name] = getattr(judged, name)
    for name in LIST_FIELDS:
        fields[name] = _put_back(getattr(new, name), getattr(old, name), getattr(judged, name))
    if judged.narrative != added.narrative:
        fields["narrative"] = "\n".join(_put_back(_lines(new), _lines(old), _lines(judged)))
    return attrs.evolve(new, **fields)


def _lines(observation: Observation) -> list[str]:
    if not observation.narrative:
        return []
    return observation.narrative.split("\n")


def _new_positions(items: Sequence[str], old_items: Sequence[str]) -> list[int]:
    """A line that has only moved is not new, nor one that has only gained a line end."""
    unmatched = Counter(item.rstrip() for item in old_items)
    positions = []
    for position, item in enumerate(items):
        text = item.rstrip()
        if unmatched[text]:
            unmatched[text] -= 1
        elif text:
            positions.append(position)
    return positions


def _put_back(items: Sequence[str], old_items: Sequence[str], judged: Sequence[str]) -> list[str]:
    """One for one if the stages kept their number, and otherwise together where the first stood."""
    positions = _new_positions(items, old_items)
    result = list(items)
    if len(positions) == len(judged):
        for position, item in zip(positions, judged, strict=True):
            result[position] = item
        return result
    first = min(positions, default=len(items))
    replaced = set(positions)
    later = [items[position] for position in range(first, len(items)) if position not in replaced]
    return [*items[:first], *judged, *later]
