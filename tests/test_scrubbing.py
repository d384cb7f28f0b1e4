import copy
import dataclasses
import html
import re
from collections import deque, namedtuple
from datetime import UTC, datetime

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import SECRET, noise
from writegate import Batch, Observation, Summary, _scrubbing
from writegate_stages import Redact

MARK = "[REDACTED]"
VALUE = noise(24)
BEGIN = "-----BEGIN PRIVATE" + " KEY-----"
END = "-----END PRIVATE KEY-----"
redact = Redact().scrub


def cleaned(data, scrub=redact):
    batch = Batch([Observation(metadata={"IN": data})])
    return batch.scrub(scrub).observations[0].metadata["IN"]


def hide_employees(text):
    return re.sub(r"EMP-\d+", "[employee]", text)


@pytest.mark.parametrize(
    ("build", "secret"),
    [
        (lambda x: {"Cookie": x, "Accept": "*/*"}, f"sid={VALUE}; theme=dark"),
        (lambda x: {"cookies": {"connect.sid": x, "theme": "dark"}}, VALUE),
        (lambda x: {"cookies": [{"name": "sid", "value": x, "domain": "a-1.invalid"}]}, VALUE),
        (lambda x: [["Authorization", f"Basic {x}"], ["Accept", "*/*"]], "dXNlcjpwYXNz"),
        (lambda x: ["Host", "a", "Authorization", f"Basic {x}", "Accept", "b"], "dXNlcjpwYXNz"),
        (lambda x: ("password", x), "letmein"),
        (lambda x: [(b"cookie", x.encode()), (b"host", b"a")], f"sid={VALUE}"),
        (lambda x: ["mysql", "-u", "root", "-P", 3306, f"-p{x}", "shop"], "letmein"),
        (lambda x: {"command": "mysql", "args": ["-u", "root", f"-p{x}"]}, "letmein"),
        (lambda x: ["login", "--password", x, "--verbose"], "correct horse"),
        (lambda x: ("curl", "-H", "Accept: a b", "-u", f"a:{x}", "localhost"), "letmein"),
        (lambda x: {"password": x, "port": 5432}, 12345678),
        (lambda x: {"name": "DB_PASSWORD", "value": x}, "letmein"),
        (lambda x: {"Value": x, "KEY": "db_password"}, "letmein"),
        (lambda x: {"password": {"value": x, "policy": "strict"}}, "letmein"),
        (lambda x: {"api": {"key": x, "region": "north"}}, VALUE),
        (lambda x: {"auth": x}, VALUE),
        (lambda x: {"password": x}, 'abcd"efgh'),
        (lambda x: {"password": x}, "abcd\nefgh"),
        (lambda x: {"password": x}, "correct horse " * 50),
        (lambda x: {"password": x}, f"{SECRET} and more"),
        (lambda x: {"secret": x}, VALUE * 1000),
        (lambda x: {"password": {x}, "pwd": frozenset([x]), "passwd": deque([x])}, "letmein"),
    ],
    ids=lambda value: repr(value)[:12] if isinstance(value, str) else "",
)
def test_a_secret_in_data(build, secret):
    """The secret goes; the shape, the order, the neighbours and the input stay."""
    data = build(secret)
    clean = cleaned(data)
    assert repr(clean) == repr(build(MARK))
    assert data == build(secret)
    assert cleaned(clean) is clean


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["a", BEGIN, noise(64), "ab==", END, "z"], ["a", MARK, "", "", "", "z"]),
        (["<private>\n", "a\n", "</private>\n", "z"], [f"{MARK}\n", "\n", "\n", "z"]),
        (
            ["<private>", "", "</private>", "", "b", "c <private>", "d</private>", 7, "e"],
            [MARK, "", "", "", "b", f"c {MARK}", "", 7, "e"],
        ),
    ],
)
def test_a_span_over_lines(lines, expected):
    """The lines in it are left empty, and the others keep their places."""
    assert cleaned(lines) == expected


@pytest.mark.parametrize(
    "data",
    [
        {"max_tokens": 4096, "port": 5432, "token": 1893456000123, "tests_pass": 1234},
        {"cost_per_token": 1.25e-06, "password": True, "pwd": datetime(2030, 1, 1, tzinfo=UTC)},
        {"tags": ["password", "hashing"], "columns": ["id", "password", "created_at"]},
        {"password": {"type": "string", "min_length": 12, "description": "What users type"}},
        {"token": "don't", "note": "Redact strips `<private>` tags"},
        {"name": "max_tokens", "value": 100000000},
        ["docker", "run", "-p", "8080:80", "-u", "1000:1000", "mysql"],
    ],
)
def test_harmless_data_is_the_same_object(data):
    """Counts, ports, prices, tags and schemas are no secrets."""
    assert cleaned(data) is data


@dataclasses.dataclass(frozen=True, slots=True)
class Login:
    user: str
    password: str


@pytest.mark.parametrize(
    "kind",
    [Login, namedtuple("Row", "user password"), attrs.make_class("Entry", ["user", "password"])],
)
def test_objects_keep_their_type(kind):
    """A field's name counts for its value."""
    clean = cleaned(kind("ann", "letmein"))
    assert type(clean) is kind
    assert clean == kind("ann", MARK)


def test_pydantic_models_keep_their_type():
    """Extra fields are covered too."""
    pydantic = pytest.importorskip("pydantic")

    class Model(pydantic.BaseModel, extra="allow", frozen=True):
        password: int

    clean = cleaned(Model(password=12345678, note=SECRET))
    assert type(clean) is Model
    assert dict(clean) == {"password": MARK, "note": MARK}


def test_an_object_that_writes_its_own_text():
    """The ledger holds its `str()`, so that must be clean, whatever its fields are called."""

    @dataclasses.dataclass
    class Address:
        word: str

        def __str__(self):
            return f"postgres://app:{self.word}@db"

    assert cleaned(Address("letmein")) == f"postgres://app:{MARK}@db"


@pytest.mark.parametrize(
    ("scrub", "expected"),
    [
        (str.upper, {"WHO": ["EMP-42", "-A  B", "C\nD"], "COOKIES": {"N": 12}}),
        (hide_employees, {"who": ["[employee]", "-a  b", "c\nd"], "cookies": {"n": 12}}),
        (html.escape, {"who": ["EMP-42", "-a  b", "c\nd"], "cookies": {"n": 12}}),
        (
            lambda text: " ".join(text.split()),
            {"who": ["EMP-42", "-a b", "c d"], "cookies": {"n": 12}},
        ),
    ],
)
def test_own_scrubbers(scrub, expected):
    """What a scrubber does to names, quotes and separators does not get into the values."""
    data = {"who": ["EMP-42", "-a  b", "c\nd"], "cookies": {"n": 12}}
    assert cleaned(data, scrub) == expected


def test_a_scrubber_that_cuts_long_text():
    """A list of short items is not a long text."""
    lines = [f"line {number}" for number in range(100)]
    assert cleaned(lines, lambda text: text[:80]) == lines


def test_keys_that_fall_together():
    """No entry is lost, and a key that did not change keeps its name."""
    assert cleaned({SECRET: 1, MARK: 2}) == {f"{MARK} 0": 1, MARK: 2}


def test_shared_references():
    """A value with 2**60 paths through it is walked at once."""
    data = {"password": "letmein"}
    for _ in range(60):
        data = {"a": data, "b": data}
    assert _scrubbing.find_changes(data, redact)[0].path == ("a",) * 60 + ("password",)
    clean = cleaned(data)
    for _ in range(60):
        clean = clean["b"]
    assert clean == {"password": MARK}


def test_a_value_that_holds_itself():
    """It cannot be scrubbed."""
    data = []
    data.append({"self": data})
    with pytest.raises(RecursionError):
        cleaned(data)


def test_find_changes():
    """Each change has its path, with no secret in it, and the text that was shown."""
    shared = {"password": "letmein"}
    metadata = {SECRET: [shared, shared], "run": ["sshpass", "-p", "letmein"]}
    batch = Batch([Observation(facts=["a", SECRET], metadata=metadata)], Summary(notes=SECRET))
    changes = _scrubbing.find_changes(batch, redact)
    in_metadata = ("observations", 0, "metadata")
    assert [(change.path, change.shown) for change in changes] == [
        (("observations", 0, "facts", 1), SECRET),
        ((*in_metadata, MARK), SECRET),
        ((*in_metadata, MARK, 0, "password"), 'password="letmein"'),
        ((*in_metadata, MARK, 1, "password"), 'password="letmein"'),
        ((*in_metadata, "run", 2), "sshpass -p letmein"),
        (("summary", "notes"), SECRET),
    ]


WORDS = st.sampled_from(
    [
        *"password name value cookies Authorization mysql -pletmein --token a'b <private>".split(),
        *["</private>", "a b", "a\nb", "", SECRET, VALUE, f"sid={VALUE}", BEGIN, END],
    ]
)
DATA = st.recursive(
    WORDS | WORDS.map(str.encode) | st.sampled_from([None, 1.5, 12345678]),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(WORDS, inner),
    max_leaves=12,
)


def shape(data):
    if isinstance(data, dict):
        return dict, [shape(value) for value in data.values()]
    if isinstance(data, list | tuple):
        return type(data), [shape(item) for item in data]
    return None


@given(DATA, st.sampled_from([redact, str.upper]))
def test_any_data(data, scrub):
    """The shape and the input stay, no token does, and a second scrubbing changes nothing."""
    before = copy.deepcopy(data)
    clean = cleaned(data, scrub)
    assert data == before
    assert shape(clean) == shape(data)
    assert SECRET not in repr(clean)
    assert cleaned(clean, scrub) is clean
    assert _scrubbing.find_changes(clean, scrub) == []
