"""A small memory server on the real SDK. It saves its notes to notes.json."""

import json
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.types import ToolAnnotations
from pydantic import BaseModel

server = MCPServer("notes")
notes = {}


class Note(BaseModel):
    id: int
    user: str
    text: str


class Consent(BaseModel):
    agreed: bool


def save(user, text, note_id=None):
    note_id = note_id or max(notes, default=0) + 1
    notes[note_id] = Note(id=note_id, user=user, text=text)
    write_file()
    return note_id


def write_file():
    Path("notes.json").write_text(json.dumps([[n.user, n.text] for n in notes.values()]))


@server.tool()
async def remember(user: str, facts: list[str], ctx: Context) -> list[int]:
    await ctx.report_progress(1, 2)
    return [save(user, fact) for fact in facts]


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
async def revise(id: int, text: str) -> int:
    return save(notes[id].user, text, id)


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
async def forget(id: int) -> str:
    notes.pop(id, None)
    write_file()
    return "forgotten"


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
async def list_notes(user: str | None = None) -> list[Note]:
    return [note for note in notes.values() if user in (None, note.user)]


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
async def echo(query: str) -> str:
    return query


def ask_consent():
    return Elicit("May I keep this?", Consent)


@server.tool()
async def confide(user: str, fact: str, consent: Annotated[Consent, Resolve(ask_consent)]) -> int:
    return save(user, fact)


server.run()
