"""Puts a run's figures into docs/performance.md, between its markers."""

import re
from pathlib import Path

from bench.report import tables
from bench.report.chart import chart
from bench.report.results import Results

_START, _END = "<!-- targets -->", "<!-- /targets -->"
_CHART = "images/performance.svg"


def fill(page: Path, results: Results) -> None:
    runs = f"Each figure is the median of {results.sizes.runs} runs."
    paragraphs = [
        f"{results.machine} {runs} {tables.summary(results)}",
        tables.markdown(tables.targets(results)),
        f"![Margin to each target]({_CHART})",
    ]
    before, _, after = re.split(f"({_START}.*{_END})", page.read_text(), flags=re.DOTALL)
    text = before + "\n\n".join([_START, *paragraphs, _END]) + after
    (page.parent / _CHART).parent.mkdir(exist_ok=True)
    (page.parent / _CHART).write_text(chart(results))
    page.write_text(text)
