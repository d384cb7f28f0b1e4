"""Gate the puts of a LangGraph store."""

from writegate.integrations.langgraph.puts import PutRejected
from writegate.integrations.langgraph.store import GatedStore

__all__ = ["GatedStore", "PutRejected"]
