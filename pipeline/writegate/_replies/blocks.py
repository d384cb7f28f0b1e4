"""Read the fields of one `<observation>` or `<summary>`."""

import re
from typing import Literal

from writegate._replies.collector import LIST_FIELDS, SUMMARY_FIELDS, TEXT_FIELDS
from writegate._replies.drafts import Draft, Loose
from writegate._replies.echoes import WRAPPER_FIELDS
from writegate._replies.escapes import content
from writegate._replies.lists import split_facts, split_names
from writegate._replies.markup import KNOWN_TAGS, LIST_OF_ITEM, Markup
from writegate._replies.tags import ASIDES, ROOTS, SKIPS, Tag

#: A block ends with its closing tag, at the start of another block, or with the reply.
Ending = Literal["closed", "interrupted", "cut"]

_TEXT_FIELDS_OF = {"observation": TEXT_FIELDS, "summary": SUMMARY_FIELDS}
_ATTRIBUTE = re.compile(r"""\s(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'/]+))""")


class Block:
    """Reads from the opening tag at `index` to the end of the block, whatever ends it."""

    def __init__(self, markup: Markup, index: int, private: int) -> None:
        self.root = markup.tags[index]
        self.draft = Draft()
        self.has_children = False
        #: A field was not closed, or a list was written as lines of text.
        self.mended = False
        #: The block breaks off inside a field.
        self.in_field = False
        #: The index of the first tag that is not yet read.
        self.next = index + 1
        #: The offset of the first text that is not yet read.
        self.end = self.root.end
        self._markup = markup
        self._tags = markup.tags
        self._is_observation = self.root.name == "observation"
        self._text_fields = _TEXT_FIELDS_OF[self.root.name]
        self._open_list: str | None = None
        self._private = private
        self.ending = self._read()
        self._read_root_attributes()

    def _read(self) -> Ending:
        if self.root.empty:
            return "closed"
        while self.next < len(self._tags):
            index = self.next
            tag = self._tags[index]
            if self._markup.begins_block(index):
                self._read_text_until(tag.start)
                return "interrupted"
            self.next += 1
            if self._closes_root(tag):
                self._step_over(tag)
                self.in_field = False
                return "closed"
            if tag.name in ASIDES and tag.partner:
                self._step_over(tag)
                self._continue_after(tag.partner)
            elif self._is_structure(index):
                self._step_over(tag)
                self._read_child(index)
        self.end = len(self._markup.text)
        return "cut"

    def _read_root_attributes(self) -> None:
        """Read `<observation type="bugfix">`. An element of the same name comes first."""
        for name, *values in _ATTRIBUTE.findall(self.root.attributes):
            if name.lower() in self._text_fields and not self.draft.fields.get(name.lower()):
                self.draft.fields[name.lower()] = content("".join(values)) or None

    def _closes_root(self, tag: Tag) -> bool:
        if not tag.closes:
            return False
        # A model sometimes closes a summary, or its last block, with the wrong tag.
        is_slip = tag.name in ("observation", "observations") and tag.placed
        return is_slip or tag.name == self.root.name

    def _is_structure(self, index: int) -> bool:
        """Otherwise it is markup in a sentence, such as `List<String>`, and stays text."""
        tag = self._tags[index]
        if tag.name == "private":
            return self._wraps_fields(index)
        if tag.name in LIST_FIELDS:
            return True
        if tag.name in KNOWN_TAGS and (tag.partner or tag.placed or self._open_list):
            return True
        if tag.closes:
            return tag.adjacent
        if tag.name in WRAPPER_FIELDS and tag.partner:
            return True
        # An invented tag must be both placed and complete.
        return tag.placed and (tag.partner is not None or tag.empty)

    def _wraps_fields(self, index: int) -> bool:
        """Tell `<private><fact>a</fact></private>` from a private span in a sentence."""
        if self._tags[index].closes:
            return self._private > 0
        return self._markup.first_child(index) is not None

    def _read_child(self, index: int) -> None:
        self.has_children = True
        tag = self._tags[index]
        if tag.name == "private":
            self._private += -1 if tag.closes else 1
        elif tag.name in LIST_FIELDS and self._is_observation:
            self._open_list = None
            if not tag.closes and not tag.empty:
                self._open_list = tag.name
        elif tag.closes:
            return
        elif tag.empty:
            self._read_empty_tag(tag)
        elif not self._is_group(index):
            self._add_value(tag.name, self._read_body(tag))

    def _is_group(self, index: int) -> bool:
        """Whether it is an invented tag around other tags: `<content><title>A</title>`."""
        name = self._tags[index].name
        if name in KNOWN_TAGS or name in WRAPPER_FIELDS:
            return False
        child = self._markup.first_child(index)
        return child is not None and child.name != "private"

    def _read_empty_tag(self, tag: Tag) -> None:
        """Read `<skip_summary/>` or `<file path="a.py"/>`."""
        if tag.name in SKIPS and self._is_observation:
            self.draft.fields["type"] = "skip"
        elif given := _ATTRIBUTE.search(tag.attributes):
            self._add_value(tag.name, self._value("".join(given.groups("")[1:])))

    def _read_body(self, opener: Tag) -> str:
        last = self._end_of_body(opener)
        body_end = self._markup.start_of(last)
        self.in_field = last == len(self._tags) or not _closes(self._tags[last], opener)
        if self.in_field:
            self.mended = True
            self.next = last
            self.end = body_end
        else:
            self._continue_after(last)
        return self._value(self._markup.text[opener.end : body_end])

    def _end_of_body(self, opener: Tag) -> int:
        """The index of the tag that ends an element, which need not be its closing tag."""
        next_block = self._markup.next_block(self.next)
        # A closing tag amid the words of a later block is a quotation, and not this element's.
        if opener.partner and (self._tags[opener.partner].placed or opener.partner <= next_block):
            return opener.partner
        for index in range(self.next, next_block):
            if self._ends_unpaired(self._tags[index], opener):
                return index
        return next_block

    def _ends_unpaired(self, tag: Tag, opener: Tag) -> bool:
        if _closes(tag, opener):
            return True
        is_next_item = tag.name == opener.name and self._open_list and not tag.partner
        if is_next_item:  # <fact>a<fact>b
            return True
        is_root_closer = tag.closes and tag.name in ROOTS
        return tag.placed and (tag.name in KNOWN_TAGS or is_root_closer)

    def _add_value(self, name: str, value: str) -> None:
        if not value:
            return
        list_name = LIST_OF_ITEM.get(name, self._open_list)
        if name in self._text_fields:
            self._open_list = None
            self._set_field(name, value)
        elif list_name and self._is_observation:
            self.draft.fields.setdefault(list_name, []).append(value)
        else:
            self.draft.loose.append(Loose(value, name))

    def _set_field(self, name: str, value: str) -> None:
        """The first value counts, and a second one is loose text."""
        if self.draft.fields.get(name):
            self.draft.loose.append(Loose(value, name))
        else:
            self.draft.fields[name] = value

    def _continue_after(self, index: int) -> None:
        self.next = index + 1
        self.end = self._tags[index].end

    def _step_over(self, tag: Tag) -> None:
        self._read_text_until(tag.start)
        self.end = tag.end

    def _read_text_until(self, offset: int) -> None:
        """Take the text that stands in no field."""
        text = self._value(self._markup.text[self.end : offset])
        self.end = offset
        if not text:
            return
        if not self._open_list or "<private" in text.lower():
            self.draft.loose.append(Loose(text))
            return
        self.mended = True
        items = self.draft.fields.setdefault(self._open_list, [])
        if self._open_list == "facts":
            items.extend(split_facts(text))
        else:
            items.extend(split_names(text))

    def _value(self, raw: str) -> str:
        # A span around fields is repeated in each, where a scrubber can see it.
        value = content(raw)
        return f"<private>{value}</private>" if value and self._private else value


def _closes(tag: Tag, opener: Tag) -> bool:
    return tag.closes and tag.name == opener.name
