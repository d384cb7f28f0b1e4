"""Gate the puts of a LangGraph store."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from typing import Any, Literal

import attrs

from writegate import (
    Batch,
    Chain,
    ConfigError,
    Context,
    Observation,
    Reject,
    Scope,
    Stage,
    WritegateError,
)
from writegate.integrations.sync import Bridge

try:
    from langgraph.store.base import BaseStore, Op, PutOp, Result
except ImportError as error:
    raise ImportError(
        "langgraph is not installed; it comes with writegate's extra 'langgraph': "
        'run pip install ".[langgraph]" in the writegate checkout'
    ) from error

__all__ = ["GatedStore", "PutRejected"]

#: Where memory tools put their text. The first that a value has is the observation's narrative.
_NARRATIVE_KEYS = ("narrative", "content", "text", "memory", "data")
TEXT_FIELDS = ("type", "title", "subtitle", "narrative")
LIST_FIELDS = ("facts", "concepts", "files_read", "files_modified")


class PutRejected(WritegateError):
    """The chain refused a put. None of the operations in that call were carried out."""

    def __init__(self, reject: Reject) -> None:
        detail = f" ({reject.detail})" if reject.detail else ""
        super().__init__(f"not stored: {reject.stage} rejected it: {reject.reason}{detail}")
        self.stage, self.reason, self.detail = reject.stage, reject.reason, reject.detail


class GatedStore(BaseStore):
    """A `BaseStore` that runs each put through a chain before `inner` gets it.

    `context` makes a put's `Context`; by default its namespace is the project, under `scope`.
    `on_reject="drop"` passes over a rejected put, which a memory tool then reports as stored.
    Synchronous puts run the chain on `bridge`, or else on one that lasts for the call.
    """

    def __init__(
        self,
        inner: BaseStore,
        chain: Chain,
        *,
        scope: Scope | str = Scope.LEAD,
        context: Callable[[PutOp], Context] | None = None,
        on_reject: Literal["raise", "drop"] = "raise",
        bridge: Bridge | None = None,
    ) -> None:
        if on_reject not in ("raise", "drop"):
            raise ValueError(f'on_reject is {on_reject!r}; use "raise" or "drop"')
        self._inner, self._chain, self._scope = inner, chain, Scope(scope)
        self._context, self._on_reject, self._bridge = context, on_reject, bridge
        self.supports_ttl, self.ttl_config = inner.supports_ttl, inner.ttl_config
        self._check_needs(lambda need: need != "history" and context is not None)

    @property
    def index_config(self) -> object:
        return getattr(self._inner, "index_config", None)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        gated: list[Op | None] = list(ops)
        if any(map(_is_put, gated)):
            with nullcontext(self._bridge) if self._bridge else Bridge() as bridge:
                gated = bridge.call(self._gate_all, gated)
        return _aligned(gated, self._inner.batch([op for op in gated if op is not None]))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        gated = await self._gate_all(ops)
        return _aligned(gated, await self._inner.abatch([op for op in gated if op is not None]))

    async def _gate_all(self, ops: Iterable[Op | None]) -> list[Op | None]:
        return [await self._gate(op) if isinstance(op, PutOp) else op for op in ops]

    async def _gate(self, op: PutOp) -> PutOp | None:
        if op.value is None:  # a delete
            return op
        default = Context(".".join(op.namespace), op.key, self._scope)
        ctx = self._context(op) if self._context else default
        self._check_needs(lambda need: getattr(ctx, need, None) is not None)
        if not self._chain.is_open and any(map(_has_lifespan, self._chain.stages)):
            raise ConfigError("a stage holds a resource: put inside `async with chain.open()`")
        observation, keys = _observation(op.value)
        result = await self._chain.run(Batch([observation]), ctx)
        if isinstance(result, Batch):
            if len(result.observations) != 1 or result.observations[0].unique_keys:
                raise ConfigError("a put is one value: a stage cannot split it or give it a key")
            new = result.observations[0]
            return op if new is observation else op._replace(value=_value(new, keys, op.value))
        # A stage that has failed is no policy, and is never passed over quietly.
        if self._on_reject == "raise" or result.error:
            raise PutRejected(result)
        return None

    def _check_needs(self, is_met: Callable[[str], bool]) -> None:
        for stage in self._chain.stages:
            name = getattr(stage, "__name__", type(stage).__name__)
            for need in getattr(stage, "needs", ()):
                if not is_met(need):
                    cure = "use it in a Pipeline" if need == "history" else "supply it in context="
                    raise ConfigError(f"{name} needs {need}, which a put does not have; {cure}")


def _has_lifespan(stage: object) -> bool:
    return isinstance(stage, Stage) and type(stage).lifespan is not Stage.lifespan


def _is_put(op: Op | None) -> bool:
    return isinstance(op, PutOp) and op.value is not None


def _aligned(ops: list[Op | None], results: list[Result]) -> list[Result]:
    remaining = iter(results)
    return [None if op is None else next(remaining) for op in ops]


def _observation(value: Mapping[str, Any]) -> tuple[Observation, dict[str, str]]:
    """The value as an observation, and the key that each field came from. The rest is metadata."""
    keys = {name: name for name in TEXT_FIELDS if isinstance(value.get(name), str)}
    if narrative := [key for key in _NARRATIVE_KEYS if isinstance(value.get(key), str)]:
        keys["narrative"] = narrative[0]
    for name in LIST_FIELDS:
        if isinstance(items := value.get(name), list) and all(isinstance(x, str) for x in items):
            keys[name] = name
    rest = {key: item for key, item in value.items() if key not in keys.values()}
    return Observation(**{name: value[key] for name, key in keys.items()}, metadata=rest), keys


def _value(new: Observation, keys: dict[str, str], old: Mapping[str, Any]) -> dict[str, Any]:
    value = dict(new.metadata)
    for name, item in attrs.asdict(new, recurse=False).items():
        if name in keys or (item and name in (*TEXT_FIELDS, *LIST_FIELDS)):
            value[keys.get(name, name)] = list(item) if name in LIST_FIELDS else item
    if new.flags:
        value["writegate_flags"] = [{"code": f.code, "detail": f.detail} for f in new.flags]
    return {key: value[key] for key in old if key in value} | value
