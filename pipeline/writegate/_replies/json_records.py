"""Read records that a model wrote as JSON in place of markup."""

import json
import re
from contextlib import suppress
from typing import Any

from writegate._limits import too_deep
from writegate._replies.collector import (
    LIST_FIELDS,
    SUMMARY_FIELDS,
    TEXT_FIELDS,
    Collector,
    TooDeep,
)
from writegate._replies.drafts import Draft, Fields, Loose
from writegate._replies.tags import field_name

_START = re.compile(r'\{\s*+"|\[\s*+[{\[\]]')
_ARRAY = re.compile(r'(?:\{\s*+"observations"\s*+:\s*+)?\[', re.IGNORECASE)
_RECORD = re.compile(
    r'[\s\[]*+\{\s*+"(?:observations?|summary|type|title|request)"', flags=re.IGNORECASE
)
_SEPARATOR = re.compile(r"[\s,]*+")
_REST_OF_TOKEN = re.compile(r"[\w.+\\-]{0,9}\s*+(?:```\s*+)?")
_OBSERVATION_FIELDS = frozenset({*TEXT_FIELDS, *LIST_FIELDS, "metadata"})
_MAX_VALUES = 8000
#: A string, which stays, or what JSON does not allow: a trailing comma or a comment.
_LAX = re.compile(r'("(?>(?:[^"\\]++|\\.)*)"?)|,(?=\s*+[}\]])|//[^\n]*+')


class JsonRecords:
    """Gathers the JSON values in a reply's prose. They count only if it has no blocks."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
        self._values: list[Any] = []
        self._tail: str | None = None
        self._broken: list[str] = []
        self._too_deep = False
        self._budget = _MAX_VALUES

    def find(self, start: int, until: int) -> int:
        """Read the values that begin in this stretch, and return where the last one ends."""
        while self._budget > 0 and (found := _START.search(self._text, start, until)):
            try:
                value, start = self._decoder.raw_decode(self._text, found.start())
            except RecursionError:
                self._too_deep = True
                self._budget = 0
            except ValueError as error:
                self._budget -= _MAX_VALUES // 8  # it may have read the whole reply
                start = self._salvage(found, error)
            else:
                # An object in the middle of a sentence is quoted, unless it says what it is.
                before = self._text[max(0, found.start() - 40) : found.start()].rstrip(" \t")
                alone = not before or before.endswith(("\n", ">", "```json", "```", "\ufeff"))
                if alone or _ARRAY.match(self._text, found.start()):
                    self._values.append(value)
                self._budget -= 1
        return start

    def _salvage(self, found: re.Match[str], error: ValueError) -> int:
        text, at = self._text, found.start()
        if not _RECORD.match(text, at):
            return found.end()
        with suppress(ValueError, RecursionError):
            self._values.append(self._decoder.raw_decode(_LAX.sub(r"\1", text[at:]))[0])
            return len(text)
        if array := _ARRAY.match(text, at):
            at = self._complete_items(array.end())
        if isinstance(error, json.JSONDecodeError) and (
            error.msg.startswith("Unterminated") or _REST_OF_TOKEN.fullmatch(text, error.pos)
        ):
            self._tail = text[at:]
        else:
            self._broken.append(text[at:])
        return len(text)

    def _complete_items(self, at: int) -> int:
        while True:
            gap = _SEPARATOR.match(self._text, at)
            at = gap.end() if gap else at
            try:
                item, end = self._decoder.raw_decode(self._text, at)
            except ValueError:
                return at
            self._values.append({"observation": item})
            at = end

    def hand_over(self, collector: Collector) -> None:
        if self._too_deep or any(too_deep(value) for value in self._values):
            raise TooDeep
        for value in self._values:
            if value in ([], {"observations": []}, {"observations": [], "summary": None}):
                collector.skipped |= len(self._text) < 100
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, dict):
                    _take(_lower(item), collector)
        for text in self._broken:
            collector.set_aside(text)
        if self._tail is not None:
            collector.tail(self._tail)


def _take(item: dict[str, Any], collector: Collector) -> None:
    if (
        len(item) == 1
        and isinstance(only := next(iter(item.values())), dict)
        and "observations" in only
    ):
        item = only  # {"result": {"observations": ...}}
    inner = item.get("observations", item.get("observation"))
    summary = item.get("summary")
    if "skip_summary" in item or item.get("skip") is True or item.get("type") == "skip":
        collector.skipped = True
    if inner is not None or isinstance(summary, dict):
        for each in inner if isinstance(inner, list) else [inner]:
            if each:
                fields = _lower(each) if isinstance(each, dict) else {"": each}
                collector.observation(*_split(fields, _OBSERVATION_FIELDS))
        if summary:
            fields = _lower(summary) if isinstance(summary, dict) else {"": summary}
            collector.summary(*_split(fields, frozenset(SUMMARY_FIELDS)))
    elif "error" in item or isinstance(item.get("status"), int):
        return  # an error body may have a type and a title too
    elif _is_mostly(item, _OBSERVATION_FIELDS):
        collector.observation(*_split(item, _OBSERVATION_FIELDS))
    elif _is_mostly(item, frozenset(SUMMARY_FIELDS)):
        collector.summary(*_split(item, frozenset(SUMMARY_FIELDS)))


def _is_mostly(item: dict[str, Any], names: frozenset[str]) -> bool:
    """Whether a bare object is a record, rather than some JSON that the model quotes."""
    return 2 * len(item.keys() & names) > len(item)


def _split(item: dict[str, Any], names: frozenset[str]) -> tuple[Draft, str]:
    fields: Fields = {}
    loose = []
    for name, value in item.items():
        if name == "metadata" and name in names and isinstance(value, dict):
            fields[name] = value
        elif name in names and name in LIST_FIELDS:
            fields[name] = [*filter(None, map(_text, value if type(value) is list else [value]))]
        elif name in names and name != "metadata":
            fields[name] = _text(value) or None
        elif text := _text(value):
            loose.append(Loose(text, name))
    return Draft(fields, loose), json.dumps(item, ensure_ascii=False)


def _text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, value)))
    if (
        isinstance(value, dict)
        and len(value) == 1
        and value.keys() <= {"fact", "file", "path", "text"}
    ):
        return _text([*value.values()])
    if isinstance(value, str):
        return value.strip()
    return "" if value is None or value == {} else json.dumps(value, ensure_ascii=False)


def _lower(item: dict[str, Any]) -> dict[str, Any]:
    return {field_name(name): value for name, value in item.items()}
