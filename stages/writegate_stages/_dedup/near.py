"""Search the windows for the earlier record that a later one retells."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from writegate import Observation
from writegate_stages._dedup.comparison import Profile, adds_nothing, contradicts, is_mostly_known
from writegate_stages._dedup.content import Content
from writegate_stages._dedup.window import Row, Window
from writegate_stages._dedup.words import Terms
from writegate_stages._pacing import Pacer

if TYPE_CHECKING:
    from writegate_stages._dedup.meaning import Meaning

#: Enough for all the candidates of one observation, which the next is likely to share.
_PROFILES = 256


class NearSearch:
    """The search for one batch. It keeps the profiles of the rows that it has compared with."""

    def __init__(
        self, windows: Sequence[Window], terms: Terms, meaning: "Meaning | None", pacer: Pacer
    ) -> None:
        self._windows = windows
        self._terms = terms
        self._meaning = meaning
        self._pacer = pacer

    @cached_property
    def _profile(self) -> Callable[[Content], Profile]:
        """Most batches have no candidate, and need no cache."""
        return lru_cache(_PROFILES)(Profile)

    async def find(self, observation: Observation, content: Content) -> Row | None:
        """The newest row to which the observation adds nothing, or else one that it rewords."""
        return await self._covering(observation, content) or await self._paraphrased(content)

    async def _covering(self, observation: Observation, content: Content) -> Row | None:
        candidates = [row for window in self._windows for row in window.candidates(content)]
        if not candidates:
            return None
        later = Profile(content)
        facts = None
        for row in candidates:
            await self._pacer.pause_if_due()
            earlier = self._profile(row.content)
            if not is_mostly_known(later, earlier):
                continue
            if facts is None:
                facts = await self._pacer.read(self._terms_of_facts, observation)
            if adds_nothing(later, facts, earlier):
                return row
        return None

    async def _paraphrased(self, content: Content) -> Row | None:
        if self._meaning is None:
            return None
        later = Profile(content)
        for row in await self._meaning.closest(content, self._windows):
            await self._pacer.pause_if_due()
            if not contradicts(later, self._profile(row.content)):
                return row
        return None

    def _terms_of_facts(self, observation: Observation) -> list[set[str]]:
        return [set(self._terms.of(fact)) for fact in set(observation.facts)]
