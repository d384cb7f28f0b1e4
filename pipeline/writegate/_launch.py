"""Where the `writegate` program starts.

`writegate hook` runs before every edit that Claude Code makes. Most are no memory's, and for
those it leaves from here, before click and the engine are imported.
"""

import json
import sys

from writegate.integrations.claude_code import answers
from writegate.integrations.claude_code.events import Event
from writegate.integrations.claude_code.folders import find_memory_file

_RUN_COMMAND = "from writegate._cli import console_main; console_main()"


def launch() -> None:
    words = sys.argv[1:]
    if _is_hook_call(words):
        if answer := _answer(words):
            print(json.dumps(answer))
        return
    from writegate._cli import console_main

    console_main()


def _is_hook_call(words: list[str]) -> bool:
    """A person who asks for help, or types the command, gets the usual words from click."""
    if words[:1] != ["hook"] or "-h" in words or "--help" in words:
        return False
    return sys.stdin is None or not sys.stdin.isatty()


def _answer(words: list[str]) -> answers.Answer:
    try:
        return _check(words)
    except Exception as error:
        from writegate.integrations.claude_code.failures import report_failure

        return report_failure(error, str(error))


def _check(words: list[str]) -> answers.Answer:
    if sys.stdin is None:
        raise ValueError("standard input is closed, so there is no event")
    content = sys.stdin.buffer.read()
    if find_memory_file(Event(content), _possible_folders(words[1:])) is None:
        return {}
    from writegate.integrations.claude_code.supervision import supervise

    return supervise([sys.executable, "-P", "-c", _RUN_COMMAND, *words], content)


def _possible_folders(options: list[str]) -> list[str]:
    """Each value but a config's or a store's, so that a mistyped `--memory` fails closed."""
    folders = []
    for previous, word in zip(["", *options], options, strict=False):
        option, value = previous, word
        if word.startswith("-"):
            option, _, value = word.partition("=")
        if value and option not in ("--config", "--store"):
            folders.append(value)
    return folders
