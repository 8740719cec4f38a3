"""The stats as one HTML page, with no script and nothing to fetch."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from html import escape
from importlib.resources import files

from bot.insights.number_format import Table, amount, duration, percent
from bot.insights.stats.counting import Stats, Tally
from bot.insights.stats.summary import headlines, tables
from bot.redaction import visible
from bot.times import DAY, HOUR, minute

Column = tuple[str, Mapping[str, int]]  # its label, and its height in each series

_WAITS = (10, 30, 60, 300, 900, 1800, HOUR, 4 * HOUR, DAY)
_PERIODS = {HOUR: "hour", DAY: "day", 7 * DAY: "week"}
_CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def page(stats: Stats) -> str:
    """In ASCII, so that no shell's redirection can garble it."""
    total, span = stats.total, stats.span
    parts = [
        "<h1>Signoff stats</h1>",
        _tag("p", f"{minute(span.start)} to {minute(span.end)}", "quiet"),
        _tiles(total) if total.counts else "",
        *(_tag("p", line) for line in headlines(total)),
    ]
    if total.counts:
        parts += [_tag("p", note, "note") for note in span.notes()]
        parts.append(f'<div class="charts">{"".join(_charts(stats, total))}</div>')
        parts += map(_table, tables(stats))
    style = files(__package__).joinpath("html.css").read_text()
    body = "\n".join(parts)
    html = (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>Signoff stats</title>\n<style>\n{style}</style></head>\n"
        f"<body><main>\n{body}\n</main></body></html>"
    )
    return html.encode("ascii", "xmlcharrefreplace").decode()


def _tiles(total: Tally) -> str:
    counts = total.counts
    tiles = {
        "requests": amount(counts["requests"]),
        "handled by policy": percent(total.policy_share),
        "asked of people": amount(counts["asked"]),
        "expired": amount(counts["expired"]),
        "median time to decision": duration(total.wait(50)),
    }
    cells = (f"<div>{_tag('b', value)}{_tag('span', name)}</div>" for name, value in tiles.items())
    return f'<div class="tiles">{"".join(cells)}</div>'


def _charts(stats: Stats, total: Tally) -> Iterable[str]:
    period = _PERIODS[stats.step]
    layout = "%d %b %H:%M" if stats.step == HOUR else "%d %b"
    timeline = [
        (datetime.fromtimestamp(start, UTC).strftime(layout), counts)
        for start, counts in stats.timeline
    ]
    yield _columns(f"Requests by {period}", ("allowed", "denied", "informed", "asked"), timeline)
    if total.counts["asked"]:
        endings = ("approved", "rejected", "expired", "pending")
        asked = [
            (name, {**counts, "other": counts["asked"] - sum(counts[each] for each in endings)})
            for name, counts in timeline
        ]
        yield _columns(f"What people were asked, by {period}", (*endings, "other"), asked)
    if total.waits:
        waits: Counter[int] = Counter()
        for wait, number in total.waits.items():
            waits[bisect_left(_WAITS, wait)] += number
        labels = [*(f"≤{duration(limit)}" for limit in _WAITS), "more"]
        bins = [(name, {"decided": waits[place]}) for place, name in enumerate(labels)]
        yield _columns("Time to decision", ("decided",), bins, label_all=True)
    if busiest := stats.reviewers[:8]:
        loads = [(stats.names[user], done["reviews"]) for user, done in busiest]
        yield _bars("Reviews by the busiest reviewers", loads)


def _columns(
    title: str, series: Sequence[str], columns: Sequence[Column], label_all: bool = False
) -> str:
    series = [name for name in series if any(values.get(name) for _, values in columns)]
    top = max(sum(values.get(name, 0) for name in series) for _, values in columns)
    stacks = []
    for label, values in columns:
        present = [name for name in series if values.get(name)]
        hint = f"{label}: {', '.join(f'{values[name]:,} {name}' for name in present) or 'none'}"
        pieces = (f'<i class="{n}" style="height:{values[n] / top:.2%}"></i>' for n in present)
        stacks.append(f'<div title="{_text(hint)}">{"".join(pieces)}</div>')
    labels = [label for label, _ in columns]
    ticks = labels if label_all else dict.fromkeys((labels[0], labels[-1]))
    keys = (f'<span><i class="{name}"></i>{name}</span>' for name in series)
    return (
        f'<figure>{_tag("figcaption", title)}<div class="quiet">{top:,}</div>'
        f'<div class="plot" role="img" aria-label="{_text(title)}">{"".join(stacks)}</div>'
        f'<div class="quiet ticks{" each" if label_all else ""}">'
        f"{''.join(_tag('span', tick) for tick in ticks)}</div>"
        f'<div class="legend">{"".join(keys)}</div></figure>'
    )


def _bars(title: str, bars: Sequence[tuple[str, int]]) -> str:
    top = max(value for _, value in bars)
    rows = (
        f'{_tag("span", name)}<i class="decided" style="width:{value / top:.2%}"></i>'
        f"{_tag('b', f'{value:,}')}"
        for name, value in bars
    )
    return f'<figure>{_tag("figcaption", title)}<div class="bars">{"".join(rows)}</div></figure>'


def _table(table: Table) -> str:
    head = "".join(_tag("th", column) for column in table.columns)
    rows = "\n".join(f"<tr>{''.join(_tag('td', cell) for cell in row)}</tr>" for row in table.rows)
    return (
        f'{_tag("h2", table.title)}<div class="scroll"><table>'
        f"<thead><tr>{head}</tr></thead><tbody>\n{rows}</tbody></table></div>"
    )


def _tag(name: str, text: str, style: str = "") -> str:
    opening = f'{name} class="{style}"' if style else name
    return f"<{opening}>{_text(text)}</{name}>"


def _text(text: str) -> str:
    return escape(visible(text))
