"""Tell whether the error of a host's store is an outage, or would recur with this batch."""

import errno
import sqlite3

from writegate._errors import StoreUnavailable

_SQLITE_OUTAGES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL)
#: Statuses below 500 that say nothing about the request's content: credentials, billing, a
#: time-out, a lock and a rate limit.
_HTTP_OUTAGES = (401, 402, 403, 407, 408, 423, 425, 429)
#: What a batch can cause, as when a file is named after its title.
_CAUSED_BY_DATA = (
    errno.E2BIG,
    errno.EEXIST,
    errno.EFBIG,
    errno.EILSEQ,
    errno.EINVAL,
    errno.EISDIR,
    errno.EMSGSIZE,
    errno.ENAMETOOLONG,
    errno.ENOENT,
    errno.ENOTDIR,
)


def is_outage(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return all(map(is_outage, error.exceptions))
    if isinstance(error, StoreUnavailable):
        return True
    if isinstance(error, OSError):
        return _is_system_outage(error)
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _SQLITE_OUTAGES


def _is_system_outage(error: OSError) -> bool:
    """urllib and requests raise `OSError` for an HTTP status, and requests also for bad data."""
    if status := _http_status(error):
        return status >= 500 or status in _HTTP_OUTAGES
    if isinstance(error, ConnectionError | TimeoutError):
        return True
    if error.errno == errno.ENOENT and error.filename is None:  # a Unix socket with no server
        return True
    is_bad_data = isinstance(error, ValueError | FileNotFoundError | FileExistsError)
    is_bad_certificate = hasattr(error, "verify_code")  # It is a ValueError too.
    return is_bad_certificate or not (is_bad_data or _has_data_errno(error))


def _has_data_errno(error: OSError) -> bool:
    """The errors of `ssl` and of name look-ups use the same numbers for other things."""
    return type(error).__module__ == "builtins" and error.errno in _CAUSED_BY_DATA


def _http_status(error: OSError) -> int | None:
    response = getattr(error, "response", None)
    for status in (getattr(error, "code", None), getattr(response, "status_code", None)):
        if isinstance(status, int) and 300 <= status < 600:
            return status
    return None
