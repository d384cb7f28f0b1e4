"""The reference memory server behind `writegate mcp`, driven by the real SDK's client."""

from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal

from tests.conftest import need
from tests.integrations.mcp.programs import Proxy, said


class Host:
    def __init__(self, proxy, call):
        self._proxy = proxy
        self._call = call
        entity = {"name": "Ann", "entityType": "person", "observations": []}
        call("create_entities", {"entities": [entity]})

    def remember(self, text):
        return said(self._add(text))

    def update(self, old, new):
        """The server has no tool for this, so a model adds the new and then deletes the old."""
        added = self._add(new)
        if added.is_error:
            return said(added)
        deletions = [{"entityName": "Ann", "observations": [old]}]
        return said(added) + said(self._call("delete_observations", {"deletions": deletions}))

    def texts(self):
        return self._proxy.facts()["Ann"]

    def everything(self):
        return self._proxy.memory.read_text() + self._proxy.errors.read_text()

    def _add(self, text):
        observations = [{"entityName": "Ann", "contents": [text]}]
        return self._call("add_observations", {"observations": observations})


@contextmanager
def memory_server(setup):
    need("mcp")
    proxy = Proxy(setup.folder)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(proxy.before_memory_server(*setup.options())) as client,
    ):
        yield Host(proxy, lambda *call: portal.call(client.call_tool, *call))


HOSTS = {"mcp": memory_server}
