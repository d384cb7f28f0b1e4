"""What a stage receives and returns."""

from collections.abc import Callable, Iterable, Mapping
from hashlib import blake2b
from typing import Any, TypeVar

import attrs

from writegate._scrubbing import VERBATIM, scrubbed

T = TypeVar("T")


def digest(*parts: str) -> str:
    """A fixed-size name for a sequence of texts. Stores keep these: it can never change."""
    joined = "".join([f"{len(part)}:{part}" for part in parts])
    return blake2b(joined.encode("utf-8", "surrogatepass"), digest_size=16).hexdigest()


def replaced(record: T, **fields: object) -> T:
    """`attrs.evolve` at a tenth of the cost, for values that need no converting."""
    copy = object.__new__(type(record))
    object.__setattr__(copy, "__dict__", vars(record) | fields)
    return copy


def texts(items: Iterable[str]) -> tuple[str, ...]:
    # A lone string is iterable too, and would fall apart into letters.
    return (items,) if isinstance(items, str) else tuple(items)


@attrs.frozen
class Flag:
    """A mark that is stored with an observation."""

    code: str
    detail: str | None = None


def _flags(items: Iterable[Flag]) -> tuple[Flag, ...]:
    return tuple(items)


# The records that every batch makes have no slots: frozen, they are built twice as fast without.
@attrs.frozen(kw_only=True, slots=False)
class Observation:
    """One thing to remember. Change it with `attrs.evolve`."""

    type: str | None = None
    title: str | None = None
    subtitle: str | None = None
    facts: tuple[str, ...] = attrs.field(default=(), converter=texts)
    narrative: str | None = None
    concepts: tuple[str, ...] = attrs.field(default=(), converter=texts)
    files_read: tuple[str, ...] = attrs.field(default=(), converter=texts)
    files_modified: tuple[str, ...] = attrs.field(default=(), converter=texts)
    metadata: Mapping[str, Any] = attrs.field(factory=dict, hash=False)
    flags: tuple[Flag, ...] = attrs.field(default=(), converter=_flags)
    _keys: tuple[tuple[str, str], ...] = attrs.field(
        default=(), alias="_keys", eq=False, repr=False, metadata=VERBATIM
    )

    def with_key(self, name: str, key: str) -> "Observation":
        """Return a copy that is stored only if no other in its project has this key.

        `name` keeps the keys of different stages apart, and is the stage that a conflict is
        reported under. Only a hash of `key` is kept.
        """
        return replaced(self, _keys=(*self._keys, (name, digest(name, key))))


@attrs.frozen(kw_only=True)
class Summary:
    """The account of a whole turn."""

    request: str | None = None
    investigated: str | None = None
    learned: str | None = None
    completed: str | None = None
    next_steps: str | None = None
    notes: str | None = None


def headline(record: Observation | Summary) -> str:
    """The first thing that a record says."""
    if isinstance(record, Summary):
        return next(filter(None, attrs.astuple(record)), "")
    return next(filter(None, (record.title, record.subtitle, *record.facts, record.narrative)), "")


@attrs.frozen
class Dropped:
    """An observation that was taken out of its batch. The chain fills in `stage`."""

    observation: Observation
    reason: str
    detail: str | None = None
    stage: str | None = attrs.field(default=None, metadata=VERBATIM)


def _observations(items: Iterable[Observation]) -> tuple[Observation, ...]:
    observations = tuple(items)
    for item in observations:
        if not isinstance(item, Observation):
            raise TypeError(f"a batch holds Observation records, not {type(item).__name__}")
    return observations


@attrs.frozen(slots=False)
class Batch:
    """The records of one reply.

    `repairs` says what the parser mended, and `unread` is text that it could make nothing of,
    such as a cut-off last block. That text and the `dropped` observations go to the ledger.
    """

    observations: tuple[Observation, ...] = attrs.field(default=(), converter=_observations)
    summary: Summary | None = None
    repairs: tuple[str, ...] = attrs.field(
        default=(), converter=texts, kw_only=True, metadata=VERBATIM
    )
    unread: str | None = attrs.field(default=None, kw_only=True)
    dropped: tuple[Dropped, ...] = attrs.field(default=(), kw_only=True, eq=False)

    def drop(self, observation: Observation, reason: str, detail: str | None = None) -> "Batch":
        """Return a batch without this observation, which goes to the ledger."""
        kept = list(self.observations)
        dropped = Dropped(kept.pop(self._position(observation)), reason, detail)
        return attrs.evolve(self, observations=kept, dropped=(*self.dropped, dropped))

    def flag(self, observation: Observation, code: str, detail: str | None = None) -> "Batch":
        """Return a batch in which this observation carries a flag."""
        observations = list(self.observations)
        at = self._position(observation)
        flags, flag = observations[at].flags, Flag(code, detail)
        if flag in flags:
            return self
        observations[at] = attrs.evolve(observations[at], flags=(*flags, flag))
        return attrs.evolve(self, observations=observations)

    def scrub(self, scrub: Callable[[str], str]) -> "Batch":
        """Return a batch with `scrub` applied to all its text, metadata at any depth included."""
        return scrubbed(self, scrub)

    def _position(self, observation: Observation) -> int:
        for at, held in enumerate(self.observations):
            if held is observation:
                return at
        # A loop over the first batch still holds an observation that `flag` has since replaced.
        for at, held in enumerate(self.observations):
            if attrs.evolve(held, flags=observation.flags) == observation:
                return at
        raise ValueError("that observation is not in this batch")


@attrs.frozen
class Reject:
    """A stage's refusal of a whole batch.

    `reason` is a short code, and is logged. `detail` is for people, and goes to the ledger.
    The chain fills in the rest: the `stage`, what was `dropped` until then, and the `error` if
    the stage raised. The error is the original exception, so it alone is not scrubbed.
    """

    reason: str = attrs.field(validator=attrs.validators.instance_of(str))
    detail: str | None = None
    stage: str | None = attrs.field(default=None, kw_only=True, metadata=VERBATIM)
    dropped: tuple[Dropped, ...] = attrs.field(default=(), kw_only=True)
    error: BaseException | None = attrs.field(
        default=None, kw_only=True, repr=False, metadata=VERBATIM
    )
