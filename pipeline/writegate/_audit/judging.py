"""The one pass over a memory. `audit` shows its report, and `clean` carries it out."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

import anyio
import attrs

from writegate._audit.findings import Action, Report
from writegate._audit.history import HistoryByProject
from writegate._audit.memory import Entry, Memory, Mend, Record
from writegate._audit.reporting import Reporter
from writegate._audit.scrubbing import scrub_entry
from writegate._audit.secrets import Mask
from writegate._audit.verdicts import Remark, Verdict, judge, refusal_of
from writegate._config import RECOMMENDED, Config
from writegate._errors import InputError
from writegate._pipeline.registry import build
from writegate._pipeline.rehearsal import Rehearsal
from writegate._records import Batch, Observation, Reject, Scope, Summary
from writegate._stage import Stage, overrides
from writegate._steps import Steps
from writegate._unique_keys import keys_of

_STAGE_TIMEOUT = 30
_CHUNK = 64
_EXACT = "duplicate"
_NEAR = "near_duplicate"


async def examine(
    memory: Memory,
    config: Config,
    on_fault: Callable[[InputError], None],
    advance: Callable[[int], None],
) -> Report:
    """Judge every entry, oldest first, and change nothing."""
    audit = _Audit(config)
    entries = memory.entries()
    async with audit.rehearsal.open():
        while chunk := await anyio.to_thread.run_sync(
            _take, entries, abandon_on_cancel=memory.is_stream
        ):
            for entry in chunk:
                if isinstance(entry, InputError):
                    audit.report.faults += 1
                    on_fault(entry)
                else:
                    await audit.add(entry)
            advance(len(chunk))
    return audit.finish(memory)


def _take(entries: Iterator[Entry | InputError]) -> list[Entry | InputError]:
    return list(islice(entries, _CHUNK))


class _Audit:
    def __init__(self, config: Config) -> None:
        configured = build(config)
        self.rehearsal = Rehearsal(configured, _STAGE_TIMEOUT)
        self.rehearsal.history = HistoryByProject()
        self._scrubbers = {scope: _scrubbers(Steps(configured[scope])) for scope in Scope}
        # Whatever the config, nothing that is shown may hold a secret.
        always = _scrubbers(Steps(RECOMMENDED.build(Scope.LEAD)))
        own = [*self._scrubbers[Scope.LEAD], *self._scrubbers[Scope.SUBAGENT]]
        self._mask = Mask([*own, *always])
        self.report = Report()
        #: The entry of each observation in the history, whose ids count from 1.
        self._history: list[Entry] = []
        self._reporter = Reporter(self.report, self._mask, self._history)
        #: The id in the history of a repeat, by the id that it repeats and its own setting.
        self._first_in_setting: dict[tuple[int, object], int] = {}
        self._lacks: Counter[tuple[str, str]] = Counter()
        self._unscrubbed: set[Scope] = set()

    async def add(self, entry: Entry) -> None:
        stages = self._scrubbers[entry.context.scope]
        if not stages:
            self._unscrubbed.add(entry.context.scope)
        clean = scrub_entry(entry, stages, self._mask)
        for stage, secrets in clean.secrets.items():
            self._reporter.add_secrets(entry, stage, secrets)
        if entry.unparsed:
            self._reporter.add(entry, Remark(None, entry.unparsed), Action.KEEP)
        data = {name: new for name, new in clean.data.items() if new is not entry.data[name]}
        mend = Mend(entry=entry, data=data, fields=_changed_fields(entry, clean.record))
        self._count(entry)
        if clean.failure:
            self._reporter.add(entry, refusal_of(clean.failure), Action.FAILED)
        elif entry.record is not None:
            verdict = await judge(self.rehearsal, entry.record, entry.context)
            mend = self._decide(mend, verdict, clean.record)
        if mend.is_removal or mend.data or mend.fields:
            self.report.mends[entry] = mend
        if entry.parts and not clean.failure:
            parts = list(entry.parts(clean.data))
            self._reporter.withhold_spans(clean.data, parts)
            for part in parts:
                await self.add(part)

    def _count(self, entry: Entry) -> None:
        if entry.record is None:
            self.report.searched[entry.table] += 1
        elif isinstance(entry.record, Summary):
            self.report.counts["summaries"] += 1
        else:
            self.report.counts["observations"] += 1

    def _decide(self, scrubbing: Mend, verdict: Verdict, clean: Record | None) -> Mend:
        """`scrubbing` is what becomes of the entry if the chain does nothing else to it."""
        entry = scrubbing.entry
        result = verdict.result
        self._lacks.update(verdict.lacks)
        if isinstance(result, Reject):
            for remark in verdict.remarks:
                self._reporter.add(entry, remark, Action.KEEP)
            return self._refused(scrubbing, result, clean)
        mend = _as_judged(scrubbing, result)
        for remark in verdict.remarks:
            if remark.code == _NEAR and remark.earlier_id:
                self._reporter.offer(entry, remark)
            elif remark.is_change and mend.fields != scrubbing.fields:
                self._reporter.add(entry, remark, Action.REWRITE)
            else:
                self._reporter.add(entry, remark, Action.KEEP)
        self._history += [entry] * len(result.observations)
        return mend

    def _refused(self, scrubbing: Mend, reject: Reject, clean: Record | None) -> Mend:
        entry = scrubbing.entry
        remark = refusal_of(reject)
        if reject.error is not None:
            self._reporter.add(entry, remark, Action.FAILED)
            return scrubbing
        earlier = self._reporter.earlier(remark)
        is_doubtful = remark.code == _NEAR
        if remark.code == _EXACT and earlier and earlier.setting != entry.setting:
            remark, is_doubtful = self._in_own_setting(entry, remark)
        if not is_doubtful:
            self._reporter.add(entry, remark, Action.REMOVE)
            return Mend(entry=entry, is_removal=True, successor=self._reporter.earlier(remark))
        self._reporter.offer(entry, remark)
        if isinstance(clean, Observation):  # it stays for now, so later ones may repeat it
            self.rehearsal.history.add([clean], entry.context, with_keys=False)
            self._history.append(entry)
        return scrubbing

    def _in_own_setting(self, entry: Entry, remark: Remark) -> tuple[Remark, bool]:
        """A repeat from another setting is in doubt, unless its own setting has the words too."""
        assert remark.earlier_id
        key = (remark.earlier_id, entry.setting)
        if first := self._first_in_setting.get(key):
            return remark._replace(detail=f"repeats observation #{first}", earlier_id=first), False
        self._first_in_setting[key] = len(self._history) + 1
        return remark, True

    def finish(self, memory: Memory) -> Report:
        report = self.report
        judged = report.counts["observations"]
        if self._unscrubbed:
            whose = " and ".join(f"{scope}s" for scope in sorted(self._unscrubbed))
            report.gaps.append(f"Secrets in the work of {whose}: no stage scrubs it; add Redact.")
        for (stage, need), count in self._lacks.items():
            report.gaps.append(f"{stage} had no {need} for {count} of {judged} observations.")
        if failed := len(report.having(Action.FAILED)):
            report.gaps.append(f"What a stage failed on ({failed}). It is never removed.")
        if report.faults:
            report.gaps.append(f"What could not be read ({report.faults}).")
        report.gaps += map(self._mask.scrub, memory.gaps())
        report.copies = [
            copy._replace(advice=self._mask.scrub(copy.advice)) for copy in memory.copies()
        ]
        report.searched = self._with_scrubbed_names(report.searched)
        self._reporter.hide_known_secrets()
        return report

    def _with_scrubbed_names(self, counts: Counter[str]) -> Counter[str]:
        """A file's name may hold a secret."""
        result: Counter[str] = Counter()
        for name, count in counts.items():
            result[self._mask.scrub(name)] += count
        return result


def _scrubbers(steps: Steps) -> list[tuple[str, Stage]]:
    named = zip(steps.names, steps.stages, strict=True)
    return [(name, stage) for name, stage in named if overrides(stage, "scrub")]


def _as_judged(scrubbing: Mend, result: Batch) -> Mend:
    """A row has room for one record of its own kind. With any other result it is only scrubbed."""
    entry = scrubbing.entry
    records: list[Record] = [*result.observations, *filter(None, [result.summary])]
    if [type(record) for record in records] != [type(entry.record)]:
        return scrubbing
    keys = []
    if result.observations:
        keys = list(keys_of(result.observations[0], entry.context))
    return attrs.evolve(scrubbing, fields=_changed_fields(entry, records[0]), keys=keys)


def _changed_fields(entry: Entry, new: Record | None) -> Mapping[str, Any]:
    old = entry.record
    if old is None or new is old:
        return {}
    names = entry.writable or attrs.fields_dict(type(old)).keys() - {"flags", "_keys"}
    return {name: getattr(new, name) for name in names if getattr(new, name) != getattr(old, name)}
