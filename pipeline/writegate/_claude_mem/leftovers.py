"""Finish the journals of sessions that never had another event."""

import shutil
import time
from pathlib import Path

import attrs

from writegate._claude_mem import delivery
from writegate._claude_mem.journal import Journal, Work, hold
from writegate._claude_mem.rows import SessionGone
from writegate._claude_mem.settling import Settler
from writegate._claude_mem.tables import Tables
from writegate._log import Log, error_fields

#: Seconds after which results are stored without their session's help.
STORE_AFTER = 3600
#: Seconds after which unanswered work goes to the ledger. A weekly limit can last this long.
ABANDON_AFTER = 7 * 86400


async def sweep(journals: Path, settler: Settler, tables: Tables) -> None:
    """Trouble with another session's journal must not stop this session."""
    for folder in journals.glob("*/"):
        try:
            await _sweep(folder, settler, tables)
        except (BlockingIOError, FileNotFoundError):
            continue  # Another wrapper has it, or has finished it.
        except Exception as error:
            Log()("error", "writegate.gate_failed", detail=str(folder), **error_fields(error))


async def _sweep(folder: Path, settler: Settler, tables: Tables) -> None:
    idle = time.time() - folder.stat().st_mtime
    if idle < STORE_AFTER:
        return
    with hold(folder) as journal:
        if idle >= ABANDON_AFTER:
            for work in journal.waiting:
                await settler.abandon(journal, work, "its session had no further event")
        for work in journal.settled:
            if work.result and await _store(journal, work, settler, tables):
                # The work stays without its result, since claude-mem may still deliver it again.
                work.result = None
                journal.save(work)
        is_finished = not journal.waiting and not any(work.result for work in journal.work)
        if idle >= ABANDON_AFTER and is_finished:
            shutil.rmtree(folder)


async def _store(journal: Journal, work: Work, settler: Settler, tables: Tables) -> bool:
    """Say whether the result is now in claude-mem's database or in the ledger."""
    try:
        await delivery.complete(tables, work)
    except SessionGone as error:
        again = attrs.evolve(work, id=f"{work.id}/result", source=work.result)
        outcome = await settler.abandon(journal, again, str(error))
        return outcome.claim == "confirmed"
    return True
