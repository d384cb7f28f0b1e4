"""Account for all that a stage takes out of a batch, whether or not it says so.

Records have no ids, so an edit has to be told from a removal by what the stage returned. Where
that is in doubt, the record counts as removed: a needless ledger entry loses nothing.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import attrs

from writegate._records import Batch, Dropped, Observation, Summary, lone_fact, replaced
from writegate._scrubbing import scrubbed

_REMOVED = "removed"
_WORD = re.compile(r"\w+")


def account(before: Batch, after: Batch, stage: str, scrub: Callable[[str], str] | None) -> Batch:
    """Return `after` with every drop so far, and with the parser's notes.

    `scrub` is the stage's own hook, if it has one: what the stage only scrubbed is not gone.
    """
    earlier, declared = _split_drops(before, after, stage)
    silent = _silent_drops(before, after, declared, scrub)
    dropped = (*earlier, *declared, *(attrs.evolve(each, stage=stage) for each in silent))
    repairs = after.repairs or before.repairs
    unread = after.unread or before.unread
    if (dropped, repairs, unread) == (after.dropped, after.repairs, after.unread):
        return after
    return replaced(after, dropped=dropped, repairs=repairs, unread=unread)


def _split_drops(
    before: Batch, after: Batch, stage: str
) -> tuple[Sequence[Dropped], list[Dropped]]:
    """The drops of the earlier stages, and those that this one declared."""
    earlier_stages = {each.stage for each in before.dropped if each.stage is not None}
    carried, declared = [], []
    for each in after.dropped:
        if each.stage in earlier_stages:
            carried.append(each)
        else:
            declared.append(attrs.evolve(each, stage=each.stage or stage))
    named_before = sum(each.stage is not None for each in before.dropped)
    if len(carried) < named_before or len(after.dropped) < len(before.dropped):
        return before.dropped, declared  # The stage has built a new batch without them.
    return carried, declared


def _silent_drops(
    before: Batch, after: Batch, declared: list[Dropped], scrub: Callable[[str], str] | None
) -> list[Dropped]:
    returned = [*after.observations, *(each.observation for each in declared if not each.summary)]
    changed = _without(before.observations, returned)
    new = _without(returned, before.observations)
    gone = _gone(changed, new, scrub)
    edited = _without(changed, gone)
    drops = [Dropped(each, _REMOVED) for each in gone]
    drops += [Dropped(each, _REMOVED) for each in _lost_facts(edited, new)]
    summary_is_kept = _says_something(after.summary) or any(each.summary for each in declared)
    if _says_something(before.summary) and not summary_is_kept:
        drops.append(Dropped(Observation(), _REMOVED, summary=before.summary))
    return drops


def _gone(
    changed: list[Observation], new: list[Observation], scrub: Callable[[str], str] | None
) -> list[Observation]:
    """Those of the changed observations that none of the new ones descends from."""
    # `attrs.evolve` hands the very same metadata object on, which shows descent at no cost.
    holders = Counter(id(each.metadata) for each in changed)
    parents = {id(each.metadata) for each in new}
    doubtful = [o for o in changed if id(o.metadata) not in parents or holders[id(o.metadata)] > 1]
    if doubtful and scrub:
        doubtful = _without_scrubbed(doubtful, new, scrub)
    if not doubtful:
        return []
    retained = _retained_shares(changed, new)
    doubtful.sort(key=lambda each: retained[id(each)])
    unrecognised = sum(retained[id(each)] <= 0.5 for each in doubtful)
    shortfall = len(changed) - len(new)
    gone = {id(each) for each in doubtful[: max(unrecognised, shortfall)]}
    return [each for each in changed if id(each) in gone]


def _without_scrubbed(
    observations: list[Observation], new: list[Observation], scrub: Callable[[str], str]
) -> list[Observation]:
    results = set(new)
    return [each for each in observations if scrubbed(each, scrub) not in results]


def _retained_shares(changed: list[Observation], new: list[Observation]) -> dict[int, float]:
    """For each changed observation, by `id`, the share of its own words that the new ones have.

    Its own words are those that no other has: "step 1" is gone although "step 2" is still there.
    """
    words = {id(each): _words(_texts(each)) for each in changed}
    holders = Counter(word for found in words.values() for word in found)
    remaining = _words(text for each in new for text in _texts(each))
    shares = {}
    for key, found in words.items():
        own = {word for word in found if holders[word] == 1}
        shares[key] = _share(own or found, remaining)
    return shares


def _lost_facts(edited: list[Observation], new: list[Observation]) -> list[Observation]:
    """As many facts as the edits have taken away, unless their words live on in another field."""
    facts = [(each, fact) for each in edited for fact in each.facts]
    remaining_facts = [fact for each in new for fact in each.facts]
    shortfall = max(len(facts) - len(remaining_facts), _shortfall_by_descent(edited, new))
    if shortfall <= 0:
        return []
    kept = set(remaining_facts)
    remaining = _words(text for each in new for text in _texts(each))
    shares = {fact: _share(_words([fact]), remaining) for _, fact in facts if fact not in kept}
    lost = [(each, fact) for each, fact in facts if shares.get(fact, 1) < 1]
    lost.sort(key=lambda pair: shares[pair[1]])
    return [lone_fact(each, fact) for each, fact in lost[:shortfall]]


def _shortfall_by_descent(edited: list[Observation], new: list[Observation]) -> int:
    """The facts that single observations have lost, whatever the others have gained."""
    inherited: Counter[int] = Counter()
    for each in new:
        inherited[id(each.metadata)] += len(each.facts)
    parents = [each for each in edited if id(each.metadata) in inherited]
    return sum(max(0, len(each.facts) - inherited[id(each.metadata)]) for each in parents)


def _without(
    observations: Iterable[Observation], others: Iterable[Observation]
) -> list[Observation]:
    """Compares by identity: of two equal observations, one may be gone."""
    unmatched = Counter(map(id, others))
    rest = []
    for each in observations:
        if unmatched[id(each)]:
            unmatched[id(each)] -= 1
        else:
            rest.append(each)
    return rest


def _texts(o: Observation) -> list[str]:
    fields = [o.title, o.subtitle, o.narrative, *o.facts]
    return [str(text) for text in fields if text] or [repr(o)]


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in _WORD.findall(text.casefold())}


def _share(words: set[str], remaining: set[str]) -> float:
    return len(words & remaining) / max(len(words), 1)


def _says_something(summary: Summary | None) -> bool:
    return summary is not None and summary != Summary()
