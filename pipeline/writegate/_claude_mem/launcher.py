"""The script that claude-mem starts in place of Claude Code.

It is a shell script for two reasons. Version probes and claude-mem's other uses of Claude Code
pass without waiting for Python. And claude-mem drops a session's queue when this program ends, so
something must still answer when Python cannot start or is killed.
"""

import json
import shlex
import sys

from writegate._claude_mem import frames
from writegate._claude_mem.attachment import Folder

#: The hidden command that runs the wrapper.
COMMAND = "wrap-claude-mem"

_SCRIPT = """\
#!/bin/sh
# Written by `writegate attach claude-mem`. `writegate detach claude-mem` removes it.
case " $* " in
  *" --no-session-persistence "*) ;;
  *) exec {claude} "$@" ;;
esac
case " $* " in
  *stream-json*) ;;
  *) exec {claude} "$@" ;;
esac

exec 3<&0
{wrapper} "$@" <&3 &
gate=$!
trap 'kill "$gate"; wait "$gate"; exit 143' TERM INT HUP
wait "$gate" && exit
status=$?
trap - TERM INT HUP

printf '{{"event": "writegate.gate_failed", "level": "error", "error": "exit status %s", \
"timestamp": "%s"}}\\n' "$status" "$(date -u +%Y-%m-%dT%H:%M:%SZ)" >>{log}
printf '\\n%s\\n' {pause}
exec cat >/dev/null
"""


def script(folder: Folder, claude: str) -> str:
    wrapper = [sys.executable, "-P", "-m", "writegate", COMMAND, "--", str(folder.path)]
    pause = frames.said(frames.pause_text("gate_failed"))
    return _SCRIPT.format(
        claude=shlex.quote(claude),
        wrapper=shlex.join(wrapper),
        log=shlex.quote(str(folder.log)),
        pause=shlex.quote(json.dumps(pause)),
    )
