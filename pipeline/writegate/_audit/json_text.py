"""Scrub text that is JSON as the data that it stands for, so that it stays JSON."""

import json
import math
from functools import partial
from typing import Any

from writegate._decoding import unique_keys
from writegate._limits import too_deep
from writegate._scrubbing import Scrubber, scrubbed


def json_aware(scrub: Scrubber) -> Scrubber:
    """The same scrubber, which also looks into JSON, and into the JSON in its strings."""
    return partial(_scrub, scrub)


def data_in(text: str) -> Any:
    """The object, list or string in a text. None if it is not JSON that can be written again."""
    if not text.lstrip().startswith(("{", "[", '"')):
        return None
    try:
        data = _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None
    if too_deep(data):
        return None
    return data


def json_text(data: object) -> str:
    """Compact JSON, in which half of a surrogate pair stays an escape."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=str)
    return text.encode("utf-8", "backslashreplace").decode()


def _scrub(scrub: Scrubber, text: str) -> str:
    data = data_in(text)
    if data is None:
        return scrub(text)
    clean = scrubbed(data, json_aware(scrub))
    if clean is data:
        return text
    with_layout = scrub(text)
    if data_in(with_layout) == clean:
        return with_layout
    return json_text(clean)


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError("not a finite number")
    return number


_DECODER = json.JSONDecoder(
    object_pairs_hook=unique_keys, parse_float=_finite, parse_constant=_finite
)
