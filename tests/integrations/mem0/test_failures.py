import json
import sqlite3
from contextlib import closing

import pytest

from tests.integrations.mem0.conftest import ANN, SECRET
from tests.integrations.mem0.offline import done, facts, need_mem0, offline
from writegate import ConfigError, Gate, Stage, StoreError

need_mem0()

from mem0.exceptions import LLMError, VectorStoreError

from writegate.integrations.mem0 import GatedMemory

TEA = facts("Likes tea")


def statuses(log):
    return [entry["status"] for entry in log if entry["event"] == "writegate.batch"]


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{TEA}\n```",
        f"```json\r\n{TEA}\r\n```",
        f"\ufeffHere you are: {TEA} Anything else?",
        f"<think>{facts('Likes coffee')}</think>{TEA}",
        [{"type": "text", "text": TEA[:9]}, {"type": "reasoning"}, TEA[9:]],
        '{"memory": [{"text": "Likes\ttea\nand 茶"}]}',
        '{"memory": [{"text": "Likes coffee", "text": "Likes tea"}]}',
        '{"memory": [{"text": "Likes <think>x</think>tea"}]}',
        '{"memory": [{"text": "Quotes <thi<think></think>nk>this</think> and ```that```"}]}',
    ],
)
def test_a_reply_is_read_as_mem0_reads_it(rig, gated, reply):
    """The same text is stored with the gate and without it."""
    rig.replies = [reply, reply]
    done(rig.inner.add("Hello", user_id="bob"))
    assert "writegate" not in done(gated.add("Hello", **ANN))
    without, with_gate = rig.texts()
    assert with_gate == without


def test_a_secret_that_only_reading_reveals(rig, gated):
    """Escapes and `<think>` spans are resolved before the gate looks."""
    hidden = f"\\u0067{SECRET[1:9]}<think></think>{SECRET[9:]}"
    rig.replies = ['{"memory": [{"text": "Signs in with ' + hidden + '"}]}']
    done(gated.add("Hello", **ANN))
    assert rig.texts() == ["Signs in with [REDACTED]"]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        f"I cannot help with {SECRET}",
        facts(f"Uses {SECRET} daily")[:-3],
        json.dumps([{"text": f"Uses {SECRET}"}]),
        json.dumps({"facts": [f"Uses {SECRET}"]}),
        json.dumps({"memory": {"text": f"Uses {SECRET}"}}),
        json.dumps({"memory": [f"Uses {SECRET}"]}),
        json.dumps({"memory": [{"fact": f"Uses {SECRET}"}]}),
        json.dumps({"memory": [{"text": [f"Uses {SECRET}"]}]}),
        pytest.param("[" * 100_000, id="too deep"),
    ],
)
def test_an_unreadable_reply(rig, gated, reply, caplog):
    """Nothing is stored, and both the result and the log say so."""
    rig.replies = [reply]
    result = done(gated.add("Hello", **ANN))
    assert result["results"] == rig.texts() == []
    assert [each["reason"] for each in result["writegate"]["failed"]] == ["unreadable"]
    assert "no readable memory" in caplog.text
    assert SECRET not in json.dumps(result) + rig.everything() + caplog.text


def test_a_reply_that_is_partly_readable(rig, gated):
    """The good memory is stored and the other is handed back."""
    rig.replies = [json.dumps({"memory": ["Has a cat", {"text": "Likes tea"}]})]
    result = done(gated.add("Hello", **ANN))
    assert rig.texts() == ["Likes tea"]
    assert [each["memory"] for each in result["writegate"]["failed"]] == ["Has a cat"]


@pytest.mark.parametrize("reply", [facts(), "{}", '{"memory": null}', '{"facts": []}'])
def test_nothing_to_remember(rig, gated, reply):
    """That is no failure, and mem0 keeps the message."""
    rig.replies = [reply]
    assert done(gated.add("Hello", **ANN)) == {"results": []}
    assert rig.messages() == ["Hello"]


def test_the_model_fails(rig, gated, log):
    """The caller gets the error that mem0 alone would raise."""

    def decline(prompt):
        raise ValueError("the model is overloaded")

    rig.answer = decline
    with pytest.raises(LLMError, match="overloaded"):
        done(gated.add("Hello", **ANN))
    with pytest.raises(ValueError, match="overloaded"):
        done(gated.add("Hello", agent_id="bot", memory_type="procedural_memory"))
    assert log == []


@pytest.mark.parametrize("infer", [True, False])
def test_the_vector_store_fails(rig, gated, log, infer):
    """The error passes through, nothing is logged as stored, and a retry is no repeat."""

    def fail(**options):
        raise OSError("the disk is full")

    rig.replies = [TEA, TEA]
    rig.inner.vector_store.insert = fail
    with pytest.raises((VectorStoreError, OSError)):
        done(gated.add("Likes tea", **ANN, infer=infer))
    del rig.inner.vector_store.insert
    done(gated.add("Likes tea", **ANN, infer=infer))
    assert statuses(log) == ["deferred", "stored"]


def test_the_embedder_fails(rig, gated, log):
    """mem0 alone would say nothing. The other memories are stored, and if none is, it raises."""

    def fail_on_cats(text):
        if "cat" in text:
            raise OSError(f"the key {SECRET} is over its quota")

    rig.before_embedding = fail_on_cats
    rig.replies = [facts("Has a cat", "Likes tea"), facts("Has a cat")]
    result = done(gated.add("Hello", **ANN))
    assert rig.texts() == ["Likes tea"]
    [failed] = result["writegate"]["failed"]
    assert (failed["memory"], failed["reason"]) == ("Has a cat", "store_failed")
    assert "the key [REDACTED] is over its quota" in failed["detail"]
    with pytest.raises(OSError, match="quota"):
        done(gated.add("Hello", **ANN))
    assert statuses(log) == ["deferred", "stored", "deferred"]


def test_the_history_cannot_be_read(rig, gated):
    """Nothing is stored unchecked."""

    def fail(**options):
        raise OSError("the store is away")

    rig.replies = [TEA]
    rig.inner.vector_store.list = fail
    with pytest.raises(OSError, match="is away"):
        done(gated.add("Hello", **ANN))
    assert rig.texts() == []


@pytest.mark.parametrize("infer", [True, False])
def test_the_ledger_fails(rig, gated, tmp_path, infer):
    """A refusal that cannot be kept raises, past all of mem0's handlers."""
    done(gated.add("Has a cat", **ANN, infer=False))
    with closing(sqlite3.connect(tmp_path / "gate.db")) as database:
        database.execute(
            "CREATE TRIGGER full BEFORE INSERT ON ledger BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
    texts = ["Likes tea", "A rumour", "Rides a bike"]
    rig.replies = [facts(*texts)]
    with pytest.raises(StoreError):
        done(gated.add([{"role": "user", "content": text} for text in texts], **ANN, infer=infer))
    assert rig.texts() == ["Has a cat", "Likes tea"]


def test_a_scrubber_fails(rig):
    """The text reaches neither mem0 nor the result."""

    class Broken(Stage):
        async def __call__(self, batch, ctx):
            return batch

        def scrub(self, text):
            if SECRET in text:
                raise OSError("the scrubber broke")
            return text

    with closing(Gate([Broken()])) as gate:
        gated = GatedMemory(rig.inner, gate)
        with pytest.raises(OSError, match="scrubber broke"):
            done(gated.add(SECRET, **ANN))
        [refused] = done(gated.add(SECRET, **ANN, infer=False))["writegate"]["refused"]
    assert (refused["memory"], refused["reason"]) == (None, "scrub_failed")
    assert SECRET not in rig.everything()


def test_an_add_that_does_not_ask_the_model(kind, tmp_path, gate):
    """It is an error, and not an empty result."""
    with offline(kind, tmp_path / "host") as rig:

        class NeverInfers(type(rig.inner)):
            def add(self, messages, **options):
                return super().add([], **{**options, "infer": False})

        rig.inner.__class__ = NeverInfers
        with pytest.raises(ConfigError, match=r"asked llm\.generate_response 0 times"):
            done(GatedMemory(rig.inner, gate).add("Hello", **ANN))
