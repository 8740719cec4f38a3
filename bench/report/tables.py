"""The tables, as rows of text. The first row is the heading."""

from collections.abc import Sequence
from statistics import median

from bench.report.results import Results
from bench.report.targets import Row, Samples, Unit
from bench.wide.cases import CASES, SMALL, subject

Table = list[list[str]]


def targets(results: Results) -> Table:
    heading = ["Measure", "Signoff", "Against", "Ratio (range)", "Target", "Verdict"]
    lines = [_line(row, results.samples) for row in results.rows]
    return [heading, *lines] if lines else []


def wide(results: Results, figure: str = "seconds") -> Table:
    """Each case's figure, and how many times the small case's that is."""
    unit: Unit = "bytes" if figure == "memory" else "seconds"

    def value(case: str, row: str) -> float | None:
        found = results.samples.get(f"{subject(case, row)}.{figure}")
        return median(found) if found else None

    def cell(case: str, row: str) -> str:
        if (here := value(case, row)) is None:
            return ""
        small = value(SMALL, row) or 0
        return amount(here, unit) + (
            f" ({times(here / small)})" if case != SMALL and small > 0 else ""
        )

    start, end = subject(SMALL, ""), f".{figure}"
    keys = (key for key in results.samples if key.startswith(start) and key.endswith(end))
    names = [key[len(start) : -len(end)] for key in keys]
    lines = [[name, *(cell(case, name) for case in CASES)] for name in names]
    return [["", *CASES], *lines] if lines else []


def markdown(table: Table) -> str:
    heading, *lines = (f"| {' | '.join(cells)} |" for cells in table)
    return "\n".join([heading, "|---" * len(table[0]) + "|", *lines])


def aligned(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)


def summary(results: Results) -> str:
    judged = [row for row in results.rows if row.better_by or row.within]
    verdicts = [row.met(results.samples) for row in judged]
    met, missed, unknown = (verdicts.count(each) for each in (True, False, None))
    return f"Targets: {met} met, {missed} missed, {unknown} not measured."


def amount(value: float, unit: Unit) -> str:
    match unit:
        case "seconds":
            return f"{_short(value)} s" if value >= 1 else f"{_short(value * 1000)} ms"
        case "bytes":
            return f"{_short(value / 2**20)} MiB" if value >= 2**20 else f"{value:,.0f} bytes"
        case "share":
            return f"{_short(value * 100)}%"
        case "rate" | "count" | "calls":
            return f"{value:,.0f}"


def times(ratio: float) -> str:
    return f"{_short(ratio)}x"


def _line(row: Row, samples: Samples) -> list[str]:
    def middle(values: Sequence[float] | None) -> str:
        return amount(median(values), row.unit) if values else "not measured"

    ours = middle(samples.get(row.ours))
    if row.other is None:
        return [row.title, ours, "", "", "", ""]
    other = middle(samples.get(row.other) if isinstance(row.other, str) else [row.other])
    ratio = target = ""
    if ratios := row.ratios(samples):
        sense = "as good" if row.within is None else "the cost"
        spread = f"{_short(min(ratios))} to {_short(max(ratios))}"
        ratio = f"{times(median(ratios))} {sense} ({spread})"
    if row.better_by or row.within:
        target = f"at least {row.better_by:g}x" if row.better_by else f"at most {row.within:g}x"
    verdict = _verdict(row, samples) if target else ""
    return [row.title, ours, f"{row.other_name}: {other}", ratio, target, verdict]


def _verdict(row: Row, samples: Samples) -> str:
    if (met := row.met(samples)) is None:
        return "not measured"
    margins = row.margins(samples)
    agreeing = sum((margin >= 1) == met for margin in margins)
    doubt = f" in {agreeing} of {len(margins)} runs" if agreeing < len(margins) else ""
    return ("met" if met else "missed") + doubt


def _short(number: float) -> str:
    """About three digits, and never an exponent."""
    return f"{number:,.{0 if number >= 99.95 else 1 if number >= 9.995 else 2}f}"
