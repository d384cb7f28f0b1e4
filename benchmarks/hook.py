"""What `writegate hook` adds to each of Claude Code's edits, beside a bare Python's start.

python -m benchmarks.hook
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import Row, Timer

ROUNDS = 60
PROJECTS = 100
NOTES = 100
TARGET = 3
SECRET = "ghp_" + "Zx9Qw7Er5Ty3Ui1Op0As8Df6Gh4Jk2LmNbVc"

BARE = [sys.executable, "-c", "pass"]
SCRIPT = [str(Path(sys.executable).with_name("writegate")), "hook"]
MODULE = [sys.executable, "-P", "-m", "writegate", "hook"]


def furnish(home):
    """A home that has been used for a while. Returns one project's memory folder."""
    for number in range(PROJECTS):
        memory = home / f".claude/projects/-project-{number}/memory"
        memory.mkdir(parents=True)
    for number in range(NOTES):
        (memory / f"{number}.md").write_text(f"Service {number} listens on port {8000 + number}.\n")
    (home / ".claude/settings.json").write_text('{"model": "opus"}')
    return memory


def run(command, home, path):
    """Bytecode is cached, as it is for an installed package. Returns the output and the time."""
    tool_input = {"file_path": str(path), "content": f"Deploy with {SECRET}\n"}
    event = json.dumps({"cwd": str(home / "shop"), "tool_name": "Write", "tool_input": tool_input})
    environment = {"HOME": str(home), "PYTHONPYCACHEPREFIX": str(home / "bytecode")}
    with Timer(1) as timer:
        output = subprocess.check_output(command, input=event, env=environment, text=True)
    return output, timer.micros


def main():
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        note = furnish(home) / "new.md"
        source = home / "shop/app.py"
        cases = [
            ("no memory, writegate hook", SCRIPT, source, TARGET),
            ("no memory, python -m writegate hook", MODULE, source, TARGET),
            (f"a memory of {NOTES} notes", MODULE, note, None),
        ]
        for work, command, path, target in cases:
            ours, theirs = [], []
            for _ in range(ROUNDS + 1):
                theirs.append(run(BARE, home, path)[1])
                output, micros = run(command, home, path)
                assert ("[REDACTED]" in output) if path == note else output == ""
                ours.append(micros)
            report(Row(work, "python -c pass", ours[1:], theirs[1:], target))


def report(row):
    low, _, high = statistics.quantiles(row.ratios)
    ours, theirs = statistics.median(row.ours) / 1000, statistics.median(row.theirs) / 1000
    line = f"{row.work}: {row.ratio:.1f}x ({low:.1f} to {high:.1f})"
    line += f", {ours:.0f} ms against {theirs:.0f} ms"
    if row.target is not None:
        line += f"; the target is {row.target}x"
    print(line)


if __name__ == "__main__":
    main()
