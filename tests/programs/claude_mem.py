"""The real claude-mem worker, with the real Claude Code, in a home of their own."""

import json
import os
import shlex
import signal
import sqlite3
import subprocess
import sys
import time
import urllib.request
from contextlib import closing, contextmanager, suppress
from itertools import count

from tests.programs.installed import BUN, CLAUDE_CODE, CLAUDE_MEM, environment
from tests.servers import free_port

SWITCHED_OFF = ("CHROMA", "TRANSCRIPTS", "TELEGRAM", "GROK_BOT_AWARENESS", "GROK_BOT_INJECT")
PATIENCE = 60


def eventually(condition):
    """Wait for another process, and return what the condition then returns."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.05)
    return result


class ClaudeMem:
    def __init__(self, home, model_url):
        self.home = home
        self.folder = home / "claude mem's data"
        self.database = self.folder / "claude-mem.db"
        self.folder.mkdir(parents=True)
        self.port = free_port()
        self.environment = {
            **environment(home),
            "CLAUDE_MEM_DATA_DIR": str(self.folder),
            "CLAUDE_MEM_TELEMETRY": "0",
        }
        self._calls = count(1)
        # claude-mem takes every CLAUDE_CODE_* variable out of the environment.
        self.claude = home / "claude"
        switches = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 CLAUDE_CODE_MAX_RETRIES=0"
        self.claude.write_text(f'#!/bin/sh\n{switches} exec {shlex.quote(str(CLAUDE_CODE))} "$@"\n')
        self.claude.chmod(0o755)
        settings = {
            **{f"CLAUDE_MEM_{name}_ENABLED": "false" for name in SWITCHED_OFF},
            "CLAUDE_MEM_WORKER_PORT": str(self.port),
            "CLAUDE_MEM_CLAUDE_AUTH_METHOD": "api-key",
            "CLAUDE_MEM_MAX_CONCURRENT_AGENTS": "8",
            "CLAUDE_CODE_PATH": str(self.claude),
        }
        (self.folder / "settings.json").write_text(json.dumps(settings))
        (self.folder / ".env").write_text(f"ANTHROPIC_BASE_URL={model_url}\nANTHROPIC_API_KEY=x\n")

    def writegate(self, *words):
        command = [sys.executable, "-m", "writegate", *map(str, words)]
        return subprocess.run(
            command, cwd=self.home, env=self.environment, capture_output=True, text=True
        )

    @contextmanager
    def running(self):
        command = [BUN, "--no-install", CLAUDE_MEM, "--daemon"]
        with (self.home / "worker.out").open("a") as output:
            self.process = subprocess.Popen(
                command, cwd=self.home, env=self.environment, stdout=output, stderr=output
            )
        try:
            eventually(self._is_ready)
            yield self
        finally:
            children = self.children()
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(20)
            self.process.kill()
            self.process.wait()
            for child in children:  # Each leads a process group of its own.
                with suppress(ProcessLookupError):
                    os.killpg(child, signal.SIGKILL)

    def children(self, parent=None):
        command = ["pgrep", "-P", str(parent or self.process.pid)]
        return list(map(int, subprocess.run(command, capture_output=True).stdout.split()))

    def request(self, path, body=None):
        data = body and json.dumps(body).encode()
        url = f"http://127.0.0.1:{self.port}/api/{path}"
        request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
        with urllib.request.urlopen(request, timeout=PATIENCE) as response:
            return json.load(response)

    def begin(self, session, project="shop", prompt="Work on the shop"):
        body = {"contentSessionId": session, "project": project, "prompt": prompt}
        self.request("sessions/init", body)

    def use_tool(self, session, output, tool="Read", given=None, **more):
        body = {
            "contentSessionId": session,
            "tool_use_id": f"toolu_{next(self._calls)}",
            "tool_name": tool,
            "tool_input": given or {"file_path": "/shop/README.md"},
            "tool_response": output,
            "cwd": "/shop",
            **more,
        }
        assert self.request("sessions/observations", body) == {"status": "queued"}

    def stop(self, session, last_message):
        body = {"contentSessionId": session, "last_assistant_message": last_message}
        assert self.request("sessions/summarize", body) == {"status": "queued"}

    @property
    def queue_depth(self):
        return self.request("processing-status")["queueDepth"]

    def log(self):
        return "".join(path.read_text() for path in sorted(self.folder.glob("logs/*.log")))

    def rows(self, table="observations"):
        with closing(sqlite3.connect(self.database)) as db:
            db.row_factory = sqlite3.Row
            return list(map(dict, db.execute(f"SELECT * FROM {table} ORDER BY id")))

    def titles(self):
        return [row["title"] for row in self.rows()]

    def _is_ready(self):
        assert self.process.poll() is None, (self.home / "worker.out").read_text()
        with suppress(OSError):
            return self.request("readiness")
        return None
