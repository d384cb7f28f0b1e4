from contextlib import asynccontextmanager

import attrs
import pytest

from tests.conftest import need
from tests.samples import SECRET, context
from writegate import Batch, Chain, ConfigError, Evidence, Reject, Stage
from writegate.integrations.sync import Bridge
from writegate_stages import Dedup, Provenance, Redact

need("langgraph", "langmem")
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.store.base import GetOp, PutOp
from langgraph.store.memory import InMemoryStore
from langmem import create_manage_memory_tool

from writegate.integrations.langgraph import GatedStore, PutRejected

NS = ("notes",)


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def no_drafts(found, ctx):
    return Reject("draft") if "draft" in (found.observations[0].narrative or "") else found


def gated(*stages, inner=None, **options):
    return GatedStore(inner or InMemoryStore(), Chain(stages), **options)


@pytest.mark.anyio
@pytest.mark.parametrize("sync", [True, False])
async def test_memory_tool_in_a_graph(sync):
    """langmem's tool stores redacted text, and does not report a rejected memory as created."""
    store = gated(Redact(), no_drafts)
    tools = ToolNode([create_manage_memory_tool(NS)], handle_tool_errors=PutRejected)
    graph = (
        StateGraph(MessagesState)
        .add_node("tools", tools)
        .add_edge(START, "tools")
        .compile(store=store)
    )
    calls = [
        {"name": "manage_memory", "args": {"content": t}, "id": t}
        for t in (f"key {SECRET}", "a draft")
    ]
    state = {"messages": [AIMessage("", tool_calls=calls)]}
    _, created, refused = (graph.invoke(state) if sync else await graph.ainvoke(state))["messages"]
    assert ("created memory" in created.content, "rejected it: draft" in refused.content) == (
        True,
        True,
    )
    assert [item.value for item in store.search(NS)] == [{"content": "key [REDACTED]"}]


def test_values_keep_their_shape():
    """Changes apply at any depth; keys, their order and other types stay."""

    def value(secret):
        return {
            "n": 1,
            "title": secret,
            "facts": [secret],
            "type": None,
            "content": {"a": [(secret, 2.5)]},
        }

    store = gated(Redact())
    store.put(NS, "k", value(SECRET))
    assert list(store.get(NS, "k").value.items()) == list(value("[REDACTED]").items())


def test_operations_pass_through():
    """Results stay aligned around a dropped put; deletes, TTL and index settings pass."""

    class Inner(InMemoryStore):
        supports_ttl, ttl_config = True, {"default_ttl": 5}

        def batch(self, ops):
            self.ops = ops
            return super().batch(ops)

    store = gated(Redact(), no_drafts, inner=(inner := Inner()), on_reject="drop")
    store.put(NS, "a", {"text": SECRET}, index=["text"])
    assert inner.ops == [PutOp(NS, "a", {"text": "[REDACTED]"}, ["text"], 5)]
    results = store.batch([PutOp(NS, "b", {"text": "draft"}), GetOp(NS, "a"), PutOp(NS, "a", None)])
    assert [result and result.key for result in results] == [None, "a", None]
    assert (store.search(NS), store.index_config) == ([], None)


def test_a_rejection_stops_the_whole_call():
    """It carries its reason. A stage that fails raises even where rejections are dropped."""
    store = gated(no_drafts)
    with pytest.raises(PutRejected) as failure:
        store.batch([PutOp(NS, "a", {"text": "fine"}), PutOp(NS, "b", {"text": "draft"})])
    assert (failure.value.stage, failure.value.reason, store.search(NS)) == (
        "no_drafts",
        "draft",
        [],
    )
    with pytest.raises(PutRejected, match="exception"):
        gated(lambda *_: 1 / 0, on_reject="drop").put(NS, "a", {})


def test_context():
    """The host supplies the scope and evidence; flags are stored with the value."""

    async def note_scope(found, ctx):
        return Batch([attrs.evolve(found.observations[0], type=ctx.scope.value)])

    store = gated(note_scope, scope="subagent")
    store.put(NS, "a", {})
    assert store.get(NS, "a").value == {"type": "subagent"}
    store = gated(Provenance(), context=lambda op: context(evidence=Evidence()))
    store.put(NS, "a", {"files_modified": ["x"]})
    assert store.get(NS, "a").value["writegate_flags"][0]["code"] == "unsupported_edit"


@pytest.mark.parametrize(
    ("stage", "options", "message"),
    [
        (Dedup(), {}, "Dedup needs history"),
        (Provenance(), {}, "needs evidence"),
        (Provenance(), {"context": lambda op: context()}, "needs evidence"),
    ],
)
def test_stage_that_cannot_work(stage, options, message):
    """A stage that lacks what it needs is refused, rather than passing everything."""
    with pytest.raises(ConfigError, match=message):
        gated(stage, **options).put(NS, "a", {})


def test_stage_with_a_resource():
    """It needs its chain open, which a bridge can keep it."""

    class Holder(Stage):
        @asynccontextmanager
        async def lifespan(self, history):
            yield

        async def __call__(self, found, ctx):
            return found

    with Bridge() as bridge:
        store = GatedStore(InMemoryStore(), chain := Chain([Holder()]), bridge=bridge)
        with pytest.raises(ConfigError, match=r"chain\.open"):
            store.put(NS, "a", {})
        bridge.enter(chain.open())
        store.put(NS, "a", {"x": 1})
        assert store.get(NS, "a").value == {"x": 1}
