import asyncio
import pickle
from contextlib import closing

import pytest

from tests.conftest import need

need("langchain", "langmem")

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command
from langmem import create_manage_memory_tool

from tests.integrations.contract.stages import Strict
from writegate import Gate
from writegate.integrations.langgraph import GatedStore, PutRejected
from writegate.integrations.langgraph.middleware import GateMiddleware
from writegate_stages import Redact

NOTE = '"k" was stored with changes: content was redacted (password).'


@pytest.fixture
def gate():
    with closing(Gate([Redact(), Strict()])) as gate:
        yield gate


def answers(a_tool, *calls, is_async=False):
    """Run the calls in parallel, in a graph of one's own."""
    middleware = GateMiddleware()
    node = ToolNode(
        [a_tool],
        wrap_tool_call=middleware.wrap_tool_call,
        awrap_tool_call=middleware.awrap_tool_call,
    )
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools").compile()
    calls = [{"name": a_tool.name, "args": args, "id": str(n)} for n, args in enumerate(calls)]
    state = {"messages": [AIMessage("", tool_calls=calls)]}
    if is_async:
        return asyncio.run(graph.ainvoke(state))["messages"][1:]
    return graph.invoke(state)["messages"][1:]


@pytest.mark.parametrize("is_async", [False, True])
def test_parallel_calls(gate, is_async):
    """Each call hears of its own put, and of no other."""
    manage = create_manage_memory_tool("notes", store=GatedStore(InMemoryStore(), gate))
    texts = ["Her password is hunter2x", "Likes tea", "A rumour says so"]
    secret, plain, rumour = answers(manage, *({"content": t} for t in texts), is_async=is_async)
    assert secret.text.endswith("content was redacted (password).")
    assert plain.text.startswith("created memory")
    assert "\n" not in plain.text
    assert rumour.text == "not stored: Strict rejected it: unconfirmed (it is only hearsay)"
    assert [each.status for each in (secret, plain, rumour)] == ["success", "success", "error"]


def test_a_dropped_put(gate):
    """The model hears of a refusal that the tool knows nothing of."""
    store = GatedStore(InMemoryStore(), gate, on_reject="drop")
    [answer] = answers(create_manage_memory_tool("notes", store=store), {"content": "A rumour"})
    assert "was not stored: Strict rejected it: unconfirmed" in answer.text


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        ([{"type": "text", "text": "ok"}], f"ok{NOTE}"),
        (Command(update={"messages": [ToolMessage("ok", tool_call_id="0"), "hi"]}), f"ok\n{NOTE}"),
    ],
)
def test_other_answers(gate, returned, expected):
    """The note joins an answer that is a list of blocks, or stands within a command."""

    @tool
    def save():
        """Save a note."""
        GatedStore(InMemoryStore(), gate).put(("notes",), "k", {"content": "password: hunter2x"})
        return returned

    assert answers(save, {})[0].text == expected


def test_another_error():
    """It still ends the run."""

    @tool
    def save():
        """Save a note."""
        raise OSError("the disk is full")

    with pytest.raises(OSError, match="disk is full"):
        answers(save, {})


def test_a_failed_stage(gate):
    """Its refusal says that it failed, even after a task queue has pickled it."""
    with pytest.raises(PutRejected) as raised:
        GatedStore(InMemoryStore(), gate).put(("notes",), "k", {"content": "It explodes"})
    refusal = pickle.loads(pickle.dumps(raised.value))
    assert refusal.failed
    assert str(refusal).startswith("not stored: Strict failed: exception")
