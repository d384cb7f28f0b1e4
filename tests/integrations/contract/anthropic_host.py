"""The SDK's memory tools, sync and async, under its tool runner. Each memory is one file."""

from contextlib import closing, contextmanager
from functools import partial
from itertools import count

from tests.conftest import need
from tests.integrations.anthropic.runner import create, replace, run


class Host:
    def __init__(self, tool, folder):
        self.tool = tool
        self.folder = folder
        self.numbers = count(1)

    def remember(self, text):
        return repr(run(self.tool, create(f"note{next(self.numbers)}.md", text)))

    def update(self, old, new):
        [path] = [path for path in self._files() if path.read_text() == old]
        return repr(run(self.tool, replace(path.name, old, new)))

    def texts(self):
        return [path.read_text() for path in self._files()]

    def everything(self):
        return "".join(self.texts())

    def _files(self):
        return sorted(path for path in self.folder.rglob("*") if path.is_file())


@contextmanager
def memory_tool(kind, setup):
    need("anthropic")
    from anthropic.tools import memory

    from writegate.integrations.anthropic import GatedMemoryTool

    with closing(setup.gate()) as gate:
        inner = getattr(memory, kind)(str(setup.folder))
        yield Host(GatedMemoryTool(inner, gate), setup.folder)


HOSTS = {
    "anthropic": partial(memory_tool, "BetaLocalFilesystemMemoryTool"),
    "anthropic_async": partial(memory_tool, "BetaAsyncLocalFilesystemMemoryTool"),
}
