"""The names that a value goes by, and the texts in which a name and a value stand together."""

import re
from typing import NamedTuple

#: A name is repeated for each item below it, so only the end of a longer one is shown.
MAX_NAME = 200

#: Keys that leave the naming to the key above, as in {"password": {"value": ...}}.
_VALUE_KEYS = frozenset("value values default current previous old new plain raw data root".split())
#: The two halves of {"name": "DB_PASSWORD", "value": ...} or of ParameterKey and ParameterValue.
_PREFIX = r"(?:(?:parameter|option|header|field|variable|env)[_-]?)?"
_NAME_HALF = re.compile(_PREFIX + "(?:name|key)|header|field|variable", re.IGNORECASE)
_VALUE_HALF = re.compile(_PREFIX + "(?:values?|val)", re.IGNORECASE)
#: The two halves of {"command": "mysql", "args": [...]}.
PROGRAM_KEYS = ("command", "cmd", "program", "executable")
ARGUMENTS_KEYS = ("args", "argv", "arguments")
#: An item that can name the next one in a list, such as Authorization or --password.
_NAME_LIKE = re.compile(r"-{0,2}[A-Za-z_][\w.-]{0,60}")


class Frame(NamedTuple):
    """The text before and after a value."""

    head: str
    tail: str = ""


class Names(NamedTuple):
    """What stands above a value. An empty text means that there is no such name."""

    #: The key or field that holds it.
    key: str = ""
    #: What it is called. This is the key, unless that only says "value".
    name: str = ""
    #: The name of the object of which it is a member: `api` in {"api": {"key": ...}}.
    owner: str = ""

    def member(self, key: str) -> "Names":
        """The names of the value under `key`, in an object that has these names."""
        key = key[-MAX_NAME:]
        if self.name and key.lower() in _VALUE_KEYS:
            return Names(key, self.name, self.owner)
        return Names(key, key, self.name)

    def labelled(self, key: str, label: str) -> "Names":
        """The names of the value in a name and value object that has these names."""
        return Names(key, label[-MAX_NAME:], self.name)


NO_NAMES = Names()


def is_name_half(key: str) -> bool:
    return _NAME_HALF.fullmatch(key) is not None


def is_value_half(key: str) -> bool:
    return _VALUE_HALF.fullmatch(key) is not None


def is_name_like(text: str) -> bool:
    return _NAME_LIKE.fullmatch(text) is not None


def frames_of(names: Names) -> list[Frame]:
    """The ways in which a value with these names is usually written."""
    key, name, owner = names
    if not name:
        return []
    frames = [
        Frame(f'{name}="', '"'),  # an assignment: password="..."
        Frame(f'"{name}": "', '"'),  # JSON: "auth": "..."
        Frame(f"{name}: "),  # a header line: Authorization: ...
    ]
    if key != name:
        frames.append(Frame(f'{key}="', '"'))
    if owner:
        frames.append(Frame(f'{owner}_{name}="', '"'))  # a flattened setting: api_key="..."
    if "cookie" in name.lower():
        frames.append(Frame("Cookie: "))  # {"cookies": ["sid=..."]}
    if "cookie" in owner.lower():
        cookie_name = re.sub(r"[^\w-]", "_", name)
        frames.append(Frame(f"Cookie: {cookie_name}="))  # {"cookies": {"sid": ...}}
    return frames


def frames_after(item: str) -> list[Frame]:
    """The ways in which the next item of a list is written after this one."""
    if not is_name_like(item):
        return []
    return [
        Frame(f'"{item}", "', '"'),  # JSON: "--password", "..."
        Frame(f"{item}: "),  # a flat list of headers: Authorization: ...
    ]
