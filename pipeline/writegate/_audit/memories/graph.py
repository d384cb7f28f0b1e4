"""The JSON Lines file of @modelcontextprotocol/server-memory: entities and their relations."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from writegate._audit.json_text import data_in, json_text
from writegate._audit.lines import line_end, lines_of
from writegate._audit.memories import graph_undo
from writegate._audit.memories.line_undo import Result
from writegate._audit.memories.text_files import TextFile, TextFiles
from writegate._audit.memory import Entry, Mend
from writegate._decoding import decode
from writegate._errors import InputError
from writegate._records import Context, Observation, Scope

_TEXTS = {"entity": ("name", "entityType"), "relation": ("from", "to", "relationType")}
_SUFFIXES = (".json", ".jsonl", ".ndjson")
_PREVIEW_LINES = 20
_LONGEST_PREVIEW = 32 << 20


def is_graph(path: Path) -> bool:
    """Whether one of its first lines is an entity or a relation. An empty graph has no line."""
    with path.open("rb") as stream, decode(stream, "replace") as text:
        lines = [text.readline(_LONGEST_PREVIEW) for _ in range(_PREVIEW_LINES)]
    if not "".join(lines).strip():
        return path.suffix.lower() in _SUFFIXES
    # An event may have any further field, but only an event has a project.
    return any(_kind(data) and "project" not in data for data in map(data_in, lines))


def _kind(data: Any) -> str | None:
    if isinstance(data, dict) and data.get("type") in tuple(_TEXTS):
        return str(data["type"])
    return None


class GraphFile(TextFiles):
    """Every line is scrubbed. An entity's observations are judged, each among that entity's own."""

    gate_command = "writegate mcp -- npx @modelcontextprotocol/server-memory"

    def entries(self) -> Iterator[Entry | InputError]:
        file = self._read(self._given.name)
        for number, line in enumerate(lines_of(file.text), 1):
            if not line.strip():
                continue
            data = data_in(line)
            if problem := _problem(line, data):
                yield InputError(f"{self._given}:{number}: {problem}")
                continue
            ctx = Context(data.get("name") or self.name, self.name, Scope.LEAD)
            entry = partial(Entry, table=file.name, id=number, context=ctx, is_in_file=True)
            # As one value, in which a field's name says what its text is.
            yield entry(data={data["type"]: data}, parts=partial(_observations, entry))

    def gaps(self) -> list[str]:
        return ["Names, types and relations, except for secrets."]

    def _take_back(self, before: str, after: str, now: str) -> Result:
        return graph_undo.take_back(before, after, now)

    def _mended(self, file: TextFile, mends: Sequence[Mend]) -> str:
        lines = lines_of(file.text)
        old = {at: data_in(line) for at, line in enumerate(lines) if line.strip()}
        new = {at: dict(data) for at, data in old.items()}
        for mend in mends:
            for data in mend.data.values():
                new[_index(mend)] = dict(data)
        of_observations = [mend for mend in mends if mend.entry.record]
        for mend in sorted(of_observations, key=lambda mend: mend.entry.origin, reverse=True):
            _mend_observation(new[_index(mend)], mend)
        _keep_names_apart(old, new)
        for at, data in new.items():
            if data != old[at]:
                lines[at] = json_text(data) + line_end(lines[at])
        return "".join(lines)


def _problem(line: str, data: Any) -> str | None:
    if data is None:
        try:
            json.loads(line)
        except (ValueError, RecursionError):
            return "this is not JSON"
    kind = _kind(data)
    if kind is None:
        return "this is neither an entity nor a relation, as the MCP memory server writes them"
    for name in _TEXTS[kind]:
        if not isinstance(data.get(name), str):
            return f'the {kind} has no text in "{name}"'
    items = data.get("observations")
    has_texts = isinstance(items, list) and all(isinstance(item, str) for item in items)
    if kind == "entity" and not has_texts:
        return 'the entity\'s "observations" is not a list of texts'
    return None


def _observations(entry: partial[Entry], clean: Mapping[str, Any]) -> Iterator[Entry]:
    for position, text in enumerate(clean.get("entity", {}).get("observations", [])):
        if text.strip():
            yield entry(
                record=Observation(narrative=text),
                writable=["narrative"],
                setting=entry.keywords["id"],
                origin=position,
            )


def _index(mend: Mend) -> int:
    assert isinstance(mend.entry.id, int)
    return mend.entry.id - 1


def _mend_observation(entity: dict[str, Any], mend: Mend) -> None:
    texts = list(entity["observations"])
    if mend.is_removal or not mend.fields["narrative"]:
        del texts[mend.entry.origin]
    else:
        texts[mend.entry.origin] = mend.fields["narrative"]
    entity["observations"] = texts


def _keep_names_apart(old: dict[int, Any], new: dict[int, Any]) -> None:
    """Two entities must not both become "[REDACTED]", and relations follow a changed name."""
    entities = [at for at, data in old.items() if data["type"] == "entity"]
    taken = {old[at]["name"] for at in entities}
    renamed: dict[str, str] = {}
    for at in entities:
        name = old[at]["name"]
        clean = new[at]["name"]
        if clean != name and name not in renamed:
            renamed[name] = _unused(clean, taken)
            taken.add(renamed[name])
        new[at]["name"] = renamed.get(name, clean)
    for at, data in old.items():
        if data["type"] == "relation":
            for end in graph_undo.RELATION_ENDS:
                new[at][end] = renamed.get(data[end], new[at][end])


def _unused(name: str, taken: set[str]) -> str:
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{name} {number}"
    return candidate
