"""An observation's lists are stored as the same JSON, whichever way they are encoded."""

import json

from hypothesis import given
from hypothesis import strategies as st

from writegate import Observation
from writegate._sql.encoding import observation_row

items = st.lists(
    st.text(st.sampled_from('a ,"\\\n\x1f\x7f\0\ud800é修\u2028😀'), max_size=3), max_size=3
)


@given(items, items)
def test_lists_are_compact_json(facts, files):
    """Each list is what `json` writes, with a replacement for what no store can hold."""
    row, (_, body) = observation_row(Observation(facts=facts, files_modified=files))
    written = [
        json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in (facts, files)
    ]
    storable = [text.replace("\\u0000", "\ufffd").replace("\ud800", "\ufffd") for text in written]
    assert list(row[4:8]) == [storable[0], "[]", "[]", storable[1]]
    assert b"\0" not in body.encode()
