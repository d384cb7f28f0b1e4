"""`Gate.scan`: judge what a namespace already holds."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from writegate._gate.arguments import Key, Namespace, checked_values
from writegate._gate.blocks import Shared
from writegate._gate.decision import Decision, Wording, decide
from writegate._gate.judged_blocks import JudgedBlock
from writegate._gate.judging import Judgement, Put
from writegate._gate.ledger import Entries
from writegate._records import Context, LedgerEntry, Status


class ScanBlock(JudgedBlock):
    """Only a rejection deletes. An item on which a stage fails stays, and is scrubbed."""

    def __init__(
        self, start: Callable[[], Shared], namespace: Namespace, ctx: Context, items: object
    ) -> None:
        super().__init__(start, namespace, ctx)
        self._items = items

    async def decide(self) -> Decision:
        await self.hold_namespace()
        loaded = await self.caller.load("items", self._items, self.namespace)
        items = checked_values("items", loaded)
        puts = [Put(key, value) for key, value in items.items() if value is not None]
        judged = await self.caller.on_gate(partial(self.judge, puts, {}, hidden=()))
        self.judgements = [each for each in judged if each.is_refused or each.is_changed]
        rejected = [each for each in judged if each.verdict.status is Status.REJECTED]
        trimmed = [each for each in judged if not each.is_refused and each.verdict.dropped]
        kept = []
        if rejected or trimmed:
            kept = await self.keep(partial(_entries, rejected, trimmed))
        if self.shared.shadow:
            return Decision(namespace=self.namespace, changes={})
        entry_ids = {each.put.key: entry.id for each, entry in zip(rejected, kept, strict=False)}
        wording = Wording(self.steps.scrubbers.for_report)
        sentences = [wording.of_scanned(each) for each in self.judgements]
        return decide(self.namespace, _cleaning(self.judgements), judged, entry_ids, sentences)


def _cleaning(judgements: Sequence[Judgement]) -> dict[Key, Any]:
    changes: dict[Key, Any] = {}
    for judgement in judgements:
        if judgement.verdict.status is Status.REJECTED:
            changes[judgement.put.key] = None
        elif judgement.is_changed and judgement.value is not None:
            changes[judgement.put.key] = judgement.value
    return changes


def _entries(
    rejected: Sequence[Judgement], trimmed: Sequence[Judgement], make: Entries
) -> list[LedgerEntry]:
    entries = [make.of_refusal(each, previous=each.put.value) for each in rejected]
    return entries + [make.of_trimmed(each) for each in trimmed]
