"""An agent with langmem's manage-memory tool, set up as docs/langgraph.md does it."""

import asyncio
from contextlib import closing, contextmanager
from functools import partial

from tests.conftest import need

ANN = ("users", "ann")


class LangGraph:
    def __init__(self, gate, is_async):
        from langgraph.store.memory import InMemoryStore

        from writegate.integrations.langgraph import GatedStore

        self.inner = InMemoryStore()
        self.store = GatedStore(self.inner, gate)
        self.is_async = is_async

    def remember(self, text):
        return self._call_tool(content=text)

    def update(self, old, new):
        [key] = [item.key for item in self._items() if item.value["content"] == old]
        return self._call_tool(content=new, action="update", id=key)

    def texts(self):
        return [item.value["content"] for item in self._items()]

    def everything(self):
        return repr(self.inner.search((), limit=1000))

    def _items(self):
        return self.inner.search(ANN, limit=1000)

    def _call_tool(self, **arguments):
        agent = make_agent(self.store, arguments)
        if self.is_async:
            state = asyncio.run(agent.ainvoke({"messages": "Hello"}))
        else:
            state = agent.invoke({"messages": "Hello"})
        return "\n".join(message.text for message in state["messages"] if message.type == "tool")


def make_agent(store, arguments):
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langmem import create_manage_memory_tool

    from writegate.integrations.langgraph.middleware import GateMiddleware

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    call = {"name": "manage_memory", "args": arguments, "id": "call-1"}
    model = Scripted(messages=iter([AIMessage("", tool_calls=[call]), AIMessage("Noted.")]))
    tools = [create_manage_memory_tool(ANN)]
    return create_agent(model, tools, middleware=[GateMiddleware()], store=store)


@contextmanager
def host(is_async, setup):
    need("langchain", "langmem")
    with closing(setup.gate()) as gate:
        yield LangGraph(gate, is_async)


HOSTS = {"langgraph-sync": partial(host, False), "langgraph-async": partial(host, True)}
