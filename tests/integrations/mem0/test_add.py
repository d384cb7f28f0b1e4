import json
from contextlib import closing
from datetime import UTC, datetime
from types import MappingProxyType

import attrs
import pytest

from tests.integrations.mem0.conftest import ANN, SECRET
from tests.integrations.mem0.offline import done, facts, need_mem0, offline
from writegate import Batch, Gate
from writegate_stages import Dedup, Redact

need_mem0()

from langchain_core.messages import HumanMessage
from mem0.exceptions import ValidationError

from writegate.integrations.mem0 import GatedMemory

SAID = f"The job signs in with {SECRET} nightly"
CLEAN = "The job signs in with [REDACTED] nightly"
LATE = datetime(2999, 1, 2, tzinfo=UTC)
#: Base64 with a stretch that looks like an AWS key.
PIXELS = "AAAA/AKIA" + "IOSFODNN7EXAMPL3/AAAA"
PROCEDURE = {"agent_id": "bot", "memory_type": "procedural_memory"}


def comparable(payloads):
    return [{**each, "created_at": None, "updated_at": None} for each in payloads]


@pytest.mark.parametrize(
    ("options", "reply"),
    [
        (ANN, facts("Likes tea", "Has a cat called Miso")),
        ({"user_id": 7, "run_id": " r1 ", "expiration_date": LATE}, facts("Tea")),
        ({**ANN, "metadata": {"tags": ["a"], "actor_id": "x", "role": "boss"}}, facts("Tea")),
        ({**ANN, "infer": False, "metadata": {"run_id": "x", "expiration_date": "2999-01-01"}}, ""),
        ({**ANN, "memory_type": "procedural_memory"}, facts("It is a fact without an agent")),
        ({**PROCEDURE, "metadata": {"task": 1}, "infer": False}, "```\n1. Open the shop\n```"),
    ],
)
def test_a_clean_add(kind, tmp_path, gate, options, reply):
    """It leaves the same payloads, prompts, messages and result as mem0 alone does."""
    messages = [
        {"role": "system", "content": "Be brief"},
        {"role": "user", "content": "I like tea", "name": "ann"},
        {"role": "assistant", "tool_calls": []},
        {"role": "assistant", "content": [{"type": "text", "text": "Try oolong"}]},
    ]
    if "agent_id" in options:
        del messages[2]
    seen = []
    for name, wrap in [("bare", lambda inner: inner), ("gated", lambda m: GatedMemory(m, gate))]:
        with offline(kind, tmp_path / name) as rig:
            rig.replies = [reply]
            result = done(wrap(rig.inner).add(messages, **options))
            events = [len(done(rig.inner.history(each.pop("id")))) for each in result["results"]]
            assert events
            stored = comparable(rig.payloads())
            seen.append([result, stored, events, rig.prompts, rig.messages(), rig.embedded])
    assert seen[0] == seen[1]


@pytest.mark.parametrize("infer", [True, False])
@pytest.mark.parametrize(
    "messages",
    [
        SAID,
        {"role": "user", "content": SAID},
        [{"role": "system", "content": SAID}, {"role": "user", "content": SAID, "name": SECRET}],
        [{"role": "user", "content": [{"type": "text", "text": SAID}]}],
    ],
)
def test_a_secret_in_any_input(rig, gated, messages, infer):
    """Nothing that mem0 keeps, sends or returns has it, and the caller's data is unchanged."""
    given = json.dumps(messages)
    rig.inner.custom_instructions = SAID
    rig.replies = [json.dumps({"memory": [{"text": SAID, "attributed_to": SECRET}]})]
    metadata = {"api": {"password": "hunter2x"}, "created_at": SAID}
    result = done(gated.add(messages, **ANN, infer=infer, metadata=metadata))
    [payload] = rig.payloads()
    assert payload["data"] == payload["text_lemmatized"] == CLEAN
    assert payload["api"] == {"password": "[REDACTED]"}
    for secret in (SECRET, "hunter2x"):
        assert secret not in rig.everything() + json.dumps(result)
    assert json.dumps(messages) == given
    assert metadata["api"] == {"password": "hunter2x"}


def test_what_the_caller_is_told(rig, gated, ledger):
    """Only what was stored is among the results, and the report has the rest."""
    rig.replies = [facts(SAID, f"A rumour about {SECRET}", "Likes tea", "likes tea.")]
    result = done(gated.add(SAID, **ANN, prompt=SAID))
    job, tea = result["results"]
    assert [job["memory"], tea["memory"]] == rig.texts() == [CLEAN, "Likes tea"]
    report = result["writegate"]
    assert report["redactions"] == [
        {"id": None, "field": "messages", "rule": None},
        {"id": None, "field": "prompt", "rule": None},
        {"id": job["id"], "field": "memory", "rule": "github_token"},
    ]
    assert [(each["memory"], each["stage"], each["detail"]) for each in report["refused"]] == [
        ("A rumour about [REDACTED]", "Strict", "it is only hearsay"),
        ("likes tea.", "Dedup", f'repeats "{tea["id"]}"'),
    ]
    assert {each["entry_id"] for each in report["refused"]} == {each.id for each in ledger()}
    assert len(report["message"].splitlines()) == 5
    assert SECRET not in rig.everything()


def test_secrets_from_before_the_gate(rig, gated):
    """The prompt quotes earlier memories and messages without them."""
    rig.replies = [facts(SAID), facts()]
    done(rig.inner.add(SAID, **ANN))
    done(gated.add("Hello", **ANN))
    assert rig.prompts[-1].count(CLEAN) == 2


def test_the_entity_store(rig, gated, monkeypatch):
    """It gets no secret, and a delete still cleans it."""

    def every_word(texts):
        return [[("WORD", word) for word in text.split()] for text in texts]

    monkeypatch.setattr("mem0.memory.main.extract_entities_batch", every_word)
    rig.replies = [facts(SAID)]
    [item] = done(gated.add(SAID, **ANN))["results"]
    assert {each["data"] for each in rig.payloads("mem0_entities")} == set(CLEAN.split())
    done(gated.delete(item["id"]))
    assert rig.payloads("mem0_entities") == []


def test_a_procedure(rig, gated):
    """It is scrubbed and judged like a fact, and an empty one is an error as in mem0."""
    rig.replies = [SAID, SAID, "```\n```\nA rumour\n```\n```", ""]
    [item] = done(gated.add(SAID, **PROCEDURE, prompt=SAID))["results"]
    assert item["memory"] == CLEAN
    for reason in ("duplicate", "unconfirmed"):
        result = done(gated.add("Again", **PROCEDURE))
        assert (result["results"], result["writegate"]["refused"][0]["reason"]) == ([], reason)
    with pytest.raises(ValueError, match="holds no procedure"):
        done(gated.add("Again", **PROCEDURE))
    assert [each["memory_type"] for each in rig.payloads()] == ["procedural_memory"]
    assert SECRET not in rig.everything()


@pytest.mark.parametrize("kind", ["AsyncMemory"])
def test_a_procedure_from_the_callers_model(rig, gated):
    """That model is asked once, in place of mem0's, and its reply is gated."""
    rig.inner.llm.generate_response = None
    rig.replies = [SAID]
    done(gated.add(SAID, **PROCEDURE, llm=rig.model))
    assert rig.texts() == [CLEAN]
    assert SECRET not in rig.everything()


@pytest.mark.parametrize("kind", ["AsyncMemory"])
@pytest.mark.parametrize("message", [HumanMessage(SAID), ("user", SAID), SAID])
def test_a_procedure_from_langchains_messages(rig, gated, message):
    """The caller's model gets them scrubbed, in any form that LangChain reads."""
    rig.replies = ["1. Sign in"]
    done(gated.add([message], **PROCEDURE, llm=rig.model))
    assert rig.texts() == ["1. Sign in"]
    assert CLEAN in rig.prompts[0]
    assert SECRET not in rig.everything()


def test_a_procedure_from_an_object_that_cannot_be_scrubbed(rig, gated):
    """It is refused before the model is asked."""

    class Opaque:
        def __getitem__(self, name):
            return {"role": "user", "content": SAID}[name]

    with pytest.raises(ValidationError, match="messages cannot be read"):
        done(gated.add([Opaque()], **PROCEDURE))
    assert rig.prompts == []


def test_a_message_that_is_another_mapping(rig, gated):
    """It is read and scrubbed like a dict."""
    rig.replies = [facts("Likes tea")]
    done(gated.add([MappingProxyType({"role": "user", "content": SAID})], **ANN))
    assert rig.messages() == [CLEAN]


def test_a_message_that_carries_an_object(rig, gated):
    """No redaction is reported where none was made."""
    rig.replies = [facts("Likes tea")]
    message = {"role": "user", "content": "I like tea", "source": object()}
    assert "writegate" not in done(gated.add(message, **ANN))


@pytest.mark.parametrize(
    "image",
    [
        {"type": "image_url", "image_url": f"data:image/png;base64,{PIXELS}"},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXELS}},
    ],
)
def test_other_forms_of_an_inline_image(kind, tmp_path, gate, image):
    """The image arrives intact, and its caption is scrubbed."""
    message = {"role": "user", "content": [{"type": "text", "text": SAID}, image]}
    with offline(kind, tmp_path / "host", enable_vision=True) as rig:
        rig.replies = ["A cat"]
        done(GatedMemory(rig.inner, gate).add(message, **ANN, infer=False))
        assert PIXELS in rig.prompts[0]
        assert SECRET not in rig.everything()


@pytest.mark.parametrize("infer", [True, False])
def test_vision(kind, tmp_path, gate, infer):
    """An image arrives intact, and neither its caption nor its description keeps a secret."""
    url = f"data:image/png;base64,{PIXELS}"
    image = {"type": "image_url", "image_url": {"url": url}}
    linked = {"type": "image_url", "image_url": {"url": f"https://x.invalid/a?token={SECRET}"}}
    messages = [
        {"role": "user", "content": [{"type": "text", "text": SAID}, image]},
        {"role": "user", "content": linked},
    ]
    with offline(kind, tmp_path / "host", enable_vision=True) as rig:
        rig.replies = [SAID, [{"type": "text", "text": "A cat"}], facts(SAID, "A cat")]
        done(GatedMemory(rig.inner, gate).add(messages, **ANN, infer=infer))
        assert rig.texts() == [CLEAN, "A cat"]
        assert url in rig.prompts[0]
        assert SECRET not in rig.everything()


def test_the_whole_history(rig, gated):
    """A repeat is found far beyond what `get_all` lists, however the memory came in."""
    texts = [f"Order {number} was shipped" for number in range(130)]
    rig.inner.vector_store.insert(
        vectors=[[1.0] * 8] * len(texts),
        payloads=[{**ANN, "data": text, "role": "user"} for text in texts],
    )
    rig.replies = [facts(texts[0], texts[-1])]
    result = done(gated.add("Again", **ANN))
    assert [each["stage"] for each in result["writegate"]["refused"]] == ["Dedup", "Dedup"]


@pytest.mark.parametrize(
    ("first", "second", "is_repeat"),
    [
        ({"user_id": 7}, {"user_id": " 7 "}, True),
        ({**ANN, "run_id": "r1"}, ANN, True),
        ({**ANN, "metadata": {"a": [1], "created_at": "2020-01-01T00:00:00"}},) * 2 + (True,),
        ({**ANN, "expiration_date": "2999-01-01"},) * 2 + (True,),
        ({**ANN, "expiration_date": "2001-01-01"},) * 2 + (False,),
        (ANN, {"user_id": "bob"}, False),
        (ANN, {"user_id": "*"}, False),
        (ANN, {"agent_id": "ann"}, False),
        ({**ANN, "run_id": "r1"}, {**ANN, "run_id": "r2"}, False),
        ({**ANN, "metadata": {"about": "Bob"}}, {**ANN, "metadata": {"about": "Eve"}}, False),
    ],
)
def test_what_is_a_repeat(gated, first, second, is_repeat):
    """It is the same text and metadata, among the live memories that the same ids would find."""
    done(gated.add("Likes green tea", **first, infer=False))
    result = done(gated.add("Likes green tea", **second, infer=False))
    assert (result["results"] == []) is is_repeat


def test_two_speakers(rig, gated):
    """The same words of another person are stored, with a flag."""
    messages = [{"role": "user", "content": "I like green tea", "name": name} for name in "ab"]
    result = done(gated.add(messages, **ANN, infer=False))
    assert [each["actor_id"] for each in rig.payloads()] == ["a", "b"]
    [flag] = result["writegate"]["flags"]
    assert (flag["id"], flag["code"]) == (result["results"][1]["id"], "near_duplicate")


def test_a_repeat_that_mem0_skips(rig):
    """The caller learns of it although no stage refused it."""
    rig.replies = [facts(SAID, SAID), facts(SAID)]
    with closing(Gate([Redact()])) as gate:
        gated = GatedMemory(rig.inner, gate)
        reports = [done(gated.add("Hello", **ANN))["writegate"] for _ in range(2)]
    assert rig.texts() == [CLEAN]
    assert [each["stage"] for report in reports for each in report["refused"]] == ["mem0"] * 2
    assert (reports[1]["redactions"], "was stored" in reports[1]["message"]) == ([], False)


def test_an_expired_fact_is_told_again(rig, gated):
    """It is stored, although mem0 would take the hidden memory for a repeat."""
    rig.replies = [facts("Is on holiday")] * 2
    done(gated.add("Hello", **ANN, expiration_date="2001-01-01"))
    assert "writegate" not in done(gated.add("Hello", **ANN))
    [item] = done(gated.get_all(filters=ANN))["results"]
    assert item["memory"] == "Is on holiday"


def test_a_stage_that_rewrites(rig):
    """Each memory is stored with its own changes, and the stage sees the scope."""

    async def label(batch, ctx):
        [seen] = batch.observations
        metadata = {"metadata": {"by": str(ctx.scope), "size": len(seen.narrative)}}
        return Batch([attrs.evolve(seen, narrative=seen.narrative.strip("-"), metadata=metadata)])

    rig.replies = [facts("-Tea-", "--", "Coffee")]
    with closing(Gate([label, Dedup()])) as gate:
        result = done(GatedMemory(rig.inner, gate, scope="subagent").add("Hello", **ANN))
    stored = [(each["data"], each["by"], each["size"]) for each in rig.payloads()]
    assert stored == [("Tea", "subagent", 5), ("Coffee", "subagent", 6)]
    [refused] = result["writegate"]["refused"]
    assert (refused["memory"], refused["reason"]) == ("--", "emptied")


def test_a_message_with_no_role(rig, gated, caplog):
    """It is reported, and mem0's warning, which would quote it, is not logged."""
    result = done(gated.add({"content": SAID}, **ANN, infer=False))
    assert [each["memory"] for each in result["writegate"]["failed"]] == [CLEAN]
    assert rig.texts() == []
    assert SECRET not in caplog.text


@pytest.mark.parametrize("infer", [True, False])
@pytest.mark.parametrize(
    ("messages", "options", "error", "words"),
    [
        ("A rumour", {}, ValidationError, "At least one of"),
        ("A rumour", {"user_id": "a b"}, ValueError, "whitespace"),
        ("A rumour", {**ANN, "memory_type": "x"}, (ValueError, ValidationError), "memory_type"),
        ("A rumour", {**ANN, "expiration_date": "soon"}, ValueError, "YYYY-MM-DD"),
        ("A rumour", {**ANN, "user": "ann"}, TypeError, "user"),
        (["A rumour"], ANN, ValidationError, "messages cannot be read"),
    ],
)
def test_a_wrong_argument(rig, gated, log, messages, options, error, words, infer):
    """It raises before the model or the gate is asked."""
    with pytest.raises(error, match=words):
        done(gated.add(messages, **options, infer=infer))
    assert rig.prompts == log == []
