"""Wire a LangChain lead agent and its subagent from one scoped list of middleware.

The list is in host.yaml. DeerFlow loads that file as it is, and its plugin does what the last lines
here do; any other host does it like this.
"""

from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import FakeListChatModel

from writegate import load_config


class Trace(AgentMiddleware):
    def __init__(self, label: str) -> None:
        self.label = label

    @property
    def name(self) -> str:  # LangChain refuses two middlewares of one name
        return self.label

    def before_model(self, state, runtime) -> None:
        print("outcome:", state["messages"][0].content, self.label)


if __name__ == "__main__":
    config = load_config(Path(__file__).with_name("host.yaml"), key="writegate.middlewares")
    for scope in ("lead", "subagent"):
        middleware = config.build(scope, base=AgentMiddleware)
        agent = create_agent(FakeListChatModel(responses=["done"]), middleware=middleware)
        agent.invoke({"messages": [scope]})
