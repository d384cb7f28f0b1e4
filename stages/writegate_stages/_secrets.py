"""Find credentials by their shape, and private spans by their tags. Time is linear."""

import re
import string
from collections.abc import Iterator

Span = tuple[int, int]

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
            r"(?:pypi-AgE|dckr_pat_|hvs\.|glsa_|sntry[su]_|lsv2_(?:pt|sk)_|ATATT3)[\w=+/-]{20,}+",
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
    r"(?:(?:(?!-----).)*+-----END [A-Z0-9 ]{0,40}-----"
    r"|(?:(?:\s|\\[nr])++(?:[A-Za-z0-9+/=]{16,}+|[\w-]++: [^\n\\]*+|[A-Za-z0-9+/=]++\s*+\Z))++)",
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
_CURL_USER = re.compile(r"(?:\s-u|--user)[ =]['\"]?[\w.@-]{1,99}:(?!\d+\b)([^\s'\"]{4,200}+)")
_SECRET_NAMES = ("key", "pass", "token", "secret", "pwd", "credential")
#: Most keys are no secret: "key" counts after one of these, or in an upper-case NAME_KEY.
_SECRET_KEYS = tuple(
    kind + gap
    for kind in "api access secret private signing encryption master account auth license".split()
    for gap in ("", " ", "_", "-")
)
_ASSIGNMENT = re.compile(
    r"(?:(?P<password>pass(?:word|wd|phrase)|(?<=[_.-])pass|pwd)|secret(?:_key_base)?|token"
    r"|credentials?|key)"
    r"(?:\\?['\"`]|\*\*)?(?P<sign>[ \t]{0,9}(?:=>|:=|=(?!=)|:)(?:\*\*)?[ \t]{0,9}|>"
    r"| (?:is(?: now)?|was|(?:is |was )?(?:set|changed|reset|rotated) to) | )"
    r"(?=(?P<quote>\\?['\"`])(?P<quoted>(?:(?!(?P=quote)).){1,500}+)(?P=quote)"
    r"|['\"`]?(?P<bare>[^\s'\"`]{1,500}+))",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"[<\[{(].*[>\]})]|\$[{(].*|\$[A-Za-z_]+\d?|\{\{.*|%\(?\w+\)?[%s]?|.*(?:\*{3}|\.{3}|…|•{3}).*"
    r"|(?:.*[-_])?x{3,}|.*redacted.*|(?:your|my|example|sample|dummy|insert|replace)[-_ ][a-z_ -]*"
    r"|(?:api[-_]?)?(?:pass(?:word|wd)?|pwd|secret|token|key)|change[-_]?(?:me|it)|placeholder|todo"
    r"|none|null|nil|true|false|undefined|required|optional|empty|unset|hidden|str|string|example",
    re.IGNORECASE,
)
#: A name in code, a call, a path or an address: it says where a secret is, and is not one.
_REFERENCE = re.compile(
    r"[A-Z]+\d?(?:_[A-Z]+\d?)+|[A-Za-z_]+(?:\.[A-Za-z_]+\d?)+|[A-Za-z_.]+[(\[].*"
    r"|(?:~|\.{0,2})(?:/[a-z_.-][\w.-]*)+|[a-z]+://[^@]*|arn:.*"
    r"|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|v?\d+(?:\.\d+)+"
)
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{2,}+\d{0,3}+[_-]?|[A-Z]{2,}+\d{0,3}+[_-]?|v\d[_-]?)++")
_PRIVATE = re.compile(r"(?:<|&lt;)(/?)private(?:\s[^<>&]{0,200})?(/?)(?:>|&gt;)", re.IGNORECASE)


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
        if "curl" in lower:
            spans += [f.span(1) for f in _CURL_USER.finditer(text) if not _is_placeholder(f[1])]
    if "-----BEGIN" in text:
        spans += [found.span() for found in _KEY_BLOCK.finditer(text)]
    if "bearer" in lower or "authorization" in lower:
        spans += _header_spans(text)
    for word in _SECRET_NAMES:
        if word in lower:
            spans += _assignment_spans(text, lower, word)
    return spans


def private_spans(text: str) -> list[Span]:
    """A span that is never closed runs to the end; one that was never opened, from the start."""
    spans, depth, start = [], 0, 0
    for tag in _PRIVATE.finditer(text):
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


def _is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value))


def _is_cookie(value: str) -> bool:
    return any(_is_random(part) for part in re.findall(r"=([^;\s]+)", value))


def _is_random(value: str) -> bool:
    """Whether it looks generated: not words, not a number, and not a name for something else."""
    if len(value) < 8 or _is_placeholder(value) or _REFERENCE.fullmatch(value):
        return False
    return not _WORDS.fullmatch(value) and bool(re.search("[A-Za-z]", value)) and value.isascii()


def _url_spans(text: str) -> Iterator[Span]:
    for found in _URL_PASSWORD.finditer(text):
        # A password may hold "@" or "/", but an "@" after the host's "/" belongs to the path.
        password = re.sub(r"@(?:localhost|[\w-]+(?:[.:][\w-]+)+)[/?,;].*", "", found[1])
        if not _is_placeholder(password):
            yield found.start(1), found.start(1) + len(password)
    yield from (found.span(1) for found in _URL_TOKEN.finditer(text) if _is_random(found[1]))


def _header_spans(text: str) -> Iterator[Span]:
    for found in _HEADER.finditer(text):
        value = found[2].rstrip(".")
        sure = found[1] and not value.isalpha() and not _REFERENCE.fullmatch(value)
        if _is_random(value) or (sure and not _is_placeholder(value)):
            yield found.start(2), found.start(2) + len(value)


def _assignment_spans(text: str, lower: str, word: str) -> Iterator[Span]:
    at = -1
    while (at := lower.find(word, at + 1)) >= 0:
        plain_key = word == "key" and not lower.endswith(_SECRET_KEYS, 0, at)
        if plain_key and not text.startswith("_KEY", max(at - 1, 0)):
            continue
        if not (found := _ASSIGNMENT.match(text, at)):
            continue
        group = "quoted" if found["quoted"] else "bare"
        value, start = found[group], found.start(group)
        if group == "bare":
            value = re.sub(r"(?:[&;,]\w+=|\\n|</).*|(?<![.,;:)}\]])[.,;:)}\]]++$", "", value)
            if _is_placeholder(found[group].rstrip(".,;:")) or value.startswith("<"):
                continue
        if plain_key:  # also CACHE_KEY and SORT_KEY, so hashes and UUIDs stay
            secret = _is_random(value) and not re.fullmatch(r"[0-9a-f-]+|.*[:/].*", value)
        else:
            secret = _is_assigned_secret(found, value)
        if secret:
            yield start, start + len(value)
            at = max(at, start + len(value) - 20)


def _is_assigned_secret(found: re.Match[str], value: str) -> bool:
    if len(value) < 4 or _is_placeholder(value) or _REFERENCE.fullmatch(value):
        return False
    name, sign = found.string[found.start() : found.start("sign")], found["sign"].strip()
    mixed = bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
    is_flag = re.search(r"--[\w-]*$", found.string[max(0, found.start() - 20) : found.start()])
    if sign[:1].isalpha() or not (sign or is_flag):  # in a sentence
        if found["password"]:
            strong = mixed and not re.match(r"(?i)(?:sha|argon|pbkdf|base|utf|md)-?\d|\d+-", value)
            return len(value) >= (6 if sign else 8) and (strong or bool(sign and found["quoted"]))
        hashlike = re.fullmatch(r"[0-9a-f-]+", value) and (name.lower() == "token" or not sign)
        return len(value) >= 16 and mixed and _is_random(value) and not hashlike
    # Quotes, or the NAME=value of an environment file, leave no doubt that this is the value.
    literal = bool(found["quoted"]) or (name.isupper() and "=" in sign)
    if found["password"]:
        if value.isdigit():
            return len(value) >= 6
        in_code = re.search(r"(?i)pass|pwd|_", value) and not literal
        unusual = mixed or bool(re.search(r"[!@#$%^&*+]", value)) or _is_random(value)
        return literal or unusual or (found["sign"] in ("=", " ") and not in_code)
    if literal and " " not in value and not value.isdigit():
        return len(value) >= 8 and (mixed or name.lower().strip("'\"\\") != "token")
    return " " not in value and (_is_random(value) or (mixed and not re.search("[_-]", value)))
