"""Varied, seeded replies with the shape and the vocabulary of real ones."""

import itertools
import random
import re
from collections import Counter
from pydoc_data.topics import topics
from xml.sax.saxutils import escape

from writegate import Batch, Observation

# Python's own manual supplies technical English with natural word frequencies.
_COUNTS = Counter(re.findall(r"\b[a-z]{2,14}\b", " ".join(topics.values()).lower()))
_WORDS, _WEIGHTS = list(_COUNTS), list(itertools.accumulate(n**0.8 for n in _COUNTS.values()))
_TYPES = ("bugfix", "feature", "refactor", "change", "discovery", "decision")
_CONCEPTS = ("how-it-works", "what-changed", "gotcha", "pattern", "trade-off", "why-it-exists")


def batches(count, seed=0, observations=3):
    rng = random.Random(seed)
    return [Batch(_observation(rng) for _ in range(observations)) for _ in range(count)]


def _observation(rng):
    def path():
        return f"src/{rng.choice(_WORDS[:40])}/{rng.choice(_WORDS[:300])}.py"

    def sentence(length):
        words = rng.choices(_WORDS, cum_weights=_WEIGHTS, k=length)
        specifics = (path(), str(rng.randrange(500)), f"{words[0]}_{words[1]}()", "—", "->")
        if rng.random() < 0.5:
            words[rng.randrange(2, length)] = rng.choice(specifics)
        return " ".join(words).capitalize()

    return Observation(
        type=rng.choice(_TYPES),
        title=sentence(7),
        subtitle=sentence(12),
        facts=[sentence(11) for _ in range(3)],
        narrative=". ".join(sentence(14) for _ in range(3)) + ".",
        concepts=rng.sample(_CONCEPTS, 2),
        files_read=[path()],
        files_modified=[path()],
    )


def render(batch):
    def text(name, value):
        return f"  <{name}>{escape(value).replace('&gt;', '>')}</{name}>\n"

    def items(name, item, values):
        return f"  <{name}>\n{''.join('  ' + text(item, v) for v in values)}  </{name}>\n"

    return "\n".join(
        f"<observation>\n{text('type', o.type)}{text('title', o.title)}"
        f"{text('subtitle', o.subtitle)}{items('facts', 'fact', o.facts)}"
        f"{text('narrative', o.narrative)}{items('concepts', 'concept', o.concepts)}"
        f"{items('files_read', 'file', o.files_read)}"
        f"{items('files_modified', 'file', o.files_modified)}</observation>"
        for o in batch.observations
    )
