"""The database's thread lets the tasks that it has woken run before it commits again."""

import asyncio
import threading
import time

import anyio
import trio
from anyio.lowlevel import checkpoint

from writegate._sql.pending import Pending, wait_for_turn, wake


def resumed_within_a_turn(backend):
    """The tasks that have run by the time that the thread goes on."""
    results = [Pending() for _ in range(20)]
    resumed = []

    async def session(pending):
        number = await pending.result()
        time.sleep(0.0001)  # The thread may take the interpreter's lock.
        resumed.append(number)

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

    return anyio.run(main, backend=backend)


def test_woken_tasks_have_their_turn():
    assert resumed_within_a_turn("asyncio") == list(range(20))


def test_woken_tasks_have_their_turn_on_trio():
    """It reverses half of its turns, so one try proves little."""
    for _ in range(20):
        assert sorted(resumed_within_a_turn("trio")) == list(range(20))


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


def test_trio_may_end_during_the_wait():
    """It crashes if one of its last callbacks raises, as one that asks for a further turn would."""

    async def wait_at_the_end(loop):
        try:
            await trio.sleep_forever()
        finally:
            wait_for_turn(loop, 0)

    async def main():
        loop = trio.lowlevel.current_trio_token().run_sync_soon
        trio.lowlevel.spawn_system_task(wait_at_the_end, loop)
        return "ended"

    assert [trio.run(main) for _ in range(20)] == ["ended"] * 20
