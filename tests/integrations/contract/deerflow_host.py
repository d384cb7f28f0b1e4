"""DeerFlow's real lead agent in tool mode, whose model calls `memory_add` and `memory_update`."""

from contextlib import contextmanager

from ruamel.yaml import YAML

from tests.integrations.deerflow.running import config, running


class Host:
    def __init__(self, deerflow):
        self.deerflow = deerflow
        self.texts = deerflow.texts
        self.everything = deerflow.everything

    def remember(self, text):
        return self.deerflow.call("memory_add", content=text)

    def update(self, old, new):
        [fact_id] = [fact["id"] for fact in self.deerflow.facts() if fact["content"] == old]
        return self.deerflow.call("memory_update", fact_id=fact_id, content=new)


@contextmanager
def tool_mode(setup):
    stages = YAML(typ="safe", pure=True).load(setup.config)["stages"]
    settings = config(mode="tool", stages=stages, ledger=str(setup.ledger), shadow=setup.shadow)
    with running(setup.folder, settings) as deerflow:
        yield Host(deerflow)


HOSTS = {"deerflow": tool_mode}
