"""Find a secret by the name that it is assigned to."""

import re
from collections.abc import Iterator

from writegate_stages._redact.findings import MARK, Finding
from writegate_stages._redact.secret_values import (
    MAX_VALUE,
    has_letter_and_digit,
    is_hash,
    is_placeholder,
    is_random,
    is_stand_in,
)

#: How a secret's name starts, and the rule that its value is reported under.
NAMES = {
    "pass": "password",
    "pwd": "password",
    "key": "api_key",
    "secret": "secret",
    "token": "token",
    "credential": "credential",
    '"auth"': "credential",
}
#: Most keys are no secret. Without one of these before "key", the value has to look generated.
_SECRET_KEYS = tuple(
    kind + gap
    for kind in "api access secret private signing encryption master account auth license".split()
    for gap in ("", " ", "_", "-")
)
#: Any other key counts only in an environment variable or a query: STRIPE_KEY, ?key=.
_PLAIN_KEYS = ("_KEY", "?key", "&key")

_ASSIGNMENT = re.compile(
    r"""(?P<name>
            (?P<password>pass(?:word|wd|phrase)|(?<=[_.-])pass|pwd)
          | secret(?:_key_base)? | token | credentials? | key | "auth(?=")
        )
        (?P<suffix>\d{1,2} | (?:[_-][a-z0-9]{1,12}+){1,2})?     # API_KEY_2, DB_PASSWORD_PROD
        (?:\\?['"`]\]? | &quot; | \*\*)?                        # the end of a quoted or bold name
        (?:
            (?P<sign>
                (?::\ ?(?:str|string|&str))?[ \t]{0,9}(?:=>|:=|=(?!=))[ \t]{0,9}  # token: str = X
              | (?:\n\s{0,20}|\ )value[:=]\ ?                   # name=TOKEN value=X
              | [ \t]{0,9}[:：](?!:)(?:\*\*)?[ \t]{0,9}(?:[|>]-?\n\s{1,20})?      # token: X
              | (?<=['"]),\ ?(?=['"])                           # define("TOKEN", "X")
              | \ \|\                                           # | token | X |
              | >                                               # <token>X</token>
            )
          | \ (?P<verb>(?:for\ \S{1,40}\ )?(?:is(?:\ now)?|was)  # the token is X
                      |(?:(?:is\ |was\ )?(?:set|changed|reset|rotated)\ )?to)\x20
          | \x20                                                # --token X
        )
        (?=(?P<quote>\\?['"`]|&quot;|&apos;)(?P<quoted>(?>(?:(?!(?P=quote)).){1,200}))(?P=quote)
          |['"`]?(?P<bare>[^\s'"`]))""",
    re.IGNORECASE | re.VERBOSE,
)
#: What follows the name says that this is about a secret, as in PASSWORD_FILE.
_ABOUT = re.compile(
    r"(?i).*(?:file|path|dir|url|uri|name|id|hash|sha\d*|type|len|length|count|ttl|expir\w*|at|arn"
    r"|policy|header|field|env|var|prefix|format|regex|mode|version|endpoint|reset|limit|label)"
)
#: A value with no quotes ends at a space, a quote, the next pair, an escaped newline or a tag.
_BARE_END = re.compile(r"""[\s'"`]|[&;,]\w++=|\\n|</""")
_PUNCTUATION = ".,;:)}]"
_UNSPACED = re.compile(r"""[^\s'"`]*+""")
#: The first word of a placeholder such as <your token>.
_OPEN_BRACKET = re.compile(r"<[a-z-]+")
_OPTION = re.compile(r"--[\w-]*$")
_SYMBOL = re.compile(r"[!@#$%^&*+]")
#: As in connect(password=db_pass).
_VARIABLE = re.compile(r"(?i)pass|pwd|_")

#: How far a placeholder may reach. With no limit, each name in a long run would read all of it.
_MAX_PLACEHOLDER = 200
#: The end of a value is searched again, since the next name may stand there.
_OVERLAP = 30


def assigned_findings(text: str, lower: str, name: str) -> Iterator[Finding]:
    """The secret values that follow each occurrence of one of the `NAMES`."""
    verdicts: dict[tuple[str, str, str, bool], bool] = {}
    at = -1
    while (at := lower.find(name, at + 1)) >= 0:
        is_plain_key = name == "key" and not lower.endswith(_SECRET_KEYS, 0, at)
        if is_plain_key and not text.startswith(_PLAIN_KEYS, max(at - 1, 0)):
            continue
        found = _ASSIGNMENT.match(text, at)
        if not found or (found["suffix"] and _ABOUT.fullmatch(found["suffix"])):
            continue
        if found["quoted"]:
            start = found.start("quoted")
            value = found["quoted"]
        else:
            start = found.start("bare")
            value = _bare_value(text, start)
        if len(value) < 4 or value == MARK:
            continue
        end = start + len(value)
        # With no sign, the verdict also depends on what stands before the name.
        assignment = (found[0], found["quote"], value, is_plain_key)
        if not found["sign"] or assignment not in verdicts:
            verdicts[assignment] = _is_secret(found, value, is_plain_key)
        is_secret = verdicts[assignment]
        # Passing over a harmless value must not skip a name in it, as in token=<pwd=X>.
        if (is_secret or len(value) > _OVERLAP) and _is_passed_over(found):
            continue
        if is_secret:
            yield Finding(start, end, NAMES[name])
        at = max(at, end - _OVERLAP)


def _bare_value(text: str, start: int) -> str:
    end = _BARE_END.search(text, start, start + MAX_VALUE)
    if end is None:
        return text[start : start + MAX_VALUE].rstrip(_PUNCTUATION)
    value = text[start : end.start()]
    if len(end[0]) > 1:
        return value  # the next pair or tag follows, so this is not the end of a sentence
    return value.rstrip(_PUNCTUATION)


def _is_passed_over(found: re.Match[str]) -> bool:
    """Whether all that is written up to the next space or quote is too short, or a placeholder."""
    shortest = 8
    if found["password"]:
        shortest = 4
    if found["quoted"]:
        return len(found["quoted"]) < shortest
    start = found.start("bare")
    unspaced = _UNSPACED.match(found.string, start, start + _MAX_PLACEHOLDER)
    assert unspaced is not None
    written = unspaced[0]
    if len(written) < shortest:
        return True
    if len(written) == _MAX_PLACEHOLDER:
        return False
    return is_stand_in(written.rstrip(".,;:")) or _OPEN_BRACKET.fullmatch(written) is not None


def _is_secret(found: re.Match[str], value: str, is_plain_key: bool) -> bool:
    has_loose_suffix = found["suffix"] and not found["name"].isupper()  # token_value
    if is_plain_key or has_loose_suffix:
        # These also cover CACHE_KEY and SORT_KEY, so hashes, UUIDs and patterns stay.
        return is_random(value) and not is_hash(value) and ":" not in value
    if is_placeholder(value):
        return False
    in_sentence = not found["sign"] and not _is_option(found)
    if found["password"]:
        if in_sentence:
            return _is_password_in_sentence(found, value)
        return _is_assigned_password(found, value)
    if in_sentence:
        return _is_token_in_sentence(found, value)
    return _is_assigned_token(found, value)


def _is_password_in_sentence(found: re.Match[str], value: str) -> bool:
    if not found["verb"]:  # with password hunter22
        return len(value) >= 8 and has_letter_and_digit(value)
    if len(value) < 6:
        return False
    if found["quoted"]:  # the password is "letmein"
        return True
    return has_letter_and_digit(value)  # the password is hunter2


def _is_token_in_sentence(found: re.Match[str], value: str) -> bool:
    if len(value) < 16 or not has_letter_and_digit(value) or not is_random(value):
        return False
    if is_hash(value):  # "the secret is 3f2a..." is one, but "token 3f2a..." may be an id
        return bool(found["verb"]) and not _has_vague_name(found)
    return True  # rotated the token to Zx9vQ2mLk81pAb7c


def _is_assigned_password(found: re.Match[str], value: str) -> bool:
    if value.isdigit():  # password: 123456, but not tests_pass: 1234
        return len(value) >= 6
    if _is_literal(found):  # password = "correct horse"
        return True
    if has_letter_and_digit(value) or _SYMBOL.search(value) or is_random(value):  # password: s3cret
        return True
    is_setting = found["sign"] in ("=", None)  # password=letmein, --password letmein
    return is_setting and not _VARIABLE.search(value)


def _is_assigned_token(found: re.Match[str], value: str) -> bool:
    if " " in value or value.isdigit():  # secret: "keep it small", token: 1893456000123
        return False
    is_mixed = has_letter_and_digit(value)
    if _is_literal(found) and (is_mixed or not _has_vague_name(found)):  # JWT_SECRET=open-sesame
        return True
    if is_mixed and value.isalnum() and value.islower():  # token: abcdef123
        return True
    return is_random(value)  # token: Zx9vQ2mLk81p


def _is_option(found: re.Match[str]) -> bool:
    """As in --db-password X."""
    return _OPTION.search(found.string, max(0, found.start() - 20), found.start()) is not None


def _is_literal(found: re.Match[str]) -> bool:
    """Quotes, or the NAME=value of an environment file, leave no doubt that this is the value."""
    sign = found["sign"] or ""
    if found["quoted"] and "," not in sign:
        return True
    return found["name"].isupper() and "=" in sign


def _has_vague_name(found: re.Match[str]) -> bool:
    """These names have harmless uses too, as in credentials: "same-origin"."""
    return found["name"].lower().startswith(("token", "credential", '"auth'))
