"""Split a list that the model wrote as plain text, with no tag around each item."""

import re

_NO_ITEM = ("none", "(none)", "n/a", "null", "[]", "-")
_STRING = re.compile(r'"((?>(?:[^"\\]++|\\.)*))(?:"|$)')
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)]) +")


def split_facts(text: str) -> list[str]:
    """Facts are sentences, so a comma does not end one."""
    parts = _array_items(text) or text.split("\n")
    return list(filter(None, map(_without_bullet, parts)))


def split_names(text: str) -> list[str]:
    """Concepts or files: "a.py, `b.py`" is two, and "None" is none."""
    parts = _array_items(text) or re.split(r"[\n,]", text)
    items = map(_without_bullet, parts)
    names = [item.strip("`") for item in items if item.lower() not in _NO_ITEM]
    return list(filter(None, names))


def _array_items(text: str) -> list[str]:
    """The strings of a list such as `["a", "b"]`."""
    if text.startswith("[") and text.endswith("]"):
        return _STRING.findall(text)
    return []


def _without_bullet(part: str) -> str:
    return _BULLET.sub("", part.strip())
