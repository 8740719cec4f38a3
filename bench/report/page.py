"""Puts a run's figures into docs/performance.md, between its markers."""

import re
from pathlib import Path

from bench.report import tables
from bench.report.chart import chart
from bench.report.results import Results

_CHART = "images/performance.svg"


def fill(page: Path, results: Results) -> None:
    runs = f"Each figure is the median of {results.sizes.runs} runs."
    memory = tables.wide(results, "memory")
    growing = [[line[0], line[1], line[-1]] for line in memory if line[-1]]
    parts = {
        "targets": [
            f"{results.machine} {runs} {tables.summary(results)}",
            f"![Margin to each target]({_CHART})",
            tables.markdown(tables.targets(results)),
        ],
        "wide": [
            tables.markdown(tables.wide(results)),
            "Peak memory of the commands that read the history:",
            tables.markdown(growing),
            *(f"Not measured ({gap})." for gap in results.gaps),
        ],
    }
    text = page.read_text()
    for name, paragraphs in parts.items():
        start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
        before, _, after = re.split(f"({start}.*{end})", text, flags=re.DOTALL)
        text = before + "\n\n".join([start, *paragraphs, end]) + after
    (page.parent / _CHART).parent.mkdir(exist_ok=True)
    (page.parent / _CHART).write_text(chart(results))
    page.write_text(text)
