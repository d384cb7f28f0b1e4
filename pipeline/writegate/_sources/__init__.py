"""Read events from files."""

from writegate._sources.claude_mem_evidence import evidence_of
from writegate._sources.files import Item, located, read_file
from writegate._sources.formats import FormatName, ReadOptions

__all__ = ["FormatName", "Item", "ReadOptions", "evidence_of", "located", "read_file"]
