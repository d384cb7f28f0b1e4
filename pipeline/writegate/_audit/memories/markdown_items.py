"""Find the items of a Markdown text: the parts that can go without harm to the rest."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from writegate._audit.lines import bare

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_FRONT_MATTER_ENDS = {"---": ("---", "..."), "+++": ("+++",)}
_MARKER = re.compile(r" *(?:[-+*]|\d+[.)])[ \t]*")
#: Such as "**Why:** it broke twice", which speaks of the paragraph before it.
_LABELLED = re.compile(r"\*\*[^*\n]+(?::\*\*|\*\*:)|[^\W\d_]+(?: [^\W\d_]+){0,2}: ")
#: Such as "**Build tools**". A whole sentence in bold is a statement.
_BOLD_HEADING = re.compile(r"\*\*[^*\s]+(?: [^*\s]+){0,3}\*\*:?")
#: A paragraph without one may be a name, a date or a question, on which the next ones depend.
_SENTENCE_END = re.compile(r"""[.!\u3002\uff01][)"'\u2019\u201d*_`]*$""")
#: Such as "Bob:", "Is it up?", "**Bob**" and "2030-01-03", as an item of a list.
_GROUP_HEAD = re.compile(r"(?s:.*[:?])|\*\*[^*\n]+\*\*|\d[\d ./-]+")
#: Such as "[Tests](testing.md) — no mocks", in the index of Claude Code's memory.
_POINTER = re.compile(r"\[[^\]\n]*\]\((?!\w+://)[^)\n]*\.md(?:#[^)\n]*)?>?\)")


class Item(NamedTuple):
    """A paragraph, or an item of a list with all that is nested in it. Lines count from 0."""

    start: int
    stop: int
    #: What stands before the text of its first line, such as "- ".
    marker: str
    text: str
    #: The first line of the run of items among which a repeat says nothing new.
    setting: int

    @property
    def is_pointer(self) -> bool:
        return bool(_POINTER.match(self.text))


def items_in(lines: list[str]) -> Iterator[Item]:
    """Front matter, headings, code, tables, quotes and HTML are no items."""
    from markdown_it import MarkdownIt  # only Markdown pays for this import
    from markdown_it.tree import SyntaxTreeNode

    skipped = _front_matter_length(lines)
    body = "\n" * skipped + "".join(lines[skipped:])
    parser = MarkdownIt("commonmark").enable("table").disable("inline")
    blocks = SyntaxTreeNode(parser.parse(body)).children
    run = None
    for block in blocks:
        start = _span(block, lines).start
        if block.type != "paragraph" or _is_bold_heading(block, lines):
            run = None
            yield from _list_items(block, lines)
            continue
        if run is None:
            run = start
        item = _item(block, lines, "", run)
        if _leans_on_a_neighbour(item, block):
            item = _alone(item)
            run = None  # the paragraphs that follow may be about something else
        if item.text:
            yield item


def _front_matter_length(lines: list[str]) -> int:
    if not lines:
        return 0
    ends = _FRONT_MATTER_ENDS.get(lines[0].rstrip(), ())
    for index, line in enumerate(lines[1:], 2):
        if line.rstrip() in ends:
            return index
    return 0


def _list_items(block: "SyntaxTreeNode", lines: list[str]) -> Iterator[Item]:
    if block.type not in ("bullet_list", "ordered_list"):
        return
    setting = _span(block, lines).start
    for child in block.children:
        start = _span(child, lines).start
        marker = _MARKER.match(lines[start])
        assert marker
        item = _item(child, lines, marker[0], setting)
        if block.type == "ordered_list":  # a step may well be taken twice
            item = _alone(item)
        elif _starts_a_group(item, lines):
            item = _alone(item)
            setting = item.stop
        if item.text:
            yield item


def _alone(item: Item) -> Item:
    """In a setting that no run of items has."""
    return item._replace(setting=-1 - item.start)


def _is_bold_heading(block: "SyntaxTreeNode", lines: list[str]) -> bool:
    span = _span(block, lines)
    return len(span) == 1 and bool(_BOLD_HEADING.fullmatch(lines[span.start].strip()))


def _starts_a_group(item: Item, lines: list[str]) -> bool:
    """As "- Bob:" does, or a line at the margin, which Markdown takes for a part of the item."""
    further_lines = lines[item.start + 1 : item.stop]
    has_margin_line = any(not line[0].isspace() for line in further_lines)
    return has_margin_line or bool(_GROUP_HEAD.fullmatch(item.text))


def _leans_on_a_neighbour(item: Item, block: "SyntaxTreeNode") -> bool:
    following = block.next_sibling
    introduces_code = following is not None and following.type in ("fence", "code_block", "table")
    is_sentence = bool(_SENTENCE_END.search(item.text))
    return introduces_code or not is_sentence or bool(_LABELLED.match(item.text))


def _span(block: "SyntaxTreeNode", lines: list[str]) -> range:
    """Without the blank lines at its end."""
    assert block.map
    start, stop = block.map
    while stop > start + 1 and not lines[stop - 1].strip():
        stop -= 1
    return range(start, stop)


def _item(block: "SyntaxTreeNode", lines: list[str], marker: str, setting: int) -> Item:
    span = _span(block, lines)
    first, *rest = (bare(lines[at]) for at in span)
    indent = " " * len(marker)
    text = "\n".join([first.removeprefix(marker), *(line.removeprefix(indent) for line in rest)])
    return Item(span.start, span.stop, marker, text.strip(), setting)
