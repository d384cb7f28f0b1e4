"""Read the fields of one `<observation>` or `<summary>`."""

import re
from typing import Literal

from writegate._replies.collector import (
    LIST_FIELDS,
    SUMMARY_FIELDS,
    TEXT_FIELDS,
    WRAPPER_FIELDS,
    Fields,
)
from writegate._replies.escapes import content
from writegate._replies.tags import ASIDES, ROOTS, SKIPS, Tag

_ITEMS = {"fact": "facts", "concept": "concepts"}
_KNOWN = frozenset({*TEXT_FIELDS, *LIST_FIELDS, *SUMMARY_FIELDS, *_ITEMS, "file"})
_ATTRIBUTE = re.compile(r"""\s(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'/]+))""")
_NO_ITEM = ("none", "(none)", "n/a", "null", "[]", "-")
_STRING = re.compile(r'"((?>(?:[^"\\]++|\\.)*))(?:"|$)')
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)]) +")


def begins_block(tags: list[Tag], at: int) -> bool:
    """Whether this tag starts a new block, inside one that was never closed."""
    tag = tags[at]
    if tag.closes or tag.name not in ROOTS:
        return False
    after = tags[at + 1] if at + 1 < len(tags) else None
    child = after.name if after and after.adjacent and not after.closes else None
    if tag.name == "summary":  # also a likely name for a made-up field
        return child in SUMMARY_FIELDS
    return tag.placed or child in _KNOWN


class Block:
    """Reads from the opening tag at `at` to the end of the block, whatever ends it."""

    def __init__(self, text: str, tags: list[Tag], at: int, private: int) -> None:
        self._text, self._tags = text, tags
        self._root = tags[at]
        self._names = TEXT_FIELDS if self._root.name == "observation" else SUMMARY_FIELDS
        self._list: str | None = None
        self._private = private
        self.fields: Fields = {}
        self.loose: list[tuple[str, str]] = []
        self.has_children = False
        #: A field was not closed, or a list was written as lines of text.
        self.mended = False
        self.in_field = False
        #: The index of the first tag that is not yet read, and the offset of such text.
        self.next, self.end = at + 1, self._root.end
        self.ending = "closed" if self._root.empty else self._read()
        for name, *values in _ATTRIBUTE.findall(self._root.attributes):
            if name.lower() in self._names and not self.fields.get(name.lower()):
                self.fields[name.lower()] = content("".join(values)) or None

    def _read(self) -> Literal["closed", "interrupted", "cut"]:
        tags = self._tags
        while self.next < len(tags):
            at, tag = self.next, tags[self.next]
            if begins_block(tags, at):
                self._text_until(tag.start)
                return "interrupted"
            self.next += 1
            if tag.closes and self._closes_root(tag):
                self._step_over(tag)
                self.in_field = False
                return "closed"
            if tag.name in ASIDES and tag.partner:
                self._step_over(tag)
                self.next, self.end = tag.partner + 1, tags[tag.partner].end
            elif self._is_structure(tag):
                self._step_over(tag)
                self._child(tag)
        self.end = len(self._text)
        return "cut"

    def _closes_root(self, tag: Tag) -> bool:
        # A model sometimes closes a summary, or its last block, with the wrong tag.
        slip = tag.name in ("observation", "observations") and tag.placed
        return slip or tag.name == self._root.name

    def _is_structure(self, tag: Tag) -> bool:
        """Otherwise it is markup in a sentence, such as `List<String>`, and stays text."""
        if tag.name == "private":
            following = self._tags[self.next] if self.next < len(self._tags) else None
            wraps = following and following.adjacent and not following.closes
            return bool(self._private if tag.closes else wraps)
        in_place = tag.partner or tag.placed or self._list
        if tag.name in LIST_FIELDS or (tag.name in _KNOWN and in_place):
            return True
        if tag.closes:
            return tag.adjacent
        if tag.name in WRAPPER_FIELDS and tag.partner:
            return True
        return tag.placed and (bool(tag.partner) or tag.empty)

    def _child(self, tag: Tag) -> None:
        self.has_children = True
        following = self._tags[self.next] if self.next < len(self._tags) else None
        if tag.name == "private":
            self._private += -1 if tag.closes else 1
        elif tag.name in LIST_FIELDS and self._root.name == "observation":
            self._list = None if tag.closes or tag.empty else tag.name
        elif tag.closes:
            return
        elif tag.empty:
            if tag.name in SKIPS and self._root.name == "observation":
                self.fields["type"] = "skip"
            elif given := _ATTRIBUTE.search(tag.attributes):  # <file path="a.py"/>
                self._field(tag.name, self._value("".join(given.groups("")[1:])))
        elif (
            tag.name in _KNOWN
            or tag.name in WRAPPER_FIELDS
            or not (following and following.adjacent and not following.closes)
            or following.name == "private"
        ):
            self._field(tag.name, self._body(tag))

    def _body(self, tag: Tag) -> str:
        tags = self._tags
        at = tag.partner
        if not at or not (tags[at].placed or self._within_block(at)):
            at = self._unpaired_end(tag)
        closer = tags[at] if at < len(tags) else None
        body = self._text[tag.end : closer.start if closer else None]
        self.in_field = not (closer and closer.closes and closer.name == tag.name)
        self.mended |= self.in_field
        self.next, self.end = at, tag.end + len(body)
        if closer and not self.in_field:
            self.next, self.end = at + 1, closer.end
        return self._value(body)

    def _within_block(self, until: int) -> bool:
        return not any(begins_block(self._tags, at) for at in range(self.next, until))

    def _unpaired_end(self, opener: Tag) -> int:
        for at in range(self.next, len(self._tags)):
            tag = self._tags[at]
            if tag.closes and tag.name == opener.name:
                return at
            if begins_block(self._tags, at):
                return at
            if tag.name == opener.name and self._list and not tag.partner:  # the next item
                return at
            if tag.placed and (tag.name in _KNOWN or (tag.closes and tag.name in ROOTS)):
                return at
        return len(self._tags)

    def _field(self, name: str, value: str) -> None:
        if not value:
            return
        if name in self._names:
            self._list = None
            if not self.fields.get(name):
                self.fields[name] = value
                return
        elif self._root.name == "observation" and (owner := _ITEMS.get(name, self._list)):
            self.fields.setdefault(owner, []).append(value)
            return
        self.loose.append((name, value))

    def _step_over(self, tag: Tag) -> None:
        self._text_until(tag.start)
        self.end = tag.end

    def _text_until(self, offset: int) -> None:
        """Take the text that stands in no field."""
        raw, self.end = self._text[self.end : offset], offset
        if not raw or raw.isspace() or not (value := self._value(raw)):
            return
        if not self._list or "<private" in value.lower():
            self.loose.append(("", value))
            return
        self.mended = True
        if value[0] + value[-1] == "[]" and (quoted := _STRING.findall(value)):
            parts = quoted
        else:
            parts = value.split("\n") if self._list == "facts" else re.split(r"[\n,]", value)
        items = [_BULLET.sub("", part.strip()) for part in parts]
        if self._list != "facts":
            items = [item.strip("`") for item in items if item.lower() not in _NO_ITEM]
        self.fields.setdefault(self._list, []).extend(filter(None, items))

    def _value(self, raw: str) -> str:
        # A span around fields is repeated in each, where a scrubber can see it.
        value = content(raw)
        return f"<private>{value}</private>" if value and self._private else value
