"""The stats in words and tables, the same for a terminal, a page and Slack."""

from collections import Counter

from bot.insights.number_format import Figures, amount, duration, percent
from bot.insights.stats.counting import Stats, Tally

_USUAL = ("approved", "rejected", "expired")
_SELDOM = {
    "sent_back": "sent back",
    "answered": "answered",
    "approved_by_timeout": "approved by timeout",
    "cancelled": "withdrawn",
    "failed": "failed",
    "pending": "pending",
}


def label(what: str, name: str | None) -> str:
    return f"(no {what})" if name is None else name


def headlines(total: Tally) -> list[str]:
    """Only our own words and figures."""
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


def breakdown(stats: Stats, what: str) -> Figures:
    """Requests are allowed, denied, informed or asked, and those asked are the endings' sum."""
    total = stats.total.counts
    starts = ["requests", "allowed", "denied", *["informed"] * bool(total["informed"]), "asked"]
    counted = {name: name for name in starts} | endings_of(total)
    columns = what, *counted.values(), "median", "90%", "with edits", "by policy"
    rows = [
        (
            label(what, name),
            *(f"{tally.counts[each]:,}" for each in counted),
            duration(tally.wait(50)),
            duration(tally.wait(90)),
            f"{tally.counts['edited']:,}",
            percent(tally.policy_share),
        )
        for name, tally in stats.by(what)
    ]
    return Figures(f"By {what}", [column.capitalize() for column in columns], rows)


def load(stats: Stats) -> Figures:
    total = sum(each["reviews"] for each in stats.loads.values())
    deeds = {"approve": "Approved", "reject": "Rejected", "edit": "Edited", "answer": "Answered"}
    if stats.total.counts["sent_back"]:
        deeds["send_back"] = "Sent back"
    deeds["afterwards"] = "Afterwards"
    rows = [
        (
            f"{stats.names[user]} ({user})",
            f"{done['reviews']:,}",
            amount(done["reviews"] / stats.span.days),
            percent(done["reviews"] / total),
            *(f"{done[deed]:,}" for deed in deeds),
        )
        for user, done in stats.reviewers
    ]
    return Figures("By reviewer", ("Reviewer", "Reviews", "A day", "Share", *deeds.values()), rows)
