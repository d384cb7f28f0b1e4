import asyncio
import inspect
import subprocess
import sys
from contextlib import closing

import pytest

from tests.integrations.mem0.conftest import ANN, SECRET
from tests.integrations.mem0.offline import done, need_mem0
from tests.programs.installed import environment
from tests.samples import ROOT
from writegate import Chain, ConfigError, Gate

need_mem0()

from writegate.integrations.mem0 import GatedMemory


def test_the_same_methods(rig, gated):
    """Each of mem0's is there, and is a coroutine function where mem0's is."""
    names = [name for name, _ in inspect.getmembers(type(rig.inner), inspect.isfunction)]
    public = [name for name in names if not name.startswith("_")]
    assert {"add", "get_all", "reset"} <= set(public)
    for name in public:
        is_async = inspect.iscoroutinefunction(getattr(rig.inner, name))
        assert inspect.iscoroutinefunction(getattr(gated, name)) is is_async
    assert isinstance(gated, GatedMemory)


def test_reads_and_deletes(rig, gated):
    """They pass through, a query is scrubbed, and what was deleted can be told again."""
    [item] = done(gated.add(f"Uses {SECRET}", **ANN, infer=False))["results"]
    [found] = done(gated.search(f"Uses {SECRET}", filters=ANN, top_k=1))["results"]
    assert found["id"] == item["id"]
    assert SECRET not in rig.everything()
    done(gated.delete_all(**ANN))
    assert [each["event"] for each in done(gated.history(item["id"]))] == ["ADD", "DELETE"]
    assert done(gated.add(f"Uses {SECRET}", **ANN, infer=False))["results"]


def test_no_way_round(rig, gated):
    """The parts that can write are not passed on, and a setting is not silently ignored."""
    for name in ("vector_store", "entity_store", "db", "llm", "from_config", "_create_memory"):
        assert hasattr(rig.inner, name)
        assert not hasattr(gated, name)
    with pytest.raises(AttributeError):
        gated.custom_instructions = "Be brief"


def test_as_a_context_manager(kind, rig, gated):
    """It yields the gated memory, and closes the inner one."""

    async def use():
        async with gated as entered:
            return entered

    if kind == "Memory":
        with gated as entered:
            pass
    else:
        entered = asyncio.run(use())
    assert entered is gated
    assert rig.inner.db is None


def test_wrapped_twice(rig, gate, gated):
    """The same gate judges once, and another is refused."""
    done(GatedMemory(gated, gate).add("Likes tea", **ANN, infer=False))
    assert rig.texts() == ["Likes tea"]
    with closing(Gate([])) as other, pytest.raises(ValueError, match="another gate already"):
        GatedMemory(gated, other)


@pytest.mark.parametrize("name", ["llm", "embedding_model", "vector_store", "db", "config"])
def test_a_missing_part(rig, gate, monkeypatch, name):
    """The error at start-up names it."""
    with monkeypatch.context() as patch:
        patch.delattr(rig.inner, name)
        with pytest.raises(ConfigError, match=rf"has no {name}\..* mem0ai 2\.2\.1"):
            GatedMemory(rig.inner, gate)


@pytest.mark.parametrize("update", [None, lambda memory_id, data, metadata=None: None])
def test_a_changed_method(rig, gate, update):
    """The error at start-up names the argument that is gone."""
    rig.inner.update = update
    with pytest.raises(ConfigError, match=r"has no update\(text=\)"):
        GatedMemory(rig.inner, gate)


def test_wrong_arguments(rig, gate):
    """Each is named."""
    with pytest.raises(TypeError, match="inner is dict; use mem0's Memory"):
        GatedMemory({}, gate)
    with pytest.raises(TypeError, match="gate is Chain"):
        GatedMemory(rig.inner, Chain([]))
    with pytest.raises(ValueError, match="window is 0"):
        GatedMemory(rig.inner, gate, window=0)


@pytest.mark.parametrize("kind", ["AsyncMemory"])
def test_a_subclass(rig, gate):
    """Its methods are synchronous, so it refuses an asynchronous memory."""

    class Mine(GatedMemory):
        pass

    with pytest.raises(TypeError, match="a subclass cannot gate an AsyncMemory"):
        Mine(rig.inner, gate)


OFFLINE = """
import sys
from pathlib import Path

def refuse_the_network(event, args):
    if event in ("socket.connect", "socket.getaddrinfo", "subprocess.Popen"):
        print("tried", event, args)
        raise OSError("there is no network")

from tests.integrations.mem0.offline import facts, offline
from writegate import Gate
sys.addaudithook(refuse_the_network)

with offline("Memory", Path(sys.argv[1])) as rig:
    from writegate.integrations.mem0 import GatedMemory
    memory = GatedMemory(rig.inner, Gate([]))
    rig.replies = [facts("Likes tea")]
    memory.add("Hello", user_id="ann")
    print("found", len(memory.search("Likes tea", filters={"user_id": "ann"})["results"]))
"""


def test_these_tests_stay_offline(tmp_path):
    """mem0 opens no connection, starts no installer and leaves the home folder empty."""
    home = tmp_path / "home"
    home.mkdir()
    words = [sys.executable, "-c", OFFLINE, tmp_path / "host"]
    printed = subprocess.check_output(words, cwd=ROOT, env=environment(home), text=True)
    assert "found 1" in printed
    assert "tried" not in printed
    assert list(home.iterdir()) == []
