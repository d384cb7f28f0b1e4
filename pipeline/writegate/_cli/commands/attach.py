"""`writegate attach`, `detach` and `restore`: one subcommand for each host."""

import click

from writegate._cli.commands import claude_code, claude_mem, claude_mem_gate


@click.group()
def attach() -> None:
    """Put the gate in front of a host, by its own settings file."""


@click.group()
def detach() -> None:
    """Put a host's settings back as they were before attach."""


@click.group()
def restore() -> None:
    """Store a ledger entry in a host's memory after all."""


restore.add_command(claude_mem_gate.restore)
for host in (claude_mem, claude_code):
    attach.add_command(host.attach)
    detach.add_command(host.detach)
