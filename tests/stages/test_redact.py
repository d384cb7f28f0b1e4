import pickle
import string
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import CTX, CUT, SECRET, context, ledger, noise, reply
from writegate import Batch, Chain, Observation, Pipeline, Reject, Summary, open_store
from writegate.testing import RecordingClaim
from writegate_stages import Redact

HEX, VALUE = noise(32, "0123456789abcdef"), noise(24)
scrub = Redact().scrub
TOKENS = [
    SECRET,
    "github" + "_pat_" + noise(60),
    "sk" + "-ant-api03-" + noise(80),
    "sk" + "-proj-" + noise(50),
    "sk" + "-" + noise(48),
    "AK" + "IA" + noise(16, string.ascii_uppercase),
    "AI" + "za" + noise(35),
    "xo" + "xb-1234567890-" + noise(24),
    "sk" + "_live_" + noise(24),
    "gl" + "pat-" + noise(20),
    "hf" + "_" + noise(34),
    "npm" + "_" + noise(36),
    "ey" + f"J{noise(20)}.eyJ{noise(30)}.{noise(43)}",
    "-----BEGIN RSA PRIVATE"
    + f" KEY-----\n{noise(64)}\n{noise(10)}==\n-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:8])
@pytest.mark.parametrize("around", ["{}", "Use `{}`.", "密钥{}です", '"a\\n{}"', "KEY_{} b"])
def test_tokens(token, around):
    """A provider's token goes wherever it stands, and only it."""
    assert scrub(around.format(token)) == around.format("[REDACTED]")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("postgres://app:{}@db.example.invalid/app", "p@ss/w0rd"),
        ("redis://:{}@localhost:6379/0?owner=a@b.invalid", "letmein"),
        ("https://{}@git.example.invalid/x.git", VALUE),
        ("Authorization: Bearer {}.", VALUE),
        ('{{"authorization": "Basic {}"}}', "dXNlcjpwYXNz"),
        ("sent bearer {} along", HEX),
        ("Cookie: {}", f"sid={VALUE}; theme=dark"),
        ("curl -u admin:{} localhost", "letmein"),
        ("X-Api-Key: {}", HEX),
        ("export AWS_SECRET_ACCESS_KEY={}", f"{VALUE}/+{VALUE}"),
        ("STRIPE_KEY={}", VALUE),
        ("JWT_SECRET={}", "super-secret-value"),
        ("DB_PASSWORD={}", "letmein"),
        ("password = '{}'", "correct horse battery"),
        ('{{\\"password\\": \\"{}\\"}}', "letmein"),
        ("password: {}, user: app", "hunter2!"),
        ("Server=db;Password={};Database=x", "Tr0ub4dor"),
        ("The password is {}.", "hunter2x"),
        ("login --password {} now", "letmein"),
        ("?access_token={}&page=2", VALUE),
        ("<password>{}</password>", "hunter22"),
        ("(api key: {})", VALUE),
        ("DB_PASSWORD_PROD={}", "letmein"),
        ("&quot;password&quot;: &quot;{}&quot;", "letmein"),
        ("Rotated the token to {} today", VALUE),
        ("API_KEY_2={}", VALUE),
        ('os.environ["API_KEY"] = "{}"', VALUE),
        ('password: str = "{}"', "%k9(mQ2vLp7w"),
        ("DB_PASSWORD={}", "cYadikKzt($V57r6rOzl"),
        ('define("DB_PASSWORD", "{}")', VALUE),
        ("- name: DB_PASSWORD\n  value: {}", VALUE),
        ("| password | {} |", VALUE),
        ("password：{}", VALUE),
        ("Changed the admin password to `{}`", VALUE),
        ("mysql -u root -p{} shop", "letmein"),
        ("CREATE USER app IDENTIFIED BY '{}';", "letmein"),
        ("app:{}@tcp(db:3306)/shop", "letmein"),
        ("https://maps.example.invalid/?key={}&q=1", VALUE),
        ("It was cut: {}", "-----BEGIN PRIVATE" + f" KEY-----\n{noise(64)}\n{noise(9)}"),
        ("a {} b", "<Private>x <PRIVATE>y</private> z</private>"),
        ("a {}", "<private reason='x'>never closed"),
        ("{} b", "opened elsewhere</private>"),
        ("a {} b", "&lt;private&gt;x&lt;/private&gt;"),
    ],
)
def test_secrets_in_context(text, value):
    """The value goes, and the text that explains it stays."""
    assert scrub(text.format(value)) == text.format("[REDACTED]")


@pytest.mark.parametrize(
    "text",
    [
        f"commit {HEX}, cache_key={HEX}, CACHE_KEY={HEX}, sha256:{HEX}{HEX}",
        "request 123e4567-e89b-12d3-a456-426614174000 at 1893456000123 on port 8080",
        "max_tokens=4096, token: 1893456000123, token_expiry=2030-01-01T00:00:00Z",
        "API_KEY=${API_KEY} PASSWORD=$DB_PASS token=<your-token> secret: ******** ",
        "api_key=YOUR_API_KEY",
        'password = os.environ["PW"]; token = get_token(); password=self.password; secret: string',
        "postgres://user:password@localhost:5432/db and http://localhost:3000/@scope/pkg",
        "The password is hashed. Password: required. The token is new; Bearer authentication.",
        "Authorization: Bearer <token>; tests pass: 12; PWD=/home/app; bypass=enabled",
        "task-runner-for-the-nightly-report-generator and sk-learn-is-not-a-key-at-all-here",
        "Starts with -----BEGIN PRIVATE KEY----- as usual; a <private/> tag; a private field",
        "ssh -i <private key> host; Redact strips `<private>` tags before storing",
        'token = req.headers.authorization?.split(" ")[1]; Token::RightParen2; credentials: "omit"',
        "password: argon2id, private_key: ed25519, token: color-primary-500, token: AccessTokenV2",
        f"PASSWORD_FILE=secrets.d SECRET_NAME=prod-db-1 token_id={VALUE}",
        "The secret: keep functions small. password_hash=bcrypt. ssh://git@example.invalid:22/x",
    ],
)
def test_lookalikes_stay(text):
    """Hashes, ids, numbers, placeholders, code and prose are no secrets."""
    assert scrub(text) == text


def test_own_patterns_and_exceptions():
    """Users add patterns and exceptions; a pattern never eats the mark."""
    own = Redact(patterns=[r"pin (?P<secret>\d+)", "[A-Z]{5}"], allow=[SECRET]).scrub
    assert own(own("pin 1234 HELLO")) == "pin [REDACTED] [REDACTED]"
    assert Redact(allow=[SECRET]).scrub(SECRET) == SECRET
    with pytest.raises(TypeError, match="list"):
        Redact(patterns="abc")


PIECES = [
    SECRET,
    VALUE,
    "password",
    "token",
    "=",
    ": ",
    '"',
    " ",
    "<private>",
    "</private>",
    "://a:",
    "@",
    "Bearer ",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=8))
def test_a_token_never_survives(pieces):
    """Whatever stands around it."""
    assert SECRET not in scrub(" ".join(pieces))


@pytest.mark.anyio
async def test_all_fields():
    """Summaries and metadata are covered, and a key's name counts for its value."""
    metadata = {"db": [{"password": ["letmein"], "port": 5432}], SECRET: SECRET}
    found = await Chain([Redact()]).run(
        Batch([Observation(metadata=metadata)], Summary(notes=SECRET)), CTX
    )
    assert found.summary.notes == "[REDACTED]"
    assert found.observations[0].metadata == {
        "db": [{"password": ["[REDACTED]"], "port": 5432}],
        "[REDACTED]": "[REDACTED]",
    }


@pytest.mark.anyio
@pytest.mark.parametrize("first", [True, False])
async def test_no_secret_whatever_the_outcome(tmp_path, log, first):
    """Not in rows, index, ledger, log or outcome, wherever Redact stands."""

    async def careless(found, ctx):
        observation = found.observations[0]
        word = observation.title.split()[0]
        if word == "raise":
            raise ValueError(SECRET)
        return (
            Reject(SECRET, SECRET)
            if word == "reject"
            else getattr(found, word)(observation, "x", SECRET)
        )

    texts = [
        reply(f"{word} {SECRET}", SECRET) + f"{CUT} {SECRET}"
        for word in ("raise", "reject", "drop", "flag")
    ]
    texts += [SECRET, f"{CUT} {SECRET}", "x " * 32760 + SECRET + " x" * 2**21]
    async with open_store(tmp_path / "m.db") as store, Pipeline(store, max_attempts=1) as pipeline:
        for stage in [Redact(), careless][:: 1 if first else -1]:
            pipeline.register(stage)
        outcomes = [
            await pipeline.process(
                text, context(cwd=SECRET), claim=RecordingClaim(str(n)), source=[{"in": SECRET}]
            )
            for n, text in enumerate(texts)
        ]
        assert len(await ledger(store)) == 8
    everything = repr((outcomes, log)) + (tmp_path / "m.db").read_text("latin-1")
    assert SECRET[4:12].lower() not in everything.lower()


@pytest.mark.anyio
async def test_batch_that_cannot_be_scrubbed(memory):
    """Metadata that holds itself is withheld whole, and the pipeline goes on."""
    metadata = {"key": SECRET}
    metadata["self"] = metadata
    async with Pipeline(memory) as pipeline:
        pipeline.register(Redact())
        outcome = await pipeline.process(Batch([Observation(metadata=metadata)]), CTX)
    assert outcome.status == "errored"
    assert SECRET not in repr([outcome, await ledger(memory)])


@given(st.lists(st.sampled_from([*PIECES, *TOKENS, "&", "***", "`", "[REDACTED]"]), max_size=10))
def test_output_is_left_alone(pieces):
    """Scrubbing again finds nothing, and there is a rule's name for each new mark."""
    text = "".join(pieces)
    clean = scrub(text)
    assert scrub(clean) == clean
    assert Redact().scrub_rules(clean) == []
    if "[REDACTED]" not in text:
        assert len(Redact().scrub_rules(text)) == clean.count("[REDACTED]")


def test_a_secret_that_a_mark_uncovers():
    """A token that touches another starts a word only when that one has gone."""
    token = "da" + "pi" + HEX
    assert scrub(f"a {token * 2}") == "a [REDACTED][REDACTED]"
    assert scrub(f"a {token * 1000}") == "[REDACTED]"


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("nothing here", []),
        (f"pwd=letmein GITHUB_TOKEN={SECRET} pin 1234", ["password", "github_token", "pattern_2"]),
        (f"Authorization: Bearer {TOKENS[2]}", ["anthropic_key"]),
        (f"Authorization: Bearer {VALUE}", ["authorization_header"]),
        (f"{TOKENS[-1]} db://a:letmein@b", ["private_key", "url_password"]),
        (f"<private>a</private> Cookie: token={VALUE}", ["private_span", "cookie"]),
    ],
)
def test_rule_names(text, rules):
    """One name for each replacement, in order: the most specific where rules overlap."""
    assert Redact(patterns=["EMP-42", r"pin \d+"]).scrub_rules(text) == rules


@pytest.mark.parametrize("unit", ["pwd=a&", "pwd=***", "mysql"])
def test_hostile_repeats(unit):
    """A long run with no spaces is read once, and what follows it is still found."""
    run = unit * (300_000 // len(unit))
    assert scrub(f"{run} pwd=letmein").endswith(" pwd=[REDACTED]")


def test_a_token_anywhere_in_a_long_text():
    """A long text is searched in windows, and a token may lie across the end of one."""
    for length in range(16_380, 16_390):
        padding = " " * length
        assert scrub(padding + SECRET + padding) == f"{padding}[REDACTED]{padding}"


def test_text_with_a_secret_is_not_kept():
    """Only clean text is remembered."""
    stage = Redact()
    text = f"use {SECRET}"
    references = sys.getrefcount(text)
    stage.scrub(text)
    assert sys.getrefcount(text) == references


def test_threads_and_copies():
    """Threads may share a stage while its cache turns over, and it can be pickled."""
    stage = pickle.loads(pickle.dumps(Redact(patterns=["7"])))
    texts = [str(number) for number in range(5000)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: [stage.scrub(text) for text in texts], range(4)))
    assert results == [[text.replace("7", "[REDACTED]") for text in texts]] * 4


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("observation", "leaves"),
    [
        (Observation(title="short", metadata={"a": [1]}), False),
        (Observation(narrative="long " * 20_000), True),
        (Observation(metadata={"a": [1] * 20_000}), True),
    ],
)
async def test_a_large_batch_leaves_the_loop(observation, leaves):
    """A small one does not pay for a thread."""
    threads = set()

    class Watched(Redact):
        def scrub(self, text):
            threads.add(threading.current_thread())
            return text

    await Watched()(Batch([observation]), CTX)
    assert (threading.current_thread() not in threads) == leaves


@pytest.mark.anyio
async def test_a_large_batch_can_be_cancelled():
    """A time-out does not wait for the thread."""
    release = threading.Event()
    finished = threading.Event()

    class Stuck(Redact):
        def scrub(self, text):
            anyio.from_thread.run_sync(scope.cancel)
            release.wait(10)
            finished.set()
            return text

    with anyio.CancelScope() as scope:
        await Stuck()(Batch([Observation(narrative="long " * 20_000)]), CTX)
    assert scope.cancelled_caught
    assert not finished.is_set()
    release.set()
