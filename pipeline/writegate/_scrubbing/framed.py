"""Scrub one text, alone and between the texts that usually surround it."""

import re
from collections.abc import Sequence
from os.path import commonprefix

from writegate._scrubbing.changes import Scrubber, checked
from writegate._scrubbing.names import Frame

#: A scrubber may take the value to end at one of these, or after a certain length.
_ENDS_VALUE = re.compile(r"""["'`\n\r]""")
_STAND_INS = str.maketrans({'"': "~", "'": "~", "`": "~", "\n": "\\n", "\r": "\\r"})
_SAMPLE_START = 100
_SAMPLE_END = 20
_MAX_SAMPLE = 160
#: A longer text is shown whole in the first frame only, and as a sample in all.
_LONG_TEXT = 8192


def scrub_text(text: str, frames: Sequence[Frame], scrub: Scrubber) -> tuple[str, list[str]]:
    """Return the clean text, and each text that the scrubber was shown and changed."""
    changed = []
    clean = checked(scrub(text))
    if clean != text:
        changed.append(text)
    if not frames or not clean:
        return clean, changed
    if changed or len(text) > _SAMPLE_START + _SAMPLE_END or _ENDS_VALUE.search(text):
        sample = _sample(text)
        for frame in frames:
            replacement = _between(frame, sample, scrub)
            if _is_whole(replacement, sample) and replacement != scrub(sample):
                if replacement == text:
                    return text, []
                return replacement, [frame.head + sample + frame.tail]
    if len(clean) > _LONG_TEXT:
        frames = frames[:1]
    for frame in frames:
        cleaner = _between(frame, clean, scrub)
        if cleaner != clean:
            changed.append(frame.head + clean + frame.tail)
            clean = cleaner
    return clean, changed


def _sample(text: str) -> str:
    """A short stand-in on one line with no quotes. If its name has it replaced, all goes."""
    if len(text) > _SAMPLE_START + _SAMPLE_END:
        text = text[:_SAMPLE_START] + text[-_SAMPLE_END:]
    return text.translate(_STAND_INS)[:_MAX_SAMPLE]


def _is_whole(replacement: str, sample: str) -> bool:
    """Whether neither end of the sample is left."""
    return not replacement.startswith(sample[:3]) and not replacement.endswith(sample[-3:])


def _between(frame: Frame, text: str, scrub: Scrubber) -> str:
    """What is left of `text` when it is scrubbed in this frame."""
    head, tail = frame
    shown = head + text + tail
    clean = scrub(shown)
    if clean == shown:
        return text
    clean = checked(clean)
    if clean.startswith(head) and clean[len(head) :].endswith(tail):
        return clean[len(head) : len(clean) - len(tail)]
    # The frame has changed too: by itself, as when all is put in upper case, or with the value.
    clean = _without_start(clean, head, checked(scrub(head)))
    clean = _without_start(clean[::-1], tail[::-1], checked(scrub(tail))[::-1])[::-1]
    if text in clean:
        return text
    return clean


def _without_start(text: str, start: str, scrubbed_start: str) -> str:
    if text.startswith(scrubbed_start) and text != scrubbed_start:
        return text.removeprefix(scrubbed_start)
    return text.removeprefix(commonprefix([text, start]))  # noqa: RUF071 (texts, not paths)
