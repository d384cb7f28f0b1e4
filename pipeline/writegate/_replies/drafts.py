"""What the readers of each layout find, before the collector makes a record of it."""

from typing import Any

import attrs

Fields = dict[str, Any]


@attrs.frozen
class Loose:
    """Text in a block that belongs to no field."""

    text: str
    #: The tag or key that it stood in, in lower case. Plain prose has none.
    tag: str = ""


@attrs.define
class Draft:
    fields: Fields = attrs.Factory(dict)
    loose: list[Loose] = attrs.Factory(list)
