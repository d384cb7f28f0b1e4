"""`writegate monitor`: outcomes, reasons and timings from the JSON log, and a health check."""

import io
import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import click
from rich.console import Group
from rich.live import Live
from rich.text import Text

from writegate._cli import options
from writegate._cli.log_stats import LogStats
from writegate._cli.output import console, print_json, table
from writegate._decoding import decode

_MAX_LINE = 1 << 20
_REFRESH = 1.0


@click.command()
@click.argument("logs", nargs=-1, metavar="[LOG]...")
@click.option("--since", type=options.duration, metavar="AGE", help="Only lines this recent.")
@click.option("--follow", is_flag=True, help="Keep reading, and show a live view.")
@click.option(
    "--max-error-share",
    type=click.FloatRange(0, 1),
    help="Fail above this share of errored, unparsed, deferred and abandoned batches.",
)
@click.option(
    "--max-silence",
    type=options.duration,
    metavar="AGE",
    help="Fail if nothing was stored for this long.",
)
@options.as_json
def monitor(
    logs: tuple[str, ...],
    since: timedelta | None,
    follow: bool,
    max_error_share: float | None,
    max_silence: timedelta | None,
    as_json: bool,
) -> int:
    """Sum up JSON logs, from files or standard input. Exits with 1 if a threshold is crossed."""
    stats = LogStats(None if since is None else time.time() - since.total_seconds())

    def report() -> dict[str, Any]:
        problems = []
        if stats.unreadable and not stats.outcomes and stats.last_stored is None:
            problems.append("the log is not JSON; use --log-format json or a JSONRenderer")
        if max_error_share is not None and stats.error_share > max_error_share:
            problems.append(f"the error share is above {max_error_share:.0%}")
        silence = stats.silence
        if max_silence is not None and (silence is None or silence > max_silence.total_seconds()):
            problems.append(f"the log shows nothing stored in the last {max_silence}")
        return {**stats.summary(), "healthy": not problems, "problems": problems}

    files = [(name, _open(name)) for name in logs or ("-",)]
    if follow:
        _follow(files, stats, report, as_json)
    else:
        for _, file in files:
            with file:
                while line := file.readline(_MAX_LINE):
                    stats.add(line)
    final = report()
    if as_json:
        print_json(final, flush=True)
    else:
        console().print(_view(final))
    return 0 if final["healthy"] else 1


def _open(name: str) -> io.TextIOWrapper:
    source = sys.stdin.fileno() if name == "-" else name
    return decode(open(source, "rb", closefd=name != "-"), "replace")


def _follow(
    files: list[tuple[str, io.TextIOWrapper]],
    stats: LogStats,
    report: Callable[[], dict[str, Any]],
    as_json: bool,
) -> None:
    """Until Ctrl-C, or until the only input is a pipe that has closed."""
    lines: queue.Queue[str | None] = queue.Queue(10_000)

    def pump(name: str, file: io.TextIOWrapper) -> None:
        for line in _tail(name, file):
            lines.put(line)
        lines.put(None)

    for source in files:
        threading.Thread(target=pump, args=source, daemon=True).start()
    out, remaining, shown = console(), len(files), None
    with suppress(KeyboardInterrupt), Live(console=out, transient=True, auto_refresh=False) as live:
        while remaining:
            until = time.monotonic() + _REFRESH
            with suppress(queue.Empty):
                while remaining and (left := until - time.monotonic()) > 0:
                    if (line := lines.get(timeout=left)) is None:
                        remaining -= 1
                    else:
                        stats.add(line)
            now = report()
            if out.is_terminal and not as_json:
                live.update(_view(now), refresh=True)
            elif remaining and shown != (shown := (now["batches"], now["healthy"])):
                print_json(now, flush=True) if as_json else out.print(_view(now))


def _tail(name: str, file: io.TextIOWrapper) -> Iterator[str]:
    """Whole lines as they are written, across rotation and truncation."""
    partial = ""
    while True:
        if piece := file.readline(_MAX_LINE):
            partial = partial[-_MAX_LINE:] + piece
            if piece.endswith("\n"):
                yield partial
                partial = ""
        elif name == "-" or not file.seekable():
            yield partial
            return
        else:
            time.sleep(0.2)
            with suppress(OSError):  # between the rename and the new file
                now, held = Path(name).stat(), os.fstat(file.fileno())
                read = os.lseek(file.fileno(), 0, os.SEEK_CUR)
                if now.st_size < read if now.st_ino == held.st_ino else held.st_size <= read:
                    file, old, partial = _open(name), file, ""
                    old.close()


def _view(report: dict[str, Any]) -> Group:
    silence = report["seconds_since_stored"]
    last = "never" if silence is None else f"{timedelta(seconds=int(silence))} ago"
    head = (
        f"{report['batches']} batches, error share {report['error_share']:.1%}, last stored {last}"
    )
    head = head if report["batches"] else "no writegate.batch events in JSON were found"
    statuses = list(report["outcomes"])
    timeline = [
        (row["start"][:16].replace("T", " "), *(row["outcomes"].get(s, "") for s in statuses))
        for row in report["timeline"]
    ]
    parts: list[Any] = [Text(head)]
    parts += [Text(f"unhealthy: {problem}", style="red") for problem in report["problems"]]
    sections: list[tuple[list[str], list[Any]]] = [
        (["UTC", *(f">{s}" for s in statuses)], [*timeline, ("all", *report["outcomes"].values())]),
        (["status", "stage", "reason", ">count"], [[*row.values()] for row in report["reasons"]]),
        (
            ["scope", "stage", ">count", ">p50 µs", ">p99 µs"],
            [[*row.values()] for row in report["stages"]],
        ),
    ]
    for columns, rows in sections if statuses else ():
        parts += [Text(), table(columns, rows)] if rows else []
    return Group(*parts)
