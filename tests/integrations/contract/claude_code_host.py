"""The real Claude Code, with the hook that `attach` installs. Each memory is one file."""

from contextlib import contextmanager
from itertools import count

from tests.integrations.claude_code.program import ClaudeCode, edit, read, write


class Host:
    def __init__(self, claude):
        self.claude = claude
        self.numbers = count(1)

    def remember(self, text):
        return self.claude.run(write(self.claude.memory / f"note{next(self.numbers)}.md", text))

    def update(self, old, new):
        [path] = [path for path in self._notes() if path.read_text() == old]
        return self.claude.run(read(path), edit(path, old, new))

    def texts(self):
        return [path.read_text() for path in self._notes()]

    def everything(self):
        """Less the sessions' transcripts, which hold the model's own words and are no memory."""
        files = [path for path in self.claude.home.rglob("*") if path.is_file()]
        kept = [path for path in files if path.parent != self.claude.memory.parent]
        return "".join(path.read_text(errors="replace") for path in kept)

    def _notes(self):
        return sorted(self.claude.memory.glob("note*.md"))


@contextmanager
def claude_code(setup):
    claude = ClaudeCode(setup.folder)
    claude.writegate("attach", "claude-code", *setup.options())
    yield Host(claude)


HOSTS = {"claude_code": claude_code}
