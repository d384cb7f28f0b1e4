"""Find the tags in a reply and pair them up.

Models do not escape their text, so the same tag may be structure or quotation. Two things tell
them apart: whether it has a partner, and whether it stands among other tags or amid words.
"""

import re
from collections import defaultdict
from itertools import islice

import attrs

COMMENT = "!--"
CDATA = "![cdata["

# Quoted attribute values may hold ">"; the bounds keep a tag that never ends from costing more.
_TAG = re.compile(
    r"""<(/?)([A-Za-z_][\w:.-]{0,63}+)(\s(?>(?:=\s*+"[^"<]{0,500}+"|[^<>]){0,500})|/)?>"""
    r"|<(!--|!\[CDATA\[)|(-->|\]\]>)"
)
_ESCAPE = re.compile(r"&(?:(lt|gt|amp|quot|apos)|#(\d{1,7})|#[xX]([0-9a-fA-F]{1,6}));", re.ASCII)
_MAX_TAGS = 60_000
_SPELLINGS = {
    name.replace("_", gap): name
    for name in ("files_read", "files_modified", "next_steps", "skip_summary")
    for gap in ("", "-", " ")
}
_NAMED = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}


@attrs.define
class Tag:
    name: str
    start: int
    end: int
    closes: bool
    attributes: str
    #: Nothing but white space stands between this tag and the one before it.
    adjacent: bool
    #: For an opening tag: it is adjacent, or first on its line. For a closing one: only other
    #: closing tags come before the next opening tag or the end of a block's line.
    placed: bool
    #: For an opening tag: the index of the tag that closes it, or 0.
    partner: int = 0

    @property
    def empty(self) -> bool:
        return self.attributes.endswith("/")


def field_name(name: str) -> str:
    """One spelling for `files_read`, `Files-Read` and `filesRead`."""
    name = name.lower()
    return _SPELLINGS.get(name, name)


def readable_length(text: str) -> int:
    """Where the reply's tags reach their limit, which bounds the time that a flood can take."""
    if text.count("<") <= _MAX_TAGS:
        return len(text)
    beyond = next(islice(_TAG.finditer(text), _MAX_TAGS, None), None)
    return beyond.start() if beyond else len(text)


def scan(text: str) -> list[Tag]:
    tags = _without_cdata(_find(text)) if "<![CDATA[" in text else _find(text)
    _place_closers(tags, text)
    _pair(tags)
    return tags


def _find(text: str) -> list[Tag]:
    tags = []
    last = 0
    for match in _TAG.finditer(text):
        start, end = match.span()
        if text[start - 1 : start] == "`" == text[end : end + 1]:
            continue
        slash, name, attributes, opener, closer = match.groups("")
        if closer:
            name = COMMENT if closer == "-->" else CDATA
        gap = text[last:start].rstrip(" \t")
        adjacent = not gap or gap.isspace()
        placed = adjacent or gap[-1] == "\n"
        name = field_name(name or opener)
        tags.append(Tag(name, start, end, bool(slash or closer), attributes, adjacent, placed))
        last = end
    return tags


def _without_cdata(tags: list[Tag]) -> list[Tag]:
    kept: list[Tag] = []
    opened = None
    after_section = False
    for tag in tags:
        if tag.name != CDATA:
            if after_section:
                tag.adjacent = tag.placed = after_section = False
            kept.append(tag)
            continue
        if not tag.closes:
            opened = len(kept)
        elif opened is not None:
            del kept[opened:]
            opened = None
        after_section = True
    return kept


def _place_closers(tags: list[Tag], text: str) -> None:
    following = None
    for tag in reversed(tags):
        if tag.closes:
            if following and following.adjacent:
                tag.placed = not following.closes or following.placed
            else:
                after = text[tag.end : following.start if following else None].lstrip(" \t")
                ends_block = tag.name in ("observation", "summary") and after[:1] in "\n`"
                tag.placed = ends_block or not after.strip()
        following = tag


def _pair(tags: list[Tag]) -> None:
    waiting: defaultdict[str, list[Tag]] = defaultdict(list)
    # An element that was closed amid words may only have quoted its own closing tag.
    doubtful: dict[str, Tag] = {}
    for at, tag in enumerate(tags):
        if not tag.closes:
            if tag.placed:
                doubtful.pop(tag.name, None)
                if tag.name == "observation" and not tag.empty:
                    doubtful.clear()
            if not tag.empty:
                waiting[tag.name].append(tag)
            continue
        stack = waiting[tag.name]
        opener = doubtful.get(tag.name)
        if opener and not (stack and stack[-1].start > opener.start):
            if tag.placed:
                doubtful.pop(tag.name).partner = at
        elif stack:
            opener = stack.pop()
            opener.partner = at
            # Inside another of its name, and with its block closing too, it is a quoted example.
            quoted = stack and at + 1 < len(tags) and tags[at + 1].adjacent
            if opener.placed and not tag.placed and not quoted:
                doubtful[tag.name] = opener


def unescape(text: str) -> str:
    """Decode XML's own entities, once. HTML's stay as they are, and so does a bare `&`."""
    return _ESCAPE.sub(_character, text) if "&" in text else text


def content(text: str) -> str:
    """The text of a field: CDATA as it stands, the rest with its entities decoded."""
    pieces = []
    at = 0
    while (start := text.find("<![CDATA[", at)) >= 0 and (end := text.find("]]>", start)) >= 0:
        quoted = text[start - 1 : start] == "`"
        pieces += [
            unescape(text[at:start]),
            text[start : end + 3] if quoted else text[start + 9 : end],
        ]
        at = end + 3
    return ("".join(pieces) + unescape(text[at:])).strip()


def _character(match: re.Match[str]) -> str:
    name, decimal, hexadecimal = match.groups()
    if name:
        return _NAMED[name]
    code = int(decimal) if decimal else int(hexadecimal, 16)
    return chr(code) if 0 < code < 0xD800 or 0xDFFF < code <= 0x10FFFF else match[0]
