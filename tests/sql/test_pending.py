"""The database's thread lets the tasks that it has woken run before it commits again."""

import asyncio
import threading

import anyio
from anyio.lowlevel import checkpoint

from writegate._sql.pending import Pending, wait_for_turn, wake


def test_woken_tasks_have_their_turn():
    """All of them have run by the time that the thread goes on."""
    results = [Pending() for _ in range(20)]
    resumed = []

    async def session(pending):
        resumed.append(await pending.result())

    def finish_group():
        for number, pending in enumerate(results):
            pending.succeed(number)
        [loop] = wake(results)
        wait_for_turn(loop, 60)
        return list(resumed)

    async def main():
        async with anyio.create_task_group() as tasks:
            for pending in results:
                tasks.start_soon(session, pending)
            while not all(pending.waiters for pending in results):
                await checkpoint()
            return await anyio.to_thread.run_sync(finish_group)

    assert anyio.run(main) == list(range(20))


def test_stopped_or_closed_loop_holds_up_no_commit():
    """The wait ends at its limit, or at once."""
    loop = asyncio.new_event_loop()
    for seconds in (0.01, 3600):
        thread = threading.Thread(
            target=wait_for_turn, args=(loop.call_soon_threadsafe, seconds), daemon=True
        )
        thread.start()
        thread.join(60)
        assert not thread.is_alive()
        loop.close()
