"""Deal with escaped text: XML's entities and CDATA sections, and JSON's backslashes."""

import re
import sys

CDATA_START = "<![CDATA["
CDATA_END = "]]>"

_ENTITY = re.compile(r"&(?:(lt|gt|amp|quot|apos)|#(\d{1,7})|#[xX]([0-9a-fA-F]{1,6}));", re.ASCII)
_NAMED = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}
_SURROGATES = range(0xD800, 0xE000)


def unescape(text: str) -> str:
    """Decode XML's own entities, once. HTML's stay as they are, and so does a bare `&`."""
    if "&" not in text:
        return text
    return _ENTITY.sub(_character, text)


def content(text: str) -> str:
    """The text of a field: CDATA as it stands, the rest with its entities decoded."""
    if CDATA_START not in text:
        return unescape(text).strip()
    pieces = []
    offset = 0
    while (start := text.find(CDATA_START, offset)) >= 0:
        end = text.find(CDATA_END, start)
        if end < 0:
            break
        pieces.append(unescape(text[offset:start]))
        offset = end + len(CDATA_END)
        is_inline_code = text.endswith("`", 0, start)
        if is_inline_code:
            pieces.append(text[start:offset])
        else:
            pieces.append(text[start + len(CDATA_START) : end])
    pieces.append(unescape(text[offset:]))
    return "".join(pieces).strip()


def mask_json_escapes(text: str) -> str:
    """A copy of the same length in which every quote starts or ends a string."""
    return text.replace("\\\\", "__").replace('\\"', "__")


def _character(entity: re.Match[str]) -> str:
    name, decimal, hexadecimal = entity.groups()
    if name:
        return _NAMED[name]
    if decimal:
        return _numbered_character(int(decimal)) or entity[0]
    return _numbered_character(int(hexadecimal, 16)) or entity[0]


def _numbered_character(code: int) -> str | None:
    if code == 0 or code in _SURROGATES or code > sys.maxunicode:
        return None
    return chr(code)
