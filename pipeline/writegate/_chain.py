"""Run stages in order."""

import re
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from time import perf_counter_ns
from traceback import format_exception_only
from typing import Self, TypeVar, cast

import attrs

from writegate._concurrency import is_failure
from writegate._protocols import History
from writegate._recent_history import Recent
from writegate._records import Batch, Context, Dropped, Observation, Reject
from writegate._scrubbing import scrubbed
from writegate._stage import Stage, StageLike, check_methods, name_of, overrides

T = TypeVar("T")

WITHHELD = "[withheld]"


class Chain:
    """Stages in order: the gate alone, with no store, no task group and no time-out."""

    def __init__(self, stages: Iterable[StageLike] = ()) -> None:
        self.stages = tuple(stages)
        self._names = _names(self.stages)
        self._is_open = False
        # A bound method is called faster than an instance is.
        calls = [s.__call__ if isinstance(s, Stage) else s for s in self.stages]
        self._steps = tuple(zip(self._names, calls, strict=True))
        self._scrubbers = tuple(
            (name, stage.scrub)
            for name, stage in zip(self._names, self.stages, strict=True)
            if overrides(stage, "scrub")
        )

    @asynccontextmanager
    async def open(self, history: History | None = None) -> AsyncIterator[Self]:
        """Enter the stages' lifespans. A pipeline does this for its own chains."""
        history = Recent() if history is None else history
        async with AsyncExitStack() as stack:
            for stage in self.stages:
                if isinstance(stage, Stage):
                    await stack.enter_async_context(stage.lifespan(history))
            self._is_open = True
            stack.callback(setattr, self, "_is_open", False)
            yield self

    async def run(self, batch: Batch, ctx: Context) -> Batch | Reject:
        """Return the batch as the last stage left it, or the first rejection, scrubbed."""
        return await self._run(batch, ctx, None, 0)

    async def _run(
        self, batch: Batch, ctx: Context, laps: list[int] | None, limit_ns: float
    ) -> Batch | Reject:
        """`laps` holds the time of the start, and gets that of the end of each stage."""
        for name, call in self._steps:
            try:
                result = await call(batch, ctx)
            except BaseException as error:
                if not is_failure(error):
                    raise
                result = failure("exception", error)
            if laps is not None:
                laps.append(perf_counter_ns())
                # A stage that blocks, or that swallows its cancellation, returns late.
                if laps[-1] - laps[-2] > limit_ns:
                    result = overrun(limit_ns / 1e9)
            if result is not batch:
                result = _read_result(result, batch, name)
                if isinstance(result, Reject):
                    return self._clean(attrs.evolve(result, stage=name))
                batch = result
        for name, scrub in self._scrubbers:
            try:
                batch = scrubbed(batch, scrub)
            except Exception as error:
                return self._clean(attrs.evolve(failure("scrub_failed", error), stage=name))
        return batch

    def _clean(self, value: T) -> T:
        """Scrub what goes to the ledger or into an outcome. Text that cannot be is withheld."""
        if not self._scrubbers:
            return value
        try:
            return scrubbed(value, self._scrub_or_withhold)
        except Exception:  # it cannot even be walked, as with metadata that holds itself
            if isinstance(value, Reject):
                return attrs.evolve(value, reason="scrub_failed", detail=WITHHELD, dropped=())
            return cast(T, Batch() if isinstance(value, Batch) else WITHHELD)

    def _scrub_or_withhold(self, text: str) -> str:
        try:
            for _, scrub in self._scrubbers:
                text = scrub(text)
        except Exception:
            return WITHHELD
        return text if isinstance(text, str) else WITHHELD


def failure(reason: str, error: BaseException) -> Reject:
    return Reject(reason, "".join(format_exception_only(error)).strip(), error=error)


def overrun(seconds: float) -> Reject:
    return failure("timeout", TimeoutError(f"the stage ran for more than {seconds:g} s"))


def nothing_left(dropped: tuple[Dropped, ...]) -> Reject:
    """The rejection of a batch that has lost its last record."""
    if not dropped:
        return Reject("removed")
    last = dropped[-1]
    details = [f"{each.stage}: {each.detail or each.reason}" for each in dropped]
    detail = last.detail if len(dropped) == 1 else "; ".join(details)
    return Reject(last.reason, detail, stage=last.stage, dropped=dropped)


def _read_result(result: object, before: Batch, stage: str) -> Batch | Reject:
    if isinstance(result, Batch):
        after = _account(before, result, stage)
        return after if after.observations or after.summary else nothing_left(after.dropped)
    if result is None:
        result = Reject("rejected", "the stage returned None")
    if not isinstance(result, Reject):
        wrong = TypeError(f"returned {type(result).__name__}, not Batch, Reject or None")
        result = failure("bad_return", wrong)
    return attrs.evolve(result, dropped=before.dropped)


def _account(before: Batch, after: Batch, stage: str) -> Batch:
    """Put the stage's name to its drops, and record what it left out without saying so."""
    fresh = [attrs.evolve(each, stage=stage) for each in after.dropped if each.stage is None]
    missing = len(before.observations) - len(after.observations) - len(fresh)
    if missing > 0:
        same = set(map(id, [*after.observations, *(each.observation for each in fresh)]))
        gone = [each for each in before.observations if id(each) not in same]
        # Those that the stage only edited are new objects too, but most of their words remain.
        left = set().union(*map(_words, after.observations))
        gone.sort(key=lambda each: len(_words(each) & left) / (len(_words(each)) or 1))
        del gone[missing:]
        fresh += [Dropped(each, "removed", stage=stage) for each in gone]
    lost_notes = (before.repairs and not after.repairs) or (before.unread and not after.unread)
    if not fresh and not lost_notes and len(after.dropped) >= len(before.dropped):
        return after
    earlier = [each for each in after.dropped if each.stage is not None] or before.dropped
    return attrs.evolve(
        after,
        dropped=(*earlier, *fresh),
        repairs=after.repairs or before.repairs,
        unread=after.unread or before.unread,
    )


def _words(o: Observation) -> set[str]:
    return set(re.findall(r"\w+", f"{o.title} {o.narrative} {o.facts}".casefold()))


def _names(stages: tuple[StageLike, ...]) -> tuple[str, ...]:
    seen: Counter[str] = Counter()
    names = []
    for stage in stages:
        name = name_of(stage)
        if isinstance(stage, type):
            raise TypeError(f"{name} is a class; a stage is an instance: {name}()")
        if not callable(stage):
            raise TypeError(f"a stage is a Stage or an async function, not {name}")
        if isinstance(stage, Stage):
            check_methods(type(stage))
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return tuple(names)
