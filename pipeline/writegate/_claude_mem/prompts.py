"""The tool call that a prompt of claude-mem's describes."""

import json
import re

import attrs

from writegate._records import digest

#: Longer inputs and outputs reach the prompt condensed by a model, or with their middle cut out.
_LONGEST_FIELD = 16_000

# The two fields are JSON, which has no raw line end inside a string. So what a tool printed cannot
# pass for these tags.
_TOOL_CALL = re.compile(
    r"<observed_from_primary_session>\n"
    r"  <what_happened>(?P<tool>.*)</what_happened>\n"
    r"  <occurred_at>.*</occurred_at>\n"
    r"(?:  <working_directory>(?P<cwd>(?s:.*?))</working_directory>\n)?"
    r"  <parameters>(?P<input>(?s:.*?))</parameters>\n"
    r"  <outcome>(?P<output>(?s:.*?))</outcome>\n"
    r"</observed_from_primary_session>"
)
_SHORTENED = re.compile(
    r'(?:\A"<condensed|\n\.\.\. <elided chars="\d+") original_size_chars=\\?"(\d+)'
)
#: How claude-mem's table ends a field of more than 64 KiB.
_CUT = re.compile(r"…\[truncated: (\d+) bytes\]\Z")


@attrs.frozen
class Field:
    """A call's input or output, as far as a prompt shows it."""

    #: Its JSON text, if that is shown whole.
    text: str | None = None
    #: Otherwise the length that it had, if that is given.
    length: int | None = None

    def matches(self, stored: str) -> bool:
        """Whether this can be what claude-mem's table holds."""
        if self.text is not None:
            return self.text == stored
        if self.length is None:
            return _length_in_prompt(stored) > _LONGEST_FIELD
        cut = _CUT.search(stored)
        if cut is None:
            return self.length == _length_in_prompt(stored)
        kept = stored[: cut.start()]
        lost_bytes = int(cut[1]) - len(kept.encode())
        lost_length = self.length - _length_in_prompt(kept)
        # Three bytes can be one character, and one byte can be two once it is escaped.
        return lost_bytes // 3 <= lost_length <= lost_bytes * 2


@attrs.frozen
class ToolCall:
    tool: str
    cwd: str | None
    input: Field
    output: Field


def tool_call_in(prompt: str) -> ToolCall | None:
    """None for the prompt that opens a conversation, and for one that asks for a summary."""
    found = _TOOL_CALL.match(prompt)
    if found is None:
        return None
    return ToolCall(found["tool"], found["cwd"], _field(found["input"]), _field(found["output"]))


def prompt_for(tool: str, cwd: str | None, when: str, given: str, output: str) -> str:
    """A prompt in claude-mem's form, for a call that it has on record and will not deliver."""
    lines = [
        "<observed_from_primary_session>",
        f"  <what_happened>{tool}</what_happened>",
        f"  <occurred_at>{when}</occurred_at>",
    ]
    if cwd:
        lines.append(f"  <working_directory>{cwd}</working_directory>")
    lines += [
        f"  <parameters>{_shown(given)}</parameters>",
        f"  <outcome>{_shown(output)}</outcome>",
        "</observed_from_primary_session>",
    ]
    return "\n".join(lines)


def fingerprint(prompt: str) -> str:
    """The same for each delivery of a message, though its time and any condensed text differ."""
    call = tool_call_in(prompt)
    if call is None:
        return digest("prompt", prompt)
    return digest("call", json.dumps(attrs.astuple(call)))


def decoded(text: str | None) -> object:
    """The data in JSON text, or None if it is none, as when it was cut."""
    try:
        return json.loads(text or "")
    except (ValueError, RecursionError):
        return None


def _field(shown: str) -> Field:
    if shortened := _SHORTENED.search(shown):
        return Field(length=int(shortened[1]))
    text = decoded(shown)
    if isinstance(text, str):
        return Field(text)
    return Field()  # the output of a long edit, which claude-mem sums up by itself


def _shown(stored: str) -> str:
    quoted = json.dumps(stored, ensure_ascii=False)
    length = _length_in_prompt(stored)
    if length <= _LONGEST_FIELD:
        return quoted
    start = quoted[: _LONGEST_FIELD // 2]
    mark = f'<elided chars="{length - len(start)}" original_size_chars="{length}" />'
    return f"{start}\n... {mark}"


def _length_in_prompt(stored: str) -> int:
    """It is quoted once more, and JavaScript counts in units of UTF-16."""
    return len(json.dumps(stored, ensure_ascii=False).encode("utf-16-le")) // 2
