"""The check behind the kill tests and the soak can fail."""

import pytest

from benchmarks import soak
from benchmarks.soak_accounts import FAULTS, account, mixed
from tests.samples import sql
from writegate import Pipeline, Reject, Worker, open_store
from writegate_stages import Dedup, Redact

pytestmark = pytest.mark.anyio

MESSAGES = 20


async def reply_of(messages):
    return messages[0].body


async def worked_store(tmp_path, *stages):
    """One session that went twice through the ten steps of the mixed script."""
    target = str(tmp_path / "memory.db")
    await soak.enqueue(target, MESSAGES, 1, mixed)
    async with open_store(target) as store, Pipeline(store) as pipeline:
        for stage in stages:
            pipeline.register(stage)
        await Worker(pipeline, reply_of).run(drain=True)
    return target


async def faults(target):
    result = await account(target, MESSAGES, 1, mixed)
    return {fault: result[fault] for fault in FAULTS if result[fault]}


async def test_right_run(tmp_path):
    """Redact and Dedup put each message where the script expects it."""
    result = await account(await worked_store(tmp_path, Redact(), Dedup()), MESSAGES, 1, mixed)
    assert result == {"stored": 16, "in_ledger": 6, **dict.fromkeys(FAULTS, 0)}


async def test_nothing_stored(tmp_path):
    """A message that belongs in memory is lost, even though the ledger has it."""

    async def refuse(batch, ctx):
        return Reject("no")

    target = await worked_store(tmp_path, Redact(), refuse)
    assert await faults(target) == {"lost": 20, "unexpected": 18}


async def test_without_redact(tmp_path):
    """Secrets are found in memory and in the ledger."""
    target = await worked_store(tmp_path, Dedup())
    assert await faults(target) == {"lost": 2, "unexpected": 2, "leaked": 6}


async def test_without_dedup(tmp_path):
    """A repeat that is stored counts as doubled, and its ledger entry as lost."""
    target = await worked_store(tmp_path, Redact())
    assert await faults(target) == {"lost": 4, "doubled": 4, "reordered": 2}


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        ("DELETE FROM ledger WHERE status = 'dropped'", {"lost": 2}),
        ("UPDATE observations SET title = 1 - title WHERE title IN ('0', '1')", {"reordered": 1}),
    ],
)
async def test_damaged_store(tmp_path, damage, expected):
    """A missing entry for part of a batch, and two messages that changed places, are noticed."""
    target = await worked_store(tmp_path, Redact(), Dedup())
    sql(target, damage)
    assert await faults(target) == expected
