"""The general path: read a reply in any layout, with its private spans marked."""

from functools import partial

from writegate._replies.collector import Collector
from writegate._replies.markup import Markup
from writegate._replies.spans import Source, find_spans
from writegate._replies.walk import Walk

#: Reasoning that opens a reply and is not written as a tag.
_OTHER_REASONING = (
    ("[THINK]", "[/THINK]"),
    ("```thinking", "\n```"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
)


def read(text: str, collector: Collector) -> None:
    spans = find_spans(text, partial(_find_enclosures, text, collector))
    source = _without_reasoning(Source(text, spans), collector)
    markup = Markup(source)
    walk = Walk(markup, collector)
    walk.run()
    walk.hand_over()
    length = len(markup.source.text)
    if length < len(source.text):
        collector.tail(source.rest(length))


def _find_enclosures(text: str, collector: Collector) -> list[range]:
    """Walk the reply on trial, to learn where its closed fields and its closed reasoning are.

    A cut-off reply has none that count, since a `</private>` may be lost with its end.
    """
    if collector.stopped_early:
        return []
    trial = Collector(max_observations=0, whole=collector.whole)
    answer = _without_reasoning(Source(text, []), trial)
    markup = Markup(answer)
    has_too_many_tags = len(markup.source.text) < len(answer.text)
    if trial.cut_off or has_too_many_tags:
        return []
    walk = Walk(markup, trial)
    walk.run()
    if walk.ends_cut_off():
        return []
    answer_start = len(text) - len(answer.text)
    enclosures = [range(answer_start)]
    for each in walk.enclosures():
        enclosures.append(range(answer_start + each.start, answer_start + each.stop))
    return enclosures


def _without_reasoning(source: Source, collector: Collector) -> Source:
    for opening, closing in _OTHER_REASONING:
        if source.text.lstrip().startswith(opening):
            source = _after_reasoning(source, opening, closing, collector)
    return source


def _after_reasoning(source: Source, opening: str, closing: str, collector: Collector) -> Source:
    _, _, reasoning = source.text.partition(opening)
    _, closed, answer = reasoning.partition(closing)
    if not closed:
        collector.tail(source.rest(0))
    end = len(source.text)
    return source.part(end - len(answer), end)
