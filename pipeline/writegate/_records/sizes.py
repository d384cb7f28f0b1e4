"""Tell which values take so long to process that the work belongs in a thread."""

from collections.abc import Mapping

import attrs

from writegate._records.batch import Batch
from writegate._records.observation import Observation

#: Up to this many characters, parsing, scrubbing or encoding takes some tens of milliseconds.
_LARGE = 100_000
#: An item of a collection costs as much as this many characters, however short it is.
_ITEM = 20
_TEXTS = (str, bytes)
_COLLECTIONS = (tuple, list, set, frozenset)


def is_large(*values: object) -> bool:
    """Whether texts, records and data are large together. It stops looking once that is clear."""
    size = 0
    pending = list(values)
    while pending and size <= _LARGE:
        value = pending.pop()
        if value is None:
            continue
        if isinstance(value, Observation):
            size += _text_size(value)
            if value.metadata or value.flags:
                pending += (value.metadata, value.flags)
        elif isinstance(value, _TEXTS):
            size += len(value)
        elif isinstance(value, _COLLECTIONS):
            size += _ITEM * len(value)
            pending += value
        elif (kind := type(value)) is Batch:
            size += _ITEM
            pending += vars(value).values()
        elif attrs.has(kind):
            size += _ITEM
            pending += [getattr(value, field.name, None) for field in attrs.fields(kind)]
        elif isinstance(value, Mapping):
            size += _ITEM * len(value)
            pending += value.keys()
            pending += value.values()
    return size > _LARGE


def _text_size(o: Observation) -> int:
    items = o.facts + o.concepts + o.files_read + o.files_modified
    parts = (o.type or "", o.title or "", o.subtitle or "", o.narrative or "", *items)
    try:
        length = sum(map(len, parts))
    except TypeError:  # a host may put anything in a field
        length = sum(len(part) for part in parts if isinstance(part, str))
    return _ITEM * len(parts) + length
