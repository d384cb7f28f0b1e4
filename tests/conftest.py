import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
import structlog
from hypothesis import settings

from tests import servers
from tests.clock import Clock
from writegate import open_store
from writegate._cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    """A background job or nohup ignores a signal, and so would the commands that tests send it to.

    A child does not inherit a handler.
    """
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


def unavailable(reason):
    """A test that needs a server or an extra may skip on a user's machine, never in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need(*modules):
    for module in modules:
        try:
            __import__(module)
        except ImportError:
            if os.environ.get("CI"):
                raise
            pytest.skip(f"{module} is not installed", allow_module_level=True)


@contextmanager
def server(start):
    with ExitStack() as stack:
        try:
            started = stack.enter_context(start)
        except servers.Missing as error:
            unavailable(str(error))
        yield started


@pytest.fixture(params=["asyncio", "trio"])
def anyio_backend(request):
    if "clock" in request.fixturenames:
        return request.param, request.getfixturevalue("clock").backend_options(request.param)
    return request.param


@pytest.fixture
def clock(monkeypatch):
    """For a test of time-outs: time passes only when the test says so."""
    clock = Clock()
    monkeypatch.setattr("writegate._pipeline.timeouts.perf_counter", clock.now)
    return clock


@pytest.fixture(autouse=True)
def log():
    with structlog.testing.capture_logs() as entries:
        yield entries
    structlog.reset_defaults()


@pytest.fixture(scope="session")
def postgres():
    need("psycopg")
    with server(servers.postgres()) as started:
        yield started


@pytest.fixture(scope="session")
def nats_url():
    need("nats")
    with server(servers.nats_server()) as url:
        yield url


@pytest.fixture
def postgres_url(postgres):
    with postgres.database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def target(request, tmp_path):
    """Each kind of built-in store: whatever uses this is a contract test for both."""
    if request.param == "sqlite":
        return str(tmp_path / "memory.db")
    return request.getfixturevalue("postgres_url")


@pytest.fixture
async def store(target):
    async with open_store(target) as opened:
        yield opened


@pytest.fixture
async def memory():
    async with open_store(":memory:") as opened:
        yield opened


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["writegate", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capfd.readouterr()
        complaints = [line for line in err.splitlines() if line.startswith("writegate: ")]
        rows = [json.loads(line) for line in out.splitlines()] if out.startswith("{") else []
        return SimpleNamespace(
            status=stop.value.code, out=out, err=err, rows=rows, complaints=complaints
        )

    return run


@pytest.fixture
def repo(tmp_path):
    """A repository with one commit, tagged v1.0.0."""
    if not shutil.which("git"):
        unavailable("git is not installed")
    path = tmp_path / "repo"
    path.mkdir()

    def git(*words):
        who = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
        return subprocess.check_output(["git", "-C", path, *who, *words], text=True).strip()

    git("init", "-q")
    git("commit", "-q", "--allow-empty", "-m", "one")
    git("tag", "v1.0.0")
    return SimpleNamespace(path=path, git=git, commit=git("rev-parse", "HEAD"))
