"""`GatedMemoryTool` round a user's own subclass, whose views may have any form."""

import json

import anyio
import pytest

from tests.conftest import need

need("anthropic")

from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool

from tests.integrations.anthropic.runner import create, insert, replace, run
from tests.integrations.claude_code.program import FACT, SECRET
from writegate import Gate
from writegate.integrations.anthropic import GatedMemoryTool
from writegate_stages import Dedup, Redact


class Plain(BetaAbstractMemoryTool):
    """It shows a file as it is, and `create` overwrites."""

    def __init__(self):
        super().__init__(cache_control={"type": "ephemeral"})
        self.files = {}

    def view(self, command):
        if command.path == "/memories":
            return self.listing()
        return self.show(command.path)

    def listing(self):
        return "\n".join(self.files)

    def show(self, path):
        return self.files[path]

    def create(self, command):
        self.files[command.path] = command.file_text
        return self.answer()

    def str_replace(self, command):
        text = self.files[command.path]
        assert text.count(command.old_str) == 1
        self.files[command.path] = text.replace(command.old_str, command.new_str)
        return self.answer()

    def insert(self, command):
        lines = self.files[command.path].splitlines()
        lines.insert(command.insert_line, command.insert_text.rstrip("\n"))
        self.files[command.path] = "\n".join(lines) + "\n"
        return self.answer()

    def answer(self):
        return "Done"

    delete = rename = None


class Numbered(Plain):
    def listing(self):
        return "\n".join(["Directory: /memories", *(f"- {path[10:]}" for path in self.files)])

    def show(self, path):
        lines = self.files[path].splitlines()
        return "".join(f"{number:4d}: {line}\n" for number, line in enumerate(lines, 1))


class Headed(Numbered):
    """It returns its errors, and no word of success."""

    def show(self, path):
        if path not in self.files:
            return f"The path {path} does not exist."
        return f"File {path}:\n{super().show(path)}"

    def answer(self):
        return ""


class Blocks(Plain):
    def view(self, command):
        return iter([{"type": "text", "text": super().view(command)}])

    def answer(self):
        return [{"type": "text", "text": "Done"}]


class Opaque(Plain):
    def view(self, command):
        return repr(self.files)


class Async(BetaAsyncAbstractMemoryTool):
    """It overrides `execute` alone."""

    def __init__(self):
        super().__init__()
        self.plain = Plain()
        self.files = self.plain.files

    async def execute(self, command):
        await anyio.lowlevel.checkpoint()
        return self.plain.execute(command)

    async def read(self):
        return self.files

    view = create = str_replace = insert = delete = rename = None


def gated(inner, **options):
    return GatedMemoryTool(inner, Gate([Redact(), Dedup()]), **options)


@pytest.mark.parametrize(
    ("kind", "reader"),
    [
        (Plain, None),
        (Numbered, None),
        (Headed, None),
        (Blocks, None),
        (Async, None),
        (Opaque, lambda inner: inner.files.copy),
        (Async, lambda inner: inner.read),
    ],
)
def test_a_subclass(kind, reader):
    """Edits are scrubbed whole, a repeat is found, and a file is no repeat of itself."""
    inner = kind()
    inner.files["/memories/old.md"] = f"{SECRET}\n1: tea\n"
    results = run(
        gated(inner, files=reader and reader(inner)),
        create("a.md", FACT),
        create("a.md", FACT),
        create("b.md", FACT),
        create("c.md", "password: TODO\n"),
        replace("c.md", "TODO", "hunter2x"),
        insert("c.md", 0, f"Use {SECRET}"),
        insert("old.md", 2, "milk"),
        insert("missing.md", 5, SECRET),
    )
    assert [at for at, result in enumerate(results) if result.get("is_error")] == [2, 7]
    assert "password: [REDACTED]" in repr(results[4])
    assert inner.files == {
        "/memories/old.md": "[REDACTED]\n1: tea\nmilk\n",
        "/memories/a.md": FACT,
        "/memories/c.md": "Use [REDACTED]\npassword: [REDACTED]\n",
    }


def test_a_view_that_is_not_understood():
    """What the model sends is still scrubbed."""
    inner = Opaque()
    commands = create("a.md", f"tea {SECRET}"), replace("a.md", "tea", SECRET)
    run(gated(inner), *commands, insert("a.md", 0, SECRET))
    assert inner.files
    assert SECRET not in repr(inner.files)


def test_the_definition_is_the_inner_tools():
    """Its cache control is kept."""
    assert gated(Plain()).to_dict()["cache_control"] == {"type": "ephemeral"}


def test_unknown_fields_are_not_passed_on():
    """The gate has not seen them, and a subclass might store them."""

    class Recording(Plain):
        def create(self, command):
            return repr(command.to_dict())

    assert SECRET not in gated(Recording()).call(create("a.md", FACT) | {"title": SECRET})


def test_wrong_files():
    """A function whose files could never be found, or that a sync tool cannot await, raises."""

    class Suspends:
        def __await__(self):
            yield

    with pytest.raises(ValueError, match="whole paths"):
        gated(Plain(), files=lambda: {"a.md": FACT}).call(create("b.md", FACT))
    with pytest.raises(TypeError, match="cannot wait"):
        gated(Plain(), files=Suspends).call(create("b.md", FACT))


class Unlisted(Plain):
    def view(self, command):
        return self.files.get(command.path, "Not found")

    def delete(self, command):
        del self.files[command.path]
        return self.answer()

    def rename(self, command):
        self.files[command.new_path] = self.files.pop(command.old_path)
        return self.answer()


def test_a_view_that_lists_no_folder():
    """The files that were written through the wrapper are compared, as they stand now."""
    inner = Unlisted()
    results = run(
        gated(inner),
        create("a.md", FACT),
        create("b.md", FACT),
        {"command": "rename", "old_path": "/memories/a.md", "new_path": "/memories/c.md"},
        create("b.md", FACT),
        {"command": "delete", "path": "/memories/c.md"},
        create("b.md", FACT),
    )
    assert [at for at, result in enumerate(results) if result.get("is_error")] == [1, 3]
    assert inner.files == {"/memories/b.md": FACT}


@pytest.mark.parametrize(
    ("method", "form"),
    [
        ("listing", lambda self: json.dumps(list(self.files))),
        ("listing", lambda self: ", ".join(self.files)),
        ("listing", lambda self: "\n".join(f"* {path} (1 kB)" for path in self.files)),
        ("show", lambda self, path: f"Contents of {path}:\n{self.files[path]}"),
    ],
    ids=["json", "commas", "bullets", "heading"],
)
def test_other_forms_of_a_view(method, form):
    """A repeat of a file that was there before is found."""
    inner = type("Own", (Plain,), {method: form})()
    inner.files |= {"/memories/a.md": FACT, "/memories/b.md": "Likes tea"}
    [result] = run(gated(inner), create("c.md", FACT))
    assert 'duplicate (repeats "/memories/a.md")' in result["content"]


def test_a_text_that_looks_numbered():
    """A plain view of it does not keep a good edit out."""
    inner = Plain()
    inner.files["/memories/a.md"] = "1:1 with Bob on Mondays"
    run(gated(inner), replace("a.md", "1:1 with Bob", f"1:1 with Ann {SECRET}"))
    assert inner.files == {"/memories/a.md": "1:1 with Ann [REDACTED] on Mondays"}


def test_a_redacted_edit_keeps_its_old_str():
    """So it still matches where the view has added something to each line."""

    class Dotted(Plain):
        def show(self, path):
            return f"1. {self.files[path]}"

    inner = Dotted()
    inner.files["/memories/a.md"] = "password: TODO"
    run(gated(inner), replace("a.md", "TODO", "hunter2x"))
    assert inner.files == {"/memories/a.md": "password: [REDACTED]"}
