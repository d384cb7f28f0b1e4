"""Run a chain over an existing memory, one record at a time, and note what each stage says."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from datetime import datetime
from typing import NamedTuple, Self

import attrs

from writegate._citations import cited_id, with_names
from writegate._config import Config, Entry
from writegate._pipeline.registry import build
from writegate._pipeline.rehearsal import Rehearsal
from writegate._records import Batch, Context, NoBatch, Observation, Reject, Scope, Summary
from writegate._replies import parse_reply
from writegate._scrubbers import Scrubbers
from writegate._sources import Item
from writegate._stage import StageLike, name_of, overrides
from writegate._steps import StageResult

RECOMMENDED = Config((Entry("writegate_stages:Redact"), Entry("writegate_stages:Dedup")), "audit")

_STAGE_TIMEOUT = 30

Record = Observation | Summary


@attrs.frozen
class Finding:
    """`id` is the source's own: a row id, or an event's id. All text is scrubbed."""

    table: str
    id: object
    stage: str | None
    code: str
    detail: str | None
    created_at: datetime | None
    record: Record | None = None
    earlier: tuple[object, Observation] | None = None


class _Remark(NamedTuple):
    """What one stage says of one record."""

    stage: str | None
    code: str
    detail: str | None = None
    earlier_id: int | None = None


class Audit:
    def __init__(self, config: Config) -> None:
        self.counts = {"observations": 0, "summaries": 0}
        self.findings: list[Finding] = []
        configured = build(config)
        self._rehearsal = Rehearsal(configured, _STAGE_TIMEOUT)
        #: The source's id of each observation, by its id in the history.
        self._source_ids: dict[int, object] = {}
        # Whatever the config, nothing that is shown may hold a secret.
        redact = RECOMMENDED.build(Scope.LEAD)[0]
        stages: list[StageLike] = [*configured[Scope.LEAD], *configured[Scope.SUBAGENT], redact]
        self._scrub = Scrubbers((name_of(stage), stage) for stage in stages).for_report

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        async with self._rehearsal.open():
            yield self

    async def add(self, item: Item) -> None:
        event = item.event
        event_id = event.id or item.place
        content: str | Batch | NoBatch = event.gated()
        if isinstance(content, str):
            content = parse_reply(content, event.finish_reason)
        if isinstance(content, NoBatch):
            if content.status != "skipped":
                finding = Finding("replies", event_id, None, content.reason, None, event.created_at)
                self.findings.append(finding)
            return
        for position, (table, record) in enumerate(_records(content)):
            self.counts[table] += 1
            source_id: object = event_id
            if item.ids:
                source_id = item.ids[position]
            for remark in await self._judge(record, event.context, source_id):
                self._note(remark, item.table or table, source_id, record, event.context)

    async def _judge(self, record: Record, ctx: Context, source_id: object) -> list[_Remark]:
        remarks: list[_Remark] = []

        def hook(step: StageResult) -> None:
            remarks.extend(_remarks(step))

        result = await self._rehearsal.judge(_alone(record), ctx, hook)
        if isinstance(result, Reject):
            return [*remarks, _refusal(result)]
        for _ in result.observations:
            self._source_ids[len(self._source_ids) + 1] = source_id
        for each in result.dropped:
            remarks.append(_Remark(each.stage, each.reason, each.detail, each.earlier_id))
        return remarks

    def _note(
        self, remark: _Remark, table: str, source_id: object, record: Record, ctx: Context
    ) -> None:
        finding = Finding(
            table=table,
            id=source_id,
            stage=remark.stage,
            code=self._scrub(remark.code),
            detail=self._scrub(with_names(remark.detail, self._name_of)),
            created_at=ctx.created_at,
            record=self._scrub_record(record),
            earlier=self._earlier(remark.earlier_id),
        )
        self.findings.append(finding)

    def _name_of(self, history_id: int) -> str:
        return f"observation {self._source_ids.get(history_id, history_id)}"

    def _earlier(self, history_id: int | None) -> tuple[object, Observation] | None:
        if history_id is None:
            return None
        observation = self._rehearsal.history.get(history_id)
        if observation is None:
            return None
        return self._source_ids[history_id], self._scrub(observation)

    def _scrub_record(self, record: Record) -> Record | None:
        clean = self._scrub(_alone(record))
        return next(iter(clean.observations), clean.summary)


def _records(batch: Batch) -> Iterator[tuple[str, Record]]:
    for observation in batch.observations:
        yield "observations", observation
    if batch.summary:
        yield "summaries", batch.summary


def _alone(record: Record) -> Batch:
    if isinstance(record, Summary):
        return Batch(summary=record)
    return Batch([record])


def _refusal(reject: Reject) -> _Remark:
    return _Remark(
        reject.stage, reject.reason, reject.detail, cited_id(reject.dropped, reject.stage)
    )


def _remarks(step: StageResult) -> Iterator[_Remark]:
    """What a stage did to a record, short of dropping it."""
    given, result = step.given, step.result
    if overrides(step.stage, "scrub") and _scrubs_something(step):
        yield _Remark(step.name, "redacted")
        return
    if result is given or not isinstance(result, Batch):
        return
    for old, new in zip(given.observations, result.observations, strict=False):
        for flag in new.flags:
            if flag not in old.flags:
                yield _Remark(step.name, flag.code, flag.detail, flag.earlier_id)
        if attrs.evolve(new, flags=old.flags) != old:
            yield _Remark(step.name, "changed")
    if result.summary and result.summary != given.summary:
        yield _Remark(step.name, "changed")


def _scrubs_something(step: StageResult) -> bool:
    """A scrubber that fails has scrubbed nothing, and the chain will say that it failed."""
    scrubbed = Scrubbers([(step.name, step.stage)]).for_memory(step.given)
    return isinstance(scrubbed, Batch) and scrubbed is not step.given
