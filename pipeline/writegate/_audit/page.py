"""An audit as one self-contained page. The template escapes every piece of text."""

from collections import Counter
from importlib.resources import files

from writegate._audit.chart import chart_of
from writegate._audit.findings import Audit
from writegate._records import headline
from writegate._storable import storable

_TEMPLATE = files("writegate") / "_audit" / "page.html.jinja"
_MAX_ROWS = 500
_MAX_TEXT = 5000


def render(name: str, audit: Audit) -> str:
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
    findings = audit.findings
    return environment.from_string(source).render(
        name=name,
        counts=audit.counts,
        findings=findings,
        totals=Counter((each.code, each.stage) for each in findings).most_common(),
        near_duplicates=[
            each for each in findings if each.code == "near_duplicate" and each.earlier
        ],
        chart=chart_of(findings),
        max_rows=_MAX_ROWS,
    )


def _as_text(value: object) -> object:
    if value is None:
        return ""
    if hasattr(value, "__html__"):  # the markup that a macro has made
        return value
    return storable(str(value)[:_MAX_TEXT])
