"""Recognise the usual shapes of data: pairs, options, name and value objects, commands."""

from collections import deque
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from writegate._scrubbing import objects
from writegate._scrubbing.names import PROGRAM_KEYS, is_name_half, is_value_half
from writegate._scrubbing.objects import text_of

TEXTS = (str, bytes, bytearray)
SEQUENCES = (list, tuple, deque)


@lru_cache(maxsize=256)
def is_single(kind: type) -> bool:
    """Whether such a value has no parts, and is written out as one text."""
    return not (issubclass(kind, (*SEQUENCES, Mapping, set, frozenset)) or objects.has_fields(kind))


def step_of(key: object) -> str | int:
    if isinstance(key, int):
        return key
    return text_of(key)


def label_in(steps: list[str | int], values: list[Any]) -> str:
    """The name in a name and value object, or an empty text for any other object."""
    if not any(isinstance(step, str) and is_value_half(step) for step in steps):
        return ""
    for step, value in zip(steps, values, strict=True):
        if isinstance(step, str) and is_name_half(step) and isinstance(value, TEXTS):
            return text_of(value)
    return ""


def program_in(steps: list[str | int], values: list[Any]) -> list[str]:
    """The words that start the command line, in an object that keeps its arguments apart."""
    for step, value in zip(steps, values, strict=True):
        if step in PROGRAM_KEYS and isinstance(value, str):
            return value.split()
        if step in PROGRAM_KEYS and isinstance(value, (list, tuple)):
            return [word for word in value if isinstance(word, str)]
    return []


def is_pair(item: Any) -> bool:
    return type(item) in (list, tuple) and len(item) == 2 and isinstance(item[0], TEXTS)


def is_option(item: object) -> bool:
    return isinstance(item, TEXTS) and text_of(item).startswith("-")
