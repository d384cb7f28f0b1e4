"""All that has been released keeps working. `tests/data/surface.txt` lists it, a name a line."""

import ast
import functools
import importlib
import inspect
import re
import subprocess
import sys

import attrs
import click
import pytest

from tests.conftest import need
from tests.samples import CTX, ROOT
from writegate import Chain, Message, Reject
from writegate._cli import writegate as command_line
from writegate._sql.inbox import Inbox, InboxClaim
from writegate._sql.ledger import Ledger

RELEASED = (ROOT / "tests/data/surface.txt").read_text("utf-8").splitlines()
#: Users get these from a store, and never import them.
HANDED_OUT = {"Inbox": Inbox, "InboxClaim": InboxClaim, "Ledger": Ledger}
MODULES = [
    *(f"writegate.integrations.{name}" for name in ("langgraph", "nats", "sync")),
    *("writegate.testing", "writegate_stages.semantic", "writegate_stages", "writegate"),
]
#: Defaults that have no literal form, and are not compared.
OPAQUE = re.compile(r"<[^>]*>|NOTHING")
#: A parameter that has a new name in its old position. The old one still works as a keyword.
RENAMED = {"writegate.integrations.langgraph.GatedStore": {"chain": "gate"}}


def resolve(name):
    first, *rest = name.split(".")
    if first in HANDED_OUT:
        return functools.reduce(getattr, rest, HANDED_OUT[first])
    module = next(each for each in MODULES if name.startswith(f"{each}."))
    need(module)
    first, *rest = name.removeprefix(f"{module}.").split(".")
    assert first in importlib.import_module(module).__all__
    return functools.reduce(getattr, rest, getattr(importlib.import_module(module), first))


def released_signature(parameters):
    function = ast.parse(f"lambda {OPAQUE.sub('...', parameters)}: 0", mode="eval")
    return inspect.signature(eval(compile(function, "surface", "eval")))


def current_signature(value):
    found = inspect.signature(value)
    return found.replace(parameters=[p for p in found.parameters.values() if p.name != "self"])


def check_binds(released, current, renamed):
    """Each released call reaches the same parameters, and those left out mean what they did."""
    parameters = released.parameters.values()
    required = {
        p.name: p.name for p in parameters if p.default is p.empty and "VAR" not in p.kind.name
    }
    by_position = [p.name for p in parameters if "POSITIONAL_O" in p.kind.name]
    only_by_position = [p.name for p in parameters if p.kind is p.POSITIONAL_ONLY]
    by_name = {
        p.name: p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
    }
    current.bind(*only_by_position, **{name: name for name in by_name if name in required})
    current.bind(*only_by_position, **by_name)
    bound = current.bind_partial(*by_position).arguments
    for name in set(by_position) - set(only_by_position):
        assert bound.get(renamed.get(name, name)) == name
    for each in parameters:
        if "VAR" in each.kind.name:
            assert each.kind in {p.kind for p in current.parameters.values()}
        elif each.default not in (each.empty, ...):
            assert current.parameters[each.name].default == each.default


@pytest.mark.parametrize("line", [line for line in RELEASED if not line.startswith("$")])
def test_released_name(line):
    """It is still there, a call of it still binds, and a record still has each field."""
    name, parameters, value = re.fullmatch(r"([\w.]+)(?:\((.*)\)| = (.*))?", line).groups()
    found = resolve(name)
    if value is not None:
        assert found.value == value
    if parameters is not None:
        released = released_signature(parameters)
        check_binds(released, current_signature(found), RENAMED.get(name, {}))
        if inspect.isclass(found) and attrs.has(found):
            assert released.parameters.keys() <= attrs.fields_dict(found).keys()


@pytest.mark.parametrize(
    "current",
    [
        lambda a, *, c=1: 0,
        lambda b, a, *, c=1: 0,
        lambda a, b, /, *, c=1: 0,
        lambda a, b, *, c=2: 0,
        lambda a, b, *, c: 0,
        lambda a, b, *, c=1, d: 0,
    ],
)
def test_the_check_finds_a_break(current):
    """A lost, moved or newly required parameter fails it, and so does another default."""
    released = released_signature("a, b, *, c=1")
    check_binds(released, inspect.signature(lambda a, b, e=0, *, d=0, c=1: 0), {})
    with pytest.raises((TypeError, AssertionError)):
        check_binds(released, inspect.signature(current), {})


@pytest.mark.parametrize("line", [line for line in RELEASED if line.startswith("$")])
def test_released_flag(line):
    """Its command still takes it, and demands no option."""
    _, _, *words, flag = line.split()
    command = functools.reduce(lambda group, word: group.commands[word], words, command_line)
    options = [each for each in command.params if isinstance(each, click.Option)]
    assert not any(each.required for each in options)
    if flag == "ARGUMENT":
        assert len(options) < len(command.params)
    else:
        assert any(flag in each.opts for each in options)


@pytest.mark.anyio
async def test_released_attributes(memory):
    """Those that only an instance has, or that are neither a method nor a field."""
    await memory.inbox.enqueue(message := Message("m1", CTX, "work"))
    claim = await memory.inbox.claim()
    assert (type(memory.ledger), type(memory.inbox), type(claim)) == (Ledger, Inbox, InboxClaim)
    assert (claim.id, claim.attempt, claim.messages, claim.context) == ("m1", 1, (message,), CTX)
    redact = resolve("writegate_stages.Redact")()
    assert (Chain([redact]).stages, resolve("writegate.Stage").needs) == ((redact,), ())
    assert resolve("writegate_stages.Dedup")().needs == ("history",)
    refusal = resolve("writegate.integrations.langgraph.PutRejected")(Reject("a", "b", stage="c"))
    assert (refusal.reason, refusal.detail, refusal.stage) == ("a", "b", "c")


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
