"""The stats in words and tables, the same for a terminal, a page and Slack."""

from collections import Counter

from bot.insights.number_format import Table, amount, duration, percent
from bot.insights.stats.counting import GROUPINGS, Stats, Tally

_USUAL = ("approved", "rejected", "expired")
_SELDOM = {
    "sent_back": "sent back",
    "answered": "answered",
    "approved_by_timeout": "approved by timeout",
    "cancelled": "withdrawn",
    "failed": "failed",
    "pending": "pending",
}


def label(grouping: str, name: str | None) -> str:
    return f"(no {grouping})" if name is None else name


def headlines(total: Tally) -> list[str]:
    """They hold no text from an agent or a policy, so they are safe as Slack markup."""
    counts = total.counts
    if not counts:
        return ["No requests in this window."]
    lines = [
        f"Requests: {counts['requests']:,}. Policy handled {percent(total.policy_share)}: "
        f"{counts['allowed']:,} allowed, {counts['denied']:,} denied."
    ]
    if counts["informed"]:
        lines.append(f"Only to inform people: {counts['informed']:,}.")
    if counts["asked"]:
        endings = [f"{counts[name]:,} {words}" for name, words in endings_of(counts).items()]
        lines.append(f"People were asked about {counts['asked']:,}: {', '.join(endings)}.")
    if counts["edited"] or counts["escalated"]:
        lines.append(
            f"On the way, {counts['edited']:,} edited and {counts['escalated']:,} escalated."
        )
    if total.waits:
        lines.append(
            f"Of those that people decided, half took at most {duration(total.wait(50))}, "
            f"and 9 in 10 at most {duration(total.wait(90))}."
        )
    agreed, objected = counts["agreed_afterwards"], counts["objected_afterwards"]
    if agreed or objected:
        lines.append(f"Afterwards, people agreed with {agreed:,} and objected to {objected:,}.")
    return lines


def endings_of(counts: Counter[str]) -> dict[str, str]:
    """The endings that add up to those asked, with their words. Rare ones only if they occur."""
    return {name: name for name in _USUAL} | {n: words for n, words in _SELDOM.items() if counts[n]}


def tables(stats: Stats) -> list[Table]:
    """Those that have rows."""
    every = [*(breakdown(stats, grouping) for grouping in GROUPINGS), _by_reviewer(stats)]
    return [table for table in every if table.rows]


def breakdown(stats: Stats, grouping: str) -> Table:
    """Requests are allowed, denied, informed or asked, and those asked are the endings' sum."""
    total = stats.total.counts
    informed = ["informed"] if total["informed"] else []
    starts = ["requests", "allowed", "denied", *informed, "asked"]
    counted = {name: name for name in starts} | endings_of(total)
    columns = grouping, *counted.values(), "median", "90%", "with edits", "by policy"
    rows = [
        (
            label(grouping, name),
            *(f"{tally.counts[each]:,}" for each in counted),
            duration(tally.wait(50)),
            duration(tally.wait(90)),
            f"{tally.counts['edited']:,}",
            percent(tally.policy_share),
        )
        for name, tally in stats.by(grouping)
    ]
    return Table(f"By {grouping}", [column.capitalize() for column in columns], rows)


def _by_reviewer(stats: Stats) -> Table:
    total = sum(each["reviews"] for each in stats.loads.values())
    kinds = {"approve": "Approved", "reject": "Rejected", "edit": "Edited", "answer": "Answered"}
    if stats.total.counts["sent_back"]:
        kinds["send_back"] = "Sent back"
    kinds["afterwards"] = "Afterwards"
    rows = [
        (
            f"{stats.names[user]} ({user})",
            f"{done['reviews']:,}",
            amount(done["reviews"] / stats.span.days),
            percent(done["reviews"] / total),
            *(f"{done[kind]:,}" for kind in kinds),
        )
        for user, done in stats.reviewers
    ]
    return Table("By reviewer", ("Reviewer", "Reviews", "A day", "Share", *kinds.values()), rows)
