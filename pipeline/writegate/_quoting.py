"""Decide which text from a file a message may repeat.

Messages are printed before any stage has run, and a value in the wrong field may be a secret. So
text is shown only if it has the shape of a slip that helps to see, and never in part.
"""

import re

_HIDDEN = "..."

_MAX_LENGTH = 60
_MAX_WORD_LENGTH = 12
_WORD_GAP = re.compile(r"[\s_.:-]+|(?<=[a-z])(?=[A-Z][a-z]{2})")
#: Shorter than the tokens and keys that services issue.
_SHORT_NAME = 15

_DATE_WORD = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)"
_DATE_PARTS = re.compile(rf"(?>\d{{1,4}}(?!\d)|{_DATE_WORD}[a-z]{{0,6}}|[ap]m|[tz ,./:+-])*", re.I)
#: A payment card's number has more.
_MAX_DATE_DIGITS = 14


def quotable(value: str) -> str:
    """The value if it is a few plain words or looks like a date, and otherwise "..."."""
    if _is_plain_words(value, at_most=3) or _is_date_like(value):
        return value
    return _HIDDEN


def quotable_name(name: str) -> str:
    """Like `quotable`, for the name of a field or a class, which is seldom a secret."""
    if len(name) <= _SHORT_NAME or _is_plain_words(name, at_most=8):
        return name
    return _HIDDEN


def _is_plain_words(text: str, *, at_most: int) -> bool:
    """As "Lead", "sub-agent" and "applyTo" are, and "hunter2" and "xKqPzT" are not."""
    if len(text) > _MAX_LENGTH:
        return False
    words = [word for word in _WORD_GAP.split(text) if word]
    return len(words) <= at_most and all(_is_plain_word(word) for word in words)


def _is_plain_word(word: str) -> bool:
    has_usual_case = word in (word.lower(), word.upper(), word.title())
    return word.isalpha() and len(word) <= _MAX_WORD_LENGTH and has_usual_case


def _is_date_like(text: str) -> bool:
    """Short numbers, months, days and punctuation, as in "01/02/2030" or "May 2030"."""
    if len(text) > _MAX_LENGTH or not _DATE_PARTS.fullmatch(text):
        return False
    return sum(character.isdigit() for character in text) <= _MAX_DATE_DIGITS
