"""Tell by its words how much of a text a stage has kept."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from writegate._records import Observation

#: Thai, Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"
#: Left to be compiled on first use: such wide ranges would slow the import.
_WORD = rf"[^\W{_UNSPACED}]+|[{_UNSPACED}]"

#: A text of which no more than this share is left cannot be recognised.
UNRECOGNISED = 0.5


def texts_of(o: Observation) -> list[str]:
    fields = [o.title, o.subtitle, o.narrative, *o.facts, *o.files_read, *o.files_modified]
    return [str(text) for text in fields if text]


def words_of(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in re.findall(_WORD, text.casefold())}


def words_in(observations: Iterable[Observation]) -> set[str]:
    return words_of(text for each in observations for text in texts_of(each))


def share(words: set[str], remaining: set[str]) -> float:
    return len(words & remaining) / max(len(words), 1)


def own_words(texts: Sequence[set[str]]) -> list[set[str]]:
    """For each text, the words that no other has: "1" tells "step 1" from "step 2"."""
    holders = Counter(word for words in texts for word in words)
    return [{word for word in words if holders[word] == 1} for words in texts]


def own_shares(texts: Sequence[set[str]], remaining: set[str]) -> list[float]:
    """For each text, the share of its own words that remain, or of all if it has none."""
    pairs = zip(own_words(texts), texts, strict=True)
    return [share(own or words, remaining) for own, words in pairs]
