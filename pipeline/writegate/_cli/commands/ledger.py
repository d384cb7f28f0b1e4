"""`writegate ledger`: what was not stored, and what to do about it."""

import json
import sys
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

import click

from writegate._cli import options
from writegate._cli.outcomes import Totals, outcome_json
from writegate._cli.output import complain, console, print_json, printable, table
from writegate._errors import InputError
from writegate._pipeline import Pipeline
from writegate._records import LedgerEntry, headline
from writegate._serialization import to_plain
from writegate._sql.ledger import can_requeue
from writegate._sql.opening import open_existing
from writegate._sql.store import SqlStore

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


async def _selected(
    store: SqlStore,
    ids: tuple[int, ...],
    newer_than: timedelta | None,
    older_than: timedelta | None,
    **filters: str | None,
) -> AsyncIterator[LedgerEntry]:
    now = datetime.now(UTC)
    missing = set(ids)
    async for entry in store.ledger.entries(
        since=None if newer_than is None else now - newer_than,
        before=None if older_than is None else now - older_than,
        **filters,
    ):
        if not ids or entry.id in ids:
            missing.discard(entry.id)
            yield entry
    for entry_id in sorted(missing):
        complain(f"the ledger has no entry {entry_id} that matches")


@ledger.command("list")
@_selection
@options.asynchronous
async def list_(target: str, as_json: bool, **selection: Any) -> None:
    """List entries, oldest first."""
    rows = []
    async with open_existing(target) as store:
        async for entry in _selected(store, **selection):
            if as_json:
                print_json(_as_json(entry))
                continue
            what = (entry.status, entry.stage, entry.reason, entry.context.project)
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
    async with open_existing(target) as store:
        entry = await store.ledger.get(entry_id)
    if entry is None:
        raise InputError(f"the ledger has no entry {entry_id}")
    if as_json:
        print_json(_as_json(entry))
        return
    for name, value in to_plain(entry).items():
        text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
        lines = "\n  ".join(map(printable, text.split("\n")))
        print(f"{name}: {lines}")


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
    are no stages, and every record is stored.
    """
    options.configure_log(level="warning")
    stages = options.read_config(config)
    if stages is None and not requeue and not dry_run:
        warning = "with no --config, every selected record is stored unchecked"
        if sys.stdin.isatty() and not click.confirm(f"{warning}; go on?", err=True):
            return 0
        complain(warning)
    totals, queued, passed_over = Totals(), 0, 0
    async with open_existing(target) as store, Pipeline(store, stages) as pipeline:
        async for entry in _selected(store, **selection):
            result: dict[str, Any] = {"status": "unchanged"}
            if requeue and can_requeue(entry):
                count = len(entry.message_ids) or 1
                count = count if dry_run else await store.ledger.requeue(entry)
                queued += count
                result = {"status": "requeued", "messages": count}
            elif not requeue and (outcome := await pipeline.replay(entry, dry_run=dry_run)):
                totals.add(outcome)
                result = outcome_json(outcome)
            else:
                passed_over += 1
            if as_json:
                print_json({**result, "id": entry.id})
    if not as_json:
        if requeue:
            print(f"{queued} queued again")
        else:
            totals.show()
        if passed_over:
            lack = (
                "no source to queue" if requeue else "no record; --requeue can queue their sources"
            )
            print(f"left as they are: {passed_over} with {lack}")
        if dry_run:
            print("dry run: nothing was changed")
    return totals.exit_status


@ledger.command()
@_selection
@click.option("--all", "everything", is_flag=True, help="Needed when nothing else is selected.")
@click.option("--dry-run", is_flag=True, help="Count, and change nothing.")
@options.asynchronous
async def prune(
    target: str, as_json: bool, everything: bool, dry_run: bool, **selection: Any
) -> None:
    """Delete entries for good."""
    if not everything and all(value in (None, ()) for value in selection.values()):
        raise click.UsageError("select entries, as with --older-than 30d, or give --all")
    async with open_existing(target) as store:
        ids = [entry.id async for entry in _selected(store, **selection)]
        count = len(ids) if dry_run else await store.ledger.prune(ids)
    if as_json:
        print_json({"pruned": count, "dry_run": dry_run})
    else:
        print(f"{count} {'would be ' if dry_run else ''}pruned")


def _as_json(entry: LedgerEntry) -> dict[str, Any]:
    ctx = entry.context
    where = {"project": ctx.project, "session": ctx.content_session_id, "claim_id": ctx.claim_id}
    return {"id": entry.id, **where, **to_plain(entry, defaults=True)}


def _preview(entry: LedgerEntry) -> str:
    batch = entry.batch
    record = batch and (batch.observations[0] if batch.observations else batch.summary)
    return " ".join((headline(record) if record else entry.text or entry.detail or "").split())
