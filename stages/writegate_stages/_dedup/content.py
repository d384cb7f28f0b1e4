"""Decide whether a later record adds anything to an earlier one.

The question is one-sided: a shorter retelling repeats a longer record, but not the other way
round. Most of the later record's terms must be known already, and a guard refuses the match
whenever one of the few new ones is of a kind that changes the meaning.
"""

import json
import re
import unicodedata
from hashlib import blake2b
from itertools import pairwise
from typing import Any

from writegate import Observation
from writegate_stages._dedup.words import NAME, NEGATION, STATUS, VALUE, Terms, opposite

_CLOSING = " .!?;:,…。！？；：，、．।؟۔"
_DOTTED_PATH = ("/.", "/..", "/...", " ..")
_UNSPACED = re.compile("[\u3000-\u9fff]")
_SPACE_IN_UNSPACED = re.compile(r" (?=[\u3000-\u9fff])|(?<=[\u3000-\u9fff]) ")
#: A version, a hash, an id or a long number, as opposed to a small count.
_IDENTIFIER = re.compile(rf"{VALUE}(?!\d{{1,3}}$).*")
_MOVE = re.compile(r"from (\S{1,100}) to (\S{1,100})")
_MAX_TEXT = 20_000
#: Up to this many terms, a record is a short fact rather than a whole observation.
SHORT = 25


def exact_key(o: Observation) -> str:
    """Stores keep this key, so its rules can never change."""
    texts = [o.type or "", o.title or "", o.subtitle or "", o.narrative or ""]
    for items in (o.facts, *map(_in_order, (o.concepts, o.files_read, o.files_modified))):
        texts += ["\1", *items]
    text = " ".join("\0".join(texts).casefold().split())
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        if _UNSPACED.search(text):
            text = _SPACE_IN_UNSPACED.sub("", text)
    fields = [
        field.strip() if field.endswith(_DOTTED_PATH) else field.rstrip(_CLOSING).lstrip()
        for field in text.split("\0")
    ]
    if not any(field.strip("\1") for field in fields[1:]):
        fields.append(json.dumps(dict(o.metadata), sort_keys=True, default=str))
    return blake2b("\0".join(fields).encode("utf-8", "surrogatepass"), digest_size=16).hexdigest()


def _in_order(items: tuple[str, ...]) -> list[str]:
    return sorted(items, key=str.casefold)


class Content:
    """What a record says. Tuples, since thousands of these are kept and sets are large."""

    def __init__(self, o: Observation, terms: Terms) -> None:
        self.key = exact_key(o)
        parts = (o.title or "", "\n".join([o.subtitle or "", *o.facts]), o.narrative or "")
        title, stated, narrative = (terms.of(part[:_MAX_TEXT]) for part in parts)
        self.title = title
        #: All the terms in order, each of them once, and those that state something. Where there
        #: are facts, the narrative mostly retells them in other words.
        self.said = title + stated + narrative
        self.known = tuple(set(self.said))
        self.claims = tuple(set(title + stated)) if o.facts else self.known
        self.facts, self.edits = o.facts, o.files_modified
        whole = "\n".join(parts)
        self.moves = tuple((terms[a], terms[b]) for a, b in _MOVE.findall(whole[:_MAX_TEXT]))
        #: What an embedder is given; only short facts have it.
        self.text = whole.strip()[:1000] if 0 < len(self.known) <= SHORT else None
        self.vector: Any = None
        if len(whole) > _MAX_TEXT:  # it was not read to its end, so it may add anything
            self.claims = ()

    @property
    def allowance(self) -> int:
        """How many new terms may be mere rewording: a quarter, and none in a few words."""
        return max(0, min(len(self.claims) // 4, (len(self.claims) - 6) // 3))

    def is_covered_by(self, earlier: "Content", terms: Terms) -> bool:
        new = set(self.claims).difference(earlier.known)
        if len(new) > self.allowance:
            return False
        known = set(earlier.known)
        if 2 * len(known.intersection(self.known)) < len(self.known):
            return False
        facts = [set(terms.of(fact)) for fact in self.facts]
        if any(2 * len(fact - known) > len(fact) for fact in facts):
            return False
        # A new word in the title that the facts take up is a new subject, not a synonym.
        if any(term in fact for term in new.intersection(self.title) for fact in facts):
            return False
        return not self.contradicts(earlier)

    def contradicts(self, earlier: "Content") -> bool:
        """The guard: whether the two differ in a value, a name, a status or a negation."""
        new, gone = set(self.known) - set(earlier.known), set(earlier.known) - set(self.known)
        specific = {term for term in new if term[0] in (VALUE, NAME)}
        if any(term in self.title or self.text or _IDENTIFIER.fullmatch(term) for term in specific):
            return True
        replaced = {term for term in gone if term[0] in (VALUE, NAME)}
        if _neighbours(self.said, specific) & _neighbours(earlier.said, replaced):
            return True
        # "port 80, workers 4" and "port 4, workers 80" have the same terms.
        then = _values_after(earlier.said)
        for word, values in _values_after(self.said).items():
            if word in then and len(values) == len(then[word]) == 1 and values != then[word]:
                [a], [b] = values, then[word]
                if a[0] == b[0] == VALUE or (a[0] == STATUS and opposite(a) == b):
                    return True
        if any(term[0] == STATUS and opposite(term) in gone for term in new):
            return True
        mine, theirs = set(self.title) - set(earlier.title), set(earlier.title) - set(self.title)
        if any(term[0] == STATUS and opposite(term) in theirs for term in mine):
            return True
        if all(any(term[0] in (VALUE, NAME) for term in side) for side in (mine, theirs)):
            return True
        if (_negated(self.said) ^ _negated(earlier.said)).intersection(self.claims):
            return True
        if self.text and earlier.text and NEGATION in new | gone:
            return True
        reversed_move = any((b, a) in earlier.moves for a, b in self.moves if a != b)
        return reversed_move or not set(self.edits) <= set(earlier.edits)


def _neighbours(said: tuple[str, ...], of: set[str]) -> set[tuple[str, str, str]]:
    """The places of these terms: their kind, and the term before or after them."""
    places = {(b[0], "after", a) for a, b in pairwise(said) if b in of}
    return places | {(a[0], "before", b) for a, b in pairwise(said) if a in of}


def _values_after(said: tuple[str, ...]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for word, term in pairwise(said):
        if term[0] in (VALUE, STATUS) and word[0] not in (VALUE, STATUS):
            found.setdefault(word, set()).add(term)
    return found


def _negated(said: tuple[str, ...]) -> set[str]:
    return {after for term, after in pairwise(said) if term == NEGATION}
