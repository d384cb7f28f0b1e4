import os
import shutil
import subprocess

import pytest

from tests.samples import events_named
from writegate import Observation
from writegate.testing import run_stage
from writegate_stages import Attest

pytestmark = pytest.mark.anyio


async def finding(stage, text, kind=None, **ctx):
    result = await run_stage(stage, Observation(narrative=text, type=kind), **ctx)
    return next((flag.detail for flag in result.observations[0].flags), None)


@pytest.mark.parametrize(
    ("text", "absent"),
    [
        ("Landed in commit {commit} and tagged v1.0.0.", None),
        ("Tagged 1.0.0 (commit `{commit}`)", None),
        ("Commits {commit}, 0a1b2c3 and 1234567", "commit 0a1b2c3, commit 1234567"),
        ("Merged the fix as 0a1b2c3.", "commit 0a1b2c3"),
        ("**Commit:** 0a1b2c3; fixed in 1a1b2c3", "commit 0a1b2c3, commit 1a1b2c3"),
        ("Committed the fix (0a1b2c3), tagged pkg@9.9.9", "commit 0a1b2c3, tag pkg@9.9.9"),
        ("Tagged 3.5 million rows; build tag go1.21; transaction commit 1735000000", None),
        ("Created git tag `stable`", "tag stable"),
        ("Pushed the v2.0.0 tag; tagged phase-3-done", "tag v2.0.0, tag phase-3-done"),
        ("commit abcdef1", "commit abcdef1"),  # there is a branch of that name
        ("tagged v9-1-g{commit}", "tag v9-1-g{commit}"),
        ("Request id deadbeef01, sha256 0a1b2c3d, bumped react to v18.2.0", None),
        ("Committed 1000000 rows, tagged 12 files, and the commit defaced the tag parser", None),
        ("Docker image tag v3.1; upstream commit 0a1b2c3; we will tag v2.0.0", None),
        ("The tag v0.9.0 was deleted", None),
        ("tagged --output=v1.2 and tag v1.0.0^{{tree}}", None),
    ],
)
async def test_refs(repo, text, absent):
    """Only what a record presents as this repository's commit or tag is checked."""
    repo.git("branch", "abcdef1")
    found = await finding(Attest(), text.format(commit=repo.commit[:9]), cwd=str(repo.path))
    assert found == (absent and f"not in the repository: {absent.format(commit=repo.commit[:9])}")


async def test_closure(repo):
    """A closing observation must cite an existing tag, and a fresh one is found."""
    stage = Attest(repo=repo.path, closure_types=["release"])
    assert await finding(stage, "All done", "change") is None
    for text in ("All done", "Released v1.1.0"):
        assert "must cite a tag" in await finding(stage, text, "Release")
    repo.git("tag", "-a", "-m", "x", "v1.1.0")
    assert await finding(stage, "Released v1.1.0 on node 20.1", "release") is None


@pytest.mark.parametrize("why", ["no cwd", "no repository", "no git", "shallow"])
async def test_cannot_check(repo, tmp_path, monkeypatch, log, why):
    """What cannot be checked is never treated as absent."""
    where = {"no cwd": None, "no repository": tmp_path}.get(why, repo.path)
    if why == "no git":
        monkeypatch.setenv("PATH", str(tmp_path))
    if why == "shallow":
        repo.git("commit", "-q", "--allow-empty", "-m", "two")
        repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), "clone")
        subprocess.run(
            ["git", "-C", repo.path / "clone", "worktree", "add", "-q", where := tmp_path / "tree"],
            check=True,
        )
    stage = Attest(repo=where, closure_types=["release"])
    assert await finding(stage, f"commit {repo.commit}, tagged v1.0.0", "release") is None
    assert bool(events_named(log, "cannot_check")) == (why != "shallow")


async def test_one_git_call(repo, tmp_path, monkeypatch):
    """One call for a batch, none when nothing is cited, and no cited text among its arguments."""
    calls, spy = tmp_path / "calls", tmp_path / "git"
    spy.write_text(f'#!/bin/sh\necho "$@" >> {calls}\nexec {shutil.which("git")} "$@"\n')
    spy.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GIT_DIR", "elsewhere")
    await run_stage(Attest(repo=repo.path), Observation(title="Nothing cited"))
    result = await run_stage(
        Attest(repo=repo.path), *(Observation(title=f"tagged v{n}.0.0") for n in (1, 2, 3))
    )
    assert [len(o.flags) for o in result.observations] == [0, 1, 1]
    [call] = calls.read_text().splitlines()
    assert "v2" not in call
