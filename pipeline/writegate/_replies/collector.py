"""Collect the blocks of one reply, and decide which of them are memories.

The readers of each layout only find fields. The rules for their content are all here.
"""

import re
from typing import Any

import attrs

from writegate._records import Batch, Observation, Summary

TEXT_FIELDS = ("type", "title", "subtitle", "narrative")
LIST_FIELDS = ("facts", "concepts", "files_read", "files_modified")
SUMMARY_FIELDS = tuple(field.name for field in attrs.fields(Summary))
#: The tags in which the prompt shows the model its input.
WRAPPER_FIELDS = frozenset(
    {"what_happened", "occurred_at", "parameters", "outcome", "working_directory"}
    | {"user_request", "requested_at", "observed_from_primary_session"}
)

Fields = dict[str, Any]
Loose = list[tuple[str, str]]

# The template is translated for other languages, but its labels and its type menu are not.
_PLACEHOLDER = re.compile(
    r"\[\s*\*\*\w+\*\*.*\]|\[[\w\s-]+\|[\w\s|-]+\]|\[path/to/[\w/]*\]|\[knowledge-type-category\]"
    r"|\[concise, self-contained statement.*\]|\.\.\.|…"
    r"|(?:\[|\{\{? ?)(?:type|title|subtitle|narrative|fact|concept|file) ?(?:\]|\}\}?)",
    re.IGNORECASE | re.DOTALL,
)
_BRACKETED_PHRASE = re.compile(r"\[(?=.*(?:[^\W\d] [^\W\d]|[^\x00-\x7f]))[^\[\]]*\]", re.DOTALL)
_NOTHING = re.compile(
    r"\W*(?:none|n/a|null|skip(?:ped|ping)?|nothing(?: \w+){0,3}"
    r"|no (?:new )?observations?.{0,40})\W*",
    re.IGNORECASE,
)
_LABELLED = re.compile(
    r"^[-* ]*(type|title|subtitle|narrative)\**:\** *(.+)\n?", re.I | re.MULTILINE
)
#: A scrubber sees one field at a time, so a span that it must remove is never split.
_UNSPLIT = re.compile(r"<private|-----BEGIN", re.IGNORECASE)
_TITLE_TAGS = ("headline", "heading", "subject", "topic", "name", "summary")
_MAX_TITLE = 120


class TooMany(Exception):
    pass


class TooDeep(Exception):
    pass


class Collector:
    def __init__(self, max_observations: int, *, whole: bool) -> None:
        #: Whether the provider says that the model finished its reply.
        self.whole = whole
        self._max_observations = max_observations
        self._observations: list[Observation] = []
        self._summary: Summary | None = None
        self._summary_text = ""
        self._repairs: dict[str, None] = {}
        self._unread: list[str] = []
        self.cut_off = False
        self.skipped = False
        #: Whether there is anything but white space, fences, comments and reasoning.
        self.has_text = False

    def batch(self) -> Batch | None:
        if not self._observations and not self._summary:
            return None
        unread = "\n".join(self._unread) or None
        return Batch(self._observations, self._summary, repairs=self._repairs, unread=unread)

    def repair(self, code: str) -> None:
        self._repairs[code] = None

    def set_aside(self, code: str, text: str) -> None:
        """Keep text that makes no record, for the ledger."""
        self.repair(code)
        self._unread.append(text.strip())

    def tail(self, text: str) -> None:
        self.cut_off = True
        self.set_aside("truncated_tail", text)

    def observation(self, fields: Fields, text: str, loose: Loose, may_echo: bool = True) -> None:
        """Take one block: its known `fields`, and `loose` text with the tag that it stood in."""
        self.has_text = True
        kind = fields.get("type")
        if kind and kind.lower() == "skip":
            self.skipped = True
            return
        echoed = may_echo and _strip_placeholders(fields)
        if loose:
            loose, wrapped = _unwrapped(loose, fields)
            echoed = echoed or wrapped
            if loose:
                self.repair("salvaged")
                _salvage(fields, loose)
        if echoed:
            self.repair("echo_removed")
        if not (fields.get("title") or fields.get("narrative") or fields.get("facts")):
            if not echoed and any(fields.values()):
                self.set_aside("block_ignored", text)
            return
        concepts, repeat = fields.get("concepts", ()), (fields.get("type") or ":").lower()
        if ":" in (joined := " ".join(concepts).lower()) or repeat in joined:
            cut = [concept.partition(":")[0].rstrip() for concept in concepts]
            fields["concepts"] = [each for each in cut if each and each.lower() != repeat]
        if len(self._observations) == self._max_observations:
            raise TooMany
        self._observations.append(Observation(**fields))

    def summary(self, fields: Fields, text: str, loose: Loose) -> None:
        self.has_text = True
        echoed = _strip_placeholders(fields)
        loose, wrapped = _unwrapped(loose, fields)
        if echoed or wrapped:
            self.repair("echo_removed")
        if loose:
            self.repair("salvaged")
            fields["notes"] = _paragraphs(fields.get("notes"), *(body for _, body in loose))
        if not any(fields.values()):
            return
        if self._summary:
            self.set_aside("block_ignored", self._summary_text)
        self._summary, self._summary_text = Summary(**fields), text


def _strip_placeholders(fields: Fields) -> bool:
    """Remove the values that the model copied from the template; tell whether there were any.

    A phrase in brackets may be a real value. It counts as a placeholder only beside a certain
    one, or where the block says nothing else.
    """
    listed = {n: v if isinstance(v, list) else [v] for n, v in fields.items() if v}
    listed.pop("metadata", None)
    values = [value for group in listed.values() for value in group]
    suspects = {value for value in values if value[0] in "[{.…" and len(value) < 300}
    if not suspects:
        return False
    echoes = {value for value in suspects if _PLACEHOLDER.fullmatch(value)}
    phrases = {value for value in suspects if _BRACKETED_PHRASE.fullmatch(value)}
    if echoes - {"...", "…"} or (echoes | phrases).issuperset(set(values) - {fields.get("type")}):
        echoes |= phrases
    for name, group in listed.items():
        kept = [value for value in group if value not in echoes]
        fields[name] = kept if name in LIST_FIELDS else next(iter(kept), None)
    return bool(echoes)


def _unwrapped(loose: Loose, fields: Fields) -> tuple[Loose, bool]:
    """Separate text of the model's own from an echo of its input."""
    tags = {tag for tag, _ in loose}
    own = [(t, body) for t, body in loose if t not in WRAPPER_FIELDS and _says_something(body)]
    has_fields = any(value for name, value in fields.items() if name != "type")
    if tags & WRAPPER_FIELDS == {"outcome"} and (own or has_fields):
        # Beside a real account, <outcome> alone is a tag that the model made up.
        return [(tag, body) for tag, body in loose if _says_something(body)], False
    if tags & WRAPPER_FIELDS:
        return (own if has_fields else []), True
    return own, False


def _says_something(text: str) -> bool:
    filler = len(text) < 300 and (_PLACEHOLDER.fullmatch(text) or _NOTHING.fullmatch(text))
    return not filler and bool(re.search(r"\w", text))


def _salvage(fields: Fields, loose: Loose) -> None:
    bodies = [body for _, body in loose]
    labelled = {name.lower(): value.strip() for name, value in _LABELLED.findall(bodies[0])}
    if (
        "title" in labelled
        and not any(map(fields.get, labelled))
        and not _UNSPLIT.search(bodies[0])
    ):
        fields.update(labelled)
        bodies[0] = _LABELLED.sub("", bodies[0], len(labelled)).strip()
    if not fields.get("title"):
        named = [at for at, (tag, _) in enumerate(loose) if tag in _TITLE_TAGS]
        phrases = [at for at, body in enumerate(bodies) if " " in body]
        at = (named or phrases or [0])[0]
        if not _UNSPLIT.search(bodies[at]):
            line, _, rest = bodies[at].partition("\n")
            title = re.sub(r"^(#+|[-*]) +", "", line.strip())
            if len(title) <= _MAX_TITLE:
                fields["title"], bodies[at] = title, rest.strip()
            elif " " in title[:_MAX_TITLE]:
                fields["title"] = title[:_MAX_TITLE].rpartition(" ")[0] + "…"
    fields["narrative"] = _paragraphs(fields.get("narrative"), *bodies)


def _paragraphs(*texts: str | None) -> str | None:
    return "\n\n".join(filter(None, texts)) or None
