"""What a scrubber is, and what it did."""

from collections.abc import Callable

import attrs

Scrubber = Callable[[str], str]
Path = tuple[str | int, ...]


@attrs.frozen
class Change:
    """A text that a scrubber changed, and the place that it stands for.

    `path` holds attribute names, scrubbed mapping keys and indices. `shown` is the text before
    the change, so it must not be stored or logged.
    """

    path: Path
    shown: str = attrs.field(repr=False)


def checked(clean: object) -> str:
    """Return a scrubber's result, or raise `TypeError` if it is not text."""
    if not isinstance(clean, str):
        raise TypeError(f"scrub returned {type(clean).__name__}, not text")
    return clean
