"""What people have said about a request, and how it ended."""

from bot.core.request import Forward, Request, Vote
from bot.core.timeouts import NOBODY_DECIDED
from bot.core.votes import invites_hindsight
from bot.display.values import show_fields, show_text
from bot.plurals import count
from bot.slack.blocks import (
    MAX_MENTIONS,
    Block,
    footnote,
    line,
    markup,
    mention,
    moment,
    name,
    person,
    rich,
    section,
    short,
    words,
)
from bot.slack.cards import asking_agent
from bot.slack.cards.kinds import KINDS

_MAX_VOTES = 5
_NOTE_SIZE = 250
MARKS = {
    "approved": "✅",
    "rejected": "⛔",
    "expired": "⌛",
    "cancelled": "🚫",
    "answered": "💬",
    "notified": "📣",
    "failed": "⚠",
    "pending": "⏳",
}
DID = {"approve": "approved", "reject": "rejected", "answer": "answered"}


def verdict(request: Request) -> list[Block]:
    """How a request ended, why, and what came of it."""
    headline = f"{MARKS[request.status]} {_headline(request)}"
    if request.sent_back:
        asker = request.votes[-1]
        headline = f"↩ *Sent back* by <@{asker.user}> {moment(asker.at)}"
    if is_never_used(request):
        until = moment(request.valid_until or 0)
        headline = (
            f"{MARKS['expired']} *Never used.* The agent did not claim this approval, which "
            f"lapsed {until}.\n{_headline(request).replace('*', '', 2)}"
        )
    if invites_hindsight(request) and not request.hindsight:
        headline += "\nFor the record, would you have approved it?"
    said, then = history(request), asking_agent.after(request)
    blocks = [section(markup(headline)), *(then + said if request.sent_back else said + then)]
    if request.status in ("cancelled", "failed", "expired") and request.reason != NOBODY_DECIDED:
        blocks += _remark("Why", request.reason)
    blocks += _remark("Instead", request.alternative)
    if isinstance(answer := request.answer, dict):
        blocks += _remark("Answer", show_fields(answer).replace("\n", ", "))
    else:
        blocks += _remark(KINDS[request.packet.kind].label, answer)
    if outcome := request.outcome:
        label = "It ran and succeeded" if outcome.status == "succeeded" else "❌ It ran and failed"
        blocks += _remark(label, outcome.detail) or [rich(line(words(f"{label}.", "bold")))]
    return blocks


def is_never_used(request: Request) -> bool:
    return request.status == "approved" and request.lapsed


def _remark(label: str, text: str | None) -> list[Block]:
    if not text:
        return []
    return [rich(line(words(f"{label}: ", "bold"), words(short(show_text(text), 2 * _NOTE_SIZE))))]


def _headline(request: Request) -> str:
    when = moment(request.resolved_at or request.created_at)
    choice = {"approved": "approve", "rejected": "reject"}.get(request.status, "answer")
    who = mention([vote.user for vote in request.counted if vote.choice == choice][-MAX_MENTIONS:])
    by = f"by {who} {when}"
    if len(request.rounds) > 1:
        by += f", after it escalated to {name(request.rounds[-1].route)}"
    if (change := request.policy_change) and change.version:
        by = by if request.decided_by == "reviewers" else f"by timeout {when}"
        return f"*Approved* {by}. It came into force as version {change.version}."
    if change and change.refused:
        return f"*Not made* {when}: it was approved, but no longer fits the policy."
    match request.status, request.decided_by:
        case "approved", "policy":
            return f"*Approved by policy* {when}. The agent did not wait."
        case "approved", "timeout":
            return f"*Approved by timeout* {when}: nobody objected."
        case "approved", _:
            return f"*Approved{' with edits' if request.edits else ''}* {by}"
        case "rejected", _:
            return f"*Rejected* {by}"
        case "answered", _:
            return f"*{KINDS[request.packet.kind].ended}* {by}"
        case "expired", _:
            so = ", so it did not run" if request.packet.kind == "approval" else ""
            return f"*Expired* {when}{so}."
        case "cancelled", _:
            return f"*Cancelled* {when}: it was withdrawn."
        case "notified", _:
            return "No decision is needed."
    return f"*Failed* {when}: nobody could be asked."


def history(request: Request) -> list[Block]:
    """Votes, forwards and hindsight, oldest first. What the headline says already is left out."""
    votes = [vote for vote in request.counted if not vote.asks and _adds_news(request, vote)]
    entries = [(vote.at, _vote(request, vote)) for vote in votes[-_MAX_VOTES:]]
    if request.pending:
        entries += [(f.at, forwarded(f) + _note(f.note)) for f in request.forwards[-2:]]
    for vote in request.hindsight[-2:]:
        did = f" would have {DID[vote.choice]} it"
        entries.append((vote.at, [person(vote.user), words(did), *_note(vote.reason)]))
    lines = [line(*parts) for _, parts in sorted(entries, key=lambda entry: entry[0])]
    blocks = [rich(*lines)] if lines else []
    if (earlier := len(votes) - _MAX_VOTES) > 0:
        blocks.append(footnote(markup(f"{count(earlier, 'earlier vote')} in Details")))
    return blocks


def _adds_news(request: Request, vote: Vote) -> bool:
    return bool(vote.reason or vote.stood_in_for) or DID[vote.choice] != request.status


def _vote(request: Request, vote: Vote) -> list[Block]:
    parts = [person(vote.user)]
    if vote.stood_in_for or DID[vote.choice] != request.status:
        parts.append(words(f" {DID[vote.choice]}"))
    return [*parts, *stood_in_for(vote), *_note(vote.reason)]


def stood_in_for(vote: Vote) -> list[Block]:
    return [words(" for "), person(vote.stood_in_for)] if vote.stood_in_for else []


def forwarded(forward: Forward) -> list[Block]:
    if forward.how == "escalate":
        return [person(forward.user), words(f" escalated it to {short(forward.to, 60)}")]
    verb = " called " if forward.how == "call" else " handed the seat to "
    return [person(forward.user), words(verb), person(forward.to)]


def _note(text: str | None) -> list[Block]:
    return [words(f": {short(show_text(text), _NOTE_SIZE)}")] if text else []
