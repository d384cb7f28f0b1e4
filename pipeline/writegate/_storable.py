"""Text that every store and output can hold."""

import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace NUL, which PostgreSQL refuses, and lone surrogates, which UTF-8 cannot encode."""
    if "\0" not in text:
        try:
            if text.isascii() or text.encode():
                return text
        except UnicodeEncodeError:
            pass
    return _UNSTORABLE.sub("\ufffd", text)
