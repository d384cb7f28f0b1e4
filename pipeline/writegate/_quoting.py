"""Decide which text from a file a message may repeat.

Messages are printed before any stage has run, and a value in the wrong field may be a secret. So
text is shown only if it has the shape of a slip that helps to see, and never in part.
"""

import re

HIDDEN = "..."

_MAX_LENGTH = 40
_LETTER_RUN = r"(?:[A-Z]{1,12}|[A-Z]?[a-z]{1,12})"
#: Up to three plain words, as in "Lead", "sub-agent", "files_read" or "a.B".
_WORDS = re.compile(rf"{_LETTER_RUN}(?:[ _.:-]{_LETTER_RUN}){{0,2}}")
_DATE_WORD = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)"
#: Short numbers, names of months and days, and punctuation, as in "01/02/2030" or "May 2030".
_DATE_LIKE = re.compile(rf"(?>\d{{1,4}}(?!\d)|{_DATE_WORD}[a-z]{{0,6}}|[ap]m|[tz ,./:+-])*", re.I)
#: No date has more, and a card's number does.
_MAX_DIGITS = 12


def quotable(text: str) -> str:
    """The text if it is a few plain words or looks like a date, and otherwise "..."."""
    if len(text) > _MAX_LENGTH:
        return HIDDEN
    if _WORDS.fullmatch(text.strip()):
        return text
    digits = sum(character.isdigit() for character in text)
    if _DATE_LIKE.fullmatch(text) and digits <= _MAX_DIGITS:
        return text
    return HIDDEN
