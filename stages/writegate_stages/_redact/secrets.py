"""The table of rules that find a credential by the text around it."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from writegate_stages._redact.assignments import NAMES, assigned_findings
from writegate_stages._redact.findings import Finding, matches
from writegate_stages._redact.secret_values import is_placeholder, is_random
from writegate_stages._redact.tokens import may_hold_token, token_findings

#: A password may hold "@" or "/", but an "@" after the host's "/" belongs to the path.
_HOST_AND_PATH = re.compile(r"@(?:localhost|[\w-]++(?:[.:][\w-]++)+)[/?,;].*")
_TCP = re.compile(r"@tcp\(", re.IGNORECASE)
#: A user's last letter, a colon, a quote and a password.
_LONGEST_LOGIN = 203
_COOKIE_VALUE = re.compile(r"=([^;\s]+)")


def _whole_value(found: re.Match[str]) -> str:
    return found["value"]


def _unless_placeholder(found: re.Match[str]) -> str:
    if is_placeholder(found["value"]):
        return ""
    return found["value"]


def _if_random(found: re.Match[str]) -> str:
    if is_random(found["value"]):
        return found["value"]
    return ""


def _url_password(found: re.Match[str]) -> str:
    password = _HOST_AND_PATH.sub("", found["value"])
    if is_placeholder(password):
        return ""
    return password


def _header_credential(found: re.Match[str]) -> str:
    value = found["value"].rstrip(".")
    # "Authorization: Basic a1b2c3" is one, but "Authorization: Bearer tokens" is prose.
    follows_scheme = found["scheme"] and not value.isalpha()
    if is_random(value) or (follows_scheme and not is_placeholder(value)):
        return value
    return ""


def _cookies(found: re.Match[str]) -> str:
    if any(map(is_random, _COOKIE_VALUE.findall(found["value"]))):
        return found["value"]
    return ""


def _before_tcp(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Search only just before each "@tcp(": the pattern alone would try every colon."""
    at = 0
    for end in matches(_TCP, text):
        if found := pattern.search(text, max(at, end.start() - _LONGEST_LOGIN), end.end()):
            yield found
        at = end.end()


class Rule(NamedTuple):
    name: str
    #: The rule is tried only on text that holds this in lower case, which is a far faster test.
    word: str
    #: Its group `value` starts where the secret does.
    pattern: re.Pattern[str]
    #: The secret at the start of that group, or an empty text if the match is harmless.
    secret_in: Callable[[re.Match[str]], str] = _unless_placeholder
    search: Callable[[re.Pattern[str], str], Iterator[re.Match[str]]] = matches


def _argument(before: str, after: str = "") -> re.Pattern[str]:
    """A password in a command or an address. A number of up to five digits is a port."""
    value = r"""['"]?(?!\d{1,5}\b)(?P<value>[^\s'"&;]{4,200})"""
    return re.compile(before + value + after, re.IGNORECASE)


_KEY_BLOCK = re.compile(
    r"(?P<value>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?>.*?-----)END [A-Z0-9 ]{0,40}-----"
    # With no end line, it was cut off or is only mentioned: take what looks like its body.
    r"|(?>(?:(?>(?:\s++|\\[nr]){1,1000})"
    r"(?:[A-Za-z0-9+/=]{16,}+|[\w-]++: [^\n\\]*+|[A-Za-z0-9+/=]++\s*+\Z)){1,100000})))",
    re.DOTALL,
)
_URL_PASSWORD = re.compile(
    r"://[^\s/:'\"]{0,200}+:(?!\d{1,5}[/?#])(?P<value>(?:(?!://)[^\s'\"]){1,500})@"
)
_URL_TOKEN = re.compile(r"://(?P<value>[\w-]{20,200}+)@")
_HEADER = re.compile(
    r"(?:authorization\\?['\"]?\s?[:=]\s{0,3}\\?['\"]?"
    r"(?:(?P<scheme>basic|bearer|token|digest|api-?key) )?"
    r"|\bbearer )(?P<value>[\w.~+/=-]{6,}+)",
    re.IGNORECASE,
)
_COOKIE = re.compile(
    r"\bcookie['\"]?: ?['\"]?(?P<value>[\w-]{1,60}+=[^\n'\"]{8,2000}+)", re.IGNORECASE
)
_OTHER_ARGUMENTS = r"(?: \S{1,80}+){0,8}?"

#: The more specific rule comes first. Each has an example above it, with X for the secret.
_RULES = (
    # A PEM or PGP block, from its BEGIN line to its END line
    Rule("private_key", "-----begin", _KEY_BLOCK, _whole_value),
    # postgres://app:X@db/shop
    Rule("url_password", "://", _URL_PASSWORD, _url_password),
    # https://X@git.example.com/shop.git
    Rule("url_token", "://", _URL_TOKEN, _if_random),
    # app:X@tcp(db:3306)/shop
    Rule("dsn_password", "@tcp(", _argument(r"\w:", after=r"@tcp\("), search=_before_tcp),
    # ?sig=X
    Rule("url_signature", "sig=", _argument(r"[?&]sig=")),
    # &X-Amz-Signature=X
    Rule("url_signature", "signature=", _argument(r"[?&](?:x-amz-)?signature=")),
    # Authorization: Basic X
    Rule("authorization_header", "authorization", _HEADER, _header_credential),
    # Bearer X
    Rule("authorization_header", "bearer", _HEADER, _header_credential),
    # Cookie: sid=X; theme=dark
    Rule("cookie", "cookie", _COOKIE, _cookies),
    # curl -u admin:X
    Rule("curl_password", "curl ", _argument(r"""(?:\s-u|--user)[ =]['"]?[\w.@-]{1,99}+:""")),
    # mysql -u root -pX
    Rule("mysql_password", "mysql", _argument(rf"mysql\w{{0,80}}+{_OTHER_ARGUMENTS} -p")),
    # sshpass -p X
    Rule("sshpass_password", "sshpass", _argument(r"sshpass -p ?")),
    # redis-cli -h db -a X
    Rule("redis_password", "redis-cli", _argument(rf"redis-cli{_OTHER_ARGUMENTS} -a ")),
    # CREATE USER app IDENTIFIED BY 'X'
    Rule("sql_password", "identified ", _argument(r"identified (?:with \w++ )?by (?=['\"])")),
)
CONTEXT_RULES = tuple(rule.name for rule in _RULES)
_WORDS = tuple(dict.fromkeys(rule.word for rule in _RULES))


def secret_findings(text: str) -> list[Finding]:
    """All that the built-in rules find, apart from private spans. Findings may overlap."""
    findings: list[Finding] = []
    ascii_text = text.encode("ascii", "replace").lower()  # one byte for each character
    if may_hold_token(ascii_text):
        findings += token_findings(text)
    lower = ascii_text.decode()
    for word in _WORDS:
        if word in lower:
            findings += _findings_by(word, text)
    for name in NAMES:
        if name in lower:
            findings += assigned_findings(text, lower, name)
    return findings


def _findings_by(word: str, text: str) -> Iterator[Finding]:
    for rule in _RULES:
        if rule.word != word:
            continue
        for found in rule.search(rule.pattern, text):
            if secret := rule.secret_in(found):
                start = found.start("value")
                yield Finding(start, start + len(secret), rule.name)
