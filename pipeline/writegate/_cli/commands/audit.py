"""`writegate audit`: what the gate would say of an existing memory."""

import re
from collections import defaultdict
from contextlib import aclosing, suppress
from pathlib import Path

import click

from writegate._audit.findings import RECOMMENDED, Audit, Finding
from writegate._audit.page import render
from writegate._cli import options
from writegate._cli.inputs import Feed
from writegate._cli.output import console, print_json, printable, table, tally
from writegate._errors import InputError
from writegate._records import headline
from writegate._sources import located

_EXAMPLES = 3


@click.command()
@click.argument("source")
@options.config
@options.as_json
@options.project
@options.session
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a page.")
@options.asynchronous
async def audit(
    source: str,
    config: str | None,
    as_json: bool,
    project: str | None,
    session: str | None,
    html: Path | None,
) -> int:
    """Say what the gate would make of SOURCE, and change nothing.

    SOURCE is a claude-mem database or export, an events file or a writegate store. With no
    --config, this looks for secrets and duplicates.
    """
    with suppress(OSError):
        if html and html.samefile(source):
            raise click.UsageError("--html would overwrite the source; name another file")
    options.configure_log(level="error")
    feed = Feed([source], project, session)
    async with (
        Audit(options.read_config(config) or RECOMMENDED).open() as result,
        aclosing(feed.chunks()) as chunks,
    ):
        with tally("records") as advance:
            async for chunk in chunks:
                for item in chunk:
                    try:
                        await result.add(item)
                    except InputError as error:
                        feed.fault(located(item.place, error))
                advance(len(chunk))
    if feed.faults and not any(result.counts.values()) and not result.findings:
        return 1  # "no findings" would be read as a clean memory
    if as_json:
        fields = ("table", "id", "stage", "code", "detail")
        findings = [{name: getattr(each, name) for name in fields} for each in result.findings]
        print_json({**result.counts, "findings": findings})
    else:
        _show(result)
    if html:
        name = "PostgreSQL" if re.match(r"\w+://", source) else Path(source).name
        html.write_text(render(name, result), encoding="utf-8", errors="replace")
    return 1 if feed.faults else 0


def _show(result: Audit) -> None:
    counts = {**result.counts, "findings": len(result.findings)}
    print(", ".join(f"{name}: {count}" for name, count in counts.items()))
    groups: defaultdict[tuple[str | None, str], list[Finding]] = defaultdict(list)
    for finding in result.findings:
        groups[finding.stage, finding.code].append(finding)
    rows = []
    for (stage, code), group in sorted(groups.items(), key=lambda pair: -len(pair[1])):
        for at, each in enumerate(group[:_EXAMPLES]):
            title = printable(headline(each.record), 70) if each.record else ""
            example = f"{title} ({each.detail})" if each.detail else title
            head = ("", "", "") if at else (code, stage, len(group))
            rows.append((*head, f"{each.table} {each.id}", example))
    if rows:
        console().print(table(["finding", "stage", ">count", "row", "example"], rows))
