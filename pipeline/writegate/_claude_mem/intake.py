"""Turn prompts into work, with the project, agent and evidence that claude-mem has on record.

A call that is on record and will never be delivered, as after a restart, becomes work too.
"""

import pkgutil
import re
import sqlite3
from datetime import UTC, datetime
from uuid import uuid4

import anyio
import attrs

from writegate._claude_mem import prompts
from writegate._claude_mem.attachment import CLAIM_PREFIX
from writegate._claude_mem.calls import Calls
from writegate._claude_mem.journal import Journal, Work
from writegate._claude_mem.prompts import ToolCall
from writegate._log import Log
from writegate._records import Context, Evidence
from writegate._sources import evidence_of
from writegate._sources.claude_mem import scope_of

_FILE_PATH = re.compile(r'[{,]("(?:file|notebook)_path":"(?:[^"\\]|\\.)*")')
#: By name, as a config names a stage: the engine does not import the stages' package.
_EVIDENCE_FROM = "writegate_stages:evidence_from"


class Intake:
    """`attached_at` is in milliseconds. Earlier calls were not the gate's to see."""

    def __init__(
        self, calls: Calls, journal: Journal, session: Context, attached_at: float
    ) -> None:
        self._calls = calls
        self._journal = journal
        self._session = session
        self._attached_at = attached_at
        self._lock = anyio.Lock()
        #: What an earlier conversation took in, and claude-mem may deliver again.
        self._expected = list(journal.work)

    async def start(self, worker_started_at: float) -> None:
        """Take what an earlier worker had queued, and pass over what was stored with no gate."""
        last = await self._calls.last_past(max(worker_started_at, self._attached_at))
        for row in await self._untaken(last):
            if row["observation_id"] is None:
                await self._take_row(row)
        self._journal.move_to(last)

    async def take(self, prompt: str) -> None:
        """Add a prompt to the journal, unless it is there already."""
        async with self._lock:
            if self._is_expected(prompt):
                return
            call = prompts.tool_call_in(prompt)
            if call is None:
                self._add(await self.leads_work(prompt))
                return
            row = await self._calls.match(call, self._journal.position)
            if row is None:
                self._add(await self._unrecorded_work(prompt, call))
                return
            for passed_over in await self._untaken(row["id"] - 1):
                await self._take_row(passed_over)
            await self._take_row(row, prompt)

    async def take_the_rest(self) -> None:
        """Before a last reply, which also confirms the messages that are still on their way."""
        async with self._lock:
            if newest := await self._calls.newest():
                for row in await self._untaken(newest["id"]):
                    await self._take_row(row)

    async def leads_work(self, prompt: str) -> Work:
        """A summary is always the lead's: claude-mem asks for none when a subagent stops."""
        context = attrs.evolve(self._session, created_at=datetime.now(UTC))
        if row := await self._calls.newest():
            project = await self._calls.project_at(row)
            context = attrs.evolve(context, project=project, cwd=row["cwd"])
        return Work(
            id=CLAIM_PREFIX + uuid4().hex,
            fingerprint=prompts.fingerprint(prompt),
            context=context,
            prompt=prompt,
            source={"prompt": prompt},
            touched=Evidence(),
            has_agent=True,
        )

    def _is_expected(self, prompt: str) -> bool:
        fingerprint = prompts.fingerprint(prompt)
        for work in self._expected:
            if work.fingerprint == fingerprint:
                self._expected.remove(work)
                return True
        return False

    def _add(self, work: Work) -> None:
        if all(work.id != each.id for each in self._journal.work):
            self._expected.clear()  # The queue keeps its order, so nothing old comes after this.
            self._journal.add(work)

    async def _untaken(self, last: int) -> list[sqlite3.Row]:
        return await self._calls.between(self._journal.position, last, self._attached_at)

    async def _take_row(self, row: sqlite3.Row, prompt: str | None = None) -> None:
        tool, given, output = row["tool_name"], row["tool_input"] or "", row["tool_response"] or ""
        if prompt is None:
            prompt = prompts.prompt_for(tool, row["cwd"], row["created_at"], given, output)
        context = attrs.evolve(
            self._session,
            project=await self._calls.project_at(row),
            scope=scope_of(row["agent_id"]),
            agent_id=row["agent_id"],
            agent_type=row["agent_type"],
            cwd=row["cwd"],
            created_at=datetime.fromtimestamp(row["created_at_epoch"] / 1000, UTC),
        )
        work = Work(
            id=CLAIM_PREFIX + row["tool_use_id"],
            fingerprint=prompts.fingerprint(prompt),
            context=context,
            prompt=prompt,
            has_agent=True,
        )
        self._add(_with_call(work, tool, given, output))
        self._journal.move_to(row["id"])

    async def _unrecorded_work(self, prompt: str, call: ToolCall) -> Work:
        work = await self.leads_work(prompt)
        context = attrs.evolve(work.context, cwd=call.cwd)
        where = {"project": context.project, "session": context.content_session_id}
        Log()("warning", "writegate.scope_unknown", claim_id=work.id, **where)
        work = attrs.evolve(work, context=context, has_agent=False)
        return _with_call(work, call.tool, call.input.text, call.output.text)


def _with_call(work: Work, tool: str, given_text: str | None, output_text: str | None) -> Work:
    """`touched` is what claude-mem will store. The evidence is unknown after a shell command."""
    given, output = _input_in(given_text), prompts.decoded(output_text)
    touched = evidence = None
    if given is not None:
        touched = evidence_of([(tool, given)])
        payload = {"tool_name": tool, "tool_input": given, "tool_response": output}
        evidence = pkgutil.resolve_name(_EVIDENCE_FROM)([payload])
    return attrs.evolve(
        work,
        context=attrs.evolve(work.context, evidence=evidence),
        touched=touched,
        # It is decoded, since a scrubber cannot see through escapes.
        source={"tool": tool, "input": given, "output": output},
    )


def _input_in(text: str | None) -> object:
    """The table cuts an input at 64 KiB. The path of a long file usually stands before the cut."""
    given = prompts.decoded(text)
    if given is None and (path := _FILE_PATH.search(text or "")):
        return prompts.decoded(f"{{{path[1]}}}")
    return given
