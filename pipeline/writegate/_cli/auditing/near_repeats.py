"""Show near repeats side by side, and ask which of them are to go."""

from collections.abc import Sequence

import click
from rich import box
from rich.table import Table
from rich.text import Text

from writegate._audit.differences import Piece, abridged, compare
from writegate._audit.findings import Finding, Offer
from writegate._audit.memory import Mend
from writegate._cli.auditing.sections import say
from writegate._cli.output import console, printable

LEGEND = "[-Words-] are only in the earlier one, and {+words+} only in the later."


def show_pair(finding: Finding, *, briefly: bool = False) -> None:
    """Each field, or `briefly` only the first that differs."""
    assert finding.earlier
    fields = compare(finding.earlier.record, finding.record)
    if briefly:
        fields = sorted(fields, key=lambda each: not each.differs)[:1]
    pair = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, expand=True)
    pair.add_column(style="dim", no_wrap=True)
    for side, place in (("earlier", finding.earlier.place), ("later", finding.place)):
        pair.add_column(Text(printable(f"{side}: {place}")), ratio=1, overflow="fold")
    for field, earlier, later in fields:
        left = _marked(earlier, "[-{}-]", "bold red")
        right = _marked(later, "{{+{}+}}", "bold green")
        pair.add_row(Text(field.removeprefix("files_")), left, right)
    print()
    console().print(pair)


def _marked(pieces: list[Piece], brackets: str, style: str) -> Text:
    """The brackets tell where there is no colour."""
    text = Text()
    for piece in abridged(pieces):
        lines = "\n".join(map(printable, piece.text.splitlines()))
        if piece.text.endswith("\n"):
            lines += "\n"
        if piece.differs:
            text.append(brackets.format(lines), style)
        else:
            text.append(lines)
    return text


def choose(offers: Sequence[Offer]) -> list[Mend]:
    """The removals that the person at the terminal agrees to."""
    chosen: list[Mend] = []
    gone = set()
    say()
    say(f"Near repeats ({len(offers)}). {LEGEND}")
    for number, (finding, removal) in enumerate(offers, 1):
        if removal.successor in gone:  # nobody has compared it with the one that stays
            continue
        show_pair(finding)
        answer = click.prompt(
            f"{number}/{len(offers)} Remove the later one? y: yes, n: no, k: keep all the rest",
            type=click.Choice(["y", "yes", "n", "no", "k"], case_sensitive=False),
            default="n",
            show_choices=False,
        )
        if answer == "k":
            break
        if answer in ("y", "yes"):
            chosen.append(removal)
            gone.add(removal.entry)
    return chosen
