"""The bot's short messages, which are not cards."""

from collections.abc import Sequence

from bot.core.jobs import NotifyStandIn, Remind
from bot.core.request import Request
from bot.display.values import show_text
from bot.slack.blocks import (
    Message,
    escape,
    line,
    markup,
    mention,
    moment,
    plain,
    rich,
    section,
    short,
    words,
)
from bot.slack.cards import policy_change
from bot.slack.cards.body import action_of, footer

_MAX_MENTIONED = 100
_MAX_KINDS = 10


def reminder(request: Request, people: list[str], job: Remind) -> Message:
    if job.called_by:
        text = f"<@{job.called_by}> asks you to look at this request."
    elif job.reassigned:
        text = "The reviewers of this request have changed. It now waits for you."
    elif job.edited:
        text = "A reviewer edited this request, which cleared its votes. Please look again."
    else:
        text = f"Reminder: this still waits for a decision, until {moment(request.deadline or 0)}."
    called = f"{mention(people[:_MAX_MENTIONED])} " if people else ""
    return Message("A request waits for you", [section(markup(called + text))])


def superseded(request: Request) -> Message:
    """What is left of a card once a later one in the same place has taken over."""
    text = f"↓ {action_of(request)} has a newer card below. Decide there."
    return Message("This request has a newer card", [section(plain(text)), footer(request)])


def unanswered(request: Request) -> Message:
    """For the person behind a request. The agent names them, so they get none of its content."""
    if request.policy_change:
        return Message(*policy_change.outcome(request, request.policy_change))
    title = f"A request that agent {request.agent} made for you has {request.status}"
    reason = short(show_text(request.reason or ""), 600)
    parts = [
        words(f"{title}: "),
        words(action_of(request), "code"),
        words(f"\n{reason}\n{request.id}"),
    ]
    return Message(escape(title), [rich(line(*parts))])


def many_unanswered(requests: Sequence[Request]) -> Message:
    """`unanswered` for a burst, with a line for each agent, action and ending."""
    title = f"{len(requests):,} requests that agents made for you got no decision"
    alike: dict[tuple[str, str, str], list[Request]] = {}
    for request in requests:
        alike.setdefault((request.agent, action_of(request), request.status), []).append(request)
    lines = [line(words(f"{title}.", "bold"))]
    for (agent, action, status), (first, *rest) in list(alike.items())[:_MAX_KINDS]:
        which = f"{first.id} and {len(rest):,} more" if rest else first.id
        lines.append(
            line(
                words(f"• {len(rest) + 1:,} {status}: "),
                words(short(action, 100), "code"),
                words(f" by {agent} ({which}). {short(show_text(first.reason or ''), 200)}"),
            )
        )
    if more := sum(map(len, list(alike.values())[_MAX_KINDS:])):
        lines.append(line(words(f"And {more:,} more.", "italic")))
    return Message(title, [rich(*lines)])


def standing_in(job: NotifyStandIn, routes: list[str]) -> Message:
    if job.until is None:
        text = f"You no longer stand in for <@{job.absent}>."
        return Message("You no longer stand in", [section(markup(text))])
    text = (
        f"You stand in for <@{job.absent}> until {moment(job.until)}, on: "
        f"{escape(short(', '.join(routes), 1000))}. `/signoff pending` lists what waits for you."
    )
    return Message("You stand in for a colleague", [section(markup(text))])


def file_problem(problem: str) -> Message:
    return Message("The policy file is not in force", [policy_change.file_problem(problem)])


def audit_head(head: str) -> Message:
    text = f"Audit log head: `{head}`\nCheck it with `signoff audit verify --head {head}`."
    return Message(f"Audit log head: {head}", [section(markup(text))])
