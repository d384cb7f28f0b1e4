"""Text that every store and output can hold."""

import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def is_storable(text: str) -> bool:
    """PostgreSQL refuses NUL, and UTF-8 cannot encode a lone surrogate."""
    if "\0" in text:
        return False
    if text.isascii():
        return True
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def storable(text: str) -> str:
    """Put the replacement character for each one that cannot be stored."""
    if is_storable(text):
        return text
    return _UNSTORABLE.sub("\ufffd", text)
