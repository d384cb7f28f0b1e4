"""Feed commands with events from every kind of source, without blocking the event loop."""

import sqlite3
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import anyio
import click

from writegate._cli.output import complain
from writegate._errors import InputError
from writegate._records import digest
from writegate._sources import Item, read_file
from writegate._sources.events import Event, event_of
from writegate._sql.opening import is_url, open_existing
from writegate._sql.store import AnyStored
from writegate._sqlite_files import APPLICATION_ID, read_only_sqlite

_CHUNK = 128


class Feed:
    """Reports what cannot be read as it goes, and counts it in `faults`."""

    def __init__(
        self,
        names: Iterable[str],
        project: str | None = None,
        session: str | None = None,
        *,
        target: str | None = None,
    ) -> None:
        self._names, self._defaults = list(names), (project, session)
        self.faults = 0
        for name in self._names:
            with suppress(OSError):
                if target and (name == target or Path(name).samefile(target)):
                    raise click.UsageError("the store cannot be its own input; name another store")

    @property
    def exit_status(self) -> int:
        return int(self.faults > 0)

    def fault(self, error: InputError) -> None:
        self.faults += 1
        complain(str(error))

    async def chunks(self) -> AsyncGenerator[list[Item], None]:
        for name in self._names:
            if is_url(name) or _is_store(Path(name)):
                async with open_existing(name) as store:
                    async for batch in store.export():
                        ids = tuple(stored.id for stored in batch)
                        yield [Item(f"row {ids[0]}", exported(batch), ids=ids)]
                continue
            # A pipe may stay open for hours, so each of its events is handed on at once.
            size = _CHUNK if name != "-" and Path(name).is_file() else 1
            items = read_file(name, *self._defaults)
            while chunk := await anyio.to_thread.run_sync(
                list, islice(items, size), abandon_on_cancel=True
            ):
                for error in (each for each in chunk if isinstance(each, InputError)):
                    self.fault(error)
                yield [each for each in chunk if isinstance(each, Item)]


def exported(batch: Sequence[AnyStored]) -> Event:
    ctx = batch[0].context
    # Two equal batches that came without a claim must not become one on their way back in.
    claim_id = ctx.claim_id or digest(str(batch[0].id), str(ctx.created_at))
    return event_of(ctx, (stored.record for stored in batch), claim_id)


def _is_store(path: Path) -> bool:
    with suppress(sqlite3.Error, OSError):
        if path.is_file():
            with closing(read_only_sqlite(path)) as db:
                return bool(db.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)
    return False
