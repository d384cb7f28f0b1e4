"""Scrub the items of a list as one text, and give each item its part of the result."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from writegate._scrubbing.changes import Scrubber, checked

_NEEDS_QUOTES = re.compile(r"\s")


class Joined(NamedTuple):
    """The items after scrubbing, and the text that was shown for them."""

    items: list[str]
    shown: str


def scrub_lines(lines: list[str], scrub: Scrubber) -> Joined:
    """Scrub a list as the lines of a file. A line that a replacement takes in is left empty."""
    bare = [line.removesuffix("\n") for line in lines]
    clean, shown = _scrub_joined(bare, "\n", scrub)
    if clean is bare:
        return Joined(lines, shown)
    line_ends = [line[len(text) :] for line, text in zip(lines, bare, strict=True)]
    return Joined([text + end for text, end in zip(clean, line_ends, strict=True)], shown)


def scrub_command(arguments: list[str], scrub: Scrubber, program: Sequence[str] = ()) -> Joined:
    """Scrub a list as a command line, in which an argument with a space is quoted.

    The words of `program` are shown before the arguments, and are not part of the result.
    """
    if program:
        whole = scrub_command([*program, *arguments], scrub)
        return Joined(whole.items[len(program) :], whole.shown)
    quotes = [_quote_for(argument) for argument in arguments]
    words = [quote + text + quote for quote, text in zip(quotes, arguments, strict=True)]
    clean, shown = _scrub_joined(words, " ", scrub)
    if clean is words:
        return Joined(arguments, shown)
    pairs = zip(quotes, clean, strict=True)
    return Joined([word.removeprefix(quote).removesuffix(quote) for quote, word in pairs], shown)


def _quote_for(argument: str) -> str:
    if not _NEEDS_QUOTES.search(argument):
        return ""
    if '"' in argument:
        return "'"
    return '"'


def _scrub_joined(items: list[str], separator: str, scrub: Scrubber) -> Joined:
    """The very same list, unless the scrubber finds more in the whole than in each item."""
    shown = separator.join(items)
    clean = checked(scrub(shown))
    if clean == shown or len(items) < 2 or _each_survives(items, clean, scrub):
        return Joined(items, shown)
    if _cuts_to_length(len(shown), scrub):
        half = len(items) // 2
        first = _scrub_joined(items[:half], separator, scrub)
        second = _scrub_joined(items[half:], separator, scrub)
        return Joined(first.items + second.items, shown)
    pieces = iter(_align(shown.split(separator), clean.split(separator), separator))
    result = []
    for item in items:
        own_pieces = islice(pieces, item.count(separator) + 1)
        result.append(separator.join([piece for piece in own_pieces if piece is not None]))
    return Joined(result, shown)


def _each_survives(items: list[str], clean: str, scrub: Scrubber) -> bool:
    """Whether `clean` holds every item, in order, as it is when scrubbed alone."""
    at = 0
    for item in items:
        alone = checked(scrub(item))
        at = clean.find(alone, at)
        if at < 0:
            return False
        at += len(alone)
    return True


def _cuts_to_length(length: int, scrub: Scrubber) -> bool:
    """Whether the scrubber cuts any text of this length, which says nothing about the items."""
    filler = "." * length
    return len(checked(scrub(filler))) == len(checked(scrub(filler + " a b")))


def _align(before: list[str], after: list[str], separator: str) -> list[str | None]:
    """For each piece of `before`, the piece of `after` in its place, or `None` if it is gone.

    All text comes from `after`, so a wrong guess can move a piece but never bring one back.
    """
    most = min(len(before), len(after)) - 1
    start = 0
    while start < most and before[start] == after[start]:
        start += 1
    end = 0
    while start + end < most and before[-1 - end] == after[-1 - end]:
        end += 1
    old = before[start : len(before) - end]
    new = after[start : len(after) - end]
    middle: list[str | None]
    if len(new) < len(old):
        middle = _spread(old, new)
    else:
        last = len(old) - 1
        middle = [*new[:last], separator.join(new[last:])]
    return [*after[:start], *middle, *after[len(after) - end :]]


def _spread(old: list[str], new: list[str]) -> list[str | None]:
    """Put each unchanged piece at its first free place, and the replacements between them."""
    places = defaultdict(list)
    for place, piece in enumerate(old):
        places[piece].append(place)
    result: list[str | None] = []
    replacements = [new[0]]
    for index in range(1, len(new)):
        piece = new[index]
        first_free = len(result) + len(replacements)
        last_free = len(old) - (len(new) - index)
        candidates = places.get(piece, [])
        found = bisect_left(candidates, first_free)
        if piece == new[0] or found == len(candidates) or candidates[found] > last_free:
            replacements.append(piece)
            continue
        result += _padded(replacements, candidates[found] - len(result))
        result.append(piece)
        replacements = []
    return result + _padded(replacements, len(old) - len(result))


def _padded(replacements: list[str], length: int) -> list[str | None]:
    """The pieces that are gone are taken to belong to the first replacement."""
    gone = [None] * (length - len(replacements))
    return [*replacements[:1], *gone, *replacements[1:]]
