"""Split text into searchable words, the same way for both stores and for queries.

Indexes that are already stored hold these words, so the words of ordinary text can never change.
"""

import re
import string
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")  # found twice as fast as with "+"
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, where spaces do not mark a word's bounds.
# Each character is indexed as a word, and a query finds them side by side.
# It is left to be compiled on first use: such wide ranges would slow the import.
_UNSPACED = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff]"
)
#: PostgreSQL refuses a word of 2 KB.
_MAX_WORD = 500
_ACCENTS = re.compile("[\u0300-\u036f]")
_SEPARATORS = (string.punctuation + "".join(map(chr, range(32))) + "\x7f").encode()
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))

#: Runs up to this length, such as the "é" of "café", recur often enough to be remembered.
_SHORT_RUN = 8
#: Normalising sorts a letter's marks in quadratic time, so a long run is folded in pieces.
_PIECE = 96
#: More marks than any real letter has; Unicode's stream-safe format allows 30.
_MAX_MARKS = 32
#: The vowels and final consonants that join the letters before them into a Hangul syllable.
_HANGUL_ENDINGS = range(0x1160, 0x1200)
_MAX_REMEMBERED_CHARACTERS = 50_000


def folded(text: str) -> str:
    """Fold case and accents, and put spaces between words, in all that is not ASCII."""
    if text.isascii():
        return text
    return _BEYOND_ASCII.sub(_fold_run, text)


def split(text: str) -> list[str]:
    """The words of folded text, as SQLite's `ascii` tokenizer finds them."""
    spaced = text.encode().lower().translate(_TO_SPACES)
    words = spaced.decode().split()
    if max(map(len, words), default=0) > _MAX_WORD:
        return [word for word in words if len(word) <= _MAX_WORD]
    return words


def phrases(query: str) -> list[list[str]]:
    """Each term of a query as the words that must stand side by side, as in a path."""
    return [words for term in query.split() if (words := split(folded(term)))]


def _fold_run(match: re.Match[str]) -> str:
    run = match[0]
    if len(run) <= _SHORT_RUN:
        return _fold_remembered(run)
    return "".join(map(_fold, _pieces(run)))


def _pieces(run: str) -> Iterator[str]:
    """Cut between letters, where normalising the pieces gives the same as normalising the whole."""
    start = 0
    while start < len(run):
        end = start + _PIECE
        latest = min(end + _MAX_MARKS, len(run))
        while end < latest and _joins_previous(run[end]):
            end += 1
        yield run[start:end]
        start = end


@lru_cache(maxsize=1024)
def _joins_previous(character: str) -> bool:
    first = unicodedata.normalize("NFKD", character)[0]
    return unicodedata.category(first).startswith("M") or ord(first) in _HANGUL_ENDINGS


def _fold(run: str) -> str:
    decomposed = unicodedata.normalize("NFKD", run).casefold()
    without_accents = _ACCENTS.sub("", decomposed)
    return unicodedata.normalize("NFC", without_accents).translate(_SPACING)


class _Spacing(dict[int, str]):
    """A table for `str.translate` that fills itself: "é" stays, "→" is " ", and "库" is " 库 "."""

    def __missing__(self, code: int) -> str:
        if len(self) > _MAX_REMEMBERED_CHARACTERS:
            self.clear()
        character = chr(code)
        is_part_of_a_word = unicodedata.category(character).startswith(("L", "N", "M"))
        if not is_part_of_a_word:
            spaced = " "
        elif re.match(_UNSPACED, character):
            spaced = f" {character} "
        else:
            spaced = character
        self[code] = spaced
        return spaced


_SPACING = _Spacing()
_fold_remembered = lru_cache(maxsize=1024)(_fold)
