"""Stores keep Dedup's key, so long text must fold to just what short text does."""

import re
import unicodedata
from hashlib import blake2b

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from writegate import Observation
from writegate.testing import run_stage
from writegate_stages import Dedup
from writegate_stages._dedup.exact_key import exact_key

#: Spaces, letters that fold or compose, Hangul parts, marks of several classes, and vowels that
#: decompose into marks.
AWKWARD = (
    " \n\u3000aeßİ修か가\u1100\u1161\u11a8\u09c7\u09be"
    "\u0301\u0302\u0316\u0323\u0344\u0345\u3099\u0f73\u0f81\u1e69"
)
repeats = st.tuples(st.text(AWKWARD, min_size=1, max_size=3), st.sampled_from([1, 2, 127, 300]))


def defined_key(title, concepts=()):
    """The key as it is defined, in one step for each rule."""
    texts = ["", title, "", "", "\1", "\1", *sorted(concepts, key=str.casefold), "\1", "\1"]
    text = unicodedata.normalize("NFC", " ".join("\0".join(texts).casefold().split()))
    text = re.sub(" (?=[\u3000-\u9fff])|(?<=[\u3000-\u9fff]) ", "", text)
    return blake2b(text.encode(), digest_size=16).hexdigest()


@settings(derandomize=True, deadline=None)
@given(st.lists(repeats, max_size=6), st.sampled_from([1, *range(49_995, 50_001)]))
def test_long_text(runs, offset):
    """Runs of marks, and text that lies across the end of a piece, get the defined key."""
    title = "x" * offset + "".join(text * count for text, count in runs) + "x"
    assert exact_key(Observation(title=title)) == defined_key(title)


def test_long_list():
    """A list that is sorted in several runs gets the defined key."""
    concepts = [f"{'aB'[n % 2]}{n * 7919 % 25_000}" for n in range(25_000)]
    assert exact_key(Observation(title="x", concepts=concepts)) == defined_key("x", concepts)


@pytest.mark.anyio
async def test_long_run_of_marks():
    """Half a million marks repeat the same marks in another order."""
    above, below = "\u0301" * 250_000, "\u0316" * 250_000
    pair = [Observation(title=f"a{below}{above}"), Observation(title=f"a{above}{below}")]
    result = await run_stage(Dedup(), *pair)
    assert [each.reason for each in result.dropped] == ["duplicate"]
