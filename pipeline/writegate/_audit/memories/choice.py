"""Tell which kind of memory a source is."""

from pathlib import Path

from writegate._audit.memories.claude_mem import ClaudeMemDatabase
from writegate._audit.memories.events import Events
from writegate._audit.memories.graph import GraphFile, is_graph
from writegate._audit.memories.markdown import MarkdownFiles, is_markdown
from writegate._audit.memories.store import Store
from writegate._audit.memory import Memory, MendableMemory
from writegate._errors import InputError
from writegate._sources import Item, ReadOptions, read_file
from writegate._sources.files import SQLITE_MAGIC
from writegate._sql.opening import is_url
from writegate._sqlite_files import is_store_file


def open_memory(source: str, options: ReadOptions) -> Memory:
    """Open any source for reading. With options that speak of events, a text is events."""
    memory = None
    if options.format != "reply":
        memory = _database(source, for_writing=False)
    if memory is None and not options.format and not options.allows_reply:
        memory = _text(source)
    return memory or Events(source, options)


def open_mendable(source: str, *, for_writing: bool) -> MendableMemory:
    if memory := _database(source, for_writing=for_writing) or _text(source):
        return memory
    if source != "-":
        Path(source).stat()  # a file that is missing has its own error
    raise InputError(
        f"{source} is not a claude-mem database, a writegate store, Markdown (.md) or the MCP "
        "memory server's file; for events or an export, use `writegate audit` and `writegate run`"
    )


def _database(source: str, *, for_writing: bool) -> MendableMemory | None:
    if is_url(source):
        return Store.on_server(source, for_writing=for_writing)
    path = Path(source)
    if source == "-" or not path.is_file():
        return None
    with path.open("rb") as stream:
        if stream.read(len(SQLITE_MAGIC)) != SQLITE_MAGIC:
            return None
    if is_store_file(path):
        return Store.in_file(path, for_writing=for_writing)
    return ClaudeMemDatabase(path, for_writing=for_writing)


def _text(source: str) -> MendableMemory | None:
    path = Path(source)
    if source in ("-", ""):
        return None
    if path.is_dir() or (path.is_file() and is_markdown(path) and not _holds_events(source)):
        return MarkdownFiles(path)
    if path.is_file() and is_graph(path):
        return GraphFile(path)
    return None


def _holds_events(source: str) -> bool:
    """A file of events may have any name."""
    return isinstance(next(read_file(source, ReadOptions()), None), Item)
