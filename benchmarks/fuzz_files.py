"""Fuzz the readers of events, dates and configs with atheris.

    python -m benchmarks.fuzz_files -max_total_time=600

Arguments go to libFuzzer. An input's first byte chooses the reader. A finding is an error that is
not writegate's own, an input that takes ten seconds, or a broken rule below. It is saved as a
`crash-` or `timeout-` file; give that file as the argument to run it again.
"""

import io
import json
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["writegate", "dateutil", "ruamel", "tomllib"]):
    import dateutil.parser  # noqa: F401

    import writegate._config.yaml_format  # noqa: F401
    from writegate import ConfigError, load_config
    from writegate._errors import InputError
    from writegate._serialization import to_json, to_plain
    from writegate._sources import Item, ReadOptions, read_file
    from writegate._sources.dates import parse_date
    from writegate._sources.json_document import DECODER, Value
    from writegate._sources.json_values import json_values

EVENT = {
    "id": 1,
    "project": "p",
    "session": "s",
    "scope": "subagent",
    "created_at": "2030-01-02T03:04:05Z",
    "evidence": {"files_read": ["a"]},
    "observations": [{"title": 'a "b" \\', "facts": ["c"], "metadata": {"n": 1e99}}],
    "summary": {"notes": "n"},
    "work": [{"n": 1e99}],
}
EXPORT = {
    "observations": [{"id": 1, "facts": '["a"]', "metadata": "{}", "text": "t"}],
    "summaries": [{"id": 1, "memory_session_id": "m", "notes": "n", "created_at_epoch": 1}],
    "sessions": [{"memory_session_id": "m", "content_session_id": "c"}],
}
TEXTS = [
    f"{json.dumps(EVENT)}\n" * 2,
    json.dumps([EVENT, {"reply": "a"}]),
    json.dumps([EVENT, {"reply": "a"}], indent=1),
    json.dumps(EXPORT),
]
DATES = ["1893553445000", "9999-12-31T23:59:59-05:00", "Wed Jan 02 2030 05:04:05 GMT+0200 (EET)"]
YAML = "a: &a {b: !env B, c: !!int 1, d: 2030-01-02}\nstages:\n- {class: 'a:B', kwargs: {<<: *a}}"
JSON = '{"stages": ["a:B", {"class": "a:B", "kwargs": {"a": [1]}, "apply_to": "lead"}]}'
TOML = "[[stages]]\nclass = 'a:B'\nkwargs = {a.b = \"c\", d = 2030-01-02, e = [1.5, 0x1]}"


def events(options, folder, data):
    """Every event that is read can be written to an inbox and to a store."""
    path = folder / "input"
    path.write_bytes(data)
    for item in read_file(str(path), options):
        if isinstance(item, Item):
            with suppress(InputError):
                to_json(to_plain(item.event.message()))
            for observation in item.event.observations or ():
                to_json(observation.metadata)


def array_items(folder, data):
    """The rules for broken JSON never change how a valid array is read."""
    text = data.decode(errors="replace")
    found = list(json_values(iter(partial(io.StringIO(text).readline, 7), "")))
    try:
        expected = DECODER.decode(text)
    except (ValueError, RecursionError):
        return
    is_shallow = text.count("[") + text.count("{") <= 64
    if isinstance(expected, list) and is_shallow:
        assert all(isinstance(each, Value) for each in found)
        assert [each.data for each in found] == expected


def date(folder, data):
    """A date that is read can be written, and reads the same again."""
    try:
        moment = parse_date(data.decode(errors="replace"))
    except ValueError:
        return
    assert parse_date(moment.isoformat()) == moment


def config(suffix, folder, data):
    path = folder / f"config{suffix}"
    path.write_bytes(data)
    with suppress(ConfigError):
        load_config(path)


#: Each reader, with the inputs that it starts from.
READERS = [
    (partial(events, ReadOptions()), TEXTS),
    (partial(events, ReadOptions("p", "s")), TEXTS),
    (array_items, TEXTS),
    (date, DATES),
    (partial(config, ".yaml"), [YAML]),
    (partial(config, ".json"), [JSON]),
    (partial(config, ".toml"), [TOML]),
]


def test_one(folder, data):
    if data:
        reader, _ = READERS[data[0] % len(READERS)]
        reader(folder, data[1:])


def write_seeds(corpus):
    corpus.mkdir()
    for choice, (_, seeds) in enumerate(READERS):
        for number, seed in enumerate(seeds):
            (corpus / f"{choice}-{number}").write_bytes(bytes([choice]) + seed.encode())


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        program, *given = sys.argv
        arguments = [program, "-timeout=10", "-max_len=2048", *given]
        if all(argument.startswith("-") for argument in given):
            write_seeds(folder / "corpus")
            arguments.append(str(folder / "corpus"))
        atheris.Setup(arguments, partial(test_one, folder))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
