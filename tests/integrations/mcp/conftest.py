import pytest

from tests.integrations.mcp.programs import Proxy


@pytest.fixture
def anyio_backend():
    """The proxy is a process of its own, so its client's kind of loop makes no difference."""
    return "asyncio"


@pytest.fixture
def proxy(tmp_path):
    return Proxy(tmp_path)
