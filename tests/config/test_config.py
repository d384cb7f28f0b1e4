import json
import sys

import pytest

from writegate import ConfigError, Scope, load_config

MODULE = """
from writegate import Stage
built = []
class Note(Stage):
    def __init__(self, **kwargs):
        built.append(self)
        self.kwargs = kwargs
    async def __call__(self, batch, ctx):
        return batch
class Broken(Note):
    def __init__(self):
        raise RuntimeError("no licence")
class Other: pass
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    (tmp_path / "house.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)

    def load(content, name="gate.json", encoding="utf-8", **options):
        text = content if isinstance(content, str) else json.dumps({"stages": content})
        (tmp_path / name).write_bytes(text.encode(encoding))
        return load_config(tmp_path / name, **options)

    yield load
    sys.modules.pop("house", None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "x:\r\n  y:\r\n  - {class: 'house:Note', kwargs: {n: off}}\r\nkey: !env KEY"),
        ("a.JSON", '{"x": {"y": [{"class": "house:Note", "kwargs": {"n": "off"}}]}}'),
        ("a.toml", '[[x.y]]\r\nclass = "house:Note"\r\nkwargs = {n = "off"}'),
    ],
)
def test_formats(load, name, text, encoding):
    """All formats give the same stages, from a dotted key among the host's own."""
    assert [s.kwargs for s in load(text, name, encoding, key="x.y").build("lead")] == [{"n": "off"}]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        *(
            (
                {"class": "a:B", "apply_to": word},
                r'\.apply_to is .*use "both", "lead" or "subagent"',
            )
            for word in ("Lead", "all", None, ["lead"], True)
        ),
        ({"class": "a:B", "scope": "lead"}, ' has the unknown field "scope"; use "class"'),
        ({"apply_to": "lead"}, r"\.class is missing"),
        ("a.B", r'\.class is "a.B"; use "module:Class"'),
        ({"class": "a:B", "kwargs": [1]}, r"\.kwargs is a list"),
        (7, " is 7"),
    ],
)
def test_every_entry_is_validated(load, entry, message):
    """The message names the file, the entry and what is allowed."""
    with pytest.raises(ConfigError, match=rf"gate.json: stages\[1\]{message}"):
        load(["house:Note", entry])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yaml", "stages:\n- {class: 'a:B', class: 'a:C'}", r'stages\[0\]: the key "class" is'),
        ("a.json", '{"stages": [{"class": "a:B", "class": "a:C"}]}', r"stages\[0\]: the key"),
        ("a.toml", "[[stages]]\nclass = 'a:B'\nclass = 'a:C'", "a key is repeated"),
        ("a.yaml", "stages:\n- {class: 'a:B', kwargs: {x: !env X}}", "holds the tag !env"),
        ("a.yaml", "stages: !!python/object/apply:os.getcwd []", "line 1"),
        ("a.yaml", "stages: [\n\t", "line 2"),
        ("a.yaml", "stages: \x01", "unacceptable character"),
        ("a.yaml", "stages:", r"use a list, or \[\]"),
        ("a.yaml", "", "the file is empty"),
        ("a.yaml", "stage: []", 'there is no "stages"'),
        ("a.yaml", "```yaml\nstages: []\n```", "remove the Markdown fence"),
        ("a.yaml", "stages:\n\t- a:B", "not tabs"),
        ("a.toml", "stages =\xa0[]", "no-break space"),
        ("a.json", '{"stages": [], // none\n}', "JSON has no comments"),
        ("a.yaml", "stages: " + "[" * 9999, "limit of 64"),
        ("a.yaml", "stages: &a [*a]", "limit of 64"),
        ("a.json", "[" * 99_999, "limit of 64"),
        ("a.json", " " * 2**21, "limit of 1 MiB"),
        ("a.ini", "", "must end in"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files(load, name, text, message):
    """A bad file is a ConfigError that names the cause."""
    with pytest.raises(ConfigError, match=f"{name}: .*{message}"):
        load(text, name)


def test_unreadable_files(load):
    """So is a missing file, or one that is not Unicode."""
    with pytest.raises(ConfigError, match="No such file"):
        load_config("missing.yaml")
    with pytest.raises(ConfigError, match="save it as UTF-8"):
        load("stages: [] # café", "a.yaml", "cp1252")


def test_excluded_entries_are_untouched(load):
    """Loading imports nothing, and a build only what its scope selects."""
    config = load([{"class": "house:Note", "apply_to": "subagent"}])
    assert config.build("lead") == []
    assert "house" not in sys.modules
    assert config.build(Scope.SUBAGENT) == sys.modules["house"].built != []
    config.build("lead")
    assert len(sys.modules["house"].built) == 1


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("absent:Note", ModuleNotFoundError),
        ("house:Absent", AttributeError),
        ("house:Other", TypeError),
        ("house:built", TypeError),
        ("house:Broken", RuntimeError),
    ],
)
def test_failed_build(load, target, cause):
    """A selected entry that cannot be built is named, with its cause chained."""
    with pytest.raises(ConfigError, match=rf"stages\[0\] \({target}\)") as failure:
        load([target]).build("lead")
    assert isinstance(failure.value.__cause__, cause)


def test_order_and_fresh_arguments(load):
    """Order is kept, only kwargs arrive, and no two instances share an argument."""
    entries = "- {class: 'house:Note', kwargs: {a: &x [1]}, apply_to: lead}\n"
    config = load(f"stages:\n{entries}- {{class: 'house:Note', kwargs: {{b: *x}}}}", "a.yml")
    first, second = config.build("lead")
    first.kwargs["a"].append(2)
    assert second.kwargs == {"b": [1]}
    assert [s.kwargs for s in config.build("lead")] == [{"a": [1]}, {"b": [1]}]


def test_own_base_class(load):
    """A host can load its own kind of middleware."""
    assert type(load(["house:Other"]).build("lead", base=object)[0]).__name__ == "Other"


@pytest.mark.parametrize("scope", ["both", "Lead", None])
def test_only_two_scopes(load, scope):
    """Only lead or subagent can be built."""
    with pytest.raises(ConfigError, match='build "lead" or "subagent"'):
        load([]).build(scope)
