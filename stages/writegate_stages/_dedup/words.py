"""Turn text into the terms that two records are compared by."""

import re
import sys
from bisect import bisect_left
from functools import cache
from itertools import chain

#: Terms that begin with one of these marks are not plain words.
VALUE, NAME, STATUS, NEGATION = "#", "@", "=", "!"

_FILLER = frozenset(
    "a an the and or of to in on for with from by at as is are was were be been being it its this "
    "that these those into via has have had which then also all both each will can now does do "
    "did than their there so longer yet".split()
)
_NEGATIONS = frozenset("no not never non none cannot without neither nor unable".split())
_NUMBERS = "two three four five six seven eight nine ten eleven twelve".split()
#: Words that pick one of a few alternatives, so that another of them is another fact.
_CHOICES = frozenset(
    "production staging development client server frontend backend ascending descending hourly "
    "daily weekly monthly yearly minimum maximum linux macos windows mysql sqlite postgres redis "
    "monday tuesday wednesday thursday friday saturday sunday".split()
)
_UNITS = {
    spelling: unit.split()[0]
    for unit in (
        "ms millisecond",
        "s sec second",
        "min minute",
        "h hr hour",
        "day",
        "week",
        "month",
    )
    for word in unit.split()
    for spelling in (word, f"{word}s")
    if spelling not in ("s", "h", "ss", "hs")
}
_SYMBOL = re.compile(r"[=!<>]=+|[<>]|[-^~$€£¥]\d[\d.]*\b")
_QUANTITY = re.compile(r"(\d+)(ms|s|min|h)")
#: Each line is one state; the two sides of a "/" contradict each other.
_STATES = (
    "start started starting initiated began begun planned proposed pending draft requested"
    " / complete completed completion finished done resolved fixed",
    "pass passed passes passing succeeded succeeds success successful successfully"
    " / fail failed fails failing failure broke broken",
    "add added adds adding created introduced installed"
    " / remove removed removes removing deleted dropped reverted uninstalled",
    "enable enabled enables true / disable disabled disables false",
    "increase increased raised upgraded faster"
    " / decrease decreased lowered reduced downgraded slower",
    "allow allowed allows accepted accepts approved / deny denied denies rejected rejects blocked",
    "opened reopened / closed merged",
    "likes loves prefers / dislikes hates avoids",
    "before / after",
    "required mandatory / optional",
)
_STATUS_OF = {
    word: f"{STATUS}{line}{side}"
    for line, state in enumerate(_STATES)
    for side, words in zip("+-", state.split("/"), strict=True)
    for word in words.split()
}
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_PARTS = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W{_UNSPACED}]|[\u0900-\u0dff]|\.(?=\w))+[+#]*)")
_UNSPACED_NEGATION = re.compile("[不没未無无]|ない|ません")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ations?|ments?|ings?|ions?|ed|es|e|s|ly)$")
# Line numbers and the last digits of a size differ between two tellings of one event.
_LINE_NUMBER = re.compile(r"lines? \d+(?:[-–]\d+)?")
_SIZE = re.compile(r"\d(?<![\w.]\d)\d{0,5}\.\d{1,6}(?= ?[KMG]i?B\b)")
_SIZE_UNIT = re.compile(r"B(?<=[KMGi]B)")
_HASH = re.compile(r"(?=.*\d)[0-9a-f]{7,}")
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3})")
_VERSION_PREFIX = re.compile(r"^v(?=\d)")
_CODE = re.compile(r"[._+#]|[a-z][A-Z]")
_CACHED_TOKENS = 100_000
_LONGEST_CACHED = 100


def opposite(status: str) -> str:
    return status[:-1] + ("-" if status[-1] == "+" else "+")


class Terms:
    """Splits text, with a cache of the tokens between spaces. Threads may share it."""

    def __init__(self) -> None:
        # Keeping the order of use, as `lru_cache` does, would double the cost of each token.
        self._cached_split = cache(self._split_new)

    def of_token(self, token: str) -> tuple[str, ...]:
        if len(token) > _LONGEST_CACHED:
            return _split(token)
        return self._cached_split(token)

    def of(self, text: str) -> tuple[str, ...]:
        if "line" in text:
            text = _LINE_NUMBER.sub("", text)
        if "B" in text and _SIZE_UNIT.search(text):
            text = _SIZE.sub(lambda size: f"{float(f'{float(size[0]):.2g}'):g}", text)
        tokens = text.split()
        try:
            # Straight to the cache, which saves a Python call and a check for each token.
            return tuple(chain.from_iterable(map(self._cached_split, tokens)))
        except _TooLongToCache:
            return tuple(chain.from_iterable(map(self.of_token, tokens)))

    def _split_new(self, token: str) -> tuple[str, ...]:
        if len(token) > _LONGEST_CACHED:
            raise _TooLongToCache
        if self._cached_split.cache_info().currsize >= _CACHED_TOKENS:
            self._cached_split.cache_clear()
        return _split(token)


class _TooLongToCache(Exception):
    """The cache limits the number of its tokens, so each of them must be small."""


def _split(token: str) -> tuple[str, ...]:
    if token.isascii() and token.isalnum():  # most tokens are one plain word
        return tuple(map(sys.intern, _word(token)))
    if "," in token:
        token = _THOUSANDS_COMMA.sub("", token)
    token = token.replace("n't", " not").replace("n’t", " not")
    if _SYMBOL.fullmatch(bare := token.rstrip(".,;")):
        return (VALUE + bare,)
    found: list[str] = []
    after_hashes = sorted(token.split("#")[1:])
    for unspaced, part in _PARTS.findall(token):
        if unspaced:
            found += [unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1))]
            negated = _UNSPACED_NEGATION.finditer(unspaced)
            found += [VALUE + unspaced[max(0, m.start() - 1) : m.end() + 1] for m in negated]
        elif part.isdigit() and _begins_any(part, after_hashes):
            found.append(f"{VALUE}#{part}")
        else:
            found += _word(part.lstrip("."))
    return tuple(map(sys.intern, found))


def _begins_any(prefix: str, sorted_texts: list[str]) -> bool:
    at = bisect_left(sorted_texts, prefix)
    return at < len(sorted_texts) and sorted_texts[at].startswith(prefix)


def _word(part: str) -> list[str]:
    word = part.casefold()
    if word in _FILLER:
        return []
    if word in _NEGATIONS:
        return [NEGATION]
    if word in _NUMBERS:
        return [f"{VALUE}{_NUMBERS.index(word) + 2}"]
    has_digit = not word.isalpha() and any(map(str.isdigit, word))
    if has_digit and (quantity := _QUANTITY.fullmatch(word)):
        return [VALUE + quantity[1], NAME + quantity[2]]
    if word in _UNITS or word in _CHOICES:
        return [NAME + _UNITS.get(word, word)]
    if has_digit and _HASH.fullmatch(word) and not word.isdigit():
        return [VALUE + word[:7]]
    if has_digit:
        return [VALUE + _VERSION_PREFIX.sub("", word)]
    if _CODE.search(part):
        return [NAME + word]
    if word in _STATUS_OF:
        return [_STATUS_OF[word]]
    return [_SUFFIX.sub("", word)[:7]]
