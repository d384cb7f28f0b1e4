"""Signals, threads and standard streams: every command ends, and says no more than it should."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.samples import COMMAND, event, sql, write_events

STAGES = Path(__file__).with_name("stuck_stages.py")
AS_ON_WINDOWS = """
import asyncio, runpy, signal
del signal.SIGHUP
asyncio.SelectorEventLoop.add_signal_handler = asyncio.AbstractEventLoop.add_signal_handler
runpy.run_module("writegate", run_name="__main__")
"""


def configure(stage):
    Path(STAGES.name).write_text(STAGES.read_text())
    Path("gate.yaml").write_text(f"stages: ['stuck_stages:{stage}']")


@contextmanager
def working(*words, command=COMMAND):
    with subprocess.Popen([*command, "work", *words], stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(process, name):
    for line in process.stderr:
        if line.startswith("{") and json.loads(line)["event"] == f"writegate.{name}":
            return
    pytest.fail(f"the process ended before it logged {name}")


def test_signal_during_a_hung_reload(cli):
    """One signal ends an idle worker whose reload waits for a lifespan."""
    configure("WaitsForService")
    with working("--config", "gate.yaml") as process:
        wait_for(process, "started")
        Path("down").touch()
        process.send_signal(signal.SIGHUP)
        wait_for(process, "stuck")
        process.terminate()
        assert process.wait(20) == 0


def test_work_goes_on_while_a_config_is_read(cli):
    """A config file that never answers holds up neither batches nor signals."""
    Path("gate.yaml").write_text("stages: []")
    with working("--config", "gate.yaml") as process:
        wait_for(process, "started")
        Path("gate.yaml").unlink()
        os.mkfifo("gate.yaml")
        process.send_signal(signal.SIGHUP)
        with Path("gate.yaml").open("w"):  # this returns once the worker has begun to read
            cli("enqueue", write_events("in.jsonl", event("a")))
            process.terminate()
            assert process.wait(20) == 0


def test_signal_during_start_up(cli):
    """One signal ends a worker that is still starting, and it has claimed nothing."""
    configure("WaitsForService")
    Path("down").touch()
    cli("enqueue", write_events("in.jsonl", event("a")))
    with working("--config", "gate.yaml") as process:
        wait_for(process, "stuck")
        process.terminate()
        assert process.wait(20) == 0
    assert sql("writegate.db", "SELECT lease, attempts FROM lanes") == [(None, 0)]


@pytest.mark.parametrize("way", ["sleep", "spin", "regex", "library"])
def test_second_signal_ends_a_blocked_process(cli, way):
    """However a stage holds the loop, the process ends and the message stays in the inbox."""
    configure("Blocks")
    cli("enqueue", write_events("in.jsonl", event(way)))
    with working("--config", "gate.yaml") as process:
        wait_for(process, "stuck")
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGTERM)
        assert process.wait(20) == 1
    assert sql("writegate.db", "SELECT count(*) FROM inbox") == [(1,)]


def test_exit_in_a_task_of_a_stage(cli):
    """It stops asyncio's loop, and still costs only its own batch."""
    configure("ExitsInATask")
    cli("enqueue", write_events("in.jsonl", event("a"), event("b")))
    with working("--config", "gate.yaml", "--drain") as process:
        assert process.wait(60) == 0
    assert sql("writegate.db", "SELECT reason FROM ledger") == [("exception",)] * 2


def test_panic_during_a_reload(cli):
    """The reload fails, and the worker goes on."""
    configure("WaitsForService")
    with working("--config", "gate.yaml") as process:
        wait_for(process, "started")
        configure("PanicsWhenBuilt")
        process.send_signal(signal.SIGHUP)
        wait_for(process, "reload_failed")
        process.terminate()
        assert process.wait(20) == 0


@pytest.mark.parametrize("words", [["run", "in.jsonl"], ["work", "--drain"], ["audit", "in.jsonl"]])
def test_abandoned_threads(cli, words):
    """A thread that a stage has given up on does not keep a finished command alive."""
    configure("LeavesThreads")
    cli("enqueue", write_events("in.jsonl", event("a")))
    command = [*COMMAND, *words, "--config", "gate.yaml"]
    assert subprocess.run(command, capture_output=True, timeout=20).returncode == 0


def test_work_as_on_windows(cli):
    """Without SIGHUP and the loop's signal handlers, a worker stores and stops on Ctrl-C."""
    cli("enqueue", write_events("in.jsonl", event("a")))
    with working(command=[sys.executable, "-c", AS_ON_WINDOWS]) as process:
        wait_for(process, "batch")
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 0
    assert len(cli("export").rows) == 1


@pytest.mark.parametrize("stream", ["stdin", "stdout", "stderr"])
@pytest.mark.parametrize(
    "command",
    [
        "run in.jsonl",
        "enqueue in.jsonl",
        "work --drain",
        "export",
        "search a",
        "audit in.jsonl",
        "ledger list",
        "ledger replay",
        "monitor in.jsonl",
        "init",
    ],
)
def test_missing_stream(cli, command, stream):
    """Python gives None for a stream that was closed at the start, and no command minds."""
    cli("run", write_events("in.jsonl", event("a")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, stream, None)
        assert cli(*command.split()).status == 0


@pytest.mark.parametrize("words", [["run", "-"], ["monitor"]])
def test_closed_input_is_not_empty(tmp_path, words):
    """A command that needs standard input says that it is closed."""
    done = subprocess.run(
        [*COMMAND, *words], cwd=tmp_path, capture_output=True, preexec_fn=lambda: os.close(0)
    )
    assert (done.returncode, done.stderr) == (1, b"writegate: <stdin>: Bad file descriptor\n")


def test_nobody_reads_the_complaints(cli):
    """With a broken pipe for standard error, the events after a bad one are still stored."""
    write_events("in.jsonl", 7, event("a"))
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "run", "in.jsonl"], stderr=writer, stdout=subprocess.DEVNULL)
    os.close(writer)
    assert (done.returncode, len(cli("export").rows)) == (1, 1)
