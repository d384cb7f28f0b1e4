"""`writegate run`: gate files into a store."""

import sys
from collections.abc import Iterator
from contextlib import aclosing

import attrs
import click

from writegate._cli import options
from writegate._cli.inputs import Feed
from writegate._cli.outcomes import Totals, outcome_json
from writegate._cli.output import print_json, tally
from writegate._concurrency import task_group
from writegate._errors import InputError
from writegate._pipeline import Pipeline
from writegate._records import Outcome
from writegate._sources import Item, located
from writegate._sources.events import Event
from writegate._sql.opening import open_store


@attrs.frozen
class _FileClaim:
    """A file is its own queue: an event is delivered again when the command is run again."""

    id: str
    attempt: int = 1

    async def confirm(self) -> None:
        """The store has recorded the id."""

    async def release(self, delay: float) -> None:
        """The exit status asks for another run."""


@click.command()
@options.files
@options.config
@options.store
@options.as_json
@options.project
@options.session
@options.log_format
@options.log_level
@options.asynchronous
async def run(
    files: tuple[str, ...],
    config: str | None,
    target: str,
    as_json: bool,
    project: str | None,
    session: str | None,
    log_format: str | None,
    log_level: str | None,
) -> int:
    """Gate files into a store.

    A FILE holds events (JSON Lines, an array or one object), one raw reply, a claude-mem database
    or export, or another writegate store. "-" is standard input. With no --config there are
    no stages.
    """
    options.configure_log(log_format, log_level or ("warning" if sys.stderr.isatty() else "info"))
    stages = options.read_config(config)
    feed, totals = Feed(files, project, session, target=target), Totals()
    async with open_store(target) as store, Pipeline(store, stages) as pipeline:
        with tally("events", quiet=as_json and sys.stdout.isatty()) as advance:
            async with aclosing(feed.chunks()) as chunks:
                async for chunk in chunks:
                    for wave in _waves(chunk, feed, by_project=stages is not None):
                        for outcome in await _gate(pipeline, wave):
                            totals.add(outcome)
                            if as_json:
                                print_json(outcome_json(outcome), flush=True)
                        advance(len(wave))
    if not as_json:
        if stages is None:
            print("no --config, so there are no stages\n")
        totals.show()
    return 1 if feed.faults else totals.exit_status


def _waves(items: list[Item], feed: Feed, *, by_project: bool) -> Iterator[list[Event]]:
    """Runs of events that can share a commit and still give the result of one-by-one order.

    A stage may judge by what its project has committed, so with stages a project's events
    follow each other. Which of two duplicates is kept must not depend on a race.
    """
    wave: dict[object, Event] = {}
    for item in items:
        event = item.event
        try:
            event.gated()
        except InputError as error:
            feed.fault(located(item.place, error))
            continue
        key = event.project if by_project else (event.project, event.session)
        if key in wave:
            yield list(wave.values())
            wave = {}
        wave[key] = event
    yield list(wave.values())


async def _gate(pipeline: Pipeline, wave: list[Event]) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}

    async def gate(at: int, event: Event) -> None:
        claim, finish = _FileClaim(event.claim_id), event.finish_reason
        outcomes[at] = await pipeline.process(
            event.gated(), event.context, claim=claim, finish_reason=finish, source=event.work
        )

    async with task_group() as tasks:
        for at, event in enumerate(wave):
            tasks.start_soon(gate, at, event)
    return [outcomes[at] for at in range(len(wave))]
