"""A Markdown file, or a folder of them, such as Claude Code's memory."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from writegate._audit.lines import line_end, lines_of
from writegate._audit.memories.markdown_items import Item, items_in
from writegate._audit.memories.neighbours import some_of
from writegate._audit.memories.text_files import TextFile, TextFiles
from writegate._audit.memory import Entry, Mend
from writegate._audit.surroundings import changed_runs
from writegate._errors import InputError
from writegate._records import Context, Observation, Scope

_SUFFIXES = (".md", ".markdown")
#: Folders that hold a program's files, and no memory.
_SKIPPED = (".git", ".hg", ".svn", ".venv", "node_modules")


def is_markdown(path: PurePath) -> bool:
    return path.suffix.lower() in _SUFFIXES


class MarkdownFiles(TextFiles):
    """A file is scrubbed whole, since a secret may span lines. Then its items are judged."""

    gate_command = "writegate attach claude-code"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._others: list[str] = []
        self._faults: list[InputError] = []

    def entries(self) -> Iterator[Entry | InputError]:
        names = self._names()
        yield from self._faults
        if not names:
            yield InputError(f"{self._given} holds no Markdown (.md) file")
        for name in names:
            try:
                file = self._read(name)
            except InputError as error:
                yield error
                continue
            project = (self.path.name / PurePath(name).parent).as_posix()
            ctx = Context(project, name, Scope.LEAD)
            yield Entry(
                table=name,
                id=None,
                context=ctx,
                data={"text": file.text},
                parts=partial(_items, file, ctx),
                is_in_file=True,
            )

    def _names(self) -> list[str]:
        """In the order of their names, which a cleaning leaves as it is. Each file counts once."""
        if not self._is_folder:
            return [self._given.name]
        names: dict[str, str] = {}
        for path in self._walk():
            name = path.relative_to(self._given).as_posix()
            is_special = path.exists() and not path.is_file()
            if is_markdown(path) and not is_special:
                names.setdefault(os.path.realpath(path), name)
            else:
                self._others.append(name)
        return list(names.values())

    def _walk(self) -> Iterator[Path]:
        """The files, and the folders that are not entered."""
        for folder, folders, files in os.walk(self._given, onerror=self._note_fault):
            paths = {name: Path(folder, name) for name in sorted(folders)}
            closed = [name for name, path in paths.items() if name in _SKIPPED or path.is_symlink()]
            folders[:] = [name for name in paths if name not in closed]
            yield from (Path(folder, name) for name in sorted([*files, *closed]))

    def _note_fault(self, error: OSError) -> None:
        self._faults.append(InputError(f"{error.filename}: {error.strerror}"))

    def gaps(self) -> list[str]:
        gaps = ["Front matter, headings, code, tables, quotes and HTML, except for secrets."]
        if self._others:
            gaps.append(f"What is not a Markdown file: {some_of(self._others)}.")
        return [*gaps, "The names of files."]

    def _mended(self, file: TextFile, mends: Sequence[Mend]) -> str:
        text = next((mend.data["text"] for mend in mends if mend.data), file.text)
        lines = lines_of(text)
        of_items = [mend for mend in mends if mend.entry.record]
        for mend in sorted(of_items, key=lambda mend: mend.entry.origin.start, reverse=True):
            item = mend.entry.origin
            if mend.is_removal or not mend.fields["narrative"]:
                _remove(lines, item)
            else:
                _rewrite(lines, item, mend.fields["narrative"])
        return "".join(lines)


def _items(file: TextFile, ctx: Context, clean: Mapping[str, Any]) -> Iterator[Entry]:
    lines = lines_of(clean["text"])
    numbers = _line_numbers(lines_of(file.text), lines)
    # An index says in short what its files say, and repeats none of them.
    of_index = Context(f"{ctx.project}/{file.name}", file.name, Scope.LEAD)
    for item in items_in(lines):
        own_context = ctx
        if item.is_pointer:
            own_context = of_index
        yield Entry(
            table=file.name,
            id=numbers[item.start],
            context=own_context,
            record=Observation(narrative=item.text),
            writable=["narrative"],
            setting=(file.name, item.setting),
            is_in_file=True,
            origin=item,
        )


def _line_numbers(old: list[str], new: list[str]) -> list[int]:
    """The number that each scrubbed line has in the file as it is."""
    numbers: list[int] = []
    shift = 1
    for old_run, new_run in changed_runs(old, new):
        numbers += range(len(numbers) + shift, new_run.stop + shift)
        shift = old_run.stop - new_run.stop + 1
    return [*numbers, *range(len(numbers) + shift, len(new) + shift)]


def _remove(lines: list[str], item: Item) -> None:
    """An item between blank lines takes one of them along."""
    start = item.start
    stop = item.stop
    is_blank_after = stop < len(lines) and not lines[stop].strip()
    if start == 0 and is_blank_after:
        stop += 1
    elif start > 0 and not lines[start - 1].strip() and (is_blank_after or stop == len(lines)):
        start -= 1
    del lines[start:stop]


def _rewrite(lines: list[str], item: Item, text: str) -> None:
    between = (line_end(lines[0]) or "\n") + " " * len(item.marker)
    end = line_end(lines[item.stop - 1])
    lines[item.start : item.stop] = [item.marker + between.join(text.split("\n")) + end]
