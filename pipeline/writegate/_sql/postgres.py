"""The PostgreSQL database. Blocking psycopg in a thread works on trio; async psycopg does not."""

import re
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import islice
from operator import add
from typing import Any

from writegate._errors import StoreError, StoreUnavailable, missing_extra
from writegate._serialization import to_json
from writegate._sql.database import Database, Row
from writegate._sql.search_terms import split

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict

    from writegate._sql.postgres_connection import Connection
except ImportError as error:
    raise StoreError(missing_extra("postgres", "psycopg")) from error

_DEFAULTS = {
    "application_name": "writegate",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}
# A frozen process loses its locks well before the others give up waiting for them. Plans are
# made afresh because a queue's tables go from empty to large faster than statistics follow.
_SETTINGS = """
    SET idle_in_transaction_session_timeout = '4s';
    SET lock_timeout = '10s';
    SET plan_cache_mode = force_custom_plan;
    SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""
_SCHEMA_LOCK = 0x7767_6174_6500
#: A tsvector holds 1 MB, and 16,383 positions.
_MAX_INDEXED = 100_000
_IN_TITLE = tuple(f":{at}A" for at in range(1, 1001))
_IN_BODY = tuple(f":{at}" for at in range(1, 16_384))


class Postgres(Database):
    dialect = "postgres"
    begin = "BEGIN ISOLATION LEVEL READ COMMITTED"

    def __init__(self, url: str) -> None:
        self._url = url
        self._options = {**_DEFAULTS, **_parse(url), "client_encoding": "utf8"}
        place = ":".join(self._options[key] for key in ("host", "port") if key in self._options)
        super().__init__(f"postgresql://{place}/{self._options.get('dbname', '')}")
        self._connection: Connection | None = None
        self._is_connecting = False
        self._in_transaction = False

    def open(self) -> None:
        try:
            self.migrate()
        except StoreError as error:
            if isinstance(error.__cause__, psycopg.errors.DuplicateTable):
                raise StoreError(
                    f"{error}; it belongs to another program and was left as it is: "
                    "give writegate a database or a schema of its own"
                ) from error
            raise

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def abandon(self) -> None:
        super().abandon()
        if connection := self._connection:
            connection.cut()

    def ask_for_sign_of_life(self) -> None:
        if self._is_connecting:  # `connect_timeout` is the deadline of that
            self.signs_of_life += 1
        elif connection := self._connection:
            threading.Thread(target=self._ask_server, args=[connection], daemon=True).start()

    def _ask_server(self, silent: Connection) -> None:
        with suppress(psycopg.Error), closing(Connection(self._options)) as second:
            if second.sees_at_work(silent):
                self.signs_of_life += 1

    def _connect(self) -> Connection:
        self._is_connecting = True
        try:
            self._connection = Connection(self._options)
        finally:
            self._is_connecting = False
        self._connection.execute(_SETTINGS)
        self._connection.identify()
        return self._connection

    def for_reading(self) -> Database:
        return Postgres(self._url)

    def translate(self, query: str) -> str:
        query = query.replace(":now", "date_part('epoch', statement_timestamp())")
        query = re.sub(r"\bIN (:\w+)", r"= ANY(\1)", query)
        return re.sub(r"(?<!:):(\w+)", r"%(\1)s", query)

    def execute(self, sql: str, params: dict[str, object] | None = None) -> list[Row]:
        # A connection that died while idle, as over a restart, is replaced without a failure.
        may_retry = self._connection is not None and not self._in_transaction
        self.signs_of_life += 1
        try:
            if self._connection is None and self._in_transaction:
                raise psycopg.OperationalError("the connection was lost")
            connection = self._connection or self._connect()
            rows = connection.execute(sql, params)
        except psycopg.Error as error:
            lost = self._connection is None or self._connection.is_lost
            if lost:
                self.close()
            if self.is_abandoned:
                raise self.no_answer() from error
            if lost and may_retry:
                return self.execute(sql, params)
            raise self._failure(error, lost) from error
        finally:
            if sql in ("COMMIT", "ROLLBACK"):
                self._in_transaction = False
        self._in_transaction |= sql == self.begin
        return rows

    def _failure(self, error: psycopg.Error, lost: bool) -> StoreError:
        # Classes 22, 23 and 54 are bad data, a broken constraint and a value that is too large;
        # P0 is an operator's own trigger. The primary message, unlike the detail, quotes no row.
        caused_by_data = (error.sqlstate or "22")[:2] in ("22", "23", "54", "P0", "42")
        denied = isinstance(error, psycopg.errors.InsufficientPrivilege)
        kind = StoreError if caused_by_data and not lost and not denied else StoreUnavailable
        message = error.diag.message_primary or str(error).partition("\n")[0]
        return kind(f"{self.name}: {message}")

    def version(self) -> int:
        # Asks the catalogue itself: its cache may not yet know what another process just made.
        if not self.execute(
            "SELECT 1 FROM pg_tables WHERE tablename = 'writegate_format'"
            " AND schemaname = current_schema()"
        ):
            return 0
        return int(self.execute("SELECT version FROM writegate_format")[0][0])

    def set_version(self, version: int) -> None:
        self.execute(f"UPDATE writegate_format SET version = {version}")

    def lock_schema(self) -> None:
        self.execute(f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})")

    def lock(self, projects: list[str]) -> None:
        self.run("lock", projects=projects)

    def new_ids(self, count: int) -> Sequence[int]:
        return sorted(row[0] for row in self.run("new_ids", count=count))

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
        if rows:
            names = ",".join(columns)
            self.execute(
                f"INSERT INTO {table} ({names}) SELECT {names}"
                f" FROM json_populate_recordset(NULL::{table}, %(rows)s::json)",
                {"rows": to_json([dict(zip(columns, row, strict=True)) for row in rows])},
            )

    def searchable(self, title: str, body: str) -> Row:
        """A tsvector literal. The server's own parser is slower, and takes a path for one word."""
        self.signs_of_life += 1  # a large group spends seconds here
        words = [*map(add, split(title[:1000]), _IN_TITLE)]
        words += map(add, split(body[:_MAX_INDEXED]), islice(_IN_BODY, len(words) + 1, None))
        return (" ".join(words),)

    def index(self, rows: Sequence[Row]) -> None:
        self.insert("search", ("id", "words"), rows)

    def query(self, phrases: list[list[str]]) -> str:
        return " & ".join(" <-> ".join(words) for words in phrases)

    def erase(self) -> None:
        """Deleted rows stay on the server's disk until it vacuums and reuses the space."""
        self.has_residue = False


def _parse(url: str) -> dict[str, Any]:
    """libpq quotes a URL that it cannot read, and takes part of an odd password for the host."""
    unreadable = StoreError(
        "the PostgreSQL URL cannot be read; write it as postgresql://user:password@host:port/name,"
        " with any @ / ? % or space in the password percent-encoded"
    )
    credentials = re.sub(r"[?&]\w+=.*", "", url.partition("://")[2]).rpartition("@")[0]
    if re.search(r"[@/?]", credentials):
        raise unreadable
    try:
        options = conninfo_to_dict(url)
    except psycopg.Error:
        options = None
    if options is None or not re.fullmatch(r"[\d,]*", str(options.get("port", ""))):
        raise unreadable
    return options
