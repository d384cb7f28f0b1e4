"""Split a list that the model wrote as plain text, with no tag around each item.

A scrubber sees one item at a time, so no split parts a value from its name, or falls inside it.
"""

import re

from writegate._replies.escapes import mask_json_escapes
from writegate._replies.names import BULLET, is_continued, may_name_token

_NO_ITEM = ("none", "(none)", "n/a", "null", "[]", "-")
_STRING = re.compile(r'"([^"]*+)"')
_ARRAY_PUNCTUATION = "[], \t\n"
_COMMA_AND_SPACE = re.compile(r",(?:\s|\Z)")
#: In `password=a,b` and `"password", "a"`, a comma is no end of an item.
_ASSIGNS_OR_QUOTES = re.compile(r"""[="']""")
#: In "password is a,b" and "db://user:a,b@host", neither is a comma without a space after it.
_MORE_THAN_A_NAME = re.compile(r"[\s:：>]")


def split_list(text: str, list_name: str) -> list[str]:
    if list_name == "facts":
        return _split_facts(text)
    return _split_names(text)


def _split_facts(text: str) -> list[str]:
    """Facts are sentences, so a comma does not end one."""
    parts = _array_items(text)
    if not parts or may_name_token(parts):
        parts = _lines(text)
    return list(filter(None, map(_without_bullet, parts)))


def _split_names(text: str) -> list[str]:
    """Concepts or files: "a.py, `b.py`" is two, and "None" is none."""
    parts = _array_items(text)
    if not parts:
        parts = [part for line in _lines(text) for part in _split_at_commas(line)]
    items = map(_without_bullet, parts)
    names = [_without_backticks(item) for item in items if item.lower() not in _NO_ITEM]
    return list(filter(None, names))


def _array_items(text: str) -> list[str]:
    """The strings of `["a", "b"]`. With anything else in it, such as an object, it is no array."""
    if not (text.startswith("[") and text.endswith("]")):
        return []
    items = []
    offset = 0
    for string in _STRING.finditer(mask_json_escapes(text)):
        if text[offset : string.start()].strip(_ARRAY_PUNCTUATION):
            return []
        items.append(text[string.start(1) : string.end(1)])
        offset = string.end()
    if text[offset:].strip(_ARRAY_PUNCTUATION):
        return []
    return items


def _lines(text: str) -> list[str]:
    """The lines, each with those that continue it."""
    groups: list[list[str]] = []
    for line in text.split("\n"):
        if not line or line.isspace():
            continue
        if groups and is_continued(groups[-1][-1], line):
            groups[-1].append(line)
        else:
            groups.append([line])
    return ["\n".join(group) for group in groups]


def _split_at_commas(line: str) -> list[str]:
    if "," not in line or _ASSIGNS_OR_QUOTES.search(line):
        return [line]
    parts = []
    for part in _COMMA_AND_SPACE.split(line):
        if _MORE_THAN_A_NAME.search(_without_bullet(part)):
            parts.append(part)
        else:
            parts.extend(part.split(","))
    splits_inline_code = any(part.count("`") % 2 for part in parts)
    if splits_inline_code:
        return [line]
    return parts


def _without_bullet(part: str) -> str:
    part = part.strip()
    if bullet := BULLET.match(part):
        return part[bullet.end() :]
    return part


def _without_backticks(item: str) -> str:
    """Those around the whole item go. Those in "password=`a b`" say where the value ends."""
    inner = item.strip("`")
    if "`" in inner:
        return item
    return inner
