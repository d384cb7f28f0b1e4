"""`Gate.write`: judge a change set."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from writegate._gate.arguments import Key, Namespace
from writegate._gate.blocks import Shared
from writegate._gate.decision import Decision, Wording, decide
from writegate._gate.judged_blocks import JudgedBlock
from writegate._gate.judging import Judgement, Put
from writegate._gate.ledger import Entries
from writegate._records import Context, LedgerEntry
from writegate._serialization import loosely


class WriteBlock(JudgedBlock):
    def __init__(
        self,
        start: Callable[[], Shared],
        namespace: Namespace,
        ctx: Context,
        changes: dict[Key, Any],
        existing: object,
    ) -> None:
        super().__init__(start, namespace, ctx)
        self._changes = changes
        self._existing = existing
        self._deletes = [key for key, value in changes.items() if value is None]
        #: Copies of what this block deletes, in case a refusal follows.
        self._deleted: dict[Key, Any] = {}

    async def decide(self) -> Decision:
        await self.hold_namespace()
        existing = {}
        if self._needs_existing():
            existing = await self.caller.load("existing", self._existing, self.namespace)
        puts = [
            Put(key, value, existing.get(key))
            for key, value in self._changes.items()
            if value is not None
        ]
        judge = partial(self.judge, puts, existing, hidden=self._changes.keys())
        self.judgements = await self.caller.on_gate(judge)
        entry_ids = await self._record(existing)
        if self.shared.shadow:
            return Decision(namespace=self.namespace, changes=self._changes)
        return self._decision(entry_ids)

    async def succeeded(self) -> None:
        if self._deleted:
            self.shared.replacements.note_deleted(self.ctx.project, self._deleted)

    def _needs_existing(self) -> bool:
        """A stage that judges needs to know what is an edit, and the ledger what is deleted."""
        judges = any(getattr(stage, "judges", True) for stage in self.steps.stages)
        has_puts = len(self._deletes) < len(self._changes)
        if judges and has_puts:
            return True
        if not (self._deletes and self._pairs_deletes):
            return False
        return judges or self.shared.replacements.recent_refusal(self.ctx.project) is not None

    @property
    def _pairs_deletes(self) -> bool:
        return self.runtime.ledger is not None and not self.shared.shadow

    async def _record(self, existing: dict[Key, Any]) -> dict[Key, int]:
        """Keep the refusals, and the deleted values that they may have been meant to replace."""
        replacements = self.shared.replacements
        refused = [each for each in self.judgements if each.is_refused]
        deleted = {}
        refusal = None
        if self._pairs_deletes and refused:
            deleted = replacements.recently_deleted(self.ctx.project)
        elif self._pairs_deletes and self._deletes:
            deleted = {key: existing[key] for key in self._deletes if existing.get(key) is not None}
            refusal = replacements.recent_refusal(self.ctx.project)
            if refusal is None:
                self._deleted = {key: loosely(value) for key, value in deleted.items()}
                deleted = {}
        trimmed = [each for each in self.judgements if not each.is_refused and each.verdict.dropped]
        if not (refused or trimmed or deleted):
            return {}
        kept = await self.keep(partial(_entries, refused, trimmed, deleted, refusal))
        if self._pairs_deletes and refused:
            replacements.note_refusal(self.ctx.project, kept[0])
        return {each.put.key: entry.id for each, entry in zip(refused, kept, strict=False)}

    def _decision(self, entry_ids: dict[Key, int]) -> Decision:
        wording = Wording(self.steps.scrubbers.for_report)
        sentences = [
            wording.of_put(each) for each in self.judgements if each.is_refused or each.is_changed
        ]
        allowed = {each.put.key: each.value for each in self.judgements if not each.is_refused}
        if len(allowed) == len(self.judgements):
            allowed |= dict.fromkeys(self._deletes)
        else:
            sentences += map(wording.of_kept, self._deletes)
        changes = {key: allowed[key] for key in self._changes if key in allowed}
        return decide(self.namespace, changes, self.judgements, entry_ids, sentences)


def _entries(
    refused: Sequence[Judgement],
    trimmed: Sequence[Judgement],
    deleted: dict[Key, Any],
    earlier_refusal: LedgerEntry | None,
    make: Entries,
) -> list[LedgerEntry]:
    """The refusals come first, in their order."""
    entries = [make.of_refusal(each, previous=each.put.old) for each in refused]
    if deleted:
        refusal = earlier_refusal or entries[0]
        entries += [make.of_deleted(key, value, refusal) for key, value in deleted.items()]
    return entries + [make.of_trimmed(each) for each in trimmed]
