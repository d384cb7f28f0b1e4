"""Gate a change to a memory file whole, and turn the result back into a fragment.

A tool's edit is a fragment, and a secret may lie across its border. So an adapter works out the
file that the edit would leave, and shows the gate that.
"""

import re
from collections.abc import Mapping
from os.path import commonprefix
from typing import NamedTuple

from writegate import Decision, Gate

#: Changed lines are quoted to the model up to so many characters. Claude Code cuts at 10,000.
_LONGEST_QUOTE = 4000
_FRONT_MATTER = re.compile(r"---\r?\n.*?\n---\r?\n", re.DOTALL)
#: A line of front matter that labels the note itself, as in `name: deploys`, and not its subject.
_LABEL = re.compile(
    r"\s*(?:name|description|metadata|type|node_type|originSessionId|date|created|modified):"
)
#: A text of fewer words, such as "Is a vegetarian", needs its labels to say whom it is about.
_FULL_STATEMENT = 6


class Refusal(Exception):
    """The change must not be made. The message is for the model."""


class Replacement(NamedTuple):
    old: str
    new: str


class FileChange(NamedTuple):
    """A file as it is, or None if it is new, and as the model wants it."""

    name: str
    before: str | None
    wanted: str

    def existing(self, files: Mapping[str, str]) -> dict[str, str]:
        """What the gate is to compare with, given the folder's files."""
        items = {name: self._comparable(text) for name, text in files.items() if name != self.name}
        if self.before is not None:
            items[self.name] = self.before
        return items

    def allowed(self, decision: Decision) -> str:
        """The text that may be written.

        Raises:
            Refusal: There is none.
        """
        if self.name in decision.refused:
            raise Refusal(f"{decision.message} Nothing was changed.")
        text: str = decision.changes[self.name]
        if text != self.wanted and text == self.before:
            raise Refusal(
                f"Nothing was changed: {self.name} is already as it would be once the gate has "
                "redacted or dropped what it does not allow."
            )
        return text

    def account(self, decision: Decision) -> str:
        """What the model must know for its next edit to match; empty if there is nothing."""
        lines = []
        if decision.message:
            lines.append(decision.message)
        if decision.changes[self.name] != self.wanted:
            lines.append(_differences(self.wanted, decision.changes[self.name]))
        for flag in decision.flags.get(self.name, ()):
            remark = ": ".join(filter(None, [flag.code, flag.detail]))
            lines.append(f"The text was stored, and flagged as {remark}.")
        if not lines:
            return ""
        # A hook answers before the tool runs, and some tools return their errors as results.
        return "\n".join(["From writegate, unless the tool reported an error:", *lines])

    def _comparable(self, other: str) -> str:
        """A note that repeats another has its own name and date, which must not hide the repeat."""
        front_matter, body = _split_note(self.wanted)
        other_front_matter, other_body = _split_note(other)
        words = _words(body)
        if len(words) < _FULL_STATEMENT or words != _words(other_body):
            return other
        if _subject(front_matter) != _subject(other_front_matter):
            return other
        return front_matter + other_body


def check_name(gate: Gate, name: str) -> None:
    """The gate leaves keys alone, but a model chooses a file's name, and the name is stored."""
    clean = gate.scrub(name)
    if clean != name:
        raise Refusal(f"Nothing was changed: the name {clean} holds a secret; choose another.")


def replace(text: str, old: str, new: str, *, everywhere: bool = False) -> str:
    """Apply a fragment that must match verbatim, and only once unless it is for `everywhere`."""
    count = text.count(old)
    if count == 0:
        raise Refusal(
            "Nothing was changed: the text to replace was not found. The file may hold a redacted "
            "form of what you wrote; read it, and copy the text exactly."
        )
    if count > 1 and not everywhere:
        raise Refusal(
            f"Nothing was changed: the text to replace has {count} occurrences; "
            "give more of the text around it, so that it is unique."
        )
    return text.replace(old, new)


def replacement(before: str, after: str) -> Replacement:
    """One replacement of whole lines that turns `before` into `after`, and matches only once.

    Neither side is empty unless the whole file is, since tools give an empty side other meanings.
    """
    head = _shared_start(before, after)
    tail = _shared_start(before[head:][::-1], after[head:][::-1])
    margin = 0
    while True:
        start = before.rfind("\n", 0, max(head - margin, 0)) + 1
        end = before.find("\n", len(before) - tail + margin)
        if end < 0:
            end = len(before)
        old = before[start:end]
        new = after[start : end + len(after) - len(before)]
        is_unique = before.find(old) == start and before.find(old, start + 1) < 0
        if old == before or (old and new and is_unique):
            return Replacement(old, new)
        margin = margin * 2 + 1


def _shared_start(one: str, other: str) -> int:
    return len(commonprefix([one, other]))  # noqa: RUF071


def _differences(wanted: str, stored: str) -> str:
    sent = set(wanted.split("\n"))
    numbered = enumerate(stored.split("\n"), 1)
    quote = "\n".join(f"{number}\t{line}" for number, line in numbered if line not in sent)
    has_lost_lines = stored.count("\n") != wanted.count("\n")
    if not quote or len(quote) > _LONGEST_QUOTE:
        return "The file differs from what you sent. Read it before you edit it again."
    if has_lost_lines:
        return (
            f"Read the file before you edit it again. Its lines have moved, and now hold:\n{quote}"
        )
    return f"These lines differ from what you sent. Match them in your next edit:\n{quote}"


def _split_note(text: str) -> tuple[str, str]:
    found = _FRONT_MATTER.match(text)
    if found is None:
        return "", text
    return found[0], text[found.end() :]


def _subject(front_matter: str) -> list[str]:
    """The lines besides its labels, such as `person: Ann`."""
    lines = front_matter.splitlines()[1:-1]
    return [line for line in lines if not _LABEL.match(line)]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
