"""Split text into searchable words, the same way for both stores and for queries."""

import re
import string
import unicodedata
from functools import lru_cache

_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")  # found twice as fast as with "+"
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, where spaces do not mark a word's bounds.
# Each character is indexed as a word, and a query finds them side by side.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff]"
)
#: PostgreSQL refuses a word of 2 KB.
_MAX_WORD = 500
_ACCENTS = re.compile("[\u0300-\u036f]")
_SEPARATORS = (string.punctuation + "".join(map(chr, range(32))) + "\x7f").encode()
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))


def folded(text: str) -> str:
    """Fold case and accents, and put spaces between words, in all that is not ASCII."""
    if text.isascii():
        return text
    return _BEYOND_ASCII.sub(lambda run: (_cached if len(run[0]) < 9 else _fold)(run[0]), text)


def split(text: str) -> list[str]:
    """The words of folded text, as SQLite's `ascii` tokenizer finds them."""
    words = text.encode().lower().translate(_TO_SPACES).decode().split()
    if max(map(len, words), default=0) > _MAX_WORD:
        return [word for word in words if len(word) <= _MAX_WORD]
    return words


def phrases(query: str) -> list[list[str]]:
    """Each term of a query as the words that must stand side by side, as in a path."""
    return [words for term in query.split() if (words := split(folded(term)))]


def _fold(run: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", run).casefold())
    letters = unicodedata.normalize("NFC", bare)
    words = "".join(each if unicodedata.category(each)[0] in "LNM" else " " for each in letters)
    return _UNSPACED.sub(r" \g<0> ", words)


_cached = lru_cache(maxsize=1024)(_fold)
