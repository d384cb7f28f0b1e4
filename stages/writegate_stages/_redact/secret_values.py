"""Tell a secret value from a placeholder, a name or a word, given what it is assigned to."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

NAMES = ("key", "pass", "token", "secret", "pwd", "credential", '"auth"')
#: Most keys are no secret. Without one of these before "key", the value has to look generated.
_SECRET_KEYS = tuple(
    kind + gap
    for kind in "api access secret private signing encryption master account auth license".split()
    for gap in ("", " ", "_", "-")
)
_ASSIGNMENT = re.compile(
    r"""(?P<name>
            (?P<password>pass(?:word|wd|phrase)|(?<=[_.-])pass|pwd)
          | secret(?:_key_base)? | token | credentials? | key | "auth(?=")
        )
        (?P<suffix>\d{1,2} | (?:[_-][a-z0-9]{1,12}+){1,2})?
        (?:\\?['"`]\]? | &quot; | \*\*)?
        (?:
            (?P<sign>
                (?::\ ?(?:str|string|&str))?[ \t]{0,9}(?:=>|:=|=(?!=))[ \t]{0,9}
              | (?:\n\s{0,20}|\ )value[:=]\ ?         # a name and a value, as two fields
              | [ \t]{0,9}[:：](?!:)(?:\*\*)?[ \t]{0,9}(?:[|>]-?\n\s{1,20})?
              | (?<=['"]),\ ?(?=['"]) | \ \|\  | >
            )
          | \ (?P<verb>(?:for\ \S{1,40}\ )?(?:is(?:\ now)?|was)
                      |(?:(?:is\ |was\ )?(?:set|changed|reset|rotated)\ )?to)\x20
          | \x20
        )
        (?=(?P<quote>\\?['"`]|&quot;|&apos;)(?P<quoted>(?>(?:(?!(?P=quote)).){1,200}))(?P=quote)
          |['"`]?(?P<bare>[^\s'"`]{1,4000}+))""",
    re.IGNORECASE | re.VERBOSE,
)
#: What follows the name says that this is about a secret, such as where it is kept.
_ABOUT = re.compile(
    r"(?i).*(?:file|path|dir|url|uri|name|id|hash|sha\d*|type|len|length|count|ttl|expir\w*|at|arn"
    r"|policy|header|field|env|var|prefix|format|regex|mode|version|endpoint|reset|limit|label)"
)
_PLACEHOLDER = re.compile(
    r"<.*>|\[.*\]|\{.*\}|\(.*\)|\$[{(].*|\$[A-Za-z_]+\d?|\{\{.*|%(?:\w+%|\(\w+\)s)"
    r"|.*(?:\*{3}|\.{3}|…|•{3}).*|(?:.*[-_])?x{3,}|.*redacted.*"
    r"|(?:your|my|example|sample|dummy|insert|replace)[-_ ][a-z_ -]*"
    r"|(?:api[-_]?)?(?:pass(?:word|wd)?|pwd|secret|token|key)|change[-_]?(?:me|it)|placeholder|todo"
    r"|none|null|nil|true|false|undefined|required|optional|empty|unset|hidden|str|string|example",
    re.IGNORECASE,
)
#: A name in code, a path, an address or an algorithm: it tells of a secret, and is not one.
_REFERENCE = re.compile(
    r"[A-Z]+\d?(?:_[A-Z]+\d?)+|[a-z_]\w*(?:\??\.[a-z_A-Z]+\d?)+(?:[(\[].*)?"
    r"|(?>(?:[A-Z]?[a-z_]{2,}+\.?)+)[(\[](?:[\w., ]*+[)\]]?|\W*)"
    r"|(?:~|\.{0,2})(?:/[a-z_.-][\w.-]*)+|[a-z]+://[^@]*|arn:.*"
    r"|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|v?\d+(?:\.\d+)+|\d+-[a-z]+"
    r"|(?i:(?:\w+/)?(?:sha|argon|pbkdf|base|utf|md|aes|rsa|[ehr]s|ed|oauth)-?\d{1,5}(?:id|-\w+)?)"
)
_WORDS = re.compile(r"(?>(?:(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+|[vV](?=\d)|(?<=[_-]))\d{0,3}+[_-]?)+)")
_HASH = re.compile(r"[0-9a-f-]+")
_BARE_END = re.compile(r"(?:[&;,]\w+=|\\n|</).*|(?<![.,;:)}\]])[.,;:)}\]]++$")


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value) or _REFERENCE.fullmatch(value))


def is_random(value: str) -> bool:
    """Whether it looks generated: not words, not a number, and not a name for something else."""
    if len(value) < 8 or " " in value or not value.isascii() or is_placeholder(value):
        return False
    return not _WORDS.fullmatch(value) and bool(re.search("[A-Za-z]", value))


def assigned_spans(text: str, lower: str, name: str) -> Iterator[Span]:
    """The secret values that follow each occurrence of one of the `NAMES`."""
    at = -1
    while (at := lower.find(name, at + 1)) >= 0:
        plain_key = name == "key" and not lower.endswith(_SECRET_KEYS, 0, at)
        if plain_key and not text.startswith(("_KEY", "?key", "&key"), max(at - 1, 0)):
            continue
        if not (found := _ASSIGNMENT.match(text, at)) or _ABOUT.fullmatch(found["suffix"] or ""):
            continue
        group = "quoted" if found["quoted"] else "bare"
        value, start = found[group], found.start(group)
        if len(value) < 8 and not found["password"]:
            continue
        if group == "bare":
            if _PLACEHOLDER.fullmatch(value.rstrip(".,;:")) or re.match(r"<[a-z-]+$", value):
                continue
            value = _BARE_END.sub("", value)
        if plain_key or (found["suffix"] and not found["name"].isupper()):
            # Also CACHE_KEY and SORT_KEY, so hashes, UUIDs and patterns stay.
            secret = is_random(value) and not _HASH.fullmatch(value) and ":" not in value
        else:
            secret = len(value) >= 4 and not is_placeholder(value) and _is_secret(found, value)
        if secret:
            yield start, start + len(value)
        at = max(at, start + len(value) - 30)


def _is_secret(found: re.Match[str], value: str) -> bool:
    name, sign = found["name"], found["sign"] or ""
    mixed = bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
    vague = name.lower().startswith(("token", "credential", '"'))
    is_flag = re.search(r"--[\w-]*$", found.string[max(0, found.start() - 20) : found.start()])
    if not (sign or is_flag):  # in a sentence
        verb = found["verb"]
        if found["password"]:
            return len(value) >= (6 if verb else 8) and (mixed or bool(verb and found["quoted"]))
        is_hash = _HASH.fullmatch(value) and (vague or not verb)
        return len(value) >= 16 and mixed and is_random(value) and not is_hash
    # Quotes, or the NAME=value of an environment file, leave no doubt that this is the value.
    literal = (bool(found["quoted"]) and "," not in sign) or (name.isupper() and "=" in sign)
    if found["password"]:
        if value.isdigit():
            return len(value) >= 6
        unusual = mixed or bool(re.search(r"[!@#$%^&*+]", value)) or is_random(value)
        in_code = re.search(r"(?i)pass|pwd|_", value)
        return literal or unusual or (sign in ("=", "") and not in_code)
    if " " in value or value.isdigit():
        return False
    if literal and (mixed or not vague):
        return True
    return is_random(value) or (mixed and value.isalnum() and value.islower())
