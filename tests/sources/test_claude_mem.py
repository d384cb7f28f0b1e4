import pytest

from writegate import Evidence, Observation
from writegate._sources import evidence_of
from writegate._sources.claude_mem import observation_of

PATCH = "*** Add File: a\r\n *** Move to:  b\n--- a/c\n+++ b/c\n+++ /dev/null\n+x"


@pytest.mark.parametrize(
    ("tool", "given", "read", "modified"),
    [
        ("Read", {"file_path": " a ", "filePaths": ["b", "a", 1, ""], "path": "c"}, "ab", ""),
        ("Read", '{"notebookPath": "a"}', "a", ""),
        ("Read", '{"file_path": "cut o', "", ""),
        ("write_file", {"path": "a"}, "", "a"),
        ("MultiEdit", {"file_path": "a", "edits": [{"path": "b"}, "c"]}, "", "ab"),
        ("apply_patch", PATCH, "", "abc"),
        ("apply_patch", {"patch": "+++ d", "edits": [PATCH, {"patch": "+++ e"}]}, "", "dabce"),
        ("Bash", {"command": "touch a", "file_path": "a"}, "", ""),
        ("Edit", None, "", ""),
    ],
)
def test_evidence(tool, given, read, modified):
    """Each tool's paths count as claude-mem counts them, once each."""
    expected = Evidence(files_read=list(read), files_modified=list(modified))
    assert evidence_of([(tool, given), (tool, given)]) == expected


def test_any_row_is_an_observation():
    """Odd values become text, so that one row cannot make a whole history unreadable."""
    row = {"title": 7, "text": b"old", "facts": '["a", null, {"b": 1}]', "files_read": "x.py"}
    expected = Observation(title="7", narrative="old", facts=["a", '{"b": 1}'], files_read=["x.py"])
    assert observation_of(row) == expected
