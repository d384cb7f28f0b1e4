"""Decide whether a later record adds anything to an earlier one.

The question is one-sided: a shorter retelling repeats a longer record, but not the other way
round. Most of the later record's terms must be known already, and a guard refuses the match
whenever one of the few new ones is of a kind that changes the meaning.

Once a record has a profile, a comparison takes time in the size of the later record alone.
"""

import re
from collections import defaultdict
from functools import cached_property
from itertools import pairwise

from writegate_stages._dedup.content import Content
from writegate_stages._dedup.words import NAME, NEGATION, STATUS, VALUE, opposite

#: A version, a hash, an id or a long number, as opposed to a small count.
_IDENTIFIER = re.compile(rf"{VALUE}(?!\d{{1,3}}$).*")
_SPECIFIC = (VALUE, NAME)
_VALUE_OR_STATUS = (VALUE, STATUS)

#: Where a value or a name stands: its kind, "after" or "before", and its neighbour.
Place = tuple[str, str, str]


class Profile:
    """A record's content as sets, each made on first use. It is too large to keep in a window."""

    def __init__(self, content: Content) -> None:
        self.content = content
        self.known = set(content.known)

    @cached_property
    def claims(self) -> set[str]:
        return set(self.content.claims)

    @cached_property
    def title(self) -> set[str]:
        return set(self.content.title)

    @cached_property
    def title_specifics(self) -> set[str]:
        return {term for term in self.title if term.startswith(_SPECIFIC)}

    @cached_property
    def edits(self) -> set[str]:
        return set(self.content.edits)

    @cached_property
    def moves(self) -> set[tuple[tuple[str, ...], tuple[str, ...]]]:
        return set(self.content.moves)

    @cached_property
    def negated(self) -> set[str]:
        return {after for term, after in pairwise(self.content.said) if term == NEGATION}

    @cached_property
    def specifics_at(self) -> dict[Place, set[str]]:
        found: defaultdict[Place, set[str]] = defaultdict(set)
        for first, second in pairwise(self.content.said):
            if second.startswith(_SPECIFIC):
                found[second[0], "after", first].add(second)
            if first.startswith(_SPECIFIC):
                found[first[0], "before", second].add(first)
        return found

    @cached_property
    def value_after(self) -> dict[str, str]:
        """For each word that only one value or status ever follows, that value or status."""
        found: defaultdict[str, set[str]] = defaultdict(set)
        for word, term in pairwise(self.content.said):
            if term.startswith(_VALUE_OR_STATUS) and not word.startswith(_VALUE_OR_STATUS):
                found[word].add(term)
        return {word: values.pop() for word, values in found.items() if len(values) == 1}


def is_mostly_known(later: Profile, earlier: Profile) -> bool:
    """The first test, which is cheap and which most candidates fail."""
    new = later.known - earlier.known
    if len(new & later.claims) > later.content.allowance:
        return False
    return 2 * len(new) <= len(later.known)


def adds_nothing(later: Profile, facts: list[set[str]], earlier: Profile) -> bool:
    """For a record that is mostly known. `facts` has the terms of each of its facts."""
    new = later.known - earlier.known
    if _has_new_specific(later, new):
        return False
    if any(2 * len(fact & new) > len(fact) for fact in facts):
        return False
    # A new word in the title that the facts take up is a new subject, not a synonym.
    new_in_title = new & later.title
    if new_in_title and any(fact & new_in_title for fact in facts):
        return False
    return not _changes_a_statement(later, earlier, new)


def contradicts(later: Profile, earlier: Profile) -> bool:
    """The guard: whether the two differ in a value, a name, a status or a negation."""
    new = later.known - earlier.known
    return _has_new_specific(later, new) or _changes_a_statement(later, earlier, new)


def _has_new_specific(later: Profile, new: set[str]) -> bool:
    """A new identifier such as "v2.4.2", or any new value or name in a title or a short fact."""
    return any(
        term in later.title or later.content.text or _IDENTIFIER.fullmatch(term)
        for term in new
        if term.startswith(_SPECIFIC)
    )


def _changes_a_statement(later: Profile, earlier: Profile, new: set[str]) -> bool:
    return (
        not later.edits <= earlier.edits
        or _changes_negation(later, earlier)
        or _reverses_status(later.known, earlier.known)
        or _reverses_status(later.title, earlier.title)
        or _replaces_title_specific(later, earlier)
        or _reverses_move(later, earlier)
        or _changes_value(later, earlier)
        or _replaces_specific(later, earlier, new)
    )


def _changes_negation(later: Profile, earlier: Profile) -> bool:
    """As "verified" after "not verified". Between short facts, any negation counts."""
    if later.negated & later.claims != earlier.negated & later.claims:
        return True
    both_short = bool(later.content.text and earlier.content.text)
    return both_short and (NEGATION in later.known) != (NEGATION in earlier.known)


def _reverses_status(later: set[str], earlier: set[str]) -> bool:
    """As "disabled" where "enabled" is gone."""
    opposites = [opposite(term) for term in later - earlier if term.startswith(STATUS)]
    return any(term in earlier and term not in later for term in opposites)


def _replaces_title_specific(later: Profile, earlier: Profile) -> bool:
    """Each title has a value or a name that the other lacks, as "Phase 1" and "Phase 2" do."""
    has_new = not later.title_specifics <= earlier.title
    has_lost = not earlier.title_specifics <= later.title
    return has_new and has_lost


def _reverses_move(later: Profile, earlier: Profile) -> bool:
    """As "from disk to memory" after "from memory to disk"."""
    return any((b, a) in earlier.moves for a, b in later.moves if a != b)


def _changes_value(later: Profile, earlier: Profile) -> bool:
    """As "port 4, workers 80" after "port 80, workers 4", which have the same terms."""
    values_before = earlier.value_after
    for word, value in later.value_after.items():
        before = values_before.get(word, value)
        if before == value:
            continue
        if value.startswith(VALUE) and before.startswith(VALUE):
            return True
        if value.startswith(STATUS) and opposite(value) == before:
            return True
    return False


def _replaces_specific(later: Profile, earlier: Profile, new: set[str]) -> bool:
    """A new value or name stands where one that is gone stood, as "5 times" after "3 times"."""
    if not any(term.startswith(_SPECIFIC) for term in new):
        return False
    for place, terms in later.specifics_at.items():
        if terms.isdisjoint(new):
            continue
        if not earlier.specifics_at.get(place, set()) <= later.known:
            return True
    return False
