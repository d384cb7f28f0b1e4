"""A secret that is planted anywhere is found in no file, log or output."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import attrs
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.samples import SECRET, event, noise, write_events
from writegate import Reject, Stage

VALUE = noise(24)
TEXTS = [SECRET, f"DB_PASSWORD={VALUE}", f"<private>{VALUE}</private>", f"curl -u me:{VALUE} x"]
DATA = [
    {"password": VALUE},
    {"Cookie": f"sid={VALUE}"},
    [["Authorization", f"Bearer {VALUE}"]],
    ["mysql", "-u", "root", f"-p{VALUE}"],
    {"name": "API_KEY", "value": VALUE},
    {SECRET: 1},
]
TEXT = st.sampled_from(TEXTS)
NESTED = st.recursive(
    TEXT | st.sampled_from(DATA),
    lambda x: x.map(lambda v: [1, v]) | x.map(lambda v: {"a": v}),
    max_leaves=1,
)
LAYOUTS = [
    "<observation><title>t</title><narrative>{}</narrative></observation>",
    "<observation><title>t</title><made_up>{}</made_up></observation>",
    "<observation><title>t</title></observation><observation><title>cut {}",
    "<summary><notes>{}</notes></summary><summary><notes>later</notes></summary>",
    "<observation>{}</observation>",
    "Only prose: {}",
    '{{"observations": [{{"title": "t", "other": "{}"}}]}}',
]
FIELDS = ["type", "subtitle", "narrative", "facts", "concepts", "files_read", "files_modified"]


def observation(**fields):
    return {"observations": [{"title": "t", **fields}]}


PLANTED = st.one_of(
    st.builds(lambda name, text: observation(**{name: text}), st.sampled_from(FIELDS), TEXT),
    st.builds(lambda text: observation(flags=[{"code": text, "detail": text}]), TEXT),
    st.builds(lambda data: observation(metadata={"a": data}), NESTED),
    st.builds(lambda data: observation() | {"work": data}, NESTED),
    st.builds(lambda text: observation() | {"summary": {"learned": text}}, TEXT),
    st.builds(
        lambda name, text: observation() | {name: text},
        st.sampled_from(["cwd", "agent_type"]),
        TEXT,
    ),
    st.builds(lambda text: observation() | {"evidence": {"files_read": [text]}}, TEXT),
    st.builds(
        lambda layout, text: {"observations": None, "reply": layout.format(text)},
        st.sampled_from(LAYOUTS),
        TEXT,
    ),
    st.builds(
        lambda name: observation() | {name: SECRET},
        st.sampled_from(["scope", "created_at", "session_db_id"]),
    ),
)
FATES = ["pass", "flag", "drop", "forget", "reject", "raise"]


class Careless(Stage):
    """Does what the event's agent id says, and quotes a secret wherever it can."""

    async def __call__(self, found, ctx):
        fate = ctx.agent_id
        if fate == "raise":
            raise ValueError(SECRET)
        if fate == "reject":
            return Reject(SECRET, SECRET)
        if fate == "forget":
            return attrs.evolve(found, summary=None)
        if fate == "pass" or not found.observations:
            return found
        return getattr(found, fate)(found.observations[0], SECRET, SECRET)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    planted=st.lists(st.tuples(PLANTED, st.sampled_from(FATES)), min_size=15, max_size=15),
    order=st.sampled_from([1, -1]),
    command=st.sampled_from(["run", "work"]),
)
def test_planted_secret_is_found_nowhere(cli, planted, order, command):
    """In any field, layout or nesting, whatever the stages do, and whichever command shows it."""
    stages = ["writegate_stages:Redact", f"{__name__}:Careless"][::order]
    Path("gate.json").write_text(json.dumps({"stages": stages}))
    events = [event("t", id=n + 1, agent_id=fate) | each for n, (each, fate) in enumerate(planted)]
    write_events("in.jsonl", *events)
    with TemporaryDirectory() as folder:
        store, config = ["--store", f"{folder}/m.db"], ["--config", "gate.json"]
        calls = [["run", "in.jsonl", "--json", *store, *config]]
        if command == "work":
            calls = [["enqueue", "in.jsonl", *store], ["work", "--drain", *store, *config]]
        calls += [
            ["audit", "in.jsonl", "--html", f"{folder}/page.html", *config],
            ["audit", "in.jsonl", "--json", *config],
            ["ledger", "list", "--json", *store],
            ["export", *store],
        ]
        results = [cli(*words) for words in calls]
        files = [path.read_text("latin-1") for path in Path(folder).iterdir()]
    assert {result.status for result in results} <= {0, 1}
    everything = "".join([*files, *(result.out + result.err for result in results)]).lower()
    assert [secret for secret in (SECRET[4:16], VALUE[:12]) if secret.lower() in everything] == []
