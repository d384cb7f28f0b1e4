"""Find credentials by their shape, and private spans by their tags. Time is linear."""

import re
import string
from collections.abc import Iterator

from writegate_stages._redact.secret_values import (
    NAMES,
    Span,
    assigned_spans,
    is_placeholder,
    is_random,
)

# At the start of a word, or after "\n" in JSON text.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_TOKENS = re.compile(
    _START
    + "(?:"
    + "|".join(
        [
            r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}+",  # Anthropic, OpenAI, OpenRouter
            r"sk-[\w-]{0,20}?[A-Za-z0-9]{20}[\w-]*+",
            r"gh[pousr]_[A-Za-z0-9]{30,}+|github_pat_\w{22,}+",
            r"gl(?:pat|dt|rt|ptt|cbt)-[\w-]{20,}+(?:\.\w{2}\.\w{9})?",
            r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",
            r"AIza[\w-]{30,}+|ya29\.[\w.-]{20,}+|GOCSPX-[\w-]{20,}+",
            r"(?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{12,}+",
            r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}+|whsec_[A-Za-z0-9+/=]{24,}+",
            r"(?:npm|hf|gsk|r8|shp(?:at|ss|ca|pa)|do[opr]_v1|lin_api|ntn|sbp)_[A-Za-z0-9]{30,}+",
            r"(?:xai|pplx)-[A-Za-z0-9]{40,}+|dapi[0-9a-f]{32}|SK[0-9a-f]{32}(?!\w)",
            r"(?:pypi-AgE|dckr_pat_|hvs\.|glsa_|sb_secret_|sntry[su]_|lsv2_(?:pt|sk)_|ATATT3)"
            r"[\w=+/-]{20,}+",
            r"SG\.[\w-]{16,64}+\.[\w-]{16,}+|AGE-SECRET-KEY-1[A-Z0-9]{50,}+",
            r"\d{8,10}:AA[\w-]{30,}+",  # Telegram
            r"(?:(?<![_-])eyJ[\w-]{8,}+|eyJ[\w-]{8,200}+)"
            r"\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]++\.[\w-]++)?",  # JWT, JWE
            r"(?<=hooks\.slack\.com/services/)[\w/]{20,}+|(?<=/api/webhooks/)\d{9,20}/[\w-]{30,}+",
        ]
    )
    + ")",
    re.ASCII,
)
# Every token above holds a run of 16 such characters, and most text does not.
_TOKEN_BYTES = (string.ascii_letters + string.digits + "_-").encode()
_RUNS = bytes(ord("x") if byte in _TOKEN_BYTES else 0 for byte in range(256))
_RUN = b"x" * 16

_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    # With no end line, it was cut off or is only mentioned: take what looks like its body.
    r"(?:(?>(?:[^-]++|-(?!----))*)-----END [A-Z0-9 ]{0,40}-----"
    r"|(?>(?:(?>(?:\s|\\[nr])+)"
    r"(?:[A-Za-z0-9+/=]{16,}+|[\w-]++: [^\n\\]*+|[A-Za-z0-9+/=]++\s*+\Z))+))",
    re.DOTALL,
)
_URL_PASSWORD = re.compile(r"://[^\s/:'\"]{0,200}+:(?!\d{1,5}[/?#])((?:(?!://)[^\s'\"]){1,500})@")
_URL_TOKEN = re.compile(r"://([\w-]{20,200}+)@")
_HEADER = re.compile(
    r"(?:authorization\\?['\"]?\s?[:=]\s{0,3}\\?['\"]?(?:(basic|bearer|token|digest|api-?key) )?"
    r"|\b(?:bearer) )([\w.~+/=-]{6,}+)",
    re.IGNORECASE,
)
_COOKIE = re.compile(r"\bcookie['\"]?: ?['\"]?([\w-]{1,60}=[^\n'\"]{8,2000}+)", re.IGNORECASE)
#: Commands and addresses that take a password, each after a word that it must hold.
_ARGUMENTS = tuple(
    (word, re.compile(pattern + r"""['"]?(?!\d{1,5}\b)([^\s'"&;]{4,200})""" + end, re.IGNORECASE))
    for word, pattern, end in [
        ("curl ", r"""(?:\s-u|--user)[ =]['"]?[\w.@-]{1,99}:""", ""),
        ("mysql", r"mysql\w*(?: [^\s]{1,80}){0,8}? -p", ""),
        ("sshpass", r"sshpass -p ?", ""),
        ("redis-cli", r"redis-cli(?: [^\s]{1,80}){0,8}? -a ", ""),
        ("identified ", r"identified (?:with \w+ )?by (?=['\"])", ""),
        ("@tcp(", r"\w:", r"@tcp\("),
        ("sig=", r"[?&]sig=", ""),
        ("signature=", r"[?&](?:x-amz-)?signature=", ""),
    ]
)
_PRIVATE = re.compile(
    r"(?:<|&lt;)(/?)private(?:\s+\w+=[^<>&]{0,200})?\s*(/?)(?:>|&gt;)", re.IGNORECASE
)


def secret_spans(text: str) -> list[Span]:
    """Plain substring tests come first: they are many times faster than any expression."""
    spans: list[Span] = []
    ascii_text = text.encode("ascii", "replace").lower()  # one byte for each character
    if _RUN in ascii_text.translate(_RUNS):
        spans += [found.span() for found in _TOKENS.finditer(text) if _is_token(found[0])]
    lower = ascii_text.decode()
    if ":" in text:
        if "://" in text and "@" in text:
            spans += _url_spans(text)
        if "cookie" in lower:
            spans += [found.span(1) for found in _COOKIE.finditer(text) if _is_cookie(found[1])]
    for word, pattern in _ARGUMENTS:
        if word in lower:
            spans += [f.span(1) for f in pattern.finditer(text) if not is_placeholder(f[1])]
    if "-----BEGIN" in text:
        spans += [found.span() for found in _KEY_BLOCK.finditer(text)]
    if "bearer" in lower or "authorization" in lower:
        spans += _header_spans(text)
    for word in NAMES:
        if word in lower:
            spans += assigned_spans(text, lower, word)
    return spans


def private_spans(text: str) -> list[Span]:
    """A span that is never closed runs to the end; one that was never opened, from the start."""
    spans, depth, start = [], 0, 0
    tags = list(_PRIVATE.finditer(text))
    if all(text[t.start() - 1 : t.start()] == "`" == text[t.end() : t.end() + 1] for t in tags):
        return []  # the text is about the tag
    for tag in tags:
        if tag[2] or tag[0].endswith("/>"):
            continue
        if not tag[1]:
            start, depth = (start if depth else tag.start()), depth + 1
        elif depth <= 1:
            spans.append((start if depth else 0, tag.end()))
            depth = 0
        else:
            depth -= 1
    return [*spans, (start, len(text))] if depth else spans


def _is_token(token: str) -> bool:
    return not re.search(r"[-_](?:x{12,}|X{12,})$|[-_](?:your|YOUR)[-_]", token)


def _is_cookie(value: str) -> bool:
    return any(is_random(part) for part in re.findall(r"=([^;\s]+)", value))


def _url_spans(text: str) -> Iterator[Span]:
    for found in _URL_PASSWORD.finditer(text):
        # A password may hold "@" or "/", but an "@" after the host's "/" belongs to the path.
        password = re.sub(r"@(?:localhost|[\w-]+(?:[.:][\w-]+)+)[/?,;].*", "", found[1])
        if not is_placeholder(password):
            yield found.start(1), found.start(1) + len(password)
    yield from (found.span(1) for found in _URL_TOKEN.finditer(text) if is_random(found[1]))


def _header_spans(text: str) -> Iterator[Span]:
    for found in _HEADER.finditer(text):
        value = found[2].rstrip(".")
        sure = found[1] and not value.isalpha()
        if is_random(value) or (sure and not is_placeholder(value)):
            yield found.start(2), found.start(2) + len(value)
