"""Find the facts and fields that a stage has taken out of the records that it kept."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import attrs

from writegate._drops.words import UNRECOGNISED, own_shares, own_words, share, words_in, words_of
from writegate._records import Observation, Summary, part_of
from writegate._scrubbing import Scrubber, scrubbed

_TEXT_FIELDS = ("title", "subtitle", "narrative")


class _Fact(NamedTuple):
    holder: Observation
    position: int
    text: str


def lost_parts(
    edited: list[Observation], new: list[Observation], scrub: Scrubber | None
) -> list[Observation]:
    """For each edited observation that has lost something, one that holds what it has lost."""
    edit = _Edit(edited, new)
    facts = defaultdict(list)
    for fact in edit.lost_facts(scrub):
        facts[id(fact.holder)].append(fact.text)
    parts = []
    for each in edited:
        fields = edit.emptied_fields(each)
        if fields or facts[id(each)]:
            parts.append(part_of(each, facts=facts[id(each)], **fields))
    return parts


def lost_of_summary(before: Summary, after: Summary | None) -> Summary | None:
    """The fields that a stage has emptied, unless their words live on in the others."""
    if after is before:
        return None
    kept = attrs.asdict(after or Summary())
    remaining = words_of(filter(None, kept.values()))
    lost = {}
    for name, text in attrs.asdict(before).items():
        if text and not kept[name] and share(words_of([str(text)]), remaining) < 1:
            lost[name] = text
    if not lost:
        return None
    return Summary(**lost)


class _Heirs:
    """The new observations that an old one may have become."""

    def __init__(self, observations: Iterable[Observation]) -> None:
        self.observations = list(observations)

    @cached_property
    def filled_fields(self) -> set[str]:
        return {name for o in self.observations for name in _TEXT_FIELDS if getattr(o, name)}

    @cached_property
    def words_by_position(self) -> dict[int, set[str]]:
        words: dict[int, set[str]] = defaultdict(set)
        for each in self.observations:
            for position, fact in enumerate(each.facts):
                words[position] |= words_of([fact])
        return words

    def positions_of(self, words: set[str]) -> list[int]:
        """Where among the facts most of these words stand together."""
        found = Counter(at for word in words for at in self._positions_by_word.get(word, ()))
        return [at for at, count in found.items() if count / len(words) > UNRECOGNISED]

    @cached_property
    def _positions_by_word(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, words in self.words_by_position.items():
            for word in words:
                positions[word].append(position)
        return positions


class _Edit:
    def __init__(self, edited: list[Observation], new: list[Observation]) -> None:
        self._edited = edited
        self._new = new
        # `attrs.evolve` hands the very same metadata object on, which shows descent.
        children = defaultdict(list)
        for each in new:
            children[id(each.metadata)].append(each)
        self._children = {parent: _Heirs(found) for parent, found in children.items()}
        self._all_new = _Heirs(new)

    def emptied_fields(self, old: Observation) -> dict[str, Any]:
        """Those that have no text any more, unless their words live on in another."""
        emptied = {}
        for name in _TEXT_FIELDS:
            text = getattr(old, name)
            if not text or name in self._heirs_of(old).filled_fields:
                continue
            if share(words_of([str(text)]), self._remaining) < 1:
                emptied[name] = text
        return emptied

    def lost_facts(self, scrub: Scrubber | None) -> list[_Fact]:
        """As many facts as there are fewer, and any other of which nothing can be found."""
        facts = [_Fact(o, *numbered) for o in self._edited for numbered in enumerate(o.facts)]
        kept = {fact for each in self._new for fact in each.facts}
        changed = [at for at, fact in enumerate(facts) if fact.text not in kept]
        if changed and scrub:
            changed = _without_scrubbed(changed, facts, kept, scrub)
        if not changed:
            return []
        words = [words_of([str(fact.text)]) for fact in facts]
        shares = own_shares(words, self._remaining)
        missing = sorted((at for at in changed if shares[at] < 1), key=shares.__getitem__)
        lost = set(missing[: self._shortfall()])
        old_words = set().union(*words)
        partly_kept = {id(fact.holder) for fact in facts if fact.text in kept}
        displaced = self._displaced(facts, words)
        for at in missing:
            fact = facts[at]
            # Where all facts are new, as after a translation, no word has to remain.
            may_be_rewritten = shares[at] > 0 or id(fact.holder) not in partly_kept
            has_its_place = (id(fact.holder), fact.position) not in displaced
            is_replaced = has_its_place and self._has_new_words(fact, old_words)
            is_rewritten = may_be_rewritten and is_replaced
            if shares[at] <= UNRECOGNISED and not is_rewritten:
                lost.add(at)
        return [facts[at] for at in sorted(lost)]

    def _displaced(self, facts: list[_Fact], words: list[set[str]]) -> set[tuple[int, int]]:
        """The places, by holder's `id` and position, to which another of its facts has moved."""
        places = set()
        for fact, own in zip(facts, own_words(words), strict=True):
            for position in self._heirs_of(fact.holder).positions_of(own):
                if position != fact.position:
                    places.add((id(fact.holder), position))
        return places

    def _has_new_words(self, fact: _Fact, old_words: set[str]) -> bool:
        """Whether any stand in its place. Those of another fact have only moved there."""
        in_its_place = self._heirs_of(fact.holder).words_by_position.get(fact.position, set())
        return not in_its_place <= old_words

    def _shortfall(self) -> int:
        """The facts that all have lost together, or that some have lost whatever others gained."""
        in_all = _count_facts(self._edited) - _count_facts(self._new)
        one_by_one = 0
        for each in self._edited:
            if children := self._children.get(id(each.metadata)):
                one_by_one += max(0, len(each.facts) - _count_facts(children.observations))
        return max(in_all, one_by_one)

    def _heirs_of(self, old: Observation) -> _Heirs:
        return self._children.get(id(old.metadata), self._all_new)

    @cached_property
    def _remaining(self) -> set[str]:
        return words_in(self._new)


def _without_scrubbed(
    changed: list[int], facts: list[_Fact], kept: set[str], scrub: Scrubber
) -> list[int]:
    return [at for at in changed if scrubbed(facts[at].text, scrub) not in kept]


def _count_facts(observations: Iterable[Observation]) -> int:
    return sum(len(each.facts) for each in observations)
