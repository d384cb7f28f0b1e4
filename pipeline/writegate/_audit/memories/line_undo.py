"""Take a cleaning back in a file that may have been edited since."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from writegate._audit.lines import bare, line_end, lines_of


class Result(NamedTuple):
    text: str
    restored: int
    #: The numbers, before the cleaning, of the lines that were not restored.
    spared_lines: list[int]


def take_back(before: str, after: str, now: str) -> Result:
    """Put each old run of lines back, unless the lines that replaced it have changed."""
    old = lines_of(before)
    bare_old = [bare(line) for line in old]
    cleaned = [bare(line) for line in lines_of(after)]
    runs = list(_changed_runs(bare_old, cleaned))
    if now == before:
        return Result(now, 0, [])
    if now == after:
        return Result(before, len(runs), [])
    lines = lines_of(now)
    bare_now = [bare(line) for line in lines]
    places = _places(cleaned, bare_now)
    old_places = _places(bare_old, bare_now)
    missing = Counter(bare_old) - Counter(bare_now)
    edits = []
    spared = []
    for old_run, cleaned_run in reversed(runs):
        wanted = old[old_run.start : old_run.stop]
        written = [bare(line) for line in wanted if line.strip()]
        if written and not any(missing[line] for line in written):
            # It is back already, or the same words have been written in another place.
            if not _is_beside_a_neighbour(old_run, old_places):
                spared.append(old_run.start + 1)
            continue
        place = _place_of(cleaned_run, places, len(lines))
        if place is None:
            spared.append(old_run.start + 1)
            continue
        edits.append((place, wanted))
        missing.subtract(written)
    for place, wanted in sorted(
        edits, key=lambda edit: (edit[0].start, edit[0].stop), reverse=True
    ):
        lines[place] = wanted
    return Result(_joined(lines), len(edits), spared[::-1])


def _changed_runs(old: list[str], new: list[str]) -> Iterator[tuple[range, range]]:
    """Lines that were replaced one for one are a run each, so that each is spared by itself."""
    for tag, start, stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            continue
        if stop - start != new_stop - new_start:
            yield range(start, stop), range(new_start, new_stop)
            continue
        for at, new_at in zip(range(start, stop), range(new_start, new_stop), strict=True):
            yield range(at, at + 1), range(new_at, new_at + 1)


def _places(earlier: list[str], now: list[str]) -> dict[int, int]:
    """Where each line of an earlier file stands now, if it is unchanged."""
    places = {}
    for start, now_start, length in SequenceMatcher(None, earlier, now).get_matching_blocks():
        places.update({start + offset: now_start + offset for offset in range(length)})
    return places


def _is_beside_a_neighbour(run: range, places: dict[int, int]) -> bool:
    for upper in (run.start - 1, run.stop - 1):
        if upper in places and places.get(upper + 1) == places[upper] + 1:
            return True
    return False


def _place_of(run: range, places: dict[int, int], end: int) -> slice | None:
    if not run:  # lines were removed: they go back beside a neighbour, or else at the end
        if run.start == 0:
            return slice(0, 0)
        if run.start - 1 in places:
            return slice(places[run.start - 1] + 1, places[run.start - 1] + 1)
        if run.start in places:
            return slice(places[run.start], places[run.start])
        return slice(end, end)
    start = places.get(run.start)
    if start is None or any(places.get(at) != start + offset for offset, at in enumerate(run)):
        return None
    return slice(start, start + len(run))


def _joined(lines: list[str]) -> str:
    """A line that was the last one may lack its end."""
    usual_end = next(filter(None, map(line_end, lines)), "\n")
    ended = [bare(line) + (line_end(line) or usual_end) for line in lines[:-1]]
    return "".join([*ended, *lines[-1:]])
