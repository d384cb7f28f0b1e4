"""Tell a value that may be a secret from a placeholder, a reference or a word."""

import re

#: A longer value is judged by its start.
MAX_VALUE = 4000

#: What stands where a secret would, in any letter case.
_PLACEHOLDERS = {
    "bracketed": r"<.*>|\[.*\]|\{.*\}|\(.*\)",  # <token>
    "shell_variable": r"\$[{(].*|\$[A-Za-z_]+\d?",  # $DB_PASS
    "template": r"\{\{.*|%(?:\w+%|\(\w+\)s)",  # {{ password }}, %TOKEN%
    "masked": r".*(?:\*{3}|\.{3}|…|•{3}).*",  # abc***
    "crossed_out": r"(?:.*[-_])?x{3,}+",  # sk-xxxx
    "redacted": r".*redacted.*",  # REDACTED_KEY
    "instruction": r"(?:your|my|example|sample|dummy|insert|replace)[-_ ][a-z_ -]*+",  # your-key
    "own_name": r"(?:api[-_]?)?(?:pass(?:word|wd)?|pwd|secret|token|key)",  # user:password@db
    "reminder": r"change[-_]?(?:me|it)|placeholder|todo|example",  # changeme
    "no_value": r"none|null|nil|true|false|undefined|empty|unset|hidden",  # password: null
    "schema_word": r"required|optional|str|string",  # password: required
}
#: What tells of a secret, and is not one.
_REFERENCES = {
    "constant": r"[A-Z]++\d?(?:_[A-Z]++\d?)+",  # DB_PASSWORD
    "attribute": r"[a-z_]\w*+(?:\??\.[a-z_A-Z]++\d?)+(?:[(\[].*)?",  # self.password
    "call": r"(?>(?:[A-Z]?[a-z_]{2,}+\.?)+)[(\[](?:[\w., ]*+[)\]]?|\W*)",  # get_token()
    "path": r"(?:~|\.{0,2})(?:/[a-z_.-][\w.-]*+)+",  # ~/.ssh/id_rsa
    "address": r"[a-z]++://[^@]*+|arn:.*",  # vault://shop/db
    "date": r"\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?",  # 2030-01-01
    "version": r"v?\d++(?:\.\d++)+",  # v1.2.3
    "measure": r"\d++-[a-z]+",  # 256-bit
    "algorithm": (  # argon2id
        r"(?i:(?:\w++/)?(?:sha|argon|pbkdf|base|utf|md|aes|rsa|[ehr]s|ed|oauth)"
        r"-?\d{1,5}(?:id|-\w+)?)"
    ),
}
_PLACEHOLDER = re.compile("|".join(_PLACEHOLDERS.values()), re.IGNORECASE)
_REFERENCE = re.compile("|".join(_REFERENCES.values()))
#: Words with short numbers, as in color-primary-500 or AccessTokenV2.
_WORDS = re.compile(r"(?>(?:(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+|[vV](?=\d)|(?<=[_-]))\d{0,3}+[_-]?)+)")
_HASH = re.compile(r"[0-9a-f-]+")
_LETTER = re.compile(r"[A-Za-z]")
_DIGIT = re.compile(r"\d")


def is_stand_in(value: str) -> bool:
    """Whether it is written in a secret's place, as `<token>` or `changeme` is."""
    return _PLACEHOLDER.fullmatch(value, 0, MAX_VALUE) is not None


def is_placeholder(value: str) -> bool:
    """Whether it stands in for a secret, or refers to one as `self.password` does."""
    return is_stand_in(value) or _REFERENCE.fullmatch(value, 0, MAX_VALUE) is not None


def is_random(value: str) -> bool:
    """Whether it looks generated: not words, not a number, and not a name for something else."""
    if len(value) < 8 or " " in value or not value.isascii():
        return False
    if _WORDS.fullmatch(value, 0, MAX_VALUE) or not _LETTER.search(value):
        return False
    return not is_placeholder(value)


def is_hash(value: str) -> bool:
    """Whether it may be a commit, a digest or a UUID."""
    return _HASH.fullmatch(value) is not None


def has_letter_and_digit(value: str) -> bool:
    return bool(_DIGIT.search(value) and _LETTER.search(value))
