"""The real Claude Code, with a home of its own and a mock model that makes given tool calls."""

import json
import re
import subprocess

from tests.programs.installed import CLAUDE_CODE, environment, need_programs, only_loopback
from tests.programs.model import model, text, tool_use

SECRET = "ghp_" + "Zx9Qw7Er5Ty3Ui1Op0As8Df6Gh4Jk2LmNbVc"
FACT = "Ann deploys the shop from the release branch on Fridays"
SUBAGENT_PROMPT = "Take the subagent's notes"


def read(path):
    return "Read", {"file_path": str(path)}


def write(path, content):
    return "Write", {"file_path": str(path), "content": content}


def edit(path, old, new, **more):
    return "Edit", {"file_path": str(path), "old_string": old, "new_string": new, **more}


def event(call, **more):
    """What Claude Code sends its hook for a call."""
    tool, tool_input = call
    fields = {"session_id": "s1", "cwd": "/", "hook_event_name": "PreToolUse"}
    return json.dumps(fields | {"tool_name": tool, "tool_input": tool_input} | more).encode()


class ClaudeCode:
    def __init__(self, home):
        need_programs(CLAUDE_CODE)
        self.home = home
        self.project = home / "shop"
        self.project.mkdir(parents=True)
        slug = re.sub("[^a-zA-Z0-9]", "-", str(self.project))
        self.memory = home / ".claude/projects" / slug / "memory"
        self.memory.mkdir(parents=True)
        self.environment = environment(home)

    def writegate(self, *words):
        words = ["writegate", *map(str, words)]
        return subprocess.check_output(words, env=self.environment, cwd=self.home, text=True)

    def run(self, *calls, subagent=(), options=()):
        """One session. Returns all that the model is told after its first call, as text."""
        waiting = {False: list(calls), True: list(subagent)}
        conversations = {}

        def respond(request):
            if not request.get("tools"):
                return text("Done.")
            is_subagent = SUBAGENT_PROMPT in json.dumps(request["messages"][0])
            conversations[is_subagent] = request["messages"]
            self.prompt = json.dumps(request["system"])
            if not waiting[is_subagent]:
                return text("Done.")
            return tool_use(*waiting[is_subagent].pop(0))

        with only_loopback(), model(respond) as url:
            done = subprocess.run(
                [CLAUDE_CODE, "--print", "Take notes", "--permission-mode", "default", *options],
                cwd=self.project,
                env=self.environment | {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=120,
            )
        assert done.returncode == 0, done.stdout + done.stderr
        assert waiting == {False: [], True: []}
        return "\n".join(line for each in conversations.values() for line in _told(each))


def _told(messages):
    roles = [message["role"] for message in messages]
    for message in messages[roles.index("assistant") :]:
        if message["role"] != "assistant":
            yield from _texts(message["content"])


def _texts(content):
    if isinstance(content, str):
        return [content]
    return [line for block in content for line in _texts(block.get("text") or block["content"])]
