"""Recognise what the model copied from its prompt: the template, or the wrapper of its input."""

import re

from writegate._replies.drafts import Draft, Fields, Loose

#: The tags in which the prompt shows the model its input.
WRAPPER_FIELDS = frozenset(
    {"what_happened", "occurred_at", "parameters", "outcome", "working_directory"}
    | {"user_request", "requested_at", "observed_from_primary_session"}
)

# The template is translated for other languages, but its labels and its type menu are not.
_PLACEHOLDER = re.compile(
    "|".join(
        [
            r"\[\s*\*\*\w+\*\*.*\]",  # [**title**: A short title]
            r"\[[\w\s-]+\|[\w\s|-]+\]",  # [bugfix | feature]
            r"\[path/to/[\w/]*\]",
            r"\[knowledge-type-category\]",
            r"\[concise, self-contained statement.*\]",
            r"\.\.\.|…",
            # [title], {title} or {{ title }}
            r"(?:\[|\{\{? ?)(?:type|title|subtitle|narrative|fact|concept|file) ?(?:\]|\}\}?)",
        ]
    ),
    re.IGNORECASE | re.DOTALL,
)
_PLACEHOLDER_STARTS = ("[", "{", ".", "…")
_ELLIPSES = {"...", "…"}
#: Several words, or text in another script, in brackets: "[What was asked?]" but not "[WIP]".
_BRACKETED_PHRASE = re.compile(r"\[(?=.*(?:[^\W\d] [^\W\d]|[^\x00-\x7f]))[^\[\]]*\]", re.DOTALL)
#: "None", "Nothing to record", "No new observations".
_NOTHING = re.compile(
    r"\W*(?:none|n/a|null|skip(?:ped|ping)?|nothing(?: \w+){0,3}"
    r"|no (?:new )?observations?.{0,40})\W*",
    re.IGNORECASE,
)
_WORD_CHARACTER = re.compile(r"\w")
#: A text of this length or more is never a placeholder.
_LONG_TEXT = 300


def remove_placeholders(fields: Fields) -> bool:
    """Remove the values that the model copied from the template; tell whether there were any."""
    if not fields:
        return False
    placeholders = _placeholders(fields)
    if not placeholders:
        return False
    for name, value in fields.items():
        if isinstance(value, list):
            fields[name] = [item for item in value if item not in placeholders]
        elif isinstance(value, str) and value in placeholders:
            fields[name] = None
    return True


def remove_wrapper(draft: Draft) -> bool:
    """Keep only the loose text that is the model's own; tell whether it echoed its input."""
    wrapper_tags = {piece.tag for piece in draft.loose} & WRAPPER_FIELDS
    meaningful = [piece for piece in draft.loose if _says_something(piece)]
    own = [piece for piece in meaningful if piece.tag not in WRAPPER_FIELDS]
    has_fields = any(value for name, value in draft.fields.items() if name != "type")
    # Beside a real account, <outcome> alone is a tag that the model made up.
    is_invented = wrapper_tags == {"outcome"} and (own or has_fields)
    if not wrapper_tags or is_invented:
        draft.loose = meaningful
        return False
    if has_fields:
        draft.loose = own
    else:
        draft.loose = []
    return True


def _placeholders(fields: Fields) -> set[str]:
    """A phrase in brackets, such as "[see the notes]", may be a real value.

    It counts as a placeholder only beside a certain one, or where the block says nothing else.
    """
    texts = _texts(fields)
    suspects = {text for text in texts if text.startswith(_PLACEHOLDER_STARTS)}
    if not suspects:
        return set()
    suspects = {text for text in suspects if len(text) < _LONG_TEXT}
    certain = {text for text in suspects if _PLACEHOLDER.fullmatch(text)}
    phrases = {text for text in suspects if _BRACKETED_PHRASE.fullmatch(text)}
    copies_template = certain - _ELLIPSES
    says_more = set(texts) - certain - phrases - {fields.get("type")}
    if copies_template or not says_more:
        return certain | phrases
    return certain


def _texts(fields: Fields) -> list[str]:
    texts = []
    for value in fields.values():
        if isinstance(value, list):
            texts.extend(value)
        elif value and isinstance(value, str):
            texts.append(value)
    return texts


def _says_something(piece: Loose) -> bool:
    text = piece.text
    if len(text) < _LONG_TEXT and (_PLACEHOLDER.fullmatch(text) or _NOTHING.fullmatch(text)):
        return False
    return bool(_WORD_CHARACTER.search(text))
