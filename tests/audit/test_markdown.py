import os
import shlex
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.audit import stages
from tests.audit.stages import DEDUP, REDACT, configured
from tests.audit.test_claude_mem import KEY, KEY_BODY
from tests.samples import SECRET
from writegate._audit.memories import text_files

NOTES = f"""---
name: deploys
token: {SECRET}
---
# Deploys

- Deploy on Fridays
- password: hunter22x
- deploy on fridays.
- Ask Zoë first

```sh
export KEY={SECRET}
```"""
CLEAN = NOTES.replace(SECRET, "[REDACTED]").replace("hunter22x", "[REDACTED]")
CLEAN = CLEAN.replace("- deploy on fridays.\n", "")


def write(text, name="notes.md"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def read(name="notes.md"):
    return Path(name).read_bytes().decode()


def apply(cli, source="notes.md", *words):
    Path("undo.json").unlink(missing_ok=True)
    return cli("clean", source, "--apply", "--undo-file", "undo.json", *words)


def undo(cli, source="notes.md"):
    return cli("clean", source, "--undo", "undo.json")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
@pytest.mark.parametrize(
    ("bom", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-be"), ("\ufeff", "utf-16-le")],
)
def test_every_other_byte_stays(cli, end, bom, encoding):
    """However the file was saved. So does its mode, and an undo gives the same bytes back."""
    old, new = ((bom + text.replace("\n", end)).encode(encoding) for text in (NOTES, CLEAN))
    path = Path("my nötes.MD")
    path.write_bytes(old)
    path.chmod(0o640)
    report = cli("audit", path, "--json").rows[0]
    assert [each["id"] for each in report["findings"]] == [3, 9]
    assert [each["line"] for each in report["secrets"]] == [3, 8, 13]
    assert (cli("clean", path).status, path.read_bytes()) == (0, old)
    assert (apply(cli, path).status, path.read_bytes()) == (0, new)
    assert (path.stat().st_mode & 0o777, cli("audit", path, "--json").rows[0]["findings"]) == (
        0o640,
        [],
    )
    assert (undo(cli, path).status, path.read_bytes()) == (0, old)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("A.\n\nA.\n\nB\n", "A.\n\nB\n"),
        ("A.\n\n(B!)\n\nA.\n", "A.\n\n(B!)\n"),
        ("- A\n\n- A\n\n- B\n", "- A\n\n- B\n"),
        ("- A\n  - b\n- A\n  - b\n- C", "- A\n  - b\n- C"),
        ("* A\n* A\n\nB", "* A\n\nB"),
        ("# X\n- A\n- A\n# Y\n- A\n- A\n", "# X\n- A\n# Y\n- A\n"),
        ("- [A](a.md) — x\n- [A](a.md) — x\n", "- [A](a.md) — x\n"),
    ],
)
def test_repeats_go(cli, old, new):
    """Within one list or one run of paragraphs, and without leaving a gap."""
    apply(cli, write(old))
    assert read() == new


@pytest.mark.parametrize(
    "text",
    [
        "# Shop\n- Run make\n# Blog\n- Run make\n",
        "Ann likes:\n- tea\n\nBob likes:\n- tea\n",
        "Ann likes:\n\ntea\n\nBob likes:\n\ntea\n",
        "Ann:\n- tea\n- milk\nBob\n- tea\n",
        "- Ann:\n- tea\n- Bob:\n- tea\n",
        "**Ann**\n\ntea\n\n**Bob**\n\ntea\n",
        "*Ann*\n\nLikes tea.\n\n*Bob*\n\nLikes tea.\n",
        "Name: Ann.\n\nLikes tea.\n\nName: Bob.\n\nLikes tea.\n",
        "2030-01-03\n\nDeployed.\n\n2030-01-04\n\nDeployed.\n",
        "Is staging up?\n\nYes.\n\nIs the shop up?\n\nYes.\n",
        "$$\n\na = b\n\n$$\n\n\xa0\n\n\xa0\n",
        "- **Ann**\n- tea\n- **Bob**\n- tea\n",
        "- 2030-01-03\n- Deployed\n- 2030-01-04\n- Deployed\n",
        "- Is staging up?\n- Yes\n- Is the shop up?\n- Yes\n",
        "- Ann\n  - tea\n- Bob\n  - tea\n",
        "1. Restart\n2. Edit\n3. Restart\n",
        "No mocks\n\n**Why:** it broke\n\nNo sleeps\n\n**Why:** it broke\n",
        "Then\n\nThen\n```\na\n\na\n```\n```\na\n\na\n```\n",
        "# A\n# A\n\nB\n===\n\nB\n===\n\n---\n\n---\n",
        "---\ntags:\n- a\n- a\n---\n",
        "| a |\n| - |\n| b |\n| b |\n\n> c\n\n> c\n\n<!-- d -->\n\n<!-- d -->\n",
        "-\n-\n- [ ] A\n- [x] A\n",
        "---\nNever closed\n",
        "",
    ],
)
def test_what_only_looks_repeated_stays(cli, text):
    """The same words in another setting say something else, and structure is no memory."""
    assert (apply(cli, write(text)).status, read()) == (0, text)


def test_secrets_across_lines(cli):
    """A private key and a private span go whole, and later findings keep their line numbers."""
    write(f"Key\n\n{KEY}\n\n- <private>Ann\n- lives at</private> home\n- A\n- A\n")
    result = apply(cli)
    assert read() == "Key\n\n[REDACTED]\n\n- [REDACTED] home\n- A\n"
    places = ["notes.md:3-5, text: private_key", "notes.md:7-8, text: private_span", "notes.md:10,"]
    assert [place for place in places if place not in result.out] == []
    assert (KEY_BODY[:9] in result.out, "Ann" in result.out) == (False, False)


def test_long_file(cli, monkeypatch):
    """Its lines are not aligned, and its secrets and repeats still go."""
    monkeypatch.setattr("writegate._audit.surroundings._MAX_ALIGNED_LINES", 3)
    result = apply(cli, write(f"Key\n\n{KEY}\n\n- A\n- A\n"))
    assert (read(), "notes.md:3," in result.out) == ("Key\n\n[REDACTED]\n\n- A\n", True)


def test_span_that_the_config_leaves(cli):
    """An item inside it looks harmless, and is still not shown."""
    write("<private>\n\n- Ann is ill\n- Ann is ill\n\n</private>\n\n- Tea\n- Tea\n")
    out = cli("audit", "notes.md", *configured(DEDUP)).out
    assert ("Ann" in out, "Tea" in out, "no stage scrubs it" in out) == (False, True, True)


def test_other_stages(cli):
    """An item that is dropped goes, and one that is rewritten keeps its marker and line ends."""
    write("gossip\r\n\r\n10. teh a\r\n    teh b\r\n11. gossip\r\n\r\nteh c")
    result = apply(cli, "notes.md", *configured(stages.DropsGossip, stages.Spells))
    assert (read(), "To rewrite (2)" in result.out) == ("10. the a\r\n    the b\r\n\r\nthe c", True)


def test_failing_stage(cli):
    """The repeat stays, and the secrets go."""
    assert apply(cli, write(NOTES), *configured(stages.Crashes, REDACT, DEDUP)).status == 1
    assert ("fridays." in read(), SECRET in read()) == (True, False)


@pytest.fixture
def folder(cli):
    write("- [Tests](tests.md) — never mock the database in tests\n", "memory/MEMORY.md")
    write(f"Never mock the database in tests\n\n{SECRET}\n", "memory/tests.md")
    write(f"{SECRET}\n", "memory/team/keys.markdown")
    return "memory"


def test_folder(cli, folder):
    """The index repeats nothing, another file's words are only offered, and the rest is named."""
    write("Never mock the database in tests\n", "memory/user.md")
    for name in ("memory/a.txt", "memory/.git/b.md", "memory/tests.md.bak", "elsewhere/c.md"):
        write(SECRET, name)
    Path("memory/link.md").symlink_to("MEMORY.md")
    Path("memory/linked").symlink_to("../elsewhere")
    os.link("memory/tests.md", "other name")
    untouched = Path("memory/user.md").stat().st_ino
    result = cli("clean", "memory/", "--apply")
    assert "Near repeats, kept since only a terminal can offer them (1)\n  user.md:1" in result.out
    assert "file: .git, a.txt, linked and 1 more." in result.out
    for copy in ("git history: ", "backups: memory/tests.md.bak.", "hard links: memory/tests.md."):
        assert copy in result.out
    assert (read("memory/team/keys.markdown"), read("elsewhere/c.md")) == ("[REDACTED]\n", SECRET)
    assert Path("memory/user.md").stat().st_ino == untouched
    assert len(list(Path().glob("memory.undo-*.json"))) == 1


def test_link(cli):
    """It stays a link, and its target is cleaned."""
    Path("link.md").symlink_to(write(NOTES))
    apply(cli, "link.md")
    assert (Path("link.md").is_symlink(), read()) == (True, CLEAN)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"caf\xe9 au lait", "not UTF-8"),
        (b"abcd\0", "holds a NUL"),
        (b"a" * 1001, "over the limit"),
    ],
    ids=["latin-1", "binary", "large"],
)
def test_file_that_is_not_understood(cli, folder, monkeypatch, content, problem):
    """Alone it gives no result. In a folder the others are still audited, but none is changed."""
    monkeypatch.setattr(text_files, "MAX_FILE", 1000)
    Path("memory/odd.md").write_bytes(content)
    for command in ("audit", "clean"):
        alone = cli(command, "memory/odd.md")
        assert (alone.status, alone.out, problem in alone.complaints[0]) == (1, "", True)
        whole = cli(command, folder)
        assert (whole.status, "What could not be read (1)" in whole.out) == (1, True)
    assert (apply(cli, folder).status, SECRET in read("memory/tests.md")) == (1, True)


def test_unread_file_is_not_called_clean(cli):
    """Where the other files have no findings, no command says that there is nothing to clean."""
    write("Tea\n", "memory/a.md")
    Path("memory/odd.md").write_bytes(b"caf\xe9 " + SECRET.encode())
    audited = cli("audit", "memory").out
    assert audited.endswith("look again:\n  writegate audit memory\n")
    assert "nothing to clean" not in audited + cli("clean", "memory").out


def test_dry_run_with_an_unread_file(cli, folder):
    """It does not advise the --apply that would be refused."""
    Path("memory/odd.md").write_bytes(b"caf\xe9")
    assert cli("clean", folder).out.endswith("look again:\n  writegate clean memory\n")


@pytest.mark.parametrize("words", [["audit"], ["clean"], ["clean", "--apply"]])
def test_unscrubbed_file_is_not_called_clean(cli, words):
    """Nothing is known of a text that a scrubber has failed on."""
    result = cli(*words, write("poison\n"), *configured(stages.CannotScrub))
    assert "nothing to clean" not in result.out


def test_secret_in_a_file_name(cli):
    """No part of a report shows it."""
    write(SECRET, f"memory/{SECRET}.md")
    write(SECRET, f"memory/{SECRET}.md.bak")
    shown = cli("audit", "memory", "--html", "page.html").out + read("page.html")
    shown += cli("audit", "memory", "--json").out + cli("clean", "memory").out
    assert SECRET not in shown


@pytest.mark.parametrize("page", ["memory/tests.md", "linked.md"])
def test_page_over_a_file_of_the_folder(cli, folder, page):
    """An audit refuses to write its page over a file that it has read."""
    Path("memory/link.md").symlink_to(Path(write("Tea\n", "linked.md")).absolute())
    before = read(page)
    assert (cli("audit", folder, "--html", page).status, read(page)) == (2, before)
    assert cli("audit", folder, "--html", "memory/page.html").status == 0


def test_undo_file_within_the_folder(cli, folder):
    """One that the cleaning of a single file has left there is named as a copy."""
    cli("clean", "memory/tests.md", "--apply")
    assert "earlier undo files: memory/tests.md.undo-" in cli("clean", folder).out


def test_nothing_to_read(cli):
    """A folder without Markdown, a broken link, another kind and no file are errors."""
    write(SECRET, "empty/a.txt")
    Path("broken").mkdir()
    Path("broken/a.md").symlink_to("missing")
    for source in ("empty", "broken", "empty/a.txt", "missing.md"):
        for command in ("audit", "clean"):
            result = cli(command, source)
            assert (result.status, result.out) == (1, "")


def test_all_files_or_none(cli, folder, monkeypatch):
    """If one file cannot be written, those before it are put back."""
    replace = text_files.replace_file

    def fail_on_keys(path, content):
        if path.name == "keys.markdown":
            raise OSError(28, "No space left on device", str(path))
        replace(path, content)

    monkeypatch.setattr(text_files, "replace_file", fail_on_keys)
    result = apply(cli, folder)
    assert (result.status, SECRET in read("memory/tests.md")) == (1, True)
    assert "the undo file undo.json holds the secrets" in result.complaints[0]


def test_backups(cli):
    """A name must say that it is a copy, since the advice is to delete it."""
    for name in (
        "notes.md",
        "notes_api.md",
        "notes-older-ideas.md",
        "notes.md~",
        "notes copy 2.md",
    ):
        write("", name)
    assert "backups: notes copy 2.md, notes.md~. " in cli("clean", "notes.md").out


def test_written_meanwhile(cli):
    """What an agent adds while the stages run is not overwritten."""
    write(f"{SECRET}\n\nA\n")
    result = apply(cli, "notes.md", *configured(REDACT, stages.WritesToNotes))
    assert ("written to meanwhile" in result.complaints[0], read()) == (True, "newer")


def test_undo_spares_what_is_newer(cli, folder):
    """New and edited lines stay, a deleted file stays deleted, and a second undo adds nothing."""
    write(NOTES, "memory/notes.md")
    apply(cli, folder)
    edited = CLEAN.replace("# Deploys", "# Deploys\nNew").replace("KEY=", "NEW_KEY=") + "\nEnd"
    write(edited, "memory/notes.md")
    Path("memory/tests.md").unlink()
    expected = NOTES.replace("# Deploys", "# Deploys\nNew") + "\nEnd"
    expected = expected.replace(f"KEY={SECRET}", "NEW_KEY=[REDACTED]")
    for _ in range(2):
        assert "(2)\n  notes.md:13\n  tests.md, which is gone\n" in undo(cli, folder).out
        assert read("memory/notes.md") == expected
    assert "was written for" in undo(cli, "memory/notes.md").complaints[0]


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("New\n\n- A\n- B\n", "gossip\n\nNew\n\n- A\n- gossip\n- B\n"),
        ("- C\n- B\n", "gossip\n\n- C\n- gossip\n- B\n"),
        ("- A", "gossip\n\n- A\n- gossip\n"),
        ("- C\n", "gossip\n\n- C\n- gossip\n"),
    ],
)
def test_removed_item_comes_back(cli, now, expected):
    """Beside a line that was its neighbour, or else at the end."""
    apply(cli, write("gossip\n\n- A\n- gossip\n- B\n"), *configured(stages.DropsGossip))
    write(now)
    undo(cli)
    assert read() == expected


def test_removed_line_that_was_written_elsewhere(cli):
    """The undo cannot tell it from a line that was moved, so it lists it."""
    apply(cli, write("# Shop\n- gossip\n- A\n- B\n"), *configured(stages.DropsGossip))
    edited = "# Shop\n- A\n- B\n# Blog\n- gossip\n"
    write(edited)
    assert ("(1)\n  notes.md:2\n" in undo(cli).out, read()) == (True, edited)


LINES = ["", "", "A", "B", "- A", "- B", "  - A", "* A", "1. A", "# A", "```", "    A", "> A", "A:"]
#: Only a paragraph that ends like a sentence is removed unasked.
LINES += ["A.\n", "B.\n"]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*LINES, f"- {SECRET}"]), max_size=12).map("\n".join))
def test_any_layout(cli, text):
    """Each different line is left, a second run has nothing to do, and an undo is exact."""
    apply(cli, write(text))
    expected = {line.strip() for line in text.replace(SECRET, "[REDACTED]").split("\n")}
    assert {line.strip() for line in read().split("\n")} | {""} == expected | {""}
    assert "There is nothing to clean." in cli("clean", "notes.md", "--apply").out
    undo(cli)
    assert read() == text


def test_events_under_a_markdown_name(cli):
    """They are audited as events. A note that only starts like JSON is Markdown."""
    Path("events.md").write_text('{"project": "p", "session": "s", "summary": {"request": "R"}}')
    Path("note.md").write_text("[A link](other.md) and words")
    assert cli("audit", "events.md", "--json").rows[0]["summaries"] == 1
    assert cli("audit", "note.md", "--json").rows[0]["observations"] == 1


def test_a_name_that_looks_like_an_option(cli):
    """The command that is advised can be run as it stands."""
    write(NOTES, "-notes.md")
    advised = cli("clean", "--", "-notes.md").out.splitlines()[-1]
    _, *arguments = shlex.split(advised)
    assert (cli(*arguments).status, read("-notes.md")) == (0, CLEAN)
