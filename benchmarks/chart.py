"""One bar a comparison: writegate's time over its peer's, on a logarithmic scale."""

import math
from html import escape


def svg(rows):
    def x(ratio):
        return 560 + 130 * math.log10(max(ratio, 0.01) / 0.01)

    shapes, height = [], 60 + 34 * len(rows)
    for tick in (0.01, 0.1, 1, 3):
        shapes.append(
            f'<path d="M{x(tick):.0f} 34V{height - 20}" stroke="{"#444" if tick == 1 else "#ddd"}"'
            "/>"
            f'<text x="{x(tick):.0f}" y="{height - 6}" text-anchor="middle">{tick:g}</text>'
        )
    for at, row in enumerate(rows):
        y, (left, right) = 42 + 34 * at, sorted((x(1), x(row.ratio)))
        missed = row.target and row.ratio > row.target
        shapes.append(
            f'<text x="8" y="{y + 14}">{escape(row.work)} <tspan fill="#666">against '
            f"{escape(row.peer)}</tspan></text>"
            f'<rect x="{left:.0f}" y="{y}" width="{max(right - left, 1):.0f}" height="20" '
            f'fill="{"#d55e00" if missed else "#0072b2"}"/>'
            f'<text x="935" y="{y + 14}" text-anchor="end">{row.ratio:.2g}</text>'
        )
        if row.target:
            shapes.append(
                f'<path d="M{x(row.target):.0f} {y - 4}v28" stroke="#000" stroke-width="3"/>'
            )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 945 {height}" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="#fff"/>\n'
        '<text x="8" y="20" font-weight="bold">writegate\'s time over its peer\'s. Left of 1 is '
        "faster; a black mark is the target.</text>\n" + "\n".join(shapes) + "\n</svg>\n"
    )
