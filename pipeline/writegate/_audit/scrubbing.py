"""Apply one scope's scrubbers to an entry."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from writegate._audit.json_text import json_aware
from writegate._audit.memory import Entry, Record
from writegate._audit.secrets import Mask, Secret, secrets_in
from writegate._concurrency import from_any_thread, is_failure
from writegate._failures import failure
from writegate._records import Reject
from writegate._scrubbing import scrubbed
from writegate._stage import Stage


@attrs.define
class Scrubbed:
    """An entry's record and data without secrets, and the secrets that each stage found."""

    record: Record | None
    data: Mapping[str, Any]
    secrets: dict[str, list[Secret]] = attrs.field(factory=dict)
    #: If a scrubber has failed, the record and the data are as the others left them.
    failure: Reject | None = None


def scrub_entry(entry: Entry, stages: Sequence[tuple[str, Stage]], mask: Mask) -> Scrubbed:
    result = Scrubbed(entry.record, entry.data)
    for name, stage in stages:
        try:
            _apply(result, name, stage, mask)
        except BaseException as error:
            if not is_failure(error):
                raise
            result.failure = failure("scrub_failed", error, name)
    return result


def _apply(result: Scrubbed, name: str, stage: Stage, mask: Mask) -> None:
    scrub = from_any_thread(stage.scrub)
    found = []
    record = scrubbed(result.record, scrub)
    if record is not result.record:
        found += secrets_in(result.record, stage, mask)
    data = {}
    for field, value in result.data.items():
        data[field] = scrubbed(value, json_aware(scrub))
        if data[field] is not value:
            found += secrets_in(value, stage, mask, field)
    result.record = record
    result.data = data
    if found:
        result.secrets[name] = found
