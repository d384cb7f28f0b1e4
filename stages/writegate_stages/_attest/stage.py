import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

import anyio
import structlog

from writegate import Batch, Context, Observation, Reject, Stage
from writegate_stages._actions import ACTIONS, Action, act, listing, one_of, text_list
from writegate_stages._attest.refs import cited, versions

Ref = tuple[str, str]
#: True is verified, False is absent, and a ref that is left out could not be checked.
Answers = dict[Ref, bool]

_GIT_TIMEOUT = 10


class Attest(Stage):
    """Verify with git the commits and tags that an observation cites.

    `repo` is by default the context's `cwd`. An observation whose type is in `closure_types`
    must cite a tag that exists. What git cannot answer is never held against an observation.
    """

    def __init__(
        self,
        *,
        repo: str | os.PathLike[str] | None = None,
        closure_types: Iterable[str] = (),
        action: Action = "flag",
    ) -> None:
        self._repo = None if repo is None else Path(repo).expanduser().absolute()
        self._closure_types = {t.casefold() for t in text_list("closure_types", closure_types)}
        self._action = one_of("action", action, ACTIONS)
        self.needs = () if self._repo else ("cwd",)

    async def __call__(self, batch: Batch, ctx: Context) -> Batch | Reject:
        claims = [(o, *self._claims(o)) for o in batch.observations]
        refs = {ref for _, cited, closing in claims for ref in (*cited, *(closing or ()))}
        repo = self._repo or (Path(ctx.cwd) if ctx.cwd else None)
        answers = await anyio.to_thread.run_sync(_look_up, repo, sorted(refs)) if refs else {}
        findings = ((o, _fault(cited, closing, answers)) for o, cited, closing in claims)
        return act(self._action, batch, "unverified_ref", findings)

    def _claims(self, o: Observation) -> tuple[list[Ref], list[Ref] | None]:
        """The refs that must all exist, and for a closure those of which one must."""
        text = "\n".join(filter(None, (o.title, o.subtitle, o.narrative, *o.facts)))
        refs = list(dict.fromkeys(cited(text)))
        if (o.type or "").casefold() not in self._closure_types:
            return refs, None
        return refs, [ref for ref in refs if ref[0] == "tag"] + [("tag", v) for v in versions(text)]


def _fault(refs: list[Ref], closing: list[Ref] | None, answers: Answers) -> str | None:
    if absent := [" ".join(ref) for ref in refs if answers.get(ref) is False]:
        return f"not in the repository: {listing(absent)}"
    if closing is not None and all(answers.get(ref) is False for ref in closing):
        return "an observation of this type must cite a tag that exists"
    return None


def _look_up(repo: Path | None, refs: list[Ref]) -> Answers:
    """One git call, with no cache: the tag may have been made a moment ago."""
    # People write 1.2.0 for the tag v1.2.0.
    names = {
        (kind, name): [f"refs/tags/{name}", f"refs/tags/v{name}"] if kind == "tag" else [name]
        for kind, name in refs
    }
    asked = [name for group in names.values() for name in group]
    try:
        if repo is None:
            raise FileNotFoundError("no repository is known")
        replies = dict(zip(asked, _cat_file(repo, asked), strict=True))
        shallow = _is_shallow(repo)
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        log = structlog.get_logger("writegate")
        log.warning("writegate.cannot_check", stage="Attest", error=type(error).__name__)
        return {}
    answers: Answers = {}
    for ref, group in names.items():
        if any(_exists(name, *replies[name]) for name in group):
            answers[ref] = True
        elif not shallow and replies[group[0]][1] != "ambiguous":
            answers[ref] = False
    return answers


def _cat_file(repo: Path, names: list[str]) -> list[list[str]]:
    # The names go in on standard input, where none can be an option. GIT_DIR, which is set
    # inside hooks, would override the repository.
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or "CONFIG" in k}
    done = subprocess.run(
        ["git", "-C", str(repo), "cat-file", "--batch-check=%(objectname) %(objecttype)"],
        input="".join(f"{name}\n" for name in names).encode(),
        env={**env, "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"},
        capture_output=True,
        check=True,
        timeout=_GIT_TIMEOUT,
    )
    return [line.split(" ") for line in done.stdout.decode().splitlines()]


def _exists(name: str, found: str, kind: str) -> bool:
    if not name.startswith("refs/tags/"):
        return kind in ("commit", "tag") and found.startswith(name)  # not a branch of that name
    # git reads any name that ends like the output of `git describe` as that commit.
    described = re.search(r"-g([0-9a-f]{4,})$", name.lower())
    return kind not in ("missing", "ambiguous") and not (
        described and found.startswith(described[1])
    )


def _is_shallow(repo: Path) -> bool:
    """A shallow clone lacks true commits and tags."""
    for folder in (repo, *repo.parents):
        git = folder / ".git"
        if git.is_file():  # a work tree or a submodule
            git = folder / git.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
            git = git.parent.parent if (git / "commondir").exists() else git
        if git.exists():
            return (git / "shallow").exists()
    return (repo / "shallow").exists()
