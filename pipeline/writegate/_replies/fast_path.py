"""The fast path: a reply in exactly the prompt's layout, with no markup in its text.

A property test holds it equal to `general_path.read`, which takes every other reply.
"""

import re
from collections.abc import Callable

from writegate._replies.collector import Collector
from writegate._replies.drafts import Fields
from writegate._replies.escapes import unescape

# A value that begins like one of the template's placeholders needs a closer look.
_VALUE = r"\s*+(?![\[{]|\.\.\.|…|&#)[^<]*+"


def _text(name: str) -> str:
    return rf"(?:<{name}>({_VALUE})</{name}>\s*+)?"


def _list(name: str, item: str) -> str:
    return rf"(?:<{name}>((?:\s*+<{item}>{_VALUE}</{item}>)*)\s*+</{name}>\s*+|<{name} ?/>\s*+)?"


_START = re.compile(r"\s*+(?:```(?:xml)?\s++)?")
_END = re.compile(r"(?:```\s*+)?")
_BLOCK = re.compile(
    r"<observation>\s*+"
    + _text("type")
    + _text("title")
    + _text("subtitle")
    + _list("facts", "fact")
    + _text("narrative")
    + _list("concepts", "concept")
    + _list("files_read", "file")
    + _list("files_modified", "file")
    + r"</observation>\s*+"
)


def read(text: str, collector: Collector) -> bool:
    """Read the reply and return True, or leave `collector` untouched and return False."""
    offset = 0
    if start := _START.match(text):
        offset = start.end()
    blocks = []
    while block := _BLOCK.match(text, offset):
        blocks.append(block)
        offset = block.end()
    if not blocks or not _END.fullmatch(text, offset):
        return False
    clean: Callable[[str], str] = str.strip
    if "&" in text:
        clean = _unescaped
    for block in blocks:
        kind, title, subtitle, facts, narrative, concepts, read, modified = block.groups("")
        fields: Fields = {
            "type": clean(kind) or None,
            "title": clean(title) or None,
            "subtitle": clean(subtitle) or None,
            "facts": _items(facts, "<fact>", "</fact>", clean),
            "narrative": clean(narrative) or None,
            "concepts": _items(concepts, "<concept>", "</concept>", clean),
            "files_read": _items(read, "<file>", "</file>", clean),
            "files_modified": _items(modified, "<file>", "</file>", clean),
        }
        collector.plain_observation(fields, block[0])
    return True


def _items(text: str, opening: str, closing: str, clean: Callable[[str], str]) -> tuple[str, ...]:
    if not text:
        return ()
    parts = text.replace(closing, "").split(opening)
    return tuple(filter(None, map(clean, parts)))


def _unescaped(text: str, /) -> str:
    return unescape(text).strip()
