"""The command to run next, ready to be pasted."""

import shlex
from pathlib import Path
from typing import NamedTuple

from writegate._audit.findings import Report
from writegate._audit.memory import Memory, MendableMemory
from writegate._sources import ReadOptions
from writegate._sql.opening import is_url

LOOK_AGAIN = "Not all could be checked. Correct that, and look again"

_DEFAULT_CONFIG = "writegate.yaml"


class NextStep(NamedTuple):
    purpose: str
    command: str


def command_line(verb: str, source: str, config: str | None, *words: str) -> str:
    if source.startswith("-") and source != "-":
        source = f"./{source}"  # or it would be read as an option
    shown = shlex.quote(source)
    if is_url(source):
        shown = '"$STORE_URL"'  # the URL may hold a password
    if config:
        words = ("--config", config, *words)
    return " ".join(["writegate", verb, shown, *map(shlex.quote, words)])


def after_audit(
    report: Report, memory: Memory, source: str, config: str | None, options: ReadOptions
) -> NextStep:
    words = []
    for name in ("project", "session", "format"):
        if value := getattr(options, name):
            words += [f"--{name}", value]
    if report.has_work and isinstance(memory, MendableMemory):
        return NextStep("See what cleaning would do", command_line("clean", source, config))
    if report.has_work:
        command = _with_a_config("run", source, config, *words)
        return NextStep("This cannot be cleaned in place. Move it into a clean store", command)
    if not report.is_complete:
        return NextStep(LOOK_AGAIN, command_line("audit", source, config, *words))
    if memory.gate_command:
        return NextStep("There is nothing to clean. Gate what comes next", memory.gate_command)
    command = _with_a_config("audit", source, config, *words)
    if config:
        return NextStep("There is nothing to clean. Look again when the memory has grown", command)
    return NextStep("There is nothing to clean. Try the stages of a config", command)


def _with_a_config(verb: str, source: str, config: str | None, *words: str) -> str:
    command = command_line(verb, source, config or _DEFAULT_CONFIG, *words)
    if config or Path(_DEFAULT_CONFIG).exists():
        return command
    return f"writegate init && {command}"
