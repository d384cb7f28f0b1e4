"""A file of events, a raw reply or claude-mem's export. These can only be read."""

from collections.abc import Iterator
from pathlib import Path

import attrs

from writegate._audit.memory import Entry, Memory, Record
from writegate._errors import InputError
from writegate._records import Batch, NoBatch
from writegate._replies import parse_reply
from writegate._sources import Item, ReadOptions, located, read_file


class Events(Memory):
    is_stream = True

    def __init__(self, source: str, options: ReadOptions) -> None:
        self.name = Path(source).name
        self._source = source
        self._options = attrs.evolve(options, with_transcripts=True)

    def entries(self) -> Iterator[Entry | InputError]:
        for item in read_file(self._source, self._options):
            if isinstance(item, InputError):
                yield item
                continue
            try:
                yield from _entries(item)
            except InputError as error:
                yield located(item.place, error)

    def gaps(self) -> list[str]:
        return ["Ids, contexts and unknown fields, and the text around a reply's records."]


def _entries(item: Item) -> Iterator[Entry]:
    event = item.event
    source_id = next(iter(item.ids), event.id or item.place)
    entry = Entry(table=item.table or "work", id=source_id, context=event.context)
    if item.table and event.work is not None:
        yield attrs.evolve(entry, data=event.work)
        return
    content: str | Batch | NoBatch = event.gated()
    if isinstance(content, str):
        content = parse_reply(content, event.finish_reason)
    if isinstance(content, Batch):
        for table, record in _records(content):
            yield attrs.evolve(entry, table=item.table or table, record=record)
    elif content.status != "skipped":
        data = {"reply": event.reply}
        yield attrs.evolve(entry, table="replies", data=data, unparsed=content.reason)
    if event.work is not None:
        yield attrs.evolve(entry, data={"work": event.work})


def _records(batch: Batch) -> Iterator[tuple[str, Record]]:
    for observation in batch.observations:
        yield "observations", observation
    if batch.summary:
        yield "summaries", batch.summary
