"""What an observation says, in the compact form that a window keeps."""

import re
from typing import Any

from writegate import Observation
from writegate_stages._dedup.exact_key import exact_key, metadata_key
from writegate_stages._dedup.words import Terms

_MOVE = re.compile(r"from (\S{1,100}) to (\S{1,100})")
_MAX_TEXT = 20_000
#: Up to this many terms, a record is a short fact rather than a whole observation.
SHORT = 25


class Content:
    """What a record says. Tuples, since thousands of these are kept and sets are large."""

    def __init__(self, o: Observation, terms: Terms, *, with_metadata: bool = False) -> None:
        #: For a host's value: a digest of all but its text, such as whom it is about.
        self.rest = ""
        if with_metadata:
            self.rest = metadata_key(o)
        self.key = exact_key(o) + self.rest
        parts = (o.title or "", "\n".join([o.subtitle or "", *o.facts]), o.narrative or "")
        title, stated, narrative = (terms.of(part[:_MAX_TEXT]) for part in parts)
        self.title = title
        #: All the terms in order, each of them once, and those that state something. Where there
        #: are facts, the narrative mostly retells them in other words.
        self.said = title + stated + narrative
        claimed = set(title + stated)
        self.known = tuple(claimed.union(narrative))
        self.claims = tuple(claimed) if o.facts else self.known
        self.edits = o.files_modified
        whole = "\n".join(parts)
        self.has_text = not whole.isspace()
        moves = _MOVE.findall(whole[:_MAX_TEXT])
        self.moves = tuple((terms.of_token(a), terms.of_token(b)) for a, b in moves)
        #: What an embedder is given; only short facts have it.
        self.text = whole.strip()[:1000] if 0 < len(self.known) <= SHORT else None
        self.vector: Any = None
        if len(whole) > _MAX_TEXT:  # it was not read to its end, so it may add anything
            self.claims = ()

    @property
    def allowance(self) -> int:
        """How many new terms may be mere rewording: a quarter, and none in a few words."""
        return max(0, min(len(self.claims) // 4, (len(self.claims) - 6) // 3))
