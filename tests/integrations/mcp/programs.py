"""Start `writegate mcp` before a server, in a home of its own, and look at what it leaves."""

import json
import shutil
import sqlite3
import sys
from contextlib import asynccontextmanager, closing
from pathlib import Path

from tests.conftest import unavailable
from tests.programs.installed import MEMORY_SERVER, environment, need_programs

HERE = Path(__file__).parent
SECRET = "ghp_" + "Zx9Qw7Er5Ty3Ui1Op0As8Df6Gh4Jk2LmNbVc"
OTHER_SECRET = "ghp_" + "Ab1Cd2Ef3Gh4Ij5Kl6Mn7Op8Qr9St0UvWxYz"


def memory_server():
    need_programs(MEMORY_SERVER)
    if not shutil.which("node"):
        unavailable("node is not installed")
    return ["node", str(MEMORY_SERVER)]


def said(result):
    return "\n".join(block.text for block in result.content)


class Proxy:
    def __init__(self, folder):
        self.folder = folder
        self.memory = folder / "memory.jsonl"
        self.errors = folder / "stderr.txt"
        self.ledger = folder / "ledger.db"
        self.environment = {**environment(folder), "MEMORY_FILE_PATH": str(self.memory)}

    def command(self, server, options=()):
        return [sys.executable, "-m", "writegate", "mcp", *map(str, options), "--", *server]

    def options(self, *own_stages, mcp=None):
        """For the default stages, some of `stages.py`, and a map."""
        shutil.copy(HERE / "stages.py", self.folder / "own_stages.py")
        stages = ["writegate_stages:Redact", "writegate_stages:Dedup"]
        stages += [f"own_stages:{name}" for name in own_stages]
        config = self.folder / "gate.json"
        config.write_text(json.dumps({"stages": stages, "mcp": mcp}))
        return ["--config", config, "--store", self.ledger]

    @asynccontextmanager
    async def before(self, server, *options, **client_options):
        from mcp import Client, StdioServerParameters, stdio_client

        program, *words = self.command(server, options)
        started = StdioServerParameters(
            command=program, args=words, env=self.environment, cwd=self.folder
        )
        with self.errors.open("a") as errors:
            async with Client(stdio_client(started, errors), **client_options) as client:
                yield client

    def before_memory_server(self, *options):
        return self.before(memory_server(), *options)

    def graph(self):
        return [json.loads(line) for line in self.memory.read_text().splitlines()]

    def facts(self):
        return {row["name"]: row["observations"] for row in self.graph() if "name" in row}

    def logged(self, event="writegate.batch"):
        lines = self.errors.read_text().splitlines()
        rows = [json.loads(line) for line in lines if line.startswith("{")]
        return [row for row in rows if row.get("event") == event]

    def statuses(self):
        return [row["status"] for row in self.logged()]

    def reasons(self):
        with closing(sqlite3.connect(self.ledger)) as db:
            return [reason for (reason,) in db.execute("SELECT reason FROM ledger ORDER BY id")]
