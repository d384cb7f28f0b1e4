"""Read a model's reply: its records, or why it has none."""

from collections.abc import Mapping

from writegate._limits import MAX_REPLY_BYTES, TOO_DEEP
from writegate._records import Batch, NoBatch
from writegate._replies import fast_path, general_path
from writegate._replies.collector import Collector, TooDeep, TooMany
from writegate._replies.notices import classify_finish, classify_notice

MAX_OBSERVATIONS = 1000


def parse_reply(
    text: str,
    finish_reason: str | None = None,
    *,
    notices: Mapping[str, str] | None = None,
    max_reply_bytes: int = MAX_REPLY_BYTES,
    max_observations: int = MAX_OBSERVATIONS,
) -> Batch | NoBatch:
    """Return the records in a reply, or a `NoBatch` that says why there are none.

    `finish_reason` is the provider's word for why it stopped. `notices` adds the host's own:
    it maps a regular expression, matched at the start of a reply, to a reason such as `quota`.
    No text raises, and the time taken is linear in its length.
    """
    if len(text) > max_reply_bytes // 4 and _size_over(text, max_reply_bytes):
        detail = f"the reply is larger than the limit of {max_reply_bytes} bytes"
        return NoBatch("too_large", detail, text=text)
    stopped = classify_finish(finish_reason) if finish_reason else None
    if stopped == "refused":
        return NoBatch(stopped, f"the provider stopped with {finish_reason}", text=text)

    clean = text.replace("\r\n", "\n") if "\r" in text else text
    collector = Collector(max_observations, whole=stopped == "whole")
    try:
        if not fast_path.read(clean, collector):
            general_path.read(clean, collector)
    except TooMany:
        return too_many(max_observations, text)
    except TooDeep:
        return NoBatch("too_deep", f"the reply's JSON {TOO_DEEP}", text=text)
    if batch := collector.batch():
        return batch

    if stopped and stopped != "whole":
        return NoBatch(stopped, f"the provider stopped with {finish_reason}", text=text)
    if collector.cut_off:
        return NoBatch("truncated", "the reply ends inside a block", text=text)
    if notice := classify_notice(clean, notices):
        return NoBatch(notice, text=text)
    if collector.skipped:
        return NoBatch("skip")
    return NoBatch("no_record", text=text) if collector.has_text else NoBatch("empty")


def too_many(limit: int, text: str | None = None) -> NoBatch:
    detail = f"the batch has more than the limit of {limit} observations"
    return NoBatch("too_many_observations", detail, text=text)


def _size_over(text: str, limit: int) -> bool:
    return len(text) > limit or len(text.encode("utf-8", "surrogatepass")) > limit
