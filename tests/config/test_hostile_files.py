"""A config is read in linear time, and its errors repeat no secret."""

import json

import pytest

from tests.samples import noise
from writegate import ConfigError, load_config

TOKEN = noise(24)


@pytest.fixture
def load(tmp_path):
    def load(name, text):
        (tmp_path / name).write_text(text)
        return load_config(tmp_path / name)

    return load


def test_many_yaml_keys(load):
    """A repeated key is found without comparing each key with all before it."""
    keys = "".join(f"k{number}:\n" for number in range(60_000))
    with pytest.raises(ConfigError, match='line 60001: the file: the key "k0" is repeated'):
        load("a.yaml", keys + "k0:\n")


def test_yaml_merges_that_double(load):
    """Sixty lines that stand for 2**60 pairs are refused before they are built."""
    lines = [f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}" for n in range(60)]
    with pytest.raises(ConfigError, match="aliases stand for more than"):
        load("a.yaml", "\n".join(["a0: &a0 {k: 1}", *lines, "stages: []"]))


@pytest.mark.parametrize("form", ["@ = 1", "[@]", "a = {@ = 1}"])
def test_toml_key_of_many_parts(load, form):
    """It is refused as too deep, before the parser spends quadratic time on it."""
    with pytest.raises(ConfigError, match="limit of 64"):
        load("a.toml", form.replace("@", "a." * 400_000 + "a"))


def test_long_json_key_over_many_values(load):
    """A place's name is put together only for an error, not for each value."""
    text = json.dumps({"k" * 500_000: [0] * 150_000, "stages": []})
    assert load("a.json", text).build("lead") == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "stages: @"),
        ("a.yaml", "stages: [@]"),
        ("a.yaml", "stages: [{class: 'a:B', apply_to: @}]"),
        ("a.yaml", "stages: [{class: 'a:B', kwargs: @}]"),
        ("a.yaml", "stages: [{class: 'a:B', @: 1}]"),
        ("a.yaml", "stages: [{class: 'a:B', kwargs: {password: !@ }}]"),
        ("a.yaml", "password: *@"),
        ("a.yaml", "password: !!int @"),
        ("a.yaml", "password: !!bool @"),
        ("a.yaml", "{1: @, 0x1: @}"),
        ("a.yaml", "@: {a: 1, a: 2}"),
        ("a.json", '{"@": 1, "@": 2}'),
        ("a.toml", "[@]\n[@]"),
    ],
)
def test_values_are_not_repeated(load, name, text):
    """Each mistake is a ConfigError that leaves out a value that may be a secret."""
    with pytest.raises(ConfigError) as failure:
        load(name, text.replace("@", TOKEN))
    assert TOKEN.lower() not in str(failure.value).lower()
