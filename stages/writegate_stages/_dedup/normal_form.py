"""Unicode's normal form C, in linear time and in short steps.

`unicodedata.normalize` orders each run of combining marks with an insertion sort, which is
quadratic in the length of the run.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from unicodedata import combining, is_normalized, normalize

_PIECE = 128
_CHECKED_AT_ONCE = 50_000


def nfc(text: str) -> str:
    """Exactly `unicodedata.normalize("NFC", text)`."""
    if len(text) <= _CHECKED_AT_ONCE and is_normalized("NFC", text):
        return text
    finished: list[str] = []
    last = ""
    for piece in _pieces(text):
        if len(piece) > 2 * _PIECE:
            piece = _decomposed(piece)
        # The character before a piece may compose with its first, as Hangul letters do.
        composed = normalize("NFC", last + piece)
        finished.append(composed[:-1])
        last = composed[-1]
    return "".join(finished) + last


def _pieces(text: str) -> Iterator[str]:
    """A piece is extended to the end of the run of marks that it would otherwise cut."""
    start = 0
    while start < len(text):
        end = start + _PIECE
        while end < len(text) and _is_mark(text[end]):
            end += 1
        yield text[start:end]
        start = end


def _is_mark(character: str) -> bool:
    # A few Tibetan vowels are no combining marks themselves, but decompose into them.
    return combining(normalize("NFD", character)[0]) > 0


def _decomposed(text: str) -> str:
    """Normal form D, which leaves the insertion sort nothing to do."""
    characters = (each for character in text for each in normalize("NFD", character))
    runs = groupby(characters, key=lambda each: combining(each) > 0)
    return "".join(_by_combining_class(run) for _, run in runs)


def _by_combining_class(run: Iterable[str]) -> str:
    classes: defaultdict[int, list[str]] = defaultdict(list)
    for character in run:
        classes[combining(character)].append(character)
    return "".join("".join(classes[number]) for number in sorted(classes))
