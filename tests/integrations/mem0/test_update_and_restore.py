from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from tests.integrations.mem0.conftest import ANN, SECRET
from tests.integrations.mem0.offline import done, facts, need_mem0

need_mem0()

from writegate.integrations.mem0 import GatedMemory


def add(memory, text, **options):
    return done(memory.add(text, **ANN, infer=False, **options))["results"][0]["id"]


def entry_of(result):
    [refused] = result["writegate"]["refused"]
    return refused["entry_id"]


@pytest.mark.parametrize("argument", ["text", "data"])
def test_an_update(rig, gated, argument):
    """Its text and metadata are scrubbed, and the rest of the memory stays."""
    key = add(gated, "Lives in Paris", metadata={"source": "chat"}, expiration_date="2999-01-01")
    metadata = {"password": "hunter2x", "user_id": "bob", "data": "A rumour"}
    result = done(gated.update(key, **{argument: f"Uses {SECRET}"}, metadata=metadata))
    assert result["message"] == "Memory updated successfully!"
    assert {(each["id"], each["field"]) for each in result["writegate"]["redactions"]} == {
        (key, "memory"),
        (key, "metadata.password"),
    }
    item = done(gated.get(key))
    assert (item["memory"], item["user_id"], item["role"]) == ("Uses [REDACTED]", "ann", "user")
    assert item["metadata"] == {"source": "chat", "password": "[REDACTED]"}
    assert item["expiration_date"] == "2999-01-01"
    assert SECRET not in rig.everything()
    assert "hunter2x" not in rig.everything()


def test_an_update_without_text(rig, gated):
    """It can set and clear the date, and scrubs an old text before mem0 embeds it again."""
    key = add(rig.inner, f"Uses {SECRET}")
    rig.embedded.clear()
    done(gated.update(key, expiration_date=date(2001, 2, 3)))
    assert rig.embedded == ["Uses [REDACTED]"]
    assert rig.payloads()[0]["expiration_date"] == "2001-02-03"
    assert done(gated.update(key, expiration_date=None)) == {
        "message": "Memory updated successfully!"
    }
    assert rig.payloads()[0]["expiration_date"] is None


@pytest.mark.parametrize("text", [None, "Uses a new key", "A rumour"])
def test_updating_a_memory_from_before_the_gate(rig, gated, text):
    """No secret stays in the memory, or is copied to the history's new row."""
    message = {"role": "user", "content": f"Uses {SECRET}", "name": SECRET}
    key = add(rig.inner, message, metadata={SECRET: 1, "source": "chat"})
    result = done(gated.update(key, text, metadata={"seen": True}))
    if text == "A rumour":
        done(gated.restore(entry_of(result)))
    [payload] = rig.payloads()
    assert SECRET not in repr(payload)
    assert (payload["actor_id"], payload["[REDACTED]"]) == ("[REDACTED]", 1)
    assert payload["source"] == "chat"
    _, row = done(gated.history(key))
    assert row["old_memory"] == "Uses [REDACTED]"
    assert SECRET not in repr(row)


def test_a_secret_as_a_key_with_no_value(rig, gated):
    """It is scrubbed like any other key."""
    key = add(gated, "Likes tea")
    done(gated.update(key, metadata={SECRET: None}))
    assert SECRET not in rig.everything()


def test_an_update_that_is_overtaken(rig, gate, gated):
    """Scrubbing what it read at first does not undo the update that came between."""
    key = add(rig.inner, f"Uses {SECRET}", metadata={"password": "hunter2x"})
    write = gate.write

    def after_another_update(*args, **options):
        gate.write = write
        with ThreadPoolExecutor(1) as thread:
            other = thread.submit(lambda: done(gated.update(key, "Uses SSO", {"password": None})))
            other.result()
        return write(*args, **options)

    gate.write = after_another_update
    done(gated.update(key, metadata={"seen": True}))
    [payload] = rig.payloads()
    assert (payload["data"], payload["password"], payload["seen"]) == ("Uses SSO", None, True)


def test_there_and_back(rig, gated):
    """An update may return to an earlier text, but may not repeat another memory."""
    key = add(gated, "Lives in Paris")
    other = add(gated, "Likes tea")
    for text in ("Lives in Berlin", "Lives in Paris"):
        assert "writegate" not in done(gated.update(key, text))
    message = done(gated.update(key, "Likes tea"))["message"]
    assert message.startswith("Memory was not updated.")
    assert f'repeats "{other}"' in message
    assert rig.texts() == ["Lives in Paris", "Likes tea"]


def test_an_old_line_does_not_block(rig, gated):
    """An update is judged by what it adds, even to a memory that has expired."""
    key = add(rig.inner, "A rumour says so", expiration_date="2001-01-01")
    done(gated.update(key, "A rumour says so\nShe has confirmed it"))
    assert rig.texts() == ["A rumour says so\nShe has confirmed it"]


def test_a_wrong_update(rig, gated):
    """It raises a `ValueError`, as in mem0, and embeds nothing."""
    with pytest.raises(ValueError, match="not found"):
        done(gated.update("00000000-0000-0000-0000-000000000001", SECRET))
    with pytest.raises(ValueError, match="nothing to update"):
        done(gated.update("x"))
    with pytest.raises(ValueError, match="YYYY-MM-DD"):
        done(gated.update("x", expiration_date="soon"))
    assert rig.embedded == []


def test_restoring_a_memory(rig, gated, ledger):
    """It returns with its ids and metadata, still scrubbed, and leaves the ledger."""
    rig.replies = [facts(f"A rumour about {SECRET}")] * 2
    options = {**ANN, "run_id": "r1", "metadata": {"a": 1}, "expiration_date": "2999-01-01"}
    entry, retried = (entry_of(done(gated.add("Hello", **options))) for _ in range(2))
    assert entry == retried
    assert not done(gated.restore(entry)).refused
    [item] = done(gated.get_all(filters=ANN))["results"]
    assert item["memory"] == "A rumour about [REDACTED]"
    assert (item["run_id"], item["metadata"]) == ("r1", {"a": 1})
    assert item["expiration_date"] == "2999-01-01"
    assert ledger() == []


def test_restoring_an_update(rig, gated):
    """It changes that memory, unless the memory has been changed since."""
    key = add(gated, "Lives in Paris", expiration_date="2999-01-01")
    first = entry_of(done(gated.update(key, "A rumour of Berlin", expiration_date=None)))
    second = entry_of(done(gated.update(key, "A rumour of Rome")))
    done(gated.restore(first))
    assert done(gated.restore(second)).refused[key].reason == "changed"
    [payload] = rig.payloads()
    assert (payload["data"], payload["expiration_date"]) == ("A rumour of Berlin", None)


def test_restoring_after_a_scan(rig, gate, gated):
    """What a scan of bare texts has deleted comes back as a new memory."""
    with gate.scan(("mem0", "user_id", "ann"), {"m1": "A rumour"}) as decision:
        pass
    done(gated.restore(decision.entry_ids["m1"]))
    assert [(each["user_id"], each["data"]) for each in rig.payloads()] == [("ann", "A rumour")]


@pytest.mark.parametrize(
    ("namespace", "value", "error", "words"),
    [
        (("users", "ann"), "A rumour", ValueError, "is not mem0's"),
        (("mem0", "user_id", "bob"), {"memory": "A rumour", "role": "system"}, ValueError, "role"),
        (("mem0", "user_id", "ann"), "A rumour", LookupError, "larger window"),
    ],
)
def test_what_cannot_be_restored(rig, gate, ledger, namespace, value, error, words):
    """It raises, and stays in the ledger."""
    gated = GatedMemory(rig.inner, gate, window=1)
    add(gated, "Likes tea")
    with gate.write(namespace, {"m1": value}) as decision:
        pass
    with pytest.raises(error, match=words):
        done(gated.restore(decision.entry_ids["m1"]))
    assert rig.texts() == ["Likes tea"]
    assert len(ledger()) == 1
