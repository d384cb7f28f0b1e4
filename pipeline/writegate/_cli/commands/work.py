"""`writegate enqueue` and `writegate work`: the durable inbox and its worker."""

import inspect
import pkgutil
import signal
from collections.abc import AsyncIterator
from contextlib import aclosing
from datetime import timedelta
from pathlib import Path

import anyio
import click

from writegate._cli import options
from writegate._cli.inputs import Feed
from writegate._cli.output import complain, print_json, tally
from writegate._concurrency import task_group
from writegate._errors import ConfigError, InputError
from writegate._log import Log, error_fields
from writegate._pipeline import Pipeline
from writegate._sources import located
from writegate._sql.opening import open_store
from writegate._worker import Observer, Worker

_POSITIVE = click.IntRange(1, 10_000)


@click.command()
@options.files
@options.store
@options.as_json
@options.project
@options.session
@options.asynchronous
async def enqueue(
    files: tuple[str, ...], target: str, as_json: bool, project: str | None, session: str | None
) -> int:
    """Add events to a store's inbox. An id that it has seen is passed over.

    In place of a reply, an event may have "work": any JSON data for the observer.
    """
    feed = Feed(files, project, session, target=target)
    added = seen = 0
    async with open_store(target) as store, aclosing(feed.chunks()) as chunks:
        with tally("events") as advance:
            async for chunk in chunks:
                messages = []
                for item in chunk:
                    try:
                        messages.append(item.event.message())
                    except InputError as error:
                        feed.fault(located(item.place, error))
                added += await store.inbox.enqueue(*messages)
                seen += len(messages)
                advance(len(messages))
    if as_json:
        print_json({"enqueued": added, "known": seen - added})
    else:
        print(f"{added} enqueued, {seen - added} already known")
    return 1 if feed.faults else 0


@click.command()
@options.store
@options.config
@click.option("--observer", metavar="MODULE:FUNCTION", help="The model call that writes a reply.")
@click.option("--concurrency", type=_POSITIVE, default=16, show_default=True, help="Sessions.")
@click.option(
    "--batch-size", type=_POSITIVE, default=1, show_default=True, help="Messages an observer call."
)
@click.option(
    "--lease",
    type=click.FloatRange(0, 86400, min_open=True),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How soon others take over from a worker that has died.",
)
@click.option("--max-attempts", type=_POSITIVE, default=5, show_default=True)
@click.option("--keep-ledger", type=options.duration, metavar="AGE", help="Such as 30d.")
@click.option("--keep-settled", type=options.duration, metavar="AGE", help="Such as 90d.")
@click.option("--drain", is_flag=True, help="Stop once the inbox is empty.")
@options.log_format
@options.log_level
@options.asynchronous
async def work(
    target: str,
    config: str | None,
    observer: str | None,
    concurrency: int,
    batch_size: int,
    lease: float,
    max_attempts: int,
    keep_ledger: timedelta | None,
    keep_settled: timedelta | None,
    drain: bool,
    log_format: str | None,
    log_level: str | None,
) -> None:
    """Work through a store's inbox.

    SIGTERM and Ctrl-C finish what is under way; a second one releases it. SIGHUP reloads the
    config.
    """
    options.configure_log(log_format, log_level)
    stages = options.read_config(config)
    observe = _observer(observer) if observer else None
    with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
        async with (
            open_store(target, keep_ledger=keep_ledger, keep_settled=keep_settled) as store,
            Pipeline(store, stages, max_attempts=max_attempts) as pipeline,
            task_group() as tasks,
        ):
            worker = Worker(
                pipeline, observe, concurrency=concurrency, batch_size=batch_size, lease=lease
            )
            tasks.start_soon(_obey, signals, worker, pipeline, config, tasks.cancel_scope)
            Log()("info", "writegate.started")
            await worker.run(drain=drain)
            tasks.cancel_scope.cancel()


async def _obey(
    signals: AsyncIterator[signal.Signals],
    worker: Worker,
    pipeline: Pipeline,
    config: str | None,
    everything: anyio.CancelScope,
) -> None:
    log, stopping = Log(), False
    async for received in signals:
        if received == signal.SIGHUP:
            try:
                await pipeline.reload(options.read_config(config))
                log("info", "writegate.reloaded")
            except ConfigError as error:
                log("error", "writegate.reload_failed", **error_fields(error))
                complain(str(error))
        elif stopping:
            everything.cancel()
        else:
            stopping = True
            worker.stop()
            log("info", "writegate.stopping")


def _observer(name: str) -> Observer:
    options.look_in(Path.cwd())
    try:
        found: Observer = pkgutil.resolve_name(name)
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        raise ConfigError(f"the observer {name} cannot be imported: {problem}") from error
    if not any(
        map(inspect.iscoroutinefunction, (found, inspect.unwrap(found), type(found).__call__))
    ):
        raise ConfigError(f"the observer {name} is not an async function; write `async def`")
    return found
