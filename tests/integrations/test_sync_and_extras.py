import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.samples import CTX, batch, context, sql
from writegate import Pipeline, open_store
from writegate.integrations.sync import Bridge
from writegate.testing import MemoryStore


def test_many_threads(tmp_path):
    """Any number of threads may call one bridge."""
    with Bridge() as bridge, ThreadPoolExecutor(8) as threads:
        pipeline = bridge.enter(Pipeline(bridge.enter(open_store(tmp_path / "m.db"))))
        outcomes = threads.map(
            lambda n: bridge.call(pipeline.process, batch("a"), context(str(n % 5))), range(100)
        )
        assert {outcome.status for outcome in outcomes} == {"stored"}
    assert sql(tmp_path / "m.db", "SELECT count(*) FROM observations") == [(100,)]


@pytest.mark.anyio
async def test_from_a_running_loop():
    """It works from a thread whose loop is running, drains on leaving, and then refuses."""
    with Bridge() as bridge:
        pipeline = bridge.enter(Pipeline(store := MemoryStore()))
        bridge.call(pipeline.submit, batch("a"), CTX)
    assert len(store.saved) == 1
    with pytest.raises(RuntimeError, match="not open"):
        bridge.call(pipeline.process, batch("a"), CTX)


@pytest.mark.parametrize(
    ("package", "code", "extra"),
    [
        ("langgraph", "import writegate.integrations.langgraph", "langgraph"),
        ("nats", "import writegate.integrations.nats", "nats"),
        ("onnxruntime", "import writegate_stages.semantic", "semantic"),
        ("numpy", "import writegate_stages as s; s.Dedup(embedder=len)", "semantic"),
        ("psycopg", "import writegate._sql.postgres", "postgres"),
    ],
)
def test_missing_extra(package, code, extra):
    """One line says what to install."""
    hide = f"import sys; sys.modules[{package!r}] = None; "
    done = subprocess.run([sys.executable, "-c", hide + code], capture_output=True, text=True)
    assert f'pip install ".[{extra}]"' in done.stderr.splitlines()[-1]
