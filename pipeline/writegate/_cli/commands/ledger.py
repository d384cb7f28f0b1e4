"""`writegate ledger`: what was not stored, and what to do about it."""

import json
import sys
from collections.abc import AsyncIterator, Callable
from typing import Any, TypeVar

import click

from writegate._claude_mem.attachment import is_claude_mems
from writegate._cli import options
from writegate._cli.outcomes import Totals, outcome_json
from writegate._cli.output import complain, console, print_json, printable, table
from writegate._cli.selection import Selection
from writegate._errors import InputError
from writegate._pipeline import Pipeline
from writegate._records import LedgerEntry, headline
from writegate._serialization import to_plain
from writegate._sql.ledger import Ledger, can_requeue
from writegate._sql.opening import open_existing

F = TypeVar("F", bound=Callable[..., Any])

_ID = click.IntRange(1, 2**63 - 1)
_STATUSES = ["rejected", "errored", "unparsed", "abandoned", "dropped"]


@click.group()
def ledger() -> None:
    """Inspect, replay or prune what was not stored."""


def _selection(command: F) -> F:
    for option in (
        options.as_json,
        click.option("--newer-than", type=options.duration, metavar="AGE", help="Such as 15m."),
        click.option("--older-than", type=options.duration, metavar="AGE", help="Such as 30d."),
        click.option("--project"),
        click.option("--stage"),
        click.option("--status", type=click.Choice(_STATUSES)),
        options.store,
        click.argument("ids", nargs=-1, type=_ID, metavar="[ID]..."),
    ):
        command = option(command)
    return command


@ledger.command("list")
@_selection
@options.asynchronous
async def list_(target: str, as_json: bool, **selection: Any) -> None:
    """List entries, oldest first."""
    rows = []
    async with open_existing(target, read_only=True) as store:
        async for entry in Selection(**selection).entries(store.ledger):
            if as_json:
                print_json(_as_json(entry))
                continue
            what = (_status(entry), entry.stage, entry.reason, entry.context.project)
            when = f"{entry.recorded_at:%Y-%m-%d %H:%M}"
            rows.append((entry.id, when, *what, printable(_preview(entry), 60)))
    if rows:
        console().print(table([">id", "UTC", "status", "stage", "reason", "project", "what"], rows))
    elif not as_json:
        print("no entries")


@ledger.command()
@click.argument("entry_id", type=_ID, metavar="ID")
@options.store
@options.as_json
@options.asynchronous
async def show(entry_id: int, target: str, as_json: bool) -> None:
    """Show one entry whole."""
    async with open_existing(target, read_only=True) as store:
        entry = await store.ledger.get(entry_id)
    if entry is None:
        raise InputError(f"the ledger has no entry {entry_id}")
    if as_json:
        print_json(_as_json(entry))
        return
    for name, value in to_plain(entry).items():
        text = value
        if not isinstance(value, str):
            text = json.dumps(value, indent=2, ensure_ascii=False)
        lines = "\n  ".join(map(printable, text.split("\n")))
        print(f"{name}: {lines}")
    if way_back := _way_back(entry):
        print(f"\nEntry {entry.id} {way_back}.")


@ledger.command()
@_selection
@options.config
@click.option("--requeue", is_flag=True, help="Queue the source messages again instead.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
@options.asynchronous
async def replay(
    target: str, as_json: bool, config: str | None, requeue: bool, dry_run: bool, **selection: Any
) -> int:
    """Send entries through the stages in --config, or queue their sources again.

    What is stored or queued leaves the ledger, so this is safe to repeat. With no --config there
    are no stages, and every record is stored. An entry of a host's own memory is left to its host.
    """
    options.configure_log(level="warning")
    stages = options.read_config(config)
    if stages is None and not requeue and not dry_run:
        warning = "with no --config, every selected record is stored unchecked"
        if sys.stdin.isatty() and not click.confirm(f"{warning}; go on?", err=True):
            return 0
        complain(warning)
    async with open_existing(target) as store, Pipeline(store, stages) as pipeline:
        entries = Selection(**selection).entries(store.ledger)
        if requeue:
            status = await _requeue(store.ledger, entries, dry_run=dry_run, as_json=as_json)
        else:
            status = await _replay(pipeline, entries, dry_run=dry_run, as_json=as_json)
    if dry_run and not as_json:
        print("dry run: nothing was changed")
    return status


async def _replay(
    pipeline: Pipeline, entries: AsyncIterator[LedgerEntry], *, dry_run: bool, as_json: bool
) -> int:
    totals = Totals()
    passed_over = 0
    foreign = False
    async for entry in entries:
        outcome = await pipeline.replay(entry, dry_run=dry_run)
        if outcome is None:
            result = {"status": "unchanged"}
            if way_back := _way_back(entry):
                complain(f"entry {entry.id} was left as it is: it {way_back}")
                foreign |= not entry.shadow
            else:
                passed_over += 1
        else:
            totals.add(outcome)
            result = outcome_json(outcome)
        if as_json:
            print_json({**result, "id": entry.id})
    if not as_json:
        totals.show()
        _say_passed_over(passed_over, "no record; --requeue can queue their sources")
    return totals.exit_status or int(foreign)


async def _requeue(
    ledger: Ledger, entries: AsyncIterator[LedgerEntry], *, dry_run: bool, as_json: bool
) -> int:
    queued = 0
    passed_over = 0
    foreign = False
    async for entry in entries:
        result: dict[str, Any] = {"status": "unchanged"}
        if can_requeue(entry):
            if dry_run:
                count = len(entry.message_ids) or 1
            else:
                count = await ledger.requeue(entry)
            queued += count
            result = {"status": "requeued", "messages": count}
        elif way_back := _way_back(entry):
            complain(f"entry {entry.id} was left as it is: it {way_back}")
            foreign |= not entry.shadow
        else:
            passed_over += 1
        if as_json:
            print_json({**result, "id": entry.id})
    if not as_json:
        print(f"{queued} queued again")
        _say_passed_over(passed_over, "no source to queue")
    return int(foreign)


def _say_passed_over(count: int, lack: str) -> None:
    if count:
        print(f"left as they are: {count} with {lack}")


@ledger.command()
@_selection
@click.option("--all", "everything", is_flag=True, help="Needed when nothing else is selected.")
@click.option("--dry-run", is_flag=True, help="Count, and change nothing.")
@options.asynchronous
async def prune(
    target: str, as_json: bool, everything: bool, dry_run: bool, **selection: Any
) -> None:
    """Delete entries for good."""
    if not everything and Selection(**selection) == Selection():
        raise click.UsageError("select entries, as with --older-than 30d, or give --all")
    async with open_existing(target) as store:
        ids = [entry.id async for entry in Selection(**selection).entries(store.ledger)]
        count = len(ids)
        if not dry_run:
            count = await store.ledger.prune(ids)
    if as_json:
        print_json({"pruned": count, "dry_run": dry_run})
    elif dry_run:
        print(f"{count} would be pruned")
    else:
        print(f"{count} pruned")


def _way_back(entry: LedgerEntry) -> str | None:
    """For an entry that this command cannot store: why not, and what can."""
    if entry.shadow:
        return "is from shadow mode, so its record was stored at the time"
    if entry.owner == "gate":
        return f"belongs to a host's memory; restore it in that program: gate.restore({entry.id})"
    if is_claude_mems(entry):
        return f"is claude-mem's; put it there with: writegate restore claude-mem {entry.id}"
    if entry.owner == "host":
        return "belongs to a host's own store; replay it in that program: pipeline.replay(entry)"
    return None


def _status(entry: LedgerEntry) -> str:
    if entry.shadow:
        return f"{entry.status} (shadow)"
    return entry.status


def _as_json(entry: LedgerEntry) -> dict[str, Any]:
    ctx = entry.context
    where = {"project": ctx.project, "session": ctx.content_session_id, "claim_id": ctx.claim_id}
    return {"id": entry.id, **where, **to_plain(entry, defaults=True)}


def _preview(entry: LedgerEntry) -> str:
    text = entry.text or entry.detail or ""
    if entry.batch and entry.batch.observations:
        text = headline(entry.batch.observations[0])
    elif entry.batch and entry.batch.summary:
        text = headline(entry.batch.summary)
    return " ".join(text.split())
