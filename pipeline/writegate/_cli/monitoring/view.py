"""Show a report as text and tables."""

from datetime import timedelta

import attrs
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from writegate._cli.monitoring.report import Report
from writegate._cli.output import table


def view(report: Report) -> Group:
    parts: list[RenderableType] = [Text(_headline(report))]
    if report.flags or report.redactions:
        parts.append(Text(f"flags: {report.flags}, redactions: {report.redactions}"))
    if report.shadow:
        parts.append(Text(f"{report.shadow} in shadow mode: their status is what would have been"))
    for problem in report.problems:
        parts.append(Text(f"unhealthy: {problem}", style="red"))
    if report.outcomes:
        parts += [Text(), _timeline(report)]
    if report.reasons:
        columns = ["status", "stage", "reason", ">count"]
        parts += [Text(), table(columns, map(attrs.astuple, report.reasons))]
    if report.rules:
        parts += [Text(), table(["redacted by rule", ">count"], report.rules.items())]
    if report.stages:
        columns = ["scope", "stage", ">count", ">p50 µs", ">p99 µs"]
        parts += [Text(), table(columns, map(attrs.astuple, report.stages))]
    return Group(*parts)


def _headline(report: Report) -> str:
    if not report.batches:
        return "no writegate.batch events in JSON were found"
    last = "never"
    if report.seconds_since_stored is not None:
        last = f"{timedelta(seconds=int(report.seconds_since_stored))} ago"
    return f"{report.batches} batches, error share {report.error_share:.1%}, last stored {last}"


def _timeline(report: Report) -> Table:
    columns = ["UTC", *(f">{status}" for status in report.outcomes)]
    rows: list[list[object]] = []
    for period in report.timeline:
        minute = period.start[: len("2030-01-31T09:00")].replace("T", " ")
        counts = [period.outcomes.get(status) for status in report.outcomes]
        rows.append([minute, *counts])
    rows.append(["all", *report.outcomes.values()])
    return table(columns, rows)
