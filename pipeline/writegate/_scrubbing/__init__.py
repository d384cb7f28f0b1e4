"""Apply a text scrubber to a record or to data, at any depth.

This package knows nothing of secrets. It shows the scrubber the texts that the data stands for,
and puts what the scrubber changed back in its place.
"""

from writegate._scrubbing.changes import Change, Scrubber
from writegate._scrubbing.objects import VERBATIM, fields_of, has_fields, with_fields
from writegate._scrubbing.walk import find_changes, scrubbed

__all__ = [
    "VERBATIM",
    "Change",
    "Scrubber",
    "fields_of",
    "find_changes",
    "has_fields",
    "scrubbed",
    "with_fields",
]
