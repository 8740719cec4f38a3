"""The reply to `/signoff stats`."""

from bot.insights.number_format import duration
from bot.insights.stats.counting import Stats, Tally
from bot.insights.stats.summary import endings_of, headlines, label
from bot.plurals import count
from bot.redaction import visible
from bot.slack.cards.blocks import (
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
    for what in ("rule", "route", "agent"):
        rows = stats.by(what)
        lines = [
            line(words(short(visible(label(what, name)), 60), "bold"), words(_figures(tally)))
            for name, tally in rows[:_ROWS]
        ]
        blocks += _listed(what, lines, len(rows))
    if reviewers := stats.reviewers:
        lines = [
            line(person(user), words(f": {count(load['reviews'], 'review')}"))
            for user, load in reviewers[:_ROWS]
        ]
        blocks += _listed("reviewer", lines, len(reviewers))
    more = "For longer, try `/signoff stats 7d`. The command `signoff stats` has every row."
    return [*blocks, footnote(markup(more))]


def _listed(what: str, lines: list[Block], total: int) -> list[Block]:
    cut = f" (the busiest {len(lines)} of {total:,})" if total > len(lines) else ""
    return [section(markup(f"*By {what}*{cut}")), rich(*lines)]


def _figures(tally: Tally) -> str:
    counts = tally.counts
    names = {name: name for name in ("allowed", "denied", "informed")} | endings_of(counts)
    parts = [f"{counts[name]:,} {words}" for name, words in names.items() if counts[name]]
    median = f", median {duration(tally.wait(50))}" if tally.waits else ""
    return f": {count(counts['requests'], 'request')} ({', '.join(parts)}){median}"
