"""The options that several commands share, and what they set up."""

import functools
import re
import sys
from collections.abc import Awaitable, Callable
from datetime import timedelta
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import anyio
import click
import structlog
from structlog.typing import EventDict, Processor

from writegate._cli.output import printable
from writegate._config import Config, load_config

P = ParamSpec("P")
T = TypeVar("T")

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}

store = click.option(
    "--store",
    "target",
    default="writegate.db",
    show_default=True,
    metavar="STORE",
    help="A SQLite file, :memory: or a postgresql:// URL.",
)
config = click.option("--config", metavar="FILE", help="The stages to run, as YAML, JSON or TOML.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
files = click.argument("files", nargs=-1, required=True, metavar="FILE...")
project = click.option("--project", help="The project of a raw reply, or of events without one.")
session = click.option("--session", help="The session of a raw reply, or of events without one.")
log_format = click.option(
    "--log-format",
    type=click.Choice(["json", "console"]),
    help="By default console on a terminal, and json elsewhere.",
)
log_level = click.option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
    help="By default info; for run on a terminal, warning.",
)


def duration(text: str | timedelta) -> timedelta:
    """A click type: 90s, 15m, 12h, 30d or 2w."""
    if isinstance(text, timedelta):
        return text
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", text.strip().lower())
    if not found or (seconds := float(found[1]) * _UNITS[found[2]]) > 3e10:
        raise click.BadParameter(f"{text!r} is not a duration such as 90s, 15m, 12h or 30d")
    return timedelta(seconds=seconds)


def asynchronous(command: Callable[P, Awaitable[T]]) -> Callable[P, T]:
    @functools.wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        return anyio.run(functools.partial(command, *args, **kwargs))

    return run


def read_config(path: str | None) -> Config | None:
    """Load a config, and let its stage modules be found beside it."""
    if path is None:
        return None
    loaded = load_config(path)
    look_in(Path(path).parent)
    return loaded


def look_in(folder: Path) -> None:
    # Last, so that a stray json.py there cannot take the place of the real one.
    if (name := str(folder.resolve())) not in sys.path:
        sys.path.append(name)


def configure_log(form: str | None = None, level: str | None = None) -> None:
    stamp = structlog.processors.TimeStamper(fmt="iso", utc=True)
    processors: list[Processor] = [structlog.processors.add_log_level, stamp]
    if form == "json" or (form is None and not sys.stderr.isatty()):
        processors.append(structlog.processors.JSONRenderer())
    else:
        processors += [_as_text, structlog.dev.ConsoleRenderer(colors=False)]
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(
            {"debug": 10, "info": 20, "warning": 30, "error": 40}[level or "info"]
        ),
        logger_factory=lambda *_: structlog.WriteLogger(sys.stderr),
        cache_logger_on_first_use=True,
    )


def _as_text(_: Any, __: str, event: EventDict) -> EventDict:
    return {k: printable(v) if isinstance(v, str) else v for k, v in event.items() if v is not None}
