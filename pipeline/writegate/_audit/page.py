"""An audit as one self-contained page. Every piece of text goes through `_text`."""

import html
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import timedelta

from writegate._audit.findings import Audit, Finding
from writegate._records import Observation, headline
from writegate._storable import storable

_MAX_ROWS = 500
_MAX_BARS = 60
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#888888")
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>writegate audit: {name}</title>
<style>
:root {{ color-scheme: light dark }}
body {{ font: 15px/1.45 system-ui, sans-serif; max-width: 64rem; margin: auto; padding: 1rem }}
table {{ border-collapse: collapse; margin-bottom: 1rem }}
th, td {{ text-align: left; vertical-align: top; padding: .3rem 1.2rem .3rem 0 }}
tr {{ border-bottom: 1px solid #8884 }}
td:nth-child(n+4), .pair {{ overflow-wrap: anywhere }}
.pair {{ display: grid; grid-template-columns: 1fr 1fr; gap: 1rem; margin-bottom: 1rem }}
.pair > div {{ border: 1px solid #8886; border-radius: 6px; padding: .2rem 1rem }}
small, svg text {{ opacity: .75; font-size: 12px; fill: currentColor }}
</style></head><body>
<h1>writegate audit: {name}</h1>
<p>Observations: {observations}. Summaries: {summaries}. Findings: {findings}.
Nothing was changed.</p>
{sections}
</body></html>
"""


def render(name: str, audit: Audit) -> str:
    findings = audit.findings
    counts = Counter((each.code, each.stage) for each in findings).most_common()
    rows = [
        (f"{f.table} {f.id}", f.code, f.stage, f.record and headline(f.record), f.detail)
        for f in findings[:_MAX_ROWS]
    ]
    near = [each for each in findings if each.code == "near_duplicate" and each.earlier]
    sections = [
        _table(["finding", "stage", "count"], [(*key, count) for key, count in counts]),
        f"<h2>Findings over time</h2>{_chart(findings)}",
        f"<h2>Near duplicates{_shown(near)}</h2>" * bool(near),
        *map(_pair, near[:_MAX_ROWS]),
        f"<h2>All findings{_shown(findings)}</h2>",
        _table(["row", "finding", "stage", "record", "detail"], rows),
    ]
    body = "\n".join(sections) if findings else ""
    return _PAGE.format(name=_text(name), **audit.counts, findings=len(findings), sections=body)


def _text(value: object) -> str:
    return "" if value is None else html.escape(storable(str(value)[:5000]))


def _shown(findings: list[Finding]) -> str:
    return f" <small>(the first {_MAX_ROWS})</small>" if len(findings) > _MAX_ROWS else ""


def _table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    head = "".join(f"<th>{name}</th>" for name in columns)
    body = ("".join(f"<td>{_text(cell)}</td>" for cell in row) for row in rows)
    return f"<table><tr>{head}</tr>{''.join(f'<tr>{cells}</tr>' for cells in body)}</table>"


def _pair(finding: Finding) -> str:
    assert finding.earlier
    assert isinstance(finding.record, Observation)
    sides = [("earlier", *finding.earlier), ("later", finding.id, finding.record)]
    cards = (
        f"<div><p><small>{side}: {_text(row_id)}</small><br><b>{_text(o.title)}</b></p>"
        f"<ul>{''.join(f'<li>{_text(fact)}</li>' for fact in o.facts)}</ul>"
        f"<p>{_text(o.narrative)}</p></div>"
        for side, row_id, o in sides
    )
    return f'<div class="pair">{"".join(cards)}</div>'


def _chart(findings: list[Finding]) -> str:
    dated = [(each.created_at.date(), each.code) for each in findings if each.created_at]
    if not dated:
        return "<p>These records carry no dates.</p>"
    first, last = min(dated)[0], max(dated)[0]
    days = (last - first).days // _MAX_BARS + 1
    bars = Counter(((day - first).days // days, code) for day, code in dated)
    totals = Counter((day - first).days // days for day, _ in dated)
    codes = [code for code, _ in Counter(code for _, code in dated).most_common()]
    colour = {code: _COLOURS[min(at, len(_COLOURS) - 1)] for at, code in enumerate(codes)}
    step, peak = min(900 / (max(totals) + 1), 90), max(totals.values())
    shapes, tops = [], dict.fromkeys(totals, 190.0)
    for (bar, code), count in sorted(bars.items()):
        height = 170 * count / peak
        tops[bar] -= height
        shapes.append(
            f'<rect x="{50 + bar * step:.1f}" y="{tops[bar]:.1f}" width="{step * 0.85:.1f}" '
            f'height="{height:.1f}" fill="{colour[code]}">'
            f"<title>{first + timedelta(bar * days)}: {count} {_text(code)}</title></rect>"
        )
    right = max(50 + step * (max(totals) + 1), 230)
    legend = " ".join(f'<span style="color:{colour[c]}">■</span> {_text(c)}' for c in codes)
    return (
        '<svg viewBox="0 0 960 215" role="img" aria-label="Findings over time">'
        f'<path d="M46 20V190H{right:.0f}" fill="none" stroke="#888"/>{"".join(shapes)}'
        f'<text x="40" y="25" text-anchor="end">{peak}</text>'
        f'<text x="40" y="192" text-anchor="end">0</text><text x="50" y="208">{first}</text>'
        f'<text x="{right:.0f}" y="208" text-anchor="end">{last if last > first else ""}</text>'
        f"</svg><p>{legend} <small>One bar is {days} day{'s' * (days > 1)}.</small></p>"
    )
