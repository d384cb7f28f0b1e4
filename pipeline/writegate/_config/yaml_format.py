"""Read YAML into plain data, in time that is linear in the text."""

from collections.abc import Iterable
from typing import Any

import attrs
from ruamel import yaml
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from writegate._config.messages import Step, place_of, show_name, without_values
from writegate._decoding import syntax_hint
from writegate._limits import MAX_DEPTH
from writegate._quoting import quotable

#: Values, with each alias counted as all that it stands for. A few lines can stand for billions.
_MAX_VALUES = 1_000_000


@attrs.frozen
class _Tagged:
    """A value with a tag of the host's own, such as `!env`: fine anywhere but in an entry."""

    tag: str

    def __deepcopy__(self, _: object) -> None:
        raise ValueError(f"kwargs holds the tag !{quotable(self.tag)}; use plain values")


class _Constructor(SafeConstructor):
    """A class of its own, so that other users of the library do not get the tags."""


_Constructor.add_multi_constructor("!", lambda _constructor, tag, _node: _Tagged(tag))


class _Refused(ValueError):
    """An error whose message is ours, and fit to be shown."""


def parse_yaml(text: str) -> Any:
    reader = yaml.YAML(typ="safe", pure=True)
    reader.Constructor = _Constructor
    reader.composer.warn_double_anchors = False  # the warning would print the file's lines
    try:
        _Check().run(yaml.YAML(typ="safe", pure=True).parse(text))
        return reader.load(text)
    except (_Refused, RecursionError):
        raise
    except MarkedYAMLError as error:
        raise ValueError(_explain(error, text)) from None
    except YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None
    except Exception:  # the library lets Python's own errors through, and they quote the value
        raise ValueError(
            "a value is not valid for its type, as 2030-13-01 and !!int x are; put text in quotes"
        ) from None


def _explain(error: MarkedYAMLError, text: str) -> str:
    problem = without_values(error.problem or error.context)
    if isinstance(error, DuplicateKeyError):
        problem = "a key is repeated; give it once"
    mark = error.problem_mark or error.context_mark
    if mark is None:
        return problem
    return f"line {mark.line + 1}: {problem}{syntax_hint(text, mark.index)}"


@attrs.define
class _Collection:
    """A mapping or a list that is being read."""

    is_mapping: bool
    anchor: str | None
    values_before: int
    children: int = 0
    keys: set[str] = attrs.field(factory=set)
    #: The key or the index of the latest child.
    step: Step = "?"

    @property
    def expects_key(self) -> bool:
        return self.is_mapping and self.children % 2 == 0


class _Check:
    """Refuses deep nesting and runaway aliases before they are built, and places a repeated key."""

    def __init__(self) -> None:
        self._open: list[_Collection] = []
        self._values = 0
        self._values_by_anchor: dict[str | None, int] = {}

    def run(self, events: Iterable[Any]) -> None:
        for event in events:
            if isinstance(event, yaml.CollectionEndEvent):
                ended = self._open.pop()
                self._values_by_anchor[ended.anchor] = self._values - ended.values_before
            elif isinstance(event, yaml.NodeEvent):
                self._add(event)

    def _add(self, event: Any) -> None:
        if self._open:
            self._add_child(self._open[-1], event)
        if isinstance(event, yaml.CollectionStartEvent):
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            self._open.append(_Collection(is_mapping, event.anchor, self._values))
        if isinstance(event, yaml.AliasEvent):
            self._values += self._values_by_anchor.get(event.anchor, 1)
        else:
            self._values += 1
        if len(self._open) > MAX_DEPTH:
            raise RecursionError
        if self._values > _MAX_VALUES:
            raise _Refused(f"its aliases stand for more than the limit of {_MAX_VALUES:,} values")

    def _add_child(self, parent: _Collection, event: Any) -> None:
        if not parent.is_mapping:
            parent.step = parent.children
        elif parent.expects_key and isinstance(event, yaml.ScalarEvent):
            if event.value in parent.keys:
                raise self._repeated_key(event)
            parent.keys.add(event.value)
            parent.step = event.value
        parent.children += 1

    def _repeated_key(self, event: Any) -> _Refused:
        line = event.start_mark.line + 1
        place = place_of(collection.step for collection in self._open[:-1])
        key = show_name(event.value)
        return _Refused(f"line {line}: {place}: the key {key} is repeated; give it once")
