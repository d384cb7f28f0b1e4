"""Read a PostgreSQL URL without ever quoting its password."""

import re
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from writegate._errors import StoreError

_UNREADABLE = (
    "the PostgreSQL URL cannot be read; write it as postgresql://user:password@host:port/name,"
    " with any @ / ? % or space in the password percent-encoded"
)
#: Older spellings of `sslmode`, which libpq takes but does not list.
_ALIASES = ("ssl", "requiressl")
#: One setting in `options`, as in "-c search_path=a" or "--search-path=a,\ b".
_SETTING = re.compile(r"(?<!\S)(?:-c\s*|--)(?P<name>[\w.-]+)=(?P<value>(?:\\.|[^\s\\])*)")
#: The settings that any session may change, and that are commonly given in a URL.
_SESSION_SETTINGS = frozenset(
    "search_path role statement_timeout lock_timeout idle_session_timeout timezone work_mem"
    " idle_in_transaction_session_timeout synchronous_commit".split()
)


def parse_url(url: str) -> dict[str, Any]:
    """libpq quotes a URL that it cannot read, and takes part of an odd password for the host."""
    _, _, address = url.partition("://")
    without_parameters = re.sub(r"[?&]\w+=.*", "", address)
    credentials, _, _ = without_parameters.rpartition("@")
    if re.search(r"[@/?]", credentials):
        raise StoreError(_UNREADABLE)
    try:
        options = conninfo_to_dict(url)
    except psycopg.Error:
        options = None  # raised from here, an error would carry libpq's along as its context
    if options is None:
        raise StoreError(_unknown_parameter(address) or _UNREADABLE)
    if not re.fullmatch(r"[\d,]*", str(options.get("port", ""))):
        raise StoreError(_UNREADABLE)
    return options


def split_options(options: str) -> tuple[dict[str, str], str]:
    """The settings to make after connecting, and the rest. A pooler refuses or drops `options`."""
    settings = {}

    def take(setting: re.Match[str]) -> str:
        name = setting["name"].lower().replace("-", "_")
        if name not in _SESSION_SETTINGS:
            return setting[0]
        settings[name] = re.sub(r"\\(.)", r"\1", setting["value"])
        return ""

    rest = _SETTING.sub(take, options)
    return settings, rest.strip()


def _unknown_parameter(address: str) -> str | None:
    """The complaint about an unknown parameter, unless its name could be part of a password."""
    _, _, query = address.partition("?")
    if "@" in query:
        return None
    known = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()}
    follows_password = False
    for parameter in filter(None, query.split("&")):
        name = unquote(parameter.partition("=")[0])
        if name in known or name in _ALIASES:
            follows_password |= "password" in name
        elif follows_password:
            return "the PostgreSQL URL has an unknown parameter after its password; write & as %26"
        else:
            return f"the PostgreSQL URL has the unknown parameter {name[:40]!r}; use libpq's names"
    return None
