"""Ask git which refs a repository has."""

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path
from subprocess import DEVNULL, PIPE

from writegate_stages._attest.refs import Ref
from writegate_stages._threads import in_thread

#: True is verified, False is absent, and a ref that is left out could not be checked.
Answers = dict[Ref, bool]

_GIT_TIMEOUT = 10
#: git reads any name that ends like the output of `git describe` as that commit.
_DESCRIBED = re.compile(r"-g([0-9a-f]{4,})$")


async def look_up(repo: Path, refs: Iterable[Ref]) -> Answers:
    """Ask about all the refs at once, with no cache: a tag may have been made a moment ago.

    Cancelling this ends git, and does not wait for the thread.
    """
    git = _Git(repo)
    try:
        return await in_thread(_answers, git, refs)
    finally:
        git.end()


class _Git:
    """Runs git in one thread, while another may end it."""

    def __init__(self, repo: Path) -> None:
        self.repo = repo
        self._process: subprocess.Popen[bytes] | None = None
        self._is_ended = False

    def run(self, *arguments: str, stdin: str = "") -> str:
        command = ["git", "-C", str(self.repo), *arguments]
        env = _environment()
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env) as process:
            self._process = process
            if self._is_ended:  # `end` came before there was a process
                process.kill()
            try:
                output, _ = process.communicate(stdin.encode(), timeout=_GIT_TIMEOUT)
            finally:
                process.kill()
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
        return output.decode()

    def end(self) -> None:
        self._is_ended = True
        if self._process is not None:
            self._process.kill()


def _environment() -> dict[str, str]:
    # GIT_DIR, which is set inside hooks, would override the repository.
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or "CONFIG" in k}
    return {**env, "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}


def _answers(git: _Git, refs: Iterable[Ref]) -> Answers:
    spellings = {ref: _spellings(ref) for ref in refs}
    replies = _cat_file(git, [name for names in spellings.values() for name in names])
    answers: Answers = {}
    for ref, names in spellings.items():
        if any(_exists(name, replies[name]) for name in names):
            answers[ref] = True
        elif not replies[names[0]].endswith(" ambiguous"):
            answers[ref] = False
    if not all(answers.values()) and _is_shallow(git):
        return {ref: True for ref, exists in answers.items() if exists}
    return answers


def _spellings(ref: Ref) -> tuple[str, ...]:
    kind, name = ref
    if kind == "tag":  # people write 1.2.0 for the tag v1.2.0
        return (f"refs/tags/{name}", f"refs/tags/v{name}")
    return (name,)


def _cat_file(git: _Git, names: list[str]) -> dict[str, str]:
    """For each name, git's line: a hash and a type, or the name and "missing" or "ambiguous"."""
    # The names go in on standard input, where none can be an option.
    lines = "\n".join(names) + "\n"
    output = git.run(
        "cat-file", "--buffer", "--batch-check=%(objectname) %(objecttype)", stdin=lines
    )
    replies = {}
    # Unlike one call of `dict`, a loop lets other threads run.
    for name, reply in zip(names, output.splitlines(), strict=True):
        replies[name] = reply
    return replies


def _exists(name: str, reply: str) -> bool:
    found, kind = reply.split(" ")
    if kind in ("missing", "ambiguous"):
        return False
    if not name.startswith("refs/tags/"):
        return kind in ("commit", "tag") and found.startswith(name)  # not a branch of that name
    described = _DESCRIBED.search(name.lower())
    return not (described and found.startswith(described[1]))


def _is_shallow(git: _Git) -> bool:
    """A shallow clone lacks true commits and tags. The top of a plain full clone needs no call."""
    folder = git.repo / ".git"
    if folder.is_dir() and not (folder / "shallow").exists():
        return False
    return git.run("rev-parse", "--is-shallow-repository").strip() == "true"
