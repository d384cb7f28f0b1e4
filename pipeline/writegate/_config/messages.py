"""Name a config's places and values in a message, without repeating a secret."""

import json
import re
from collections.abc import Iterable, Mapping

from writegate._quoting import quotable, quotable_name

#: A key of a mapping, or an index of a list.
Step = str | int

_QUOTED = re.compile(r"""(?P<quote>['"])(?P<text>.*?)(?P=quote)""")


def show(value: object) -> str:
    if isinstance(value, list):
        return "a list"
    if isinstance(value, Mapping):
        return "a mapping"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, int | float):
        return quotable(str(value))
    return json.dumps(quotable(str(value)), ensure_ascii=False)


def show_name(name: object) -> str:
    """Like `show`, for a key or a class."""
    if isinstance(name, str):
        return json.dumps(quotable_name(name), ensure_ascii=False)
    return show(name)


def place_of(steps: Iterable[Step]) -> str:
    """Such as `stages[2].kwargs`."""
    place = ""
    for step in steps:
        if isinstance(step, int):
            place += f"[{step}]"
        else:
            place += f".{quotable_name(step)}"
    return place.removeprefix(".") or "the file"


def without_values(problem: str) -> str:
    """A parser's own message, which quotes what it found: `found undefined alias 'pa55word'`."""

    def hide(quoted: re.Match[str]) -> str:
        is_token = len(quoted["text"]) <= len(r"\xa0") or quoted["text"].startswith("<")
        if is_token:  # a character, or a part of the syntax such as '<block end>'
            return quoted[0]
        return f"{quoted['quote']}{quotable(quoted['text'])}{quoted['quote']}"

    return _QUOTED.sub(hide, problem)
