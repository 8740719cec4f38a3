"""The chart: how far each figure is from its target, on one logarithmic scale."""

import math
from statistics import median
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from bench.report.results import Results
from bench.report.tables import times

_LEFT, _PLOT, _RIGHT, _TOP, _LINE = 400, 400, 110, 64, 20
_REACH = 32  # the scale runs from its inverse to this, and what lies beyond is drawn at the edge
_MET, _MISSED, _INK, _GRID = "#2166ac", "#c2410c", "#1f2328", "#d0d7de"


def chart(results: Results) -> str:
    rows = [row for row in results.rows if row.margins(results.samples)]
    width, height = _LEFT + _PLOT + _RIGHT, _TOP + _LINE * len(rows) + 12
    svg = Element(
        "svg",
        {"font-family": "sans-serif", "font-size": "12", "fill": _INK},
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        width=str(width),
        role="img",
    )

    def draw(tag: str, text: str | None = None, **attributes: float | str) -> None:
        named = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{value:.1f}"
            for name, value in attributes.items()
        }
        SubElement(svg, tag, named).text = text

    title = "Margin to each target: the bar is the median run, and the line is the range of runs"
    draw("title", title)
    draw("rect", width=width, height=height, fill="white")  # it stays legible on a dark page
    draw("text", title, x=12, y=22, font_size=14, font_weight="bold")
    for margin, label in {1 / 16: "1/16", 1 / 4: "1/4", 1: "target", 4: "4x", 16: "16x"}.items():
        x, colour = _x(margin), _INK if margin == 1 else _GRID
        draw("line", x1=x, x2=x, y1=_TOP - 10, y2=height - 12, stroke=colour)
        draw("text", label, x=x, y=_TOP - 16, text_anchor="middle")
    for number, row in enumerate(rows):
        margins, y = row.margins(results.samples), _TOP + _LINE * number + 4
        colour, verdict = (_MET, "met") if row.met(results.samples) else (_MISSED, "missed")
        start, end = sorted((_x(1), _x(median(margins))))
        draw("text", f"{row.title} ({row.other_name})", x=_LEFT - 8, y=y + 4, text_anchor="end")
        draw("rect", x=start, y=y - 6, width=max(end - start, 1), height=12, fill=colour)
        draw("line", x1=_x(min(margins)), x2=_x(max(margins)), y1=y, y2=y, stroke=_INK)
        draw(
            "text",
            f"{verdict}, {times(median(margins))}",
            x=_LEFT + _PLOT + 8,
            y=y + 4,
            fill=colour,
        )
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"


def _x(margin: float) -> float:
    place = max(-1, min(1, math.log(margin, _REACH)))
    return _LEFT + _PLOT * (1 + place) / 2
