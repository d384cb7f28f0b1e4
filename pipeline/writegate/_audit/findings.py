"""Run a chain over an existing memory, one record at a time, and note what each stage says."""

import math
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime
from typing import Self

import attrs

from writegate._chain import Chain
from writegate._config import Config, Entry
from writegate._recent_history import Recent
from writegate._records import Batch, Context, NoBatch, Observation, Reject, Scope, Summary
from writegate._replies import parse_reply
from writegate._sources import Item
from writegate._stage import StageLike, overrides
from writegate._unique_keys import without_conflicts

RECOMMENDED = Config((Entry("writegate_stages:Redact"), Entry("writegate_stages:Dedup")), "audit")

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


class Audit:
    def __init__(self, config: Config) -> None:
        self.counts = {"observations": 0, "summaries": 0}
        self.findings: list[Finding] = []
        self._history = Recent(keys=math.inf)
        self._ids: list[object] = []
        self._chains = {scope: Chain(config.build(scope)) for scope in Scope}
        # Whatever the config, nothing that is shown may hold a secret.
        stages = [stage for chain in self._chains.values() for stage in chain.stages]
        self._clean = Chain([*stages, RECOMMENDED.build(Scope.LEAD)[0]])._clean
        self._said: list[tuple[str | None, str, str | None]] = []
        for chain in self._chains.values():
            steps = zip(chain._steps, chain.stages, strict=True)
            chain._steps = tuple((name, self._watch(name, stage)) for (name, _), stage in steps)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        async with AsyncExitStack() as stack:
            for chain in self._chains.values():
                await stack.enter_async_context(chain.open(self._history))
            yield self

    async def add(self, item: Item) -> None:
        event, content = item.event, item.event.gated()
        batch = parse_reply(content, event.finish_reason) if isinstance(content, str) else content
        if isinstance(batch, NoBatch):
            if batch.status != "skipped":
                place, when = event.id or item.place, event.created_at
                self.findings.append(Finding("replies", place, None, batch.reason, None, when))
            return
        records: list[Record] = [*batch.observations, *filter(None, [batch.summary])]
        for at, record in enumerate(records):
            kind = "observations" if isinstance(record, Observation) else "summaries"
            self.counts[kind] += 1
            row_id = item.ids[at] if item.ids else event.id or item.place
            for stage, code, detail in await self._judge(record, event.context, row_id):
                shown = self._clean(record)
                found = (stage, code, self._cite(detail), event.created_at, shown)
                earlier = self._earlier(detail, event.project)
                self.findings.append(Finding(item.table or kind, row_id, *found, earlier))

    async def _judge(
        self, record: Record, ctx: Context, row_id: object
    ) -> list[tuple[str | None, str, str | None]]:
        said = self._said = []
        batch = Batch([record]) if isinstance(record, Observation) else Batch(summary=record)
        result = await self._chains[ctx.scope].run(batch, ctx)
        if isinstance(result, Reject):
            return [*said, (result.stage, result.reason, result.detail)]
        result = without_conflicts(result, ctx, self._history.keys)
        for observation in result.observations:
            self._history.add(observation, ctx)
            self._ids.append(row_id)
        return [*said, *((each.stage, each.reason, each.detail) for each in result.dropped)]

    def _watch(self, name: str, stage: StageLike) -> StageLike:
        async def watched(batch: Batch, ctx: Context) -> Batch | Reject | None:
            result = await stage(batch, ctx)
            if overrides(stage, "scrub") and batch.scrub(stage.scrub) is not batch:
                self._said.append((name, "redacted", None))
            elif isinstance(result, Batch) and result is not batch:
                self._said += [(name, *said) for said in _differences(batch, result)]
            return result

        return watched

    def _cite(self, detail: str | None) -> str | None:
        """Stages cite an observation by its id in the history; the reader knows the source's."""
        cited = detail and _CITED.sub(lambda m: f"observation {self._source_id(m)}", detail)
        return self._clean(cited)

    def _source_id(self, cited: re.Match[str]) -> object:
        return self._ids[int(cited[1]) - 1] if 0 < int(cited[1]) <= len(self._ids) else cited[1]

    def _earlier(self, detail: str | None, project: str) -> tuple[object, Observation] | None:
        cited = _CITED.search(detail or "")
        found = cited and self._history.get(project, int(cited[1]))
        return (self._source_id(cited), self._clean(found)) if cited and found else None


_CITED = re.compile(r"observation #(\d{1,18})")


def _differences(before: Batch, after: Batch) -> Iterator[tuple[str, str | None]]:
    for old, new in zip(before.observations, after.observations, strict=False):
        yield from ((flag.code, flag.detail) for flag in new.flags if flag not in old.flags)
        if attrs.evolve(new, flags=old.flags) != old:
            yield "changed", None
    if after.summary and after.summary != before.summary:
        yield "changed", None
