"""An audit as one self-contained page. The template escapes every piece of text."""

from collections import Counter
from importlib.resources import files

from writegate._audit.chart import chart_of
from writegate._audit.differences import compare
from writegate._audit.findings import Action, Report
from writegate._records import headline
from writegate._storable import storable

_TEMPLATE = files("writegate") / "_audit" / "page.html.jinja"
_MAX_ROWS = 500
_MAX_TEXT = 5000
_ACTIONS = {
    Action.REDACT: "redacts it",
    Action.REMOVE: "removes it",
    Action.REWRITE: "rewrites it",
    Action.ASK: "asks you",
    Action.KEEP: "keeps it",
    Action.FAILED: "keeps it: the stage failed",
}


def render(name: str, report: Report, purpose: str, command: str) -> str:
    """`command` is the one to run next, and `purpose` says what for."""
    import jinja2  # only `audit --html` pays for this import

    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["headline"] = headline
    source = _TEMPLATE.read_text(encoding="utf-8")
    findings = report.findings
    return environment.from_string(source).render(
        name=name,
        report=report,
        secrets=report.secrets,
        purpose=purpose,
        command=command,
        findings=findings,
        totals=Counter((each.code, each.stage, each.action) for each in findings).most_common(),
        actions=_ACTIONS,
        near_repeats=report.having(Action.ASK),
        compare=compare,
        chart=chart_of(findings),
        max_rows=_MAX_ROWS,
    )


def _as_text(value: object) -> object:
    if value is None:
        return ""
    if hasattr(value, "__html__"):  # the markup that a macro has made
        return value
    return storable(str(value)[:_MAX_TEXT])
