"""Decide when a database call has taken too long.

Time is counted in ticks of a watching thread. So a call needs no timer of its own, and the time
for which the whole process was suspended does not count against it.
"""

from writegate._sql.database import Database

TICK_SECONDS = 1.0

#: A call may go this many ticks without a sign of life. Waits for a lock end sooner.
_MAX_SILENT = 12
#: During a silence, the database is asked this often whether it is still at work.
_ASK_EVERY = 4
#: Even a call that shows signs of life, such as a migration, ends after this many ticks.
_MAX_BUSY = 3600
#: Closing has this many ticks for all the work that is left.
_MAX_CLOSING = 12


class Watchdog:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._group: object = None
        self._signs_of_life = 0
        self._silent = 0
        self._busy = 0
        self._closing = 0

    def tick(self, group: object, *, is_closing: bool) -> None:
        """Count a tick during which this group of calls was under way."""
        if group is not self._group:
            self._group = group
            self._busy = 0
            self._silent = 0
        if self._db.signs_of_life != self._signs_of_life:
            self._signs_of_life = self._db.signs_of_life
            self._silent = 0
        self._busy += 1
        self._silent += 1
        if is_closing:
            self._closing += 1
        if self._silent % _ASK_EVERY == 0 and not self.is_overdue:
            self._db.ask_for_sign_of_life()

    @property
    def is_overdue(self) -> bool:
        return self._silent > _MAX_SILENT or self._busy > _MAX_BUSY or self._closing > _MAX_CLOSING
