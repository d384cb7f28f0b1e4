"""Find the text between `<private>` tags."""

import re

from writegate_stages._redact.findings import Finding, matches

PRIVATE_SPAN = "private_span"

_TAG = re.compile(
    r"(?:<|&lt;)(?P<closing>/?)private(?:\s++\w++=[^<>&]{0,200})?\s*+(?P<empty>/?)(?:>|&gt;)",
    re.IGNORECASE,
)


def private_findings(text: str) -> list[Finding]:
    """A span that is never closed runs to the end; one that was never opened, from the start."""
    findings = []
    only_quoted = True
    depth = 0
    start = 0
    for tag in matches(_TAG, text):
        only_quoted = only_quoted and _is_in_backticks(tag)
        if tag["empty"] or tag[0].endswith("/>"):
            continue
        if not tag["closing"]:
            if depth == 0:
                start = tag.start()
            depth += 1
        elif depth == 0:
            findings = [Finding(0, tag.end(), PRIVATE_SPAN)]
        else:
            depth -= 1
            if depth == 0:
                findings.append(Finding(start, tag.end(), PRIVATE_SPAN))
    if only_quoted:
        return []  # the text is about the tag
    if depth:
        findings.append(Finding(start, len(text), PRIVATE_SPAN))
    return findings


def _is_in_backticks(tag: re.Match[str]) -> bool:
    text = tag.string
    return text.endswith("`", 0, tag.start()) and text.startswith("`", tag.end())
