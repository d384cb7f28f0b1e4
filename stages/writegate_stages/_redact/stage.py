import re
from collections.abc import Iterable

from writegate import Batch, Context, Stage
from writegate_stages._actions import text_list
from writegate_stages._redact.secret_values import Span
from writegate_stages._redact.secrets import private_spans, secret_spans

MARK = "[REDACTED]"


class Redact(Stage):
    """Replace credentials and `<private>` spans with `[REDACTED]`, in all that leaves the chain.

    `patterns` are further regular expressions; where one has a group named `secret`, only that
    goes. A value that one of the `allow` expressions matches whole is left alone.
    """

    def __init__(self, *, patterns: Iterable[str] = (), allow: Iterable[str] = ()) -> None:
        self._patterns = [re.compile(each) for each in text_list("patterns", patterns)]
        self._allow = [re.compile(each) for each in text_list("allow", allow)]
        #: Recent texts without a finding. Each comes by again when its batch leaves the chain.
        self._clean: set[str] = set()

    async def __call__(self, batch: Batch, ctx: Context) -> Batch:
        # The chain scrubs what leaves it anyway. This keeps secrets from the later stages too.
        return batch.scrub(self.scrub)

    def scrub(self, text: str) -> str:
        if text in self._clean:
            return text
        spans = secret_spans(text)
        if self._patterns:
            spans += self._own_spans(text)
        if spans and self._allow:
            spans = [s for s in spans if not any(a.fullmatch(text[slice(*s)]) for a in self._allow)]
        if "<" in text or "&" in text:
            spans += private_spans(text)
        if spans:
            return _replace(text, spans)
        if len(text) < 4096:
            if len(self._clean) > 2048:
                self._clean.clear()
            self._clean.add(text)
        return text

    def _own_spans(self, text: str) -> list[Span]:
        spans = []
        for pattern in self._patterns:
            for found in pattern.finditer(text):
                start, end = found.span("secret" if "secret" in pattern.groupindex else 0)
                within_mark = MARK in text[max(0, end - len(MARK)) : start + len(MARK)]
                if end > start and not within_mark:
                    spans.append((start, end))
        return spans


def _replace(text: str, spans: list[Span]) -> str:
    pieces, at = [], 0
    for start, end in sorted(spans):
        if start >= at:
            pieces += [text[at:start], MARK]
        at = max(at, end)
    return "".join(pieces) + text[at:]
