"""Several sessions are leased in one transaction."""

import pytest

from tests.samples import CTX, sql
from writegate import Message, open_store
from writegate._records import replaced
from writegate._sql.leases import Demand, Leases
from writegate._sql.store import threads_of


@pytest.mark.anyio
async def test_each_session_notes_the_end_of_its_own_group(target):
    """After a failure just that group goes one at a time. A lone message is no group."""
    messages = [
        Message(str(number), replaced(CTX, content_session_id=session), "work")
        for number, session in enumerate("abcabaa")
    ]
    async with open_store(target) as store:
        await store.inbox.enqueue(*messages)
        leases = await Leases(*threads_of(store)).take(Demand(sessions=3, size=3, seconds=60))
    tried_to = dict(sql(target, "SELECT lane, tried_to FROM lanes"))
    by_session = {lease.context.content_session_id: tried_to[lease.hold.lane] for lease in leases}
    assert by_session == {"a": 6, "b": 5, "c": 0}
