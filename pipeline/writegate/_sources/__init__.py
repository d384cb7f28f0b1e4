"""Read events from files."""

from writegate._sources.files import Item, located, read_file

__all__ = ["Item", "located", "read_file"]
