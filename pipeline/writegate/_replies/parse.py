"""Read a model's reply: its records, or why it has none."""

from collections.abc import Mapping

from writegate._limits import MAX_REPLY_BYTES, TOO_DEEP
from writegate._records import Batch, NoBatch
from writegate._replies import fast_path
from writegate._replies.collector import Collector, TooDeep, TooMany
from writegate._replies.notices import classify_finish, classify_notice

MAX_OBSERVATIONS = 1000
_MAX_BYTES_PER_CHARACTER = 4


def parse_reply(
    text: str,
    finish_reason: str | None = None,
    *,
    notices: Mapping[str, str] | None = None,
    max_reply_bytes: int = MAX_REPLY_BYTES,
    max_observations: int = MAX_OBSERVATIONS,
) -> Batch | NoBatch:
    """Return the records in a model's reply, or the reason why there are none.

    The reply holds `<observation>` blocks and a `<summary>`, or the same records as JSON. Prose,
    code fences and reasoning around them are ignored. No text raises, and the time taken is
    linear in its length.

    Nothing is scrubbed here, but a secret keeps what marks it. A salvaged value keeps the name
    that the model gave it, and a `<private>` span that covers several fields is repeated in each.

    Args:
        text: The reply as the model wrote it.
        finish_reason: The provider's word for why it stopped, such as `end_turn` or `length`.
        notices: The host's own notices. Each maps a regular expression, matched at the start of
            a reply without records, to a reason such as `quota`.
        max_reply_bytes: A reply that is larger in UTF-8 is `too_large`.
        max_observations: A reply with more is `too_many_observations`.

    Returns:
        A `Batch` if there is at least one record. Its `repairs` say what was mended, and its
        `unread` holds text that made no record, such as a cut-off last block. Otherwise a
        `NoBatch`, whose `reason` tells a skip from chatter and from a provider's notice.

    Example:
        >>> batch = parse_reply("<observation><title>Cron runs in UTC</title></observation>")
        >>> batch.observations[0].title
        'Cron runs in UTC'
        >>> parse_reply("API Error: 529 Overloaded").reason
        'unavailable'
    """
    if _is_larger(text, max_reply_bytes):
        detail = f"the reply is larger than the limit of {max_reply_bytes} bytes"
        return NoBatch("too_large", detail, text=text)
    stopped = None
    if finish_reason:
        stopped = classify_finish(finish_reason)
    if stopped == "refused":
        return NoBatch(stopped, f"the provider stopped with {finish_reason}", text=text)

    normalized = text
    if "\r" in text:
        normalized = text.replace("\r\n", "\n")
    whole = stopped == "whole"
    stopped_early = stopped is not None and not whole
    collector = Collector(max_observations, whole=whole, stopped_early=stopped_early)
    try:
        if not fast_path.read(normalized, collector):
            _read_any_layout(normalized, collector)
    except TooMany:
        return too_many(max_observations, text)
    except TooDeep:
        return NoBatch("too_deep", f"the reply's JSON {TOO_DEEP}", text=text)
    if batch := collector.batch():
        return batch

    if stopped and not whole:
        return NoBatch(stopped, f"the provider stopped with {finish_reason}", text=text)
    if collector.cut_off:
        return NoBatch("truncated", "the reply ends inside a block", text=text)
    if notice := classify_notice(normalized, notices):
        return NoBatch(notice, text=text)
    if collector.skipped:
        return NoBatch("skip")
    if collector.has_text:
        return NoBatch("no_record", text=text)
    return NoBatch("empty")


def too_many(limit: int, text: str | None = None) -> NoBatch:
    detail = f"the batch has more than the limit of {limit} observations"
    return NoBatch("too_many_observations", detail, text=text)


def _read_any_layout(text: str, collector: Collector) -> None:
    from writegate._replies import general_path  # its patterns take long to compile

    general_path.read(text, collector)


def _is_larger(text: str, max_bytes: int) -> bool:
    if len(text) * _MAX_BYTES_PER_CHARACTER <= max_bytes:
        return False
    return len(text) > max_bytes or len(text.encode("utf-8", "surrogatepass")) > max_bytes
