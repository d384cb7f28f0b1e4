"""Run puts and deletes through a `Gate`, with the store's own items as the history."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import attrs
from langgraph.store.base import BaseStore, GetOp, Item, Op, PutOp, Result, SearchOp
from langgraph.store.memory import InMemoryStore

from writegate import Context, Decision, Gate, Scope
from writegate.integrations.langgraph.puts import FLAGS, PutRejected, is_put, with_flags

Namespace = tuple[str, ...]


class _ChangeSet(NamedTuple):
    namespace: Namespace
    #: The scope, and the rest of the context.
    keywords: dict[str, Any]
    ops: dict[str, PutOp]


@attrs.frozen
class GatePuts:
    """Reads come first, as in LangGraph's own stores, and then each change set in turn."""

    inner: BaseStore
    gate: Gate
    scope: Scope
    context: Callable[[PutOp], Context] | None
    raises: bool
    window: int

    def batch(self, ops: list[Op]) -> list[Result]:
        results: list[Result] = []
        if reads := _reads(ops):
            results = self.inner.batch(reads)
        decisions = [self._write(change_set) for change_set in self._change_sets(ops)]
        self._raise_refusal(decisions)
        return _aligned(ops, results)

    async def abatch(self, ops: list[Op]) -> list[Result]:
        results: list[Result] = []
        if reads := _reads(ops):
            results = await self.inner.abatch(reads)
        decisions = [await self._awrite(change_set) for change_set in self._change_sets(ops)]
        self._raise_refusal(decisions)
        return _aligned(ops, results)

    def restore(self, entry_id: int) -> Decision:
        def load(namespace: Namespace) -> dict[str, Any]:
            return _items(namespace, self.inner.batch([_search(namespace)]), sys.maxsize)

        with self.gate.restore(entry_id, existing=load) as decision:
            for key, value in decision.changes.items():
                self.inner.put(_as_tuple(decision.namespace), key, value)
        return decision

    async def arestore(self, entry_id: int) -> Decision:
        async def load(namespace: Namespace) -> dict[str, Any]:
            return _items(namespace, await self.inner.abatch([_search(namespace)]), sys.maxsize)

        async with self.gate.restore(entry_id, existing=load) as decision:
            for key, value in decision.changes.items():
                await self.inner.aput(_as_tuple(decision.namespace), key, value)
        return decision

    def _write(self, change_set: _ChangeSet) -> Decision:
        namespace, keywords, ops = change_set

        def load() -> dict[str, Any]:
            return _items(namespace, self.inner.batch(self._lookups(change_set)), self.window)

        with self.gate.write(namespace, _changes(ops), existing=load, **keywords) as decision:
            if allowed := _allowed(ops, decision):
                self.inner.batch(allowed)
        return decision

    async def _awrite(self, change_set: _ChangeSet) -> Decision:
        namespace, keywords, ops = change_set

        async def load() -> dict[str, Any]:
            found = await self.inner.abatch(self._lookups(change_set))
            return _items(namespace, found, self.window)

        async with self.gate.write(namespace, _changes(ops), existing=load, **keywords) as decision:
            if allowed := _allowed(ops, decision):
                await self.inner.abatch(allowed)
        return decision

    def _change_sets(self, ops: Sequence[Op]) -> list[_ChangeSet]:
        """One for each namespace and context. A delete joins the first of its namespace."""
        last = {(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}
        change_sets: list[_ChangeSet] = []
        for op in sorted(last.values(), key=lambda op: not is_put(op)):
            keywords = self._keywords(op)
            fitting = [each for each in change_sets if each.namespace == op.namespace]
            if is_put(op):
                fitting = [each for each in fitting if each.keywords == keywords]
            if fitting:
                fitting[0].ops[op.key] = op
            else:
                change_sets.append(_ChangeSet(op.namespace, keywords, {op.key: op}))
        return change_sets

    def _keywords(self, op: PutOp) -> dict[str, Any]:
        if self.context is None or not is_put(op):
            return {"scope": self.scope}
        fields = attrs.asdict(self.context(op), recurse=False)
        del fields["project"]  # A gate's project is the namespace.
        return fields

    def _lookups(self, change_set: _ChangeSet) -> list[Op]:
        """The newest items, and those that are being changed however old they are."""
        namespace = change_set.namespace
        search = _search(namespace)
        if not isinstance(self.inner, InMemoryStore):  # That one lists its oldest items first.
            search = search._replace(limit=self.window)
        return [search, *(GetOp(namespace, key, refresh_ttl=False) for key in change_set.ops)]

    def _raise_refusal(self, decisions: Sequence[Decision]) -> None:
        """A stage that has failed is no policy, and is never passed over quietly."""
        for decision in decisions:
            for key, reject in decision.refused.items():
                if self.raises or reject.error:
                    raise PutRejected(reject, decision.entry_ids.get(key))


def _reads(ops: Sequence[Op]) -> list[Op]:
    return [op for op in ops if not isinstance(op, PutOp)]


def _aligned(ops: Sequence[Op], results_of_reads: list[Result]) -> list[Result]:
    remaining = iter(results_of_reads)
    return [None if isinstance(op, PutOp) else next(remaining) for op in ops]


def _as_tuple(namespace: str | Namespace) -> Namespace:
    if isinstance(namespace, str):
        return (namespace,)
    return namespace


def _search(namespace: str | Namespace) -> SearchOp:
    """Reading for the gate must not prolong an item's life."""
    return SearchOp(_as_tuple(namespace), limit=2**31 - 1, refresh_ttl=False)


def _items(namespace: str | Namespace, results: list[Result], window: int) -> dict[str, Any]:
    """By key, oldest first. A search also finds the items of the namespaces below this one."""
    found: Any = results[0]
    own = [item for item in found if tuple(item.namespace) == _as_tuple(namespace)]
    newest = sorted(own, key=lambda item: item.updated_at)[-window:]
    changed = [item for item in results[1:] if isinstance(item, Item)]
    return {item.key: _without_flags(item.value) for item in (*newest, *changed)}


def _changes(ops: dict[str, PutOp]) -> dict[str, Any]:
    return {key: _without_flags(op.value) for key, op in ops.items()}


def _allowed(ops: dict[str, PutOp], decision: Decision) -> list[Op]:
    return [
        ops[key]._replace(value=with_flags(value, decision.flags.get(key, ())))
        for key, value in decision.changes.items()
    ]


def _without_flags(value: Any) -> Any:
    """Flags are the gate's remarks on a value, and no part of it."""
    if not isinstance(value, dict) or FLAGS not in value:
        return value
    return {key: item for key, item in value.items() if key != FLAGS}
