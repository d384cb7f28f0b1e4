"""Mark the words in which two records differ."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

import attrs

from writegate._audit.memory import Record

#: A word, a character of a script without spaces, or any other single sign.
_TOKEN = re.compile(r"[\u3000-\u9fff]|[^\W\u3000-\u9fff]+|\S")
#: Comparing takes quadratic time.
_MAX_TEXT = 5000
_WORDS_KEPT = 4
_HIDDEN_FIELDS = ("metadata", "flags", "_keys")


class Piece(NamedTuple):
    text: str
    differs: bool


class Comparison(NamedTuple):
    field: str
    earlier: list[Piece]
    later: list[Piece]

    @property
    def differs(self) -> bool:
        return any(piece.differs for piece in (*self.earlier, *self.later))


def compare(earlier: Record | None, later: Record | None) -> list[Comparison]:
    """Each field that either record has, side by side."""
    old = _fields(earlier)
    new = _fields(later)
    return [
        Comparison(name, *_marked(old.get(name, ""), new.get(name, "")))
        for name in old | new
        if old.get(name) or new.get(name)
    ]


def abridged(pieces: list[Piece]) -> list[Piece]:
    """Only the ends of each long run of words that both sides have."""
    result = []
    for piece in pieces:
        words = list(re.finditer(r"\S+", piece.text))
        if not piece.differs and len(words) > 3 * _WORDS_KEPT:
            start = piece.text[: words[_WORDS_KEPT - 1].end()]
            end = piece.text[words[-_WORDS_KEPT].start() :]
            piece = Piece(f"{start} […] {end}", differs=False)
        result.append(piece)
    return result


def _fields(record: Record | None) -> dict[str, str]:
    if record is None:
        return {}
    texts = {}
    for name, value in attrs.asdict(record, recurse=False).items():
        if name in _HIDDEN_FIELDS:
            continue
        text = value or ""
        if name == "facts":
            text = "\n".join(f"• {fact}" for fact in value)
        elif isinstance(value, tuple):
            text = ", ".join(value)
        if len(text) > _MAX_TEXT:
            text = f"{text[:_MAX_TEXT]}… ({len(text) - _MAX_TEXT} more characters)"
        texts[name] = text
    return texts


def _marked(old: str, new: str) -> tuple[list[Piece], list[Piece]]:
    old_tokens = list(_TOKEN.finditer(old))
    new_tokens = list(_TOKEN.finditer(new))
    words = [[token[0].casefold() for token in tokens] for tokens in (old_tokens, new_tokens)]
    steps = SequenceMatcher(None, words[0], words[1], autojunk=False).get_opcodes()
    changed = [step for step in steps if step[0] != "equal"]
    old_runs = [old_tokens[start:end] for _, start, end, _, _ in changed]
    new_runs = [new_tokens[start:end] for _, _, _, start, end in changed]
    return _pieces(old, old_runs), _pieces(new, new_runs)


def _pieces(text: str, runs: list[list[re.Match[str]]]) -> list[Piece]:
    pieces = []
    at = 0
    for run in filter(None, runs):
        start = run[0].start()
        pieces.append(Piece(text[at:start], differs=False))
        at = run[-1].end()
        pieces.append(Piece(text[start:at], differs=True))
    return [*pieces, Piece(text[at:], differs=False)]
