"""What a stage that judges does with its findings, and the checks on its arguments."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeVar

from writegate import Batch, Observation, Reject

Action = Literal["flag", "drop", "reject"]
ACTIONS: tuple[Action, ...] = ("flag", "drop", "reject")
W = TypeVar("W", bound=str)


def act(
    action: Action, batch: Batch, code: str, findings: Iterable[tuple[Observation, str | None]]
) -> Batch | Reject:
    """Apply the action to each observation that comes with a detail."""
    for observation, detail in findings:
        if detail is None:
            continue
        if action == "reject":
            return Reject(code, detail)
        batch = (batch.flag if action == "flag" else batch.drop)(observation, code, detail)
    return batch


def listing(items: Sequence[str]) -> str:
    more = f" and {len(items) - 5} more" if len(items) > 5 else ""
    return ", ".join(items[:5]) + more


def one_of(name: str, value: object, allowed: Sequence[W]) -> W:
    for word in allowed:
        if value == word:
            return word
    raise ValueError(f"{name} is {value!r}; use one of {', '.join(allowed)}")


def text_list(name: str, value: object) -> tuple[str, ...]:
    if isinstance(value, Iterable) and not isinstance(value, str | dict):
        items = tuple(value)
        if all(isinstance(item, str) and item for item in items):
            return items
    raise TypeError(f"{name} must be a list of non-empty strings")
