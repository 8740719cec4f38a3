"""The reply to `/signoff stats`."""

from bot.insights.number_format import duration
from bot.insights.stats.counting import GROUPINGS, Stats, Tally
from bot.insights.stats.summary import endings_of, headlines, label
from bot.plurals import count
from bot.redaction import visible
from bot.slack.blocks import (
    Block,
    footnote,
    line,
    markup,
    moment,
    person,
    rich,
    section,
    short,
    words,
)

_ROWS = 5


def stats_reply(stats: Stats) -> list[Block]:
    total = stats.total
    title = f"*Signoff since {moment(stats.span.start)}*"
    blocks = [section(markup("\n".join([title, *headlines(total)])))]
    if not total.counts:
        return blocks
    for grouping in GROUPINGS:
        rows = stats.by(grouping)
        lines = [
            line(words(short(visible(label(grouping, name)), 60), "bold"), words(_figures(tally)))
            for name, tally in rows[:_ROWS]
        ]
        blocks += _listed(grouping, lines, len(rows))
    if reviewers := stats.reviewers:
        lines = [
            line(person(user), words(f": {count(load['reviews'], 'review')}"))
            for user, load in reviewers[:_ROWS]
        ]
        blocks += _listed("reviewer", lines, len(reviewers))
    more = "For longer, try `/signoff stats 7d`. The command `signoff stats` has every row."
    return [*blocks, footnote(markup(more))]


def _listed(grouping: str, lines: list[Block], total: int) -> list[Block]:
    cut = f" (the busiest {len(lines)} of {total:,})" if total > len(lines) else ""
    return [section(markup(f"*By {grouping}*{cut}")), rich(*lines)]


def _figures(tally: Tally) -> str:
    counts = tally.counts
    names = {name: name for name in ("allowed", "denied", "informed")} | endings_of(counts)
    parts = [f"{counts[name]:,} {said}" for name, said in names.items() if counts[name]]
    median = f", median {duration(tally.wait(50))}" if tally.waits else ""
    return f": {count(counts['requests'], 'request')} ({', '.join(parts)}){median}"
