"""The `scrub` hooks of one chain, applied to what leaves it."""

from collections.abc import Callable, Iterable
from typing import TypeVar, cast

import attrs

from writegate._concurrency import from_any_thread, in_thread, is_failure
from writegate._failures import failure
from writegate._records import Batch, Context, Redaction, Reject, is_large
from writegate._scrubbing import Change, find_changes, scrubbed
from writegate._stage import Stage, StageLike, overrides

T = TypeVar("T")

WITHHELD = "[withheld]"


class Scrubbers:
    def __init__(self, named_stages: Iterable[tuple[str, StageLike]]) -> None:
        self._stages: list[tuple[str, Stage]] = [
            (name, stage) for name, stage in named_stages if overrides(stage, "scrub")
        ]
        #: Whether any stage scrubs at all.
        self.are_present = bool(self._stages)

    async def for_caller(self, result: Batch | Reject) -> Batch | Reject:
        """Scrub a chain's result for a caller that stores and reports it by itself."""
        if is_large(result):
            return await in_thread(self._for_caller, result)
        return self._for_caller(result)

    def _for_caller(self, result: Batch | Reject) -> Batch | Reject:
        if isinstance(result, Batch):
            result = self.for_memory(result)
        if isinstance(result, Reject):
            return self.for_report(result)
        return result

    def for_memory(self, value: T) -> T | Reject:
        """Scrub what is to be stored. If a scrubber fails, it must not be stored at all."""
        for name, stage in self._stages:
            try:
                value = scrubbed(value, from_any_thread(stage.scrub))
            except BaseException as error:
                if not is_failure(error):
                    raise
                return failure("scrub_failed", error, name)
        return value

    def redactions(self, *values: object) -> tuple[Redaction, ...]:
        """What scrubbing replaces in these versions of one value. Each text counts once."""
        found: list[Redaction] = []
        for name, stage in self._stages:
            seen: set[str] = set()
            for value in values:
                changes = [each for each in _changes(value, stage) if each.shown not in seen]
                seen.update(each.shown for each in changes)
                for change in changes:
                    field = self.for_report(field_name(change.path) or "value")
                    found += [Redaction(field, rule) for rule in _rules(change, stage, name)]
        return tuple(found)

    def for_report(self, value: T) -> T:
        """Scrub what goes to the ledger or into an outcome. Text that cannot be is withheld."""
        if not self._stages:
            return value
        try:
            for _, stage in self._stages:
                value = scrubbed(value, _withholding(from_any_thread(stage.scrub)))
        except Exception:  # It cannot even be walked, as with metadata that holds itself.
            return _withheld(value)
        return value


def _changes(value: object, stage: Stage) -> list[Change]:
    """A scrubber that fails has redacted nothing. The failure is reported where it scrubs."""
    try:
        return find_changes(value, from_any_thread(stage.scrub))
    except BaseException as error:
        if not is_failure(error):
            raise
        return []


def _rules(change: Change, stage: Stage, name: str) -> list[str]:
    """The stage's own name stands in where it names no rule."""
    try:
        rules = [str(rule) for rule in stage.scrub_rules(change.shown)]
    except Exception:
        rules = []
    return rules or [name]


def field_name(path: Iterable[str | int]) -> str:
    """Such as `facts[2]` or `metadata.note`. It is empty for the value itself."""
    field = ""
    for step in path:
        if isinstance(step, int):
            field += f"[{step}]"
        else:
            field += f".{step}"
    return field.removeprefix(".")


def _withholding(scrub: Callable[[str], str]) -> Callable[[str], str]:
    def scrub_or_withhold(text: str) -> str:
        try:
            clean = scrub(text)
        except BaseException as error:
            if not is_failure(error):
                raise
            return WITHHELD
        if not isinstance(clean, str):
            return WITHHELD
        return clean

    return scrub_or_withhold


def _withheld(value: T) -> T:
    """A stand-in of the same type that holds none of the value's text."""
    stand_in: object = WITHHELD
    if isinstance(value, Reject):
        stand_in = attrs.evolve(value, reason="scrub_failed", detail=WITHHELD, dropped=())
    elif isinstance(value, Batch):
        stand_in = Batch()
    elif isinstance(value, Context):
        stand_in = attrs.evolve(value, agent_name=None, agent_type=None, cwd=None, evidence=None)
    elif isinstance(value, tuple):
        stand_in = ()
    return cast(T, stand_in)
