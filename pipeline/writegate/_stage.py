"""What a stage is."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from typing import TypeGuard

from writegate._protocols import History
from writegate._records import Batch, Context, Reject


class Stage(ABC):
    """One check or change that a batch passes on its way to the store.

    Sessions run side by side, so one instance may have several batches under way.
    """

    #: What this stage can do nothing without: `"history"`, or names of `Context` fields. A
    #: `GatedStore` on a `Chain` lacks most of them, and refuses the stage rather than let all pass.
    needs: Collection[str] = ()
    #: False for a stage that only scrubs. A `Gate` with no other kind never reads its host's items.
    judges: bool = True

    @abstractmethod
    async def __call__(self, batch: Batch, ctx: Context) -> Batch | Reject | None:
        """Return the batch, changed or not, or reject it with `Reject` or `None`."""

    def lifespan(self, history: History) -> AbstractAsyncContextManager[object]:
        """Hold resources while this stage's chain is in use, and receive the history."""
        return nullcontext()

    def scrub(self, text: str) -> str:
        """Clean a piece of text. Applied to all that leaves the chain, wherever this stage stands.

        It may meet its own output, which it must leave as it is.
        """
        return text

    def scrub_rules(self, text: str) -> Sequence[str]:
        """Name the rule behind each replacement that `scrub` makes in this text.

        It is asked only about text that `scrub` changes. The names are logged.
        """
        return [name_of(self)]


StageLike = Callable[[Batch, Context], Awaitable[Batch | Reject | None]]


def overrides(stage: object, hook: str) -> TypeGuard[Stage]:
    return isinstance(stage, Stage) and getattr(type(stage), hook) is not getattr(Stage, hook)


def check_methods(kind: type[Stage]) -> None:
    """Catch at start-up the slips that would otherwise send every batch to the ledger."""
    call = kind.__call__
    if not (inspect.iscoroutinefunction(call) or inspect.iscoroutinefunction(inspect.unwrap(call))):
        raise TypeError("write `async def __call__(self, batch, ctx)`")
    try:
        inspect.signature(call).bind("self", "batch", "ctx")
    except TypeError:
        raise TypeError("write `async def __call__(self, batch, ctx)`") from None
    if inspect.iscoroutinefunction(kind.scrub):
        raise TypeError("write `def scrub(self, text)`, without `async`")
    if inspect.isasyncgenfunction(kind.lifespan):
        raise TypeError("put `@contextlib.asynccontextmanager` above `lifespan`")


def name_of(stage: object) -> str:
    if isinstance(stage, partial):
        return name_of(stage.func)
    return getattr(stage, "__name__", type(stage).__name__)
