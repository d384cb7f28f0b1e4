"""The process between claude-mem and Claude Code, from its start to its end.

Whatever fails in here, claude-mem is told to keep its queue, and gets no text of the model's.
"""

import signal
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import anyio

from writegate._claude_mem import frames, leftovers
from writegate._claude_mem.attachment import Attachment, Folder
from writegate._claude_mem.calls import Calls, session_context
from writegate._claude_mem.channel import Channel
from writegate._claude_mem.conversation import Conversation
from writegate._claude_mem.frames import Frame
from writegate._claude_mem.intake import Intake
from writegate._claude_mem.journal import Journal, hold
from writegate._claude_mem.model import Model, start_model
from writegate._claude_mem.settling import Settler
from writegate._claude_mem.tables import Tables
from writegate._concurrency import is_failure, task_group
from writegate._config import Config
from writegate._log import Log, error_fields
from writegate._sql.opening import open_store

#: Seconds that the session's last wrapper gets to let go of the journal.
_HOLD_TIMEOUT = 10

SetUp = Callable[[], tuple[Attachment, Config]]


async def wrap(folder: Folder, set_up: SetUp, arguments: Sequence[str], channel: Channel) -> int:
    """Serve until the input ends or a signal comes, and return the exit status.

    After any status but 0 the launcher keeps claude-mem's queue, unless claude-mem sent the signal.
    """
    status = 0
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGHUP) as signals:
        async with task_group() as group:

            async def stop_on_signal() -> None:
                nonlocal status
                status = 128 + await anext(signals)
                group.cancel_scope.cancel()

            group.start_soon(stop_on_signal)
            try:
                await _serve(folder, set_up, arguments, channel)
            except BaseException as error:
                if not is_failure(error):
                    raise
                Log()("error", "writegate.gate_failed", **error_fields(error))
                channel.say(frames.pause_text("gate_failed"))
                await channel.wait_for_end()
            group.cancel_scope.cancel()
    return status


async def _serve(folder: Folder, set_up: SetUp, arguments: Sequence[str], channel: Channel) -> None:
    started_in = Path.cwd()
    attachment, config = set_up()
    tables = Tables(folder.database)
    async with AsyncExitStack() as stack:
        command = [attachment.claude, *arguments]
        model = await stack.enter_async_context(start_model(command, started_in, channel.forward))
        ledger = await stack.enter_async_context(open_store(attachment.store))
        settler = Settler(config, ledger, tables, shadow=attachment.shadow)
        await stack.enter_async_context(settler.open())
        first = await _next_prompt(channel, model)
        if first is None:
            return
        session = await session_context(tables, first["session_id"], started_in)
        journal = await _hold(stack, folder.journals / str(session.session_db_id))
        await leftovers.sweep(folder.journals, settler, tables)
        intake = Intake(Calls(tables, session), journal, session, attachment.attached_at)
        await intake.start(folder.worker_started_at())
        opening = await intake.leads_work(frames.text_of(first))
        conversation = Conversation(channel, model, settler, tables, journal, intake)
        async with task_group() as group:
            group.start_soon(conversation.run, opening)
            while frame := await _next_prompt(channel, model):
                prompt = frames.text_of(frame)
                await intake.take(prompt)
                conversation.prompt_arrived(len(prompt))
            conversation.input_ended()


async def _next_prompt(channel: Channel, model: Model) -> Frame | None:
    """Frames of any other kind go straight on."""
    async for line in channel.lines:
        frame = frames.decode(line)
        if frame.get("type") == "user":
            return frame
        await model.send(line)
    return None


async def _hold(stack: AsyncExitStack, folder: Path) -> Journal:
    with anyio.fail_after(_HOLD_TIMEOUT):
        while True:
            try:
                return stack.enter_context(hold(folder))
            except BlockingIOError:
                await anyio.sleep(0.05)
