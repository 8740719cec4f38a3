"""The bot's part of a card: who has voted, who is still needed, and how it ended."""

from bot.cards.blocks import (
    Block,
    context,
    count,
    escape,
    line,
    markup,
    mention,
    moment,
    person,
    rich,
    section,
    short,
    words,
)
from bot.core.request import Forward, Request, Round, Stage, Vote
from bot.core.seats import Table, open_tables, table
from bot.core.text import show_fields, show_text
from bot.core.timeouts import silence_approves
from bot.core.world import World

MAX_MENTIONS = 20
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
_DID = {"approve": "approved", "reject": "rejected", "answer": "answered"}


def progress(
    request: Request, world: World, route: str | None, link: str | None, in_message: bool
) -> Block:
    """Why a pending request is here, who it waits for, and what happens at its deadline."""
    lines = []
    if request.taken_by:
        lines.append(f"🙋 Taken over by <@{request.taken_by}>, who closes it with a note.")
    else:
        tables = open_tables(request, world)
        here = next((at for at in tables if at.route.name == route), tables[-1])
        if here.round.cause:
            lines.append(_why_here(request, tables[tables.index(here) - 1], here, link))
        lines += _stages(here)
        lines.append(_needed(here))
        if here is not tables[-1]:
            lines.append(f"Escalated to {_name(tables[-1].route.name)}. You can still decide here.")
    if request.deadline:
        lines.append(_deadline(request, request.deadline, in_message))
    return section(markup("\n".join(lines)))


def called(at: Table) -> str:
    """Those who have yet to vote, mentioned so that Slack notifies them."""
    if at.anyone:
        return f"anyone in <#{at.roster.channel}>"
    waiting = at.waiting
    if len(waiting) <= MAX_MENTIONS:
        return mention(waiting) or "nobody"
    if at.roster.groups:
        return ", ".join(f"<!subteam^{group}>" for group in at.roster.groups[:MAX_MENTIONS])
    return f"{mention(waiting[:MAX_MENTIONS])} and {len(waiting) - MAX_MENTIONS:,} more"


def _needed(at: Table) -> str:
    if at.request.packet.kind != "approval":
        return f"*Waiting for* {called(at)}"
    left = at.needed - at.approvals
    approvals = count(left, "more approval" if at.approvals else "approval")
    return f"*Needs {approvals}* from {called(at)}"


def _why_here(request: Request, source: Table, here: Table, link: str | None) -> str:
    if here.round.cause == "timeout":
        why = f"no answer in time from {called(source)}"
    elif here.round.cause == "forward":
        by = next(each.user for each in reversed(request.forwards) if each.to == here.route.name)
        why = f"<@{by}> forwarded it"
    else:
        why = "its reviewers could not be asked, or are too few"
    original = f" <{link}|Original card>" if link else ""
    return f"🚨 *Escalated* from {_name(source.route.name)}: {why}.{original}"


def _stages(here: Table) -> list[str]:
    request = here.request

    def is_covered(index: int, stage: Stage) -> bool:
        is_ahead = stage.added and index > request.stage
        return is_ahead and here.covers(table(request, here.world, Round(stage.route), index))

    stages = [stage for index, stage in enumerate(request.stages) if not is_covered(index, stage)]
    names = [f"{_name(stage.route)}{' ✓' if stage.passed_by else ''}" for stage in stages]
    text = f"Stage {request.stage + 1} of {len(names)}: {' → '.join(names[:6])}"
    return [text] if len(names) > 1 else []


def _deadline(request: Request, deadline: float, in_message: bool) -> str:
    round = request.rounds[-1]
    route, when = request.routes[round.route], moment(deadline)
    if deadline != request.expires_at:
        onward = request.routes.get(route.escalate_to or "")
        if route.on_timeout == "escalate" and onward and onward.enabled:
            return f"Escalates to {_name(onward.name)} {when} if nobody decides."
        if silence_approves(request, round) and (in_message or round.shown_at):
            return f"*Approved automatically* {when} unless someone rejects it."
    then = ", and then it does not run" if request.packet.kind == "approval" else ""
    return f"Expires {when}{then}."


def _name(route: str) -> str:
    return escape(short(route, 60))


def verdict(request: Request) -> list[Block]:
    """How a request ended. The votes below it say who, and why."""
    lines = [f"{MARKS[request.status]} {_verdict(request)}"]
    if request.outcome:
        lines.append(
            "It ran and succeeded."
            if request.outcome.status == "succeeded"
            else "❌ *It ran and failed.*"
        )
    if request.status == "expired" and request.packet.kind == "approval" and not request.hindsight:
        lines.append("Would you have approved it? Your answer is recorded, and changes nothing.")
    remarks = [request.reason if request.status in ("cancelled", "failed") else None]
    remarks.append(request.alternative and f"Instead: {request.alternative}")
    remarks.append(request.outcome.detail if request.outcome else None)
    said = [short(show_text(remark), 2 * _NOTE_SIZE) for remark in remarks if remark]
    if request.answer is not None:
        answer = request.answer
        said.append(
            short(
                show_fields(answer) if isinstance(answer, dict) else show_text(answer),
                2 * _NOTE_SIZE,
            )
        )
    quoted = [rich(line(words("\n".join(said), "italic")))] if said else []
    return [section(markup("\n".join(lines))), *quoted]


def _verdict(request: Request) -> str:
    when = moment(request.resolved_at or request.created_at)
    choice = {"approved": "approve", "rejected": "reject"}.get(request.status, "answer")
    who = mention([vote.user for vote in request.counted if vote.choice == choice][-MAX_MENTIONS:])
    match request.status, request.decided_by:
        case "approved", "policy":
            review = (
                " Was that right?" if request.effect == "review" and not request.hindsight else ""
            )
            return f"*Approved by policy* {when}, without waiting.{review}"
        case "approved", "timeout":
            return f"*Approved by timeout* {when}: nobody objected."
        case "approved", _:
            return f"*Approved{' with edits' if request.edits else ''}* by {who} {when}"
        case "rejected", _:
            return f"*Rejected* by {who} {when}"
        case "answered", _:
            return (
                f"*{'Closed' if request.packet.kind == 'handoff' else 'Answered'}* by {who} {when}"
            )
        case "expired", _:
            refused = " It was not approved." if request.packet.kind == "approval" else ""
            return f"*Expired* {when}: nobody decided in time.{refused}"
        case "cancelled", _:
            return f"*Cancelled* {when}: the request was withdrawn."
        case "notified", _:
            return f"*For your information* {when}. No decision is needed."
    return f"*Failed* {when}: nobody could be asked."


def history(request: Request) -> list[Block]:
    """Votes, forwards and hindsight, oldest first. What the verdict says already is left out."""
    votes = [
        vote
        for vote in request.counted
        if vote.reason or (vote.choice != "answer" and _DID[vote.choice] != request.status)
    ]
    entries = [(vote.at, _vote(request, vote)) for vote in votes[-_MAX_VOTES:]]
    if request.pending:
        entries += [(each.at, _forward(each)) for each in request.forwards[-2:]]
    for vote in request.hindsight[-2:]:
        did = f" would have {_DID[vote.choice]} it"
        entries.append((vote.at, [person(vote.user), words(did), *_note(vote.reason)]))
    blocks = (
        [rich(*(line(*parts) for _, parts in sorted(entries, key=lambda e: e[0])))]
        if entries
        else []
    )
    if len(votes) > _MAX_VOTES:
        blocks.append(
            context(markup(f"{count(len(votes) - _MAX_VOTES, 'earlier vote')} in Details"))
        )
    return blocks


def _vote(request: Request, vote: Vote) -> list[Block]:
    edited = request.edits and request.edits[-1].user == vote.user
    parts = [person(vote.user), words(f" {'edited and ' if edited else ''}{_DID[vote.choice]}")]
    if seat := next((seat for seat in vote.seats.values() if seat != vote.user), None):
        parts += [words(" for "), person(seat)]
    return parts + _note(vote.reason)


def _forward(forward: Forward) -> list[Block]:
    if forward.how == "escalate":
        did = [words(" escalated it")]
    else:
        did = [
            words(" called " if forward.how == "call" else " handed their seat to "),
            person(forward.to),
        ]
    return [person(forward.user), *did, *_note(forward.note)]


def _note(text: str | None) -> list[Block]:
    return [words(f": {short(show_text(text), _NOTE_SIZE)}")] if text else []
