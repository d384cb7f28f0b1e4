"""Walk a reply from top to bottom: blocks, JSON, reasoning and the prose between them."""

import re
from bisect import bisect_left

from writegate._replies.blocks import Block
from writegate._replies.collector import WRAPPER_FIELDS, Collector
from writegate._replies.json_records import JsonRecords
from writegate._replies.pairing import scan
from writegate._replies.tags import ASIDES, COMMENT, ROOTS, SKIPS, Tag, readable_length

#: Reasoning where it stands outside a block; inside one, `analysis` is the model's own field.
_ASIDES = ASIDES | {"analysis", "seed:think"}
#: Reasoning that opens a reply and is not written as a tag.
_OTHER_REASONING = (
    ("[THINK]", "[/THINK]"),
    ("```thinking", "\n```"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
)
_WATCHED = frozenset({*ROOTS, *SKIPS, *_ASIDES, *WRAPPER_FIELDS, "private"})
_FILLER = re.compile(r"(?>(?:[\s\ufeff]++|```\w*+|</?observations\s*+/?>|<\?xml[^>]{0,99}>)*)")
_HALF_TAG = re.compile(r"<(\w{3,11})(?:\s[^<>]{0,200})?\s*\Z")
#: Blocks that are read at most, whether or not they hold anything.
_MAX_BLOCKS = 4_000


def read(text: str, collector: Collector) -> None:
    for opening, closing in _OTHER_REASONING:
        if text.lstrip().startswith(opening):
            _, closed, answer = text.partition(opening)[2].partition(closing)
            if not closed:
                collector.tail(text)
            text = answer
    length = readable_length(text)
    _Walk(text[:length], collector).run()
    if length < len(text):
        collector.tail(text[length:])


class _Walk:
    def __init__(self, text: str, collector: Collector) -> None:
        self._text, self._collector = text, collector
        self._tags = scan(text)
        self._json = JsonRecords(text)
        self._blocks: list[tuple[Tag, Block]] = []
        self._private = 0
        self._tail: int | None = None
        # The index of the next tag, and the offset of the text that is not yet read.
        self._next = self._offset = 0

    def run(self) -> None:
        tags = self._tags
        while self._next < len(tags) and self._tail is None:
            tag = tags[self._next]
            self._next += 1
            if tag.name in _WATCHED and tag.start >= self._offset:
                self._prose(tag.start)
                if tag.start >= self._offset:  # otherwise it is quoted in a JSON string
                    self._offset = tag.end
                    self._take(tag)
        if self._tail is None:
            half = _HALF_TAG.search(self._text, max(self._offset, len(self._text) - 250))
            if half and any(root.startswith(half[1].lower()) for root in ROOTS):
                self._tail = half.start()
            self._prose(len(self._text))
        self._hand_over()

    def _prose(self, until: int) -> None:
        if not _FILLER.fullmatch(self._text, self._offset, until):
            self._collector.has_text = True
            until = max(until, self._json.find(self._offset, until))
        self._offset = until

    def _take(self, tag: Tag) -> None:
        if tag.name == "private":
            self._private = max(0, self._private + (-1 if tag.closes else 1))
        elif tag.closes:
            if tag.name in ("think", "thinking") and self._ends_reasoning(tag):
                # Some chat templates write the opening tag themselves, before the reply.
                self._blocks.clear()
                self._json = JsonRecords(self._text)
                self._collector.has_text = self._collector.skipped = False
        elif tag.name in SKIPS:
            self._collector.skipped |= tag.placed or tag.empty
        elif tag.name in ROOTS:
            self._block(tag)
        elif tag.partner:
            self._collector.has_text |= tag.name in WRAPPER_FIELDS
            self._next, self._offset = tag.partner + 1, self._tags[tag.partner].end
        elif tag.name in _ASIDES and tag.placed and not tag.empty:
            self._unclosed_aside(tag)

    def _ends_reasoning(self, tag: Tag) -> bool:
        after = self._text[tag.end : tag.end + 2].strip(" ")
        return after[:1] in ("\n", "<") and (not self._blocks or self._next < len(self._tags))

    def _unclosed_aside(self, tag: Tag) -> None:
        """Either it quotes its own opening tag, or the reply ends in it."""
        for at in range(self._next, len(self._tags)):
            if self._tags[at].closes and self._tags[at].name == tag.name:
                self._next, self._offset = at + 1, self._tags[at].end
                return
        if tag.name != COMMENT or self._next < len(self._tags) or not self._blocks:
            self._tail = tag.start

    def _block(self, tag: Tag) -> None:
        at = self._next - 1
        if tag.name == "summary" and at and self._tags[at - 1].name == "details":
            return  # HTML
        if len(self._blocks) == _MAX_BLOCKS:
            self._tail = tag.start
            return
        block = Block(self._text, self._tags, at, self._private)
        if not (tag.placed or block.has_children or _is_statement(tag, block)):
            self._collector.has_text = True  # a sentence about the format
            if block.ending == "closed":
                self._next, self._offset = block.next, block.end
            else:
                self._next = self._past_mentions(block)
            return
        self._next, self._offset = block.next, block.end
        # Where the provider says that the reply is whole, only the closing tag is missing.
        if block.ending == "cut" and (
            block.in_field or not block.fields or not self._collector.whole
        ):
            self._tail = tag.start
        else:
            self._blocks.append((tag, block))

    def _past_mentions(self, block: Block) -> int:
        """The tags up to here were read once and held no block; only a skip still counts."""
        until = bisect_left(self._tags, block.end, key=lambda tag: tag.start)
        passed = self._tags[self._next : until]
        self._collector.skipped |= any(tag.name in SKIPS and tag.empty for tag in passed)
        return until

    def _hand_over(self) -> None:
        collector = self._collector
        for tag, block in self._blocks:
            source = self._text[tag.start : block.end]
            if block.in_field:
                collector.set_aside("block_ignored", source)
                collector.has_text = True
                continue
            take = collector.observation if tag.name == "observation" else collector.summary
            take(block.fields, source, block.loose)
            if block.mended or (block.ending != "closed" and block.has_children):
                collector.repair("salvaged")
        if not self._blocks:
            self._json.hand_over(collector)
        if self._tail is not None:
            collector.tail(self._text[self._tail :])


def _is_statement(tag: Tag, block: Block) -> bool:
    """Tell `<observation>The cache was stale</observation>` from "<observation> and </...>"."""
    body = " ".join(text for _, text in block.loose)
    closed = tag.name == "observation" and block.ending == "closed"
    return closed and (len(body.split()) > 2 or not body.isascii())
