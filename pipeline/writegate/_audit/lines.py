"""The lines of a file, each with the line end that it has."""

import re

#: `str.splitlines` also breaks at form feeds and Unicode's separators, as no editor does.
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def lines_of(text: str) -> list[str]:
    return _LINE.findall(text)


def bare(line: str) -> str:
    return line.rstrip("\r\n")


def line_end(line: str) -> str:
    return line[len(bare(line)) :]
