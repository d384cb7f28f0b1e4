"""The handling of edits that the Claude Code hook and the memory tool share."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from writegate import Decision
from writegate.integrations._file_edits import FileChange, replacement

TEXTS = st.text("ab\n\r", max_size=14)


@settings(max_examples=1000)
@given(TEXTS, TEXTS)
@example("a\na\na\n", "a\na\na\na\n")
@example("a\nb\n", "a\n")
def test_a_replacement_is_exact(before, after):
    """It matches in one place only, gives the new text, and has no empty side without need."""
    old, new = replacement(before, after)
    assert before.find(old) == before.rfind(old)
    assert before.replace(old, new) == after
    assert (bool(old), bool(new)) == (bool(before), bool(after))


def test_a_replacement_is_small():
    """A permission prompt and the tool's snippet show only the line that changes."""
    before = "".join(f"line {number}.\n" for number in range(1000))
    assert replacement(before, before.replace(" 500.", " x.")) == ("line 500.", "line x.")


def account(wanted, stored):
    decision = Decision(namespace="n", changes={"a": stored})
    return FileChange("a", None, wanted).account(decision)


def test_the_account():
    """It quotes changed lines, and sends the model to the file where a quote would mislead."""
    assert account("a\nb", "a\nb") == ""
    assert account("a\nb", "a\nx").endswith("next edit:\n2\tx")
    assert "Read the file" in account("a\nb\nc", "x\nc")
    assert "Read it" in account("a\nb", "a")
    assert "Read it" in account("a", "x" * 5000)
