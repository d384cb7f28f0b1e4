"""The parser runs before any scrubber, and never parts a secret from what marks it."""

import json
import re
import tempfile
from pathlib import Path

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from writegate import Batch, Chain, Context, Observation, Pipeline, open_store, parse_reply
from writegate_stages import Redact

SECRET = "Zx9vQ2mLk81p"
#: No rule knows this for a secret: only a span around it can remove it.
HIDDEN = "quokka"
KEY_START = "-----BEGIN RSA " + "PRIVATE KEY-----"
KEY_END = "-----END RSA " + "PRIVATE KEY-----"
KEY_LINE = f"MIIEow{HIDDEN}IBAAKCAQEA7bq9"
KEPT = "<observation><title>Kept</title></observation>"
CTX = Context("shop", "s1", "lead")


def block(body):
    return f"<observation>{body}</observation>"


def titled(body):
    return block(f"<title>Set up</title>{body}")


def record(**fields):
    return json.dumps({"observations": [fields]})


def scrubbed(reply):
    """All that a reply leaves once it is parsed and scrubbed."""
    batch = parse_reply(reply)
    assert isinstance(batch, Batch)
    return repr(batch.scrub(Redact().scrub))


@pytest.mark.parametrize(
    ("reply", "fields"),
    [
        (titled("<Pin>7</Pin>"), {"narrative": "Pin: 7"}),
        (titled("<db><pin>7</pin></db><port>8</port>"), {"narrative": "db_pin: 7\n\nport: 8"}),
        (titled("<pin><value>7</value></pin>"), {"narrative": "pin: 7"}),
        (titled("<pin><!-- new -->7<!-- old --></pin>"), {"narrative": "pin: 7"}),
        (titled("<name>pin</name><value>7</value>"), {"narrative": "pin: 7"}),
        (titled("<value>7</value><name>pin</name>"), {"narrative": "pin: 7"}),
        (titled('<db host="a/b" pin=7/>'), {"narrative": 'db_host: "a/b", db_pin: "7"'}),
        (titled("<facts><pin>7</pin><item>a</item></facts>"), {"facts": ["pin: 7", "a"]}),
        (titled('<fact name="pin" id="a">7</fact>'), {"facts": ["pin: 7"]}),
        (titled("<facts>pin:\n7\nAlso:\n- a</facts>"), {"facts": ["pin:\n7", "Also:", "a"]}),
        (titled("<files_read>a,b, c\nd?e=7,8</files_read>"), {"files_read": [*"abc", "d?e=7,8"]}),
        (titled('<fact type="cause">v2 is slow</fact>'), {"facts": ["v2 is slow"]}),
        (
            titled('<files_read><file type="py">src/a.py</file></files_read>'),
            {"files_read": ["src/a.py"]},
        ),
        (titled("<concepts><pin>7</pin></concepts>"), {"narrative": "pin: 7"}),
        (
            titled("<concept>pin=7:8</concept><concept>a:b</concept>"),
            {"concepts": ["pin=7:8", "a"]},
        ),
        (block("Set up\npin: 7"), {"narrative": "pin: 7"}),
        (record(title="Set up", PIN="7", port=8), {"narrative": '"PIN": "7"\n\n"port": 8'}),
        (record(title="Set up", name="pin", value="7"), {"narrative": 'pin: "7"'}),
    ],
)
def test_salvaged_value_keeps_its_name(reply, fields):
    """A value is kept with the name that the model gave it, whether or not it is a secret."""
    assert parse_reply(reply).observations == (Observation(title="Set up", **fields),)


NAMED = [
    titled(f"<password>{SECRET}</password>"),
    block(f"<password>{SECRET}</password>"),
    block(f"<password>\n{SECRET} is the new one\n</password>"),
    titled(f"<APP_KEY>{SECRET}</APP_KEY>"),
    titled(f'<input id="password">{SECRET}</input>'),
    titled(f'<entry key="password"><value>{SECRET}</value></entry>'),
    titled(f'<fact type="password">{SECRET}</fact>'),
    titled(f'<facts name="password">{SECRET}</facts>'),
    f'<observation name="password">{SECRET}</observation>',
    f'<observation type="password">{SECRET}</observation>',
    titled(f'<password value="{SECRET}"/>'),
    titled(f'<facts><env name="password" value="{SECRET}"/></facts>'),
    titled(f'<facts>[{{"password": "{SECRET}"}}]</facts>'),
    titled(f"<facts>- name: password\n  value: {SECRET}</facts>"),
    titled(f"<facts>password: |\n  {SECRET}</facts>"),
    titled(f'<files_read>password="a, {SECRET}"</files_read>'),
    titled(f"<concepts>postgres://ann:a,{SECRET}@db</concepts>"),
    titled(f"<concept>password='{SECRET[:2]} {SECRET}: a'</concept>"),
    f"<summary><request>Set up</request><api_key>{SECRET}</api_key></summary>",
    block(f"name: password\nvalue: {SECRET}"),
    block(f"password: |\n  {SECRET}"),
    block(f"title: The password: |\n  {SECRET}"),
    block(f"{'word ' * 19}password: {SECRET} and so on and on"),
    block(f"{'word ' * 17}password: 'a {SECRET} and so on and on'"),
    record(title="Set up", password=SECRET),
    record(password=f"a {SECRET} {'word ' * 25}"),
    record(title="Set up", password=f"first line\n{SECRET}"),
    record(details={"command": f'login password="a {SECRET} {"word " * 25}"'}),
    block(f'The 5" disk {"word " * 15}password="a {SECRET} and so on and on"'),
    record(title="Set up", details=["--password", SECRET]),
    titled(f'<facts>["password", "{SECRET}"]</facts>'),
    record(title="Set up", argv=["--password", SECRET]),
    record(title="Set up", facts=[["password", SECRET]]),
    json.dumps({"summary": {"request": "Set up", "api_key": SECRET}}),
]


@pytest.mark.parametrize("reply", NAMED)
def test_named_secret_is_scrubbed(reply):
    """Neither salvage, nor a title's cut, nor a list's split hides a password from Redact."""
    assert SECRET not in scrubbed(reply)


SPANS = [
    f"<private>{record(title=HIDDEN, metadata={HIDDEN: [HIDDEN]})}</private>",
    f'<PRIVATE why="x">\n{{"title": "{HIDDEN}", "facts": ["{HIDDEN}",],}}\n</Private>',
    record(title="a <private>", facts=[HIDDEN], narrative="</private> b"),
    record(title="<private>", facts=[HIDDEN], narrative="</private>").replace("<", r"\u003c"),
    f'<private><observation title="{HIDDEN}"/></private>',
    titled(f"<private><{HIDDEN}>7</{HIDDEN}><db {HIDDEN}='7'/></private>"),
    f"{KEPT}<private><observation><title>{HIDDEN}",
    f"{KEPT}<private>{block(f'<subtitle>{HIDDEN}</subtitle>')}</private>",
    f"<private><summary><request>{HIDDEN}</request></summary></private><summary>Next one</summary>",
    f"<think><private></think>{block(HIDDEN)}</private>",
    f"[THINK]<private>[/THINK]{block(HIDDEN)}<!-- </private> -->",
    titled("<fact><private></fact>") + block(HIDDEN) + titled("<fact></private></fact>"),
    block("<title>&lt;private&gt;</title>") + block(f"<title>{HIDDEN}&lt;/private&gt;</title>"),
    block(f"<title>a &lt;private&gt;</title><subtitle>{HIDDEN}&lt;/private&gt;</subtitle>"),
    f"<private><private>{block(f'a</private>{HIDDEN}<private>b')}</private></private>",
    titled(f"<fact>{HIDDEN}</fact></private><fact>never opened</fact>"),
    titled(f"<private><fact>never closed</fact><fact>{HIDDEN}</fact>"),
    f"{KEPT}<private>{titled(f'<fact>{HIDDEN}</fact>')}",
    block(f"<details>{HIDDEN}\nnever opened</private></details>"),
    titled(f"<fact>a <private>{HIDDEN}</fact>"),
    titled(f"<facts><fact>a <private>in an open field<fact>{HIDDEN}</fact></facts>"),
    titled(f"<fact><private></fact><fact>{HIDDEN}</fact>") + "<observation><title>Cut o",
    record(title="<private>", facts=[HIDDEN]) + '\n{"title": "Cut o',
    record(title="Set up", metadata={"<private>": HIDDEN}),
    titled(f"<fact><private></fact><fact>{HIDDEN}</fact><fact><private></fact></private>"),
    titled(f"<private><fact></private></fact><fact>{HIDDEN}</fact><fact></private></fact>"),
    titled(f"<facts>\n{KEY_START}\n{KEY_LINE}\n{KEY_END}\n</facts>"),
    titled(f"<facts><fact>{KEY_START}</fact><fact>{KEY_LINE}</fact><fact>{KEY_END}</fact></facts>"),
    f"{KEPT}<observation><fact>{KEY_START}</fact><fact>{KEY_LINE}</fact><fact>{HIDDEN}",
    record(title="Set up", facts=[KEY_START, KEY_LINE, KEY_END]),
]


@pytest.mark.parametrize("reply", SPANS)
def test_span_is_scrubbed(reply):
    """A private span or a key leaves nothing in records, metadata or unread text."""
    assert HIDDEN not in scrubbed(reply)


def test_span_is_marked_in_each_piece():
    """The marking covers what is private and no more, in markup and in JSON."""
    markup = block("<title>a <private>b</title><fact>7</fact><narrative>c</private> d</narrative>")
    as_json = record(title="a <private>b", facts=[7], narrative="c</private> d")
    expected = Observation(
        title="a <private>b</private>",
        facts=["<private>7</private>"],
        narrative="<private>c</private> d",
    )
    assert parse_reply(markup + KEPT).observations == (expected, Observation(title="Kept"))
    assert parse_reply(as_json).observations == (expected,)


@pytest.mark.parametrize(
    "title", ["Strips `<private>`", "The <private> tag hides text", f"Starts with {KEY_START}"]
)
def test_mention_opens_no_span(title):
    """A text about the marking leaves the rest of the reply as it is."""
    batch = parse_reply(block(f"<title>{title}</title>") + KEPT)
    assert batch.observations == (Observation(title=title), Observation(title="Kept"))


ENCLOSURES = [
    titled("<fact>@</fact><fact>Kept too</fact>"),
    titled("<narrative>@</narrative><fact>Kept too</fact>"),
    titled("<fact>Kept too</fact><details>@</details>"),
    titled("<fact>Kept too</fact><concepts>@</concepts>"),
    titled("<!-- @ --><fact>Kept too</fact>"),
    block("It says: @") + titled("<fact>Kept too</fact>"),
    "<summary><request>@</request><learned>Kept too</learned></summary>",
    "<think>@</think>" + titled("<fact>Kept too</fact>"),
]
MENTIONS = [
    "Added support for <private>",
    "Strips <private> tags before storing",
    "Run ssh -i <private> host",
    "Documents &lt;private&gt; members",
    "It ends at </private> as it should",
]


@pytest.mark.parametrize("mention", MENTIONS)
@pytest.mark.parametrize("layout", ENCLOSURES)
def test_stray_tag_costs_only_its_field(layout, mention):
    """An unpaired tag in a closed field spares other fields, blocks and the text around a pair."""
    with_pair = titled(f"<fact>Before <private>{HIDDEN}</private> after</fact>")
    result = scrubbed(KEPT + layout.replace("@", mention) + with_pair + KEPT)
    assert result.count("title='Kept'") == 2
    assert "Kept too" in result
    assert "Before [REDACTED] after" in result


@pytest.mark.parametrize("mention", MENTIONS)
def test_stray_tag_costs_only_its_json_string(mention):
    """An unpaired tag in a JSON string spares the strings beside it."""
    batch = parse_reply(record(title='A "b"', facts=["c", mention, "d"], narrative="e"))
    (observation,) = batch.scrub(Redact().scrub).observations
    assert (observation.title, observation.narrative) == ('A "b"', "e")
    assert observation.facts[::2] == ("c", "d")


@pytest.mark.parametrize("layout", ["<think>@</think>", "@</think>\n", "[THINK]@[/THINK]"])
def test_stray_tag_in_reasoning_costs_nothing(layout):
    """Reasoning that mentions the tag leaves the records as they are, up to a real span."""
    reasoning = layout.replace("@", "The user added <private> to the parser.")
    batch = parse_reply(f"{reasoning}{KEPT}<private>{KEPT}</private>{KEPT}")
    titles = [observation.title for observation in batch.observations]
    assert titles == ["Kept", "<private>Kept</private>", "Kept"]


def test_stray_tag_covers_the_rest_if_the_provider_stopped():
    """A reply that was stopped between blocks may have lost its closing tag."""
    batch = parse_reply(titled("<fact>a <private>b</fact>") + KEPT, "length")
    assert batch.observations[1].title == "<private>Kept</private>"


NAMES = st.sampled_from(["password", "api_key", "DB_PASSWORD", "client_secret", "authToken"])


@st.composite
def named_in_prose(draw):
    name = draw(NAMES)
    form = draw(
        st.sampled_from(
            ["{}: {}", "{}={}", "{} = '{}'", "{}: |\n  {}", "name: {}\nvalue: {}", "--{} {}"]
        )
    )
    before = "word " * draw(st.sampled_from([0, 1, 18, 19, 20, 21, 22, 23]))
    after = draw(st.sampled_from(["", " and so on, and so forth", "\nMore"]))
    return before + form.format(name, SECRET) + after


@st.composite
def named_in_markup(draw):
    forms = [
        "<{0}>{1}</{0}>",
        "<{0}><![CDATA[{1}]]></{0}>",
        "<name>{0}</name><value>{1}</value>",
        "<key>{0}</key>\n<string>{1}</string>",
        '<setting name="{0}">{1}</setting>',
        '<setting name="{0}" value="{1}"/>',
        '<db host="a" {0}="{1}"/>',
        '<fact {0}="{1}"/>',
    ]
    body = draw(st.sampled_from(forms)).format(draw(NAMES), SECRET)
    body = draw(st.just(body) | named_in_prose())
    tags = "db env details title narrative facts fact concepts concept files_read notes".split()
    for tag in draw(st.lists(st.sampled_from(tags), max_size=3, unique=True)):
        gap = draw(st.sampled_from(["", "\n"]))
        body = f"<{tag}>{gap}{body}{gap}</{tag}>"
    root = draw(st.sampled_from(["observation", "summary"]))
    first = draw(st.sampled_from(["", "<title>Set up</title>", "<request>Set up</request>"]))
    return f"<{root}>{first}{body}</{root}>"


@st.composite
def named_in_json(draw):
    data = draw(st.just({draw(NAMES): SECRET}) | named_in_prose().filter(lambda s: "\n" not in s))
    keys = "db details title facts concepts metadata notes".split()
    for key in draw(st.lists(st.sampled_from([*keys, None]), max_size=3)):
        data = {key: data} if key else [data, "more"]
    envelope = draw(st.sampled_from(["observations", "summary", "extra"]))
    return json.dumps({"observations": [{"title": "Set up"}], envelope: data})


@st.composite
def hidden_in_span(draw):
    """Some layouts in a row, with a span that opens and closes at any two of their `@`."""
    layouts = [
        "@<observation>@<title>@a@</title>@<facts><fact>@b@</fact>@c\n@d</facts>@</observation>@",
        "@<observation>@First line@\nand more@</observation>@",
        '@<observation title="a"><note>@b@</note>@<file path="c"/>@</observation>@',
        "@<observation><subtitle>@a@</subtitle></observation>@",
        "@<summary><request>@a@</request>@</summary>@",
        "@<think>@a@</think>@",
        '\n@\n{"title": "@a@", "facts": ["@b@", 1], "metadata": {"@k@": ["@c@"]}}\n@',
        '\n@\n{"observations": [{"title": "@a@", "why": "@b@"},], "extra": "@c@"}\n@',
    ]
    tails = ["", "@<observation><title>@a@", '\n{"observations": [{"title": "@a@"}, {"title": "@b@']
    reply = "".join(draw(st.lists(st.sampled_from(layouts), min_size=1, max_size=3)))
    tail = draw(st.sampled_from(tails))
    parts = (reply + tail).split("@")
    opens = draw(st.integers(1, len(parts) - 2))
    closes = draw(st.integers(opens + 1, len(parts) - 1))
    opener, closer = draw(
        st.sampled_from(
            [
                ("<private>", "</private>"),
                ("<PRIVATE>", "</Private >"),
                ("&lt;private&gt;", "&lt;/private&gt;"),
                (KEY_START, KEY_END),
            ]
        )
    )
    is_cut_off = tail.startswith("@<observation>")
    if is_cut_off and opener == "<private>":
        closer = draw(st.sampled_from([closer, ""]))
    inside = re.sub(r"\b[a-dk]\b", HIDDEN, "".join(parts[opens:closes]))
    return "".join([*parts[:opens], opener, inside, closer, *parts[closes:]])


planted = st.one_of(named_in_markup(), named_in_json(), hidden_in_span())


def is_known_to_redact(reply):
    scrubbed_raw = Redact().scrub(reply)
    return SECRET not in scrubbed_raw and HIDDEN not in scrubbed_raw


def assert_clean(reply, result):
    """Whatever Redact removes from the raw reply must be gone from the result."""
    scrubbed_raw = Redact().scrub(reply)
    for secret in (SECRET, HIDDEN):
        assert secret in scrubbed_raw or secret not in result


@settings(max_examples=600)
@given(planted)
def test_planted_secret_does_not_pass_the_chain(reply):
    """A secret in any field, layout or nesting is in nothing that the chain returns."""
    batch = parse_reply(reply)
    if isinstance(batch, Batch):
        assert_clean(reply, repr(anyio.run(run_chain, batch)))


async def run_chain(batch):
    async with Chain([Redact()]).open() as chain:
        return await chain.run(batch, CTX)


@settings(max_examples=15)
@given(st.lists(planted.filter(is_known_to_redact), min_size=8, max_size=8))
def test_planted_secret_is_not_stored(replies):
    """Nor is it in the outcome, or in the file that holds the memory and the ledger."""
    with tempfile.TemporaryDirectory() as folder:
        outcomes = anyio.run(process, replies, Path(folder, "memory.db"))
        stored = b"".join(path.read_bytes() for path in Path(folder).iterdir())
    for secret in (SECRET, HIDDEN):
        assert secret not in repr(outcomes)
        assert secret.encode() not in stored


async def process(replies, path):
    async with open_store(path) as store, Pipeline(store) as pipeline:
        pipeline.register(Redact())
        return [await pipeline.process(reply, CTX) for reply in replies]
