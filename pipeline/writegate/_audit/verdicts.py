"""Run a chain over one record, and note what each stage says of it."""

from collections.abc import Iterator
from typing import NamedTuple

import attrs

from writegate._audit.memory import Record
from writegate._citations import cited_id
from writegate._pipeline.rehearsal import Rehearsal
from writegate._records import Batch, Context, Reject, Summary
from writegate._scrubbers import Scrubbers
from writegate._steps import StageResult

CHANGED = "changed"


class Remark(NamedTuple):
    """What one stage says of one record."""

    stage: str | None
    code: str
    detail: str | None = None
    earlier_id: int | None = None
    #: Whether the stage has changed the record, or taken a part of it out.
    is_change: bool = False


@attrs.define
class Verdict:
    result: Batch | Reject = attrs.field(factory=Batch)
    remarks: list[Remark] = attrs.field(factory=list)
    #: Each stage that lacked something that it needs, and that thing.
    lacks: list[tuple[str, str]] = attrs.field(factory=list)


async def judge(rehearsal: Rehearsal, record: Record, ctx: Context) -> Verdict:
    verdict = Verdict()

    def hook(step: StageResult) -> None:
        verdict.remarks.extend(_remarks(step))
        if step.given.observations:
            verdict.lacks.extend((step.name, need) for need in _lacks(step))

    result = await rehearsal.judge(_alone(record), ctx, hook)
    verdict.result = result
    if isinstance(result, Batch):
        for each in result.dropped:
            remark = Remark(each.stage, each.reason, each.detail, each.earlier_id, is_change=True)
            verdict.remarks.append(remark)
    return verdict


def refusal_of(reject: Reject) -> Remark:
    earlier_id = cited_id(reject.dropped, reject.stage)
    return Remark(reject.stage, reject.reason, reject.detail, earlier_id)


def _alone(record: Record) -> Batch:
    if isinstance(record, Summary):
        return Batch(summary=record)
    return Batch([record])


def _lacks(step: StageResult) -> Iterator[str]:
    for need in getattr(step.stage, "needs", ()):
        # The history is no field of a context, and is always there.
        if getattr(step.context, need, need) is None:
            yield need


def _remarks(step: StageResult) -> Iterator[Remark]:
    """What a stage did to a record, short of dropping it and beyond scrubbing it."""
    result = step.result
    if result is step.given or not isinstance(result, Batch):
        return
    scrubbers = Scrubbers([(step.name, step.stage)])
    given = scrubbers.for_report(step.given)
    result = scrubbers.for_report(result)
    for old, new in zip(given.observations, result.observations, strict=False):
        for flag in new.flags:
            if flag not in old.flags:
                yield Remark(step.name, flag.code, flag.detail, flag.earlier_id)
        if attrs.evolve(new, flags=old.flags) != old:
            yield Remark(step.name, CHANGED, is_change=True)
    if result.summary and result.summary != given.summary:
        yield Remark(step.name, CHANGED, is_change=True)
