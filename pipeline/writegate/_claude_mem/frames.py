"""The lines of JSON between claude-mem and Claude Code, and what claude-mem makes of ours.

Any frame with text confirms every message that claude-mem has claimed, answered or not, unless the
text is one of the notices below.
"""

import json
import re
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any

Frame = dict[str, Any]

#: On this text claude-mem keeps its queue, and starts a new conversation at once.
RESTART_TEXT = "Prompt is too long"

#: On such a notice it keeps its queue, and waits for half an hour. These are some of the forms that
#: it knows. A notice with a tag is never passed on, since it could be read as a record.
_LIMIT_NOTICE = re.compile(
    r"[^<]*\b(?:you'?ve (?:hit|reached) your\b[^<]{0,40}\blimit|session limit"
    r"|out of (?:usage )?credits|(?:claude [^<]{0,9}usage|weekly) limit reached)\b[^<]*",
    re.IGNORECASE,
)
_LONGEST_NOTICE = 1000


def pause_text(reason: str, notice: str = "") -> str:
    """A text on which claude-mem keeps its queue until the session's next event."""
    if len(notice) <= _LONGEST_NOTICE and _LIMIT_NOTICE.fullmatch(notice):
        return notice
    return f"Connection error: writegate keeps the work ({reason})"


def said(text: str) -> Frame:
    message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
    return {"type": "assistant", "message": message, "parent_tool_use_id": None}


def asked(prompt: str, session: str) -> Frame:
    return {
        "type": "user",
        "message": {"role": "user", "content": prompt},
        "session_id": session,
        "parent_tool_use_id": None,
        "isSynthetic": True,
    }


def without_text(assistant: Frame) -> Frame:
    """claude-mem counts the tokens of such a frame, and confirms nothing."""
    return {**assistant, "message": {**assistant["message"], "content": []}}


def turn_ended(result: Frame) -> Frame:
    """A result that keeps its usage and cost, and has neither text nor error."""
    return {**result, "type": "result", "subtype": "success", "is_error": False, "result": ""}


def text_of(frame: Frame) -> str:
    content = frame["message"]["content"]
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block.get("type") == "text")


def decode(line: bytes) -> Frame:
    """A line that is no JSON object is a frame of no known type."""
    try:
        frame = json.loads(line.decode(errors="replace"))
    except ValueError:
        return {}
    if isinstance(frame, dict):
        return frame
    return {}


def encode(frame: Frame) -> bytes:
    return json.dumps(frame).encode() + b"\n"


async def lines(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """Each whole line, with its line end."""
    start: list[bytes] = []
    async for chunk in chunks:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield b"".join([*start, end, b"\n"])
            start = []
        start.append(rest)
