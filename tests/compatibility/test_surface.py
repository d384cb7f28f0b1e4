"""The public surface is promised for good. Run this module to print it."""

import enum
import importlib
import inspect
import re
import subprocess
import sys

import attrs
import click

from tests.conftest import need
from tests.samples import ROOT
from writegate._cli import writegate as command_line
from writegate._sql.inbox import Inbox, InboxClaim
from writegate._sql.ledger import Ledger

MODULES = [
    *("writegate", "writegate.testing", "writegate_stages", "writegate_stages.semantic"),
    *(f"writegate.integrations.{name}" for name in ("langgraph", "nats", "sync")),
]
#: Users get these from writegate, and never construct them.
HANDED_OUT = {"Config", "SqlStore", "Inbox", "InboxClaim", "Ledger", "PutRejected"}


def signature(function):
    found = inspect.signature(function).parameters.values()
    public = [p.replace(annotation=p.empty) for p in found if not p.name.startswith("_")]
    return str(inspect.Signature([p for p in public if p.name != "self"]))


def describe(name, value):
    if not inspect.isclass(value):
        yield f"{name}{signature(value)}"
        return
    if issubclass(value, enum.Enum):
        yield from (f"{name}.{each.name} = {each.value}" for each in value)
        return
    constructed = attrs.has(value) or (
        "__init__" in vars(value) and not getattr(value, "_is_protocol", False)
    )
    yield name + (signature(value) if constructed and value.__name__ not in HANDED_OUT else "")
    for member, item in sorted(vars(value).items()):
        if inspect.isfunction(item) and (member == "__call__" or not member.startswith("_")):
            yield f"{name}.{member}{signature(item)}"
        elif isinstance(item, property) and not member.startswith("_"):
            yield f"{name}.{member}"


def commands(name, command):
    if isinstance(command, click.Group):
        for word, each in sorted(command.commands.items()):
            yield from commands(f"{name} {word}", each)
        return
    for parameter in command.params:
        yield f"{name} {parameter.opts[0] if isinstance(parameter, click.Option) else 'ARGUMENT'}"


def surface():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            yield from describe(f"{module.__name__}.{name}", getattr(module, name))
    for kind in (Inbox, InboxClaim, Ledger):
        yield from describe(kind.__name__, kind)
    yield from commands("$ writegate", command_line)


def test_surface():
    """Names, arguments, defaults, statuses and flags are those that were promised."""
    need(*MODULES)
    assert list(surface()) == (ROOT / "tests/data/surface.txt").read_text("utf-8").splitlines()


def test_import_is_light():
    """`import writegate` loads no face, no stage, and none of the optional dependencies."""
    code = "import sys, writegate; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    faces = {"writegate._cli", "writegate.integrations", "writegate_stages"}
    assert not loaded & {*faces, "click", "psycopg", "langgraph", "nats", "numpy", "ruamel.yaml"}


def test_no_possessive_groups():
    """Python 3.11.2 matches `(...)*+` wrongly, and lets secrets through. `(?>...)` works."""
    sources = [path for root in ("pipeline", "stages") for path in (ROOT / root).rglob("*.py")]
    possessive = re.compile(r"\)([*+?]|\{[\d,]+\}+)\+")
    assert [path.name for path in sources if possessive.search(path.read_text("utf-8"))] == []


if __name__ == "__main__":
    print(*surface(), sep="\n")
