"""Make a title and a narrative of the text that stands in no field."""

import re

import attrs

from writegate._replies.drafts import Draft, Fields, Loose

#: A field that is written as a line of Markdown: "**Title:** Cron runs in UTC".
_FIELD_LINE = re.compile(
    r"^[-* ]*(?P<name>type|title|subtitle|narrative)\**:\** *(?P<value>.+)\n?",
    re.IGNORECASE | re.MULTILINE,
)
_HEADING_MARK = re.compile(r"^(#+|[-*]) +")
#: A scrubber sees one field at a time, so a span that it must remove is never split.
_UNSPLIT = re.compile(r"<private|-----BEGIN", re.IGNORECASE)
_TITLE_TAGS = ("headline", "heading", "subject", "topic", "name", "summary")
_MAX_TITLE = 120


def salvage_observation(draft: Draft) -> None:
    """Move the loose text into the fields."""
    fields = draft.fields
    pieces = list(draft.loose)
    pieces[0] = _take_field_lines(pieces[0], fields)
    texts = [piece.text for piece in pieces]
    if not fields.get("title"):
        index = _best_for_title(pieces)
        texts[index] = _take_title(texts[index], fields)
    fields["narrative"] = _paragraphs(fields.get("narrative"), *texts)


def salvage_summary(draft: Draft) -> None:
    """Move the loose text into the notes."""
    texts = [piece.text for piece in draft.loose]
    draft.fields["notes"] = _paragraphs(draft.fields.get("notes"), *texts)


def _take_field_lines(piece: Loose, fields: Fields) -> Loose:
    """Read lines such as "Title: Cron runs in UTC" into the fields, and return the rest."""
    lines = list(_FIELD_LINE.finditer(piece.text))
    values = {line["name"].lower(): line["value"].strip() for line in lines}
    would_overwrite = any(fields.get(name) for name in values)
    if "title" not in values or would_overwrite or _UNSPLIT.search(piece.text):
        return piece
    fields.update(values)
    rest = _FIELD_LINE.sub("", piece.text, count=len(values))
    return attrs.evolve(piece, text=rest.strip())


def _best_for_title(pieces: list[Loose]) -> int:
    """A piece in a tag such as `<headline>`, else the first of several words, else the first."""
    for index, piece in enumerate(pieces):
        if piece.tag in _TITLE_TAGS:
            return index
    for index, piece in enumerate(pieces):
        if " " in piece.text:
            return index
    return 0


def _take_title(text: str, fields: Fields) -> str:
    """Make the first line the title, and return what the narrative must still say."""
    if _UNSPLIT.search(text):
        return text
    line, _, rest = text.partition("\n")
    title = _HEADING_MARK.sub("", line.strip())
    if len(title) > _MAX_TITLE:
        fields["title"] = _shortened(title)
        return text
    fields["title"] = title
    return rest.strip()


def _shortened(line: str) -> str | None:
    head, _, _ = line[:_MAX_TITLE].rpartition(" ")
    if not head:
        return None
    return head + "…"


def _paragraphs(*texts: str | None) -> str | None:
    return "\n\n".join(filter(None, texts)) or None
