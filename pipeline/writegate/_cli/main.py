"""The `writegate` command."""

import os
import sys
from typing import NoReturn

import click

from writegate._cli.commands import audit, config, ledger, memory, monitor, run, work
from writegate._cli.output import complain
from writegate._errors import InputError, StoreUnavailable, WritegateError


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="writegate")
def writegate() -> None:
    """Gate what an AI agent writes to its long-term memory."""


for command in (
    run.run,
    work.enqueue,
    work.work,
    memory.export,
    memory.search,
    audit.audit,
    ledger.ledger,
    monitor.monitor,
    config.init,
    config.check,
):
    writegate.add_command(command)


def main() -> NoReturn:
    """Exit with 0; 1 if some input was unreadable or deferred; 2 for a wrong call or config."""
    try:
        status = writegate.main(prog_name="writegate", standalone_mode=False) or 0
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = 2
    except click.ClickException as error:
        complain(error.format_message())
        status = 2
    except WritegateError as error:
        complain(str(error))
        status = 1 if isinstance(error, InputError | StoreUnavailable) else 2
    except click.Abort:
        # A thread may still be waiting for standard input, and would hold up a normal exit.
        sys.stdout.flush()
        os._exit(130)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            complain(f"{error.filename or 'output'}: {error.strerror}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    sys.exit(status)
