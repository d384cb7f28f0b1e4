"""Long text is indexed in linear time, under the same words as short text."""

import unicodedata

import pytest

from tests.samples import CTX
from writegate import Batch, Observation

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def test_long_run_of_marks(store):
    """A letter with 600,000 marks out of order, which takes minutes to normalise, is stored."""
    text = "a" + "\u0301" * 300_000 + "\u0316" * 300_000 + " end"
    await store.save(Batch([Observation(narrative=text)]), CTX)
    assert [found.record.narrative for found in await store.search("a end")] == [text]


@pytest.mark.parametrize("word", ["각", "ｶﾞ", "ごご", "ㄱㅏ", "கொ", "ᾄ", "น้ำ"])
async def test_letters_stay_whole(memory, word):
    """Wherever a letter and its marks fall in a long run, its composed form finds it."""
    decomposed = unicodedata.normalize("NFD", word)
    texts = ["、" * offset + decomposed + "、" for offset in range(85, 135)]
    await memory.save(Batch([Observation(narrative=text) for text in texts]), CTX)
    found = await memory.search(unicodedata.normalize("NFKC", word), limit=100)
    assert len(found) == len(texts)
