"""Compare what a stage was given with what it returned."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

import attrs

from writegate._drops.parts import lost_of_summary, lost_parts
from writegate._drops.words import UNRECOGNISED, own_shares, texts_of, words_of
from writegate._records import Batch, Dropped, Observation, replaced
from writegate._scrubbing import scrubbed

_REMOVED = "removed"
_TEXT = attrgetter("type", "title", "subtitle", "narrative", "facts")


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


def needs_no_account(before: Batch, after: Batch) -> bool:
    """Whether nothing was ever dropped and all text is as it was, as after adding a flag or a key.

    `account` would then return `after` as it is.
    """
    if before.dropped != () or after.dropped != () or after.summary is not before.summary:
        return False
    if after.repairs != before.repairs or after.unread != before.unread:
        return False
    if len(after.observations) != len(before.observations):
        return False
    return all(map(_has_same_text, before.observations, after.observations))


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
    drops = [Dropped(each, _REMOVED) for each in _lost(before.observations, returned, scrub)]
    if before.summary is None or any(each.summary for each in declared):
        return drops
    if summary := lost_of_summary(before.summary, after.summary):
        drops.append(Dropped(Observation(), _REMOVED, summary=summary))
    return drops


def _lost(
    given: Sequence[Observation], returned: list[Observation], scrub: Callable[[str], str] | None
) -> list[Observation]:
    """The observations that are gone, and the parts that the others have lost."""
    if len(given) == len(returned) and all(map(_has_same_text, given, returned)):
        return []
    changed = _without(given, returned)
    new = _without(returned, given)
    gone = _gone(changed, new, scrub)
    edited = _without(changed, gone)
    return gone + lost_parts(edited, new, scrub)


def _has_same_text(old: Observation, new: Observation) -> bool:
    """As when a stage has only added a flag or a key."""
    return old.metadata is new.metadata and _TEXT(old) == _TEXT(new)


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
    unrecognised = sum(retained[id(each)] <= UNRECOGNISED for each in doubtful)
    shortfall = len(changed) - len(new)
    gone = {id(each) for each in doubtful[: max(unrecognised, shortfall)]}
    return [each for each in changed if id(each) in gone]


def _without_scrubbed(
    observations: list[Observation], new: list[Observation], scrub: Callable[[str], str]
) -> list[Observation]:
    results = set(new)
    return [each for each in observations if scrubbed(each, scrub) not in results]


def _retained_shares(changed: list[Observation], new: list[Observation]) -> dict[int, float]:
    """For each changed observation, by `id`, the share of its own words that the new ones have."""
    remaining = set().union(*map(_words, new))
    shares = own_shares([_words(each) for each in changed], remaining)
    return dict(zip(map(id, changed), shares, strict=True))


def _words(observation: Observation) -> set[str]:
    """One that has no text is known by its other fields."""
    return words_of(texts_of(observation) or [repr(observation)])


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
