"""Decide which closing tag belongs to which opening tag.

Models do not escape their text, so the same tag may be structure or quotation. Two things tell
them apart: whether it has a partner, and whether it is *placed*, which is to say that it stands
among other tags and not amid words.
"""

from collections import defaultdict

from writegate._replies.tags import ROOTS, Tag


def pair(tags: list[Tag], text: str) -> None:
    """Give each closing tag its place, and each opening tag its partner."""
    has_closers = "</" in text or "-->" in text
    if has_closers:
        _place_closers(tags, text)
        _Pairing(tags).run()


def _place_closers(tags: list[Tag], text: str) -> None:
    # From last to first, since the place of a closing tag may depend on that of the next one.
    following = None
    for tag in reversed(tags):
        if tag.closes:
            tag.placed = _is_placed_closer(tag, following, text)
        following = tag


def _is_placed_closer(closer: Tag, following: Tag | None, text: str) -> bool:
    if following is None:
        return _ends_its_text(closer, text[closer.end :])
    if not following.adjacent:
        return _ends_its_text(closer, text[closer.end : following.start])
    if following.closes:
        # A run of closing tags is judged as one: both are quoted in "</fact></facts> ends it".
        return following.placed
    # The next element starts at once: "</title><narrative>".
    return True


def _ends_its_text(closer: Tag, text_after: str) -> bool:
    """Whether nothing follows the tag, or it is a block's and its line or code fence ends."""
    if not text_after.strip():
        return True
    ends_line = text_after.lstrip(" \t").startswith(("\n", "`"))
    return closer.name in ROOTS and ends_line


class _Pairing:
    """A closing tag closes the latest open element of its name, with one exception.

    An element that was closed amid words may only have quoted its own closing tag, as in
    `<title>Ends at </title> as expected</title>`. Its pairing is *provisional*: a placed closing
    tag that follows takes over.
    """

    def __init__(self, tags: list[Tag]) -> None:
        self._tags = tags
        self._open: defaultdict[str, list[Tag]] = defaultdict(list)
        self._provisional: dict[str, Tag] = {}

    def run(self) -> None:
        for index, tag in enumerate(self._tags):
            if tag.closes:
                self._take_closer(tag, index)
                continue
            if tag.placed and self._provisional:
                self._confirm_pairings_before(tag)
            if not tag.empty:
                self._open[tag.name].append(tag)

    def _confirm_pairings_before(self, opener: Tag) -> None:
        """A new `<fact>` shows that the last fact did end, and a new block that all fields did."""
        self._provisional.pop(opener.name, None)
        if opener.name == "observation" and not opener.empty:
            self._provisional.clear()

    def _take_closer(self, closer: Tag, index: int) -> None:
        if closer.name in self._provisional and self._latest_is_provisional(closer.name):
            if closer.placed:
                opener = self._provisional.pop(closer.name)
                opener.partner = index
        elif self._open[closer.name]:
            opener = self._open[closer.name].pop()
            opener.partner = index
            if opener.placed and not closer.placed and not self._ends_quoted_example(index):
                self._provisional[closer.name] = opener

    def _latest_is_provisional(self, name: str) -> bool:
        """Whether no element of this name has opened since one was provisionally closed."""
        provisional = self._provisional[name]
        still_open = self._open[name]
        return not still_open or still_open[-1].start < provisional.start

    def _ends_quoted_example(self, index: int) -> bool:
        """Whether the element lies in another of its name, and a tag follows it at once.

        In `<narrative>Like <observation><narrative>x</narrative></observation> here</narrative>`
        the inner narrative is complete, and the last tag belongs to the outer one.
        """
        is_nested = bool(self._open[self._tags[index].name])
        has_following = index + 1 < len(self._tags)
        return is_nested and has_following and self._tags[index + 1].adjacent
