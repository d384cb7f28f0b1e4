"""Random puts, deletes, refusals, host failures and cancellations against a gate."""

from contextlib import ExitStack, suppress

import anyio
import pytest
from anyio.from_thread import start_blocking_portal
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.gate.conftest import apply, no_drafts
from tests.samples import SECRET, ledger
from writegate import Gate, open_store
from writegate_stages import Dedup, Redact

SHAPES = [
    lambda text: text,
    lambda text: {"kind": "Memory", "content": {"content": text}},
    lambda text: {"text": text, "headers": [["Authorization", f"Bearer {SECRET}"]]},
]
WORDS = ["tea", "coffee", "draft", "crash", SECRET, f"<private>{SECRET[4:]}</private>"]
VALUES = st.builds(
    lambda shape, words: shape("\n".join(words)),
    st.sampled_from(SHAPES),
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=2),
)
CHANGES = st.dictionaries(st.sampled_from("abc"), st.none() | VALUES, min_size=1)
TROUBLES = ["none"] * 4 + ["load fails", "host fails", "cancel load", "cancel stage", "cancel host"]
scrub = Gate([Redact()]).scrub


class Memory(RuleBasedStateMachine):
    def __init__(self, backend):
        super().__init__()
        self.stack = ExitStack()
        self.portal = self.stack.enter_context(start_blocking_portal(backend))
        self.store = self.stack.enter_context(
            self.portal.wrap_async_context_manager(open_store(":memory:"))
        )
        self.gate = Gate([self.stage, Redact(), Dedup(), no_drafts], ledger=self.store)
        self.stack.callback(self.gate.close)
        self.memory = {}
        #: The values that were deleted on their own, before any refusal or after one.
        self.deleted = []
        self.has_refused = False

    async def stage(self, found, ctx):
        if self.trouble == "cancel stage":
            self.portal.start_task_soon(self.scope.cancel)
            await anyio.sleep_forever()
        if "crash" in found.observations[0].narrative:
            raise ValueError(found.observations[0].narrative)
        return found

    async def meet(self, fails, is_cancelled):
        if self.trouble == fails:
            raise ConnectionError
        if self.trouble == is_cancelled:
            self.scope.cancel()
            await anyio.sleep_forever()

    async def load(self):
        await self.meet("load fails", "cancel load")
        return self.memory

    async def run(self, block, trouble):
        """The decision, if the host has applied it."""
        self.trouble = trouble
        with anyio.CancelScope() as self.scope, suppress(ConnectionError):
            async with block as decision:
                assert SECRET[4:] not in repr(decision.changes) + decision.message
                await self.meet("host fails", "cancel host")
                apply(self.memory, decision)
            return decision
        return None

    def kept(self):
        return [(entry.key, entry.value) for entry in self.portal.call(ledger, self.store)]

    @rule(changes=CHANGES, trouble=st.sampled_from(TROUBLES))
    def write(self, changes, trouble):
        before = dict(self.memory)
        block = self.gate.write("n", changes, existing=self.load)
        decision = self.portal.call(self.run, block, trouble)
        if decision is None:
            assert self.memory == before
            return
        kept = self.kept()
        for key in {*before, *changes}:
            if key not in changes or key in decision.refused:
                assert self.memory.get(key) == before.get(key)
            elif changes[key] is not None:
                assert self.memory[key] == scrub(changes[key])
            elif decision.refused:
                assert self.memory.get(key) == before.get(key)
            elif key in before:
                assert key not in self.memory
                self.deleted.append((key, before[key]))
        assert all((key, scrub(changes[key])) in kept for key in decision.refused)
        self.has_refused |= bool(decision.refused)
        if self.has_refused:
            assert all(each in kept for each in self.deleted)
            self.deleted.clear()

    @rule(at=st.integers(0, 9), trouble=st.sampled_from(TROUBLES))
    def restore(self, at, trouble):
        entries = self.portal.call(ledger, self.store)
        if not entries:
            return
        entry = entries[at % len(entries)]
        block = self.gate.restore(entry.id, existing=self.load)
        decision = self.portal.call(self.run, block, trouble)
        is_restored = bool(decision and decision.changes)
        assert (self.portal.call(self.store.ledger.get, entry.id) is None) == is_restored
        assert not is_restored or self.memory[entry.key] == entry.value
        self.deleted = [each for each in self.deleted if each != (entry.key, entry.value)]

    @invariant()
    def no_secret(self):
        assert SECRET[4:] not in repr([self.memory, self.portal.call(ledger, self.store)])

    def teardown(self):
        self.stack.close()


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_no_secret_is_stored_and_no_value_lost(backend):
    """A value leaves the memory only as was asked, and each refused one is in the ledger."""
    run_state_machine_as_test(
        lambda: Memory(backend), settings=settings(max_examples=30, stateful_step_count=20)
    )
