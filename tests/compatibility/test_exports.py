"""The package's names load on first use, and behave as if they had been imported at once."""

import ast
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import writegate


def fresh(code, given=b""):
    return subprocess.check_output([sys.executable, "-c", code], input=given).decode().split()


def test_import_loads_no_engine():
    """Only the package and its table of names are loaded."""
    loaded = fresh("import sys, writegate; print(*sys.modules)")
    ours = {name for name in loaded if name.startswith("writegate")}
    assert {name.removeprefix("writegate") for name in ours} == {"", "._exports"}
    assert not {"anyio", "attrs", "structlog"} & set(loaded)


def test_type_checkers_see_the_same_names():
    """Each import that only they follow gives what a program gets, and `__all__` lists them all."""
    tree = ast.parse(Path(writegate.__file__).read_text("utf-8"))
    [branch] = [node for node in tree.body if isinstance(node, ast.If)]
    typed = {}
    exec(compile(ast.Module(branch.body, []), "imports", "exec"), {}, typed)
    assert typed == {name: getattr(writegate, name) for name in writegate.__all__}


def test_dir_and_star():
    """Both give exactly the public names, before any has been used."""
    public = "print(*(name for name in {} if not name.startswith('_')))"
    assert fresh("import writegate; " + public.format("dir(writegate)")) == writegate.__all__
    assert fresh("from writegate import *; " + public.format("dir()")) == writegate.__all__


def test_an_unknown_name():
    """It raises the usual errors."""
    with pytest.raises(AttributeError, match="module 'writegate' has no attribute 'Gates'"):
        _ = writegate.Gates
    with pytest.raises(ImportError, match="cannot import name 'Gates'"):
        from writegate import Gates  # noqa: F401


def test_pickling():
    """A process that has imported nothing can load a record."""
    batch = writegate.Batch([writegate.Observation(title="tea")])
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).observations[0].title)"
    assert fresh(code, pickle.dumps(batch)) == ["tea"]


def test_first_use_from_many_threads():
    """Threads that each begin with another name all get theirs."""
    code = """
import writegate
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(len(writegate.__all__)) as threads:
    print(*threads.map(lambda name: getattr(writegate, name).__name__, writegate.__all__))
"""
    assert fresh(code) == writegate.__all__
