"""Gate a LangGraph store. Pass it wherever a store goes: `graph.compile(store=store)`."""

from langgraph.store.memory import InMemoryStore
from langmem import create_manage_memory_tool

from writegate import Chain
from writegate.integrations.langgraph import GatedStore
from writegate_stages import Redact

store = GatedStore(InMemoryStore(), Chain([Redact()]), scope="lead")
tool = create_manage_memory_tool(("notes",), store=store)
tool.invoke({"content": "Likes tea. <private>Has a new job.</private>"})
print("outcome:", store.search(("notes",))[0].value)
