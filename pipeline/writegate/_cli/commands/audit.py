"""`writegate audit`: what the gate would say of an existing memory."""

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
from writegate._sources import FormatName, ReadOptions, located
from writegate._sql.opening import is_url

_EXAMPLES = 3


@click.command()
@click.argument("source")
@options.config
@options.as_json
@options.project
@options.session
@options.input_format
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a page.")
@options.asynchronous
async def audit(
    source: str,
    config: str | None,
    as_json: bool,
    project: str | None,
    session: str | None,
    input_format: FormatName | None,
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
    feed = Feed([source], ReadOptions(project, session, input_format))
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
        html.write_text(render(_name_of(source), result), encoding="utf-8", errors="replace")
    return feed.exit_status


def _name_of(source: str) -> str:
    if is_url(source):
        return "PostgreSQL"  # the URL may hold a password
    return Path(source).name


def _show(result: Audit) -> None:
    counts = {**result.counts, "findings": len(result.findings)}
    print(", ".join(f"{name}: {count}" for name, count in counts.items()))
    groups: defaultdict[tuple[str | None, str], list[Finding]] = defaultdict(list)
    for finding in result.findings:
        groups[finding.stage, finding.code].append(finding)
    rows = []
    for (stage, code), group in sorted(groups.items(), key=lambda pair: -len(pair[1])):
        head: tuple[object, ...] = (code, stage, len(group))
        for finding in group[:_EXAMPLES]:
            rows.append((*head, f"{finding.table} {finding.id}", _example(finding)))
            head = ("", "", "")
    if rows:
        console().print(table(["finding", "stage", ">count", "row", "example"], rows))


def _example(finding: Finding) -> str:
    title = ""
    if finding.record:
        title = printable(headline(finding.record), 70)
    if finding.detail:
        return f"{title} ({finding.detail})"
    return title
