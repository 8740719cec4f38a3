"""App Home: what waits for one person, and for an admin the queues and the policy."""

from collections import Counter
from dataclasses import dataclass, field, replace
from decimal import Decimal

from bot.core.context import DecisionContext
from bot.core.eligibility import awaits, open_rounds
from bot.core.request import Request
from bot.plurals import count
from bot.policy.limits import EXACT
from bot.policy.model import Limit
from bot.policy.sentences import describe_route, limit_words, otherwise, sentence
from bot.slack.agent_controls import agent_list, unposted_list
from bot.slack.blocks import (
    DIVIDER,
    Block,
    actions,
    button,
    fitting,
    footnote,
    handle,
    header,
    line,
    markup,
    moment,
    plain,
    rich,
    section,
    short,
    words,
)
from bot.slack.cards import approve_for_run, attachments
from bot.slack.cards.batch_message import ending, row, together
from bot.slack.cards.body import body, footer
from bot.slack.cards.buttons import Action, buttons
from bot.slack.cards.card import shown_fields
from bot.slack.cards.kinds import KINDS
from bot.slack.cards.outcome import history
from bot.slack.cards.pending import deadline_line
from bot.slack.cards.policy_change import file_problem
from bot.slack.views.modal_state import HomeLayout, ModalState
from bot.slack.views.policy.state import PolicyAction
from storage.queries.outbox import Unposted

_MAX_CARDS = 4
_MAX_LISTED = 30
NOTHING_WAITS = "Nothing is waiting for you. When an agent needs your decision, it appears here."


@dataclass(frozen=True, slots=True)
class Overview:
    depths: list[tuple[str, int, float]]  # by route: how many wait, and since when
    limits: list[tuple[Limit, Decimal]]  # each with how much of it is used
    policy_error: str | None
    pending: Counter[str]  # of every agent
    unposted: list[Unposted]


@dataclass(frozen=True, slots=True)
class Inbox:
    total: int  # how many requests wait for the person
    listed: list[Request]  # the most urgent, first those that escalated
    escalated: int = 0  # how many of those did
    decided: list[Request] = field(default_factory=list)
    overview: Overview | None = None


def home(inbox: Inbox, layout: HomeLayout, user: str, context: DecisionContext) -> Block:
    below: list[Block] = []
    if inbox.decided:
        below += [header("Your recent decisions"), *map(row, inbox.decided)]
    if inbox.overview:
        below += _overview(inbox.overview, context)
    below.append(footnote(markup("`/signoff help` lists what else you can do.")))
    top = actions([*_together(inbox.listed), button("Refresh", Action.REFRESH, "home")])
    if inbox.overview and context.policy.policy_route:
        top["elements"].append(button("Policy", PolicyAction.PAGE, "{}"))
    if inbox.listed:
        waiting = [request.id for request in inbox.listed if awaits(request, context, user)]
        groups = _groups(inbox, layout, waiting, context)
        groups = list(fitting(groups, [*below, top, DIVIDER]))
        first, *blocks = (block for group in groups for block in group)
        shown = sum(request.id in waiting for request in inbox.listed[: len(groups)])
        if (more := inbox.total - shown) > 0:
            blocks.append(footnote(markup(f"And {more:,} more. Refresh lists the most urgent.")))
        blocks = [first, top, *blocks]
    else:
        blocks = [header("All clear"), section(plain(NOTHING_WAITS)), top]
    state = ModalState(home=layout).model_dump_json(exclude_defaults=True)
    return {"type": "home", "blocks": [*blocks, *below], "private_metadata": state}


def _together(requests: list[Request]) -> list[Block]:
    return [each for block in together(requests) for each in block["elements"]]


def _groups(
    inbox: Inbox, layout: HomeLayout, waiting: list[str], context: DecisionContext
) -> list[list[Block]]:
    """The blocks of each listed request. `waiting` has the ids that still wait for the person."""
    groups = [
        _card(request, layout.opened_at, request.id in waiting, context)
        for request in inbox.listed[:_MAX_CARDS]
    ]
    groups += [
        [row(request, done=request.id not in waiting)] for request in inbox.listed[_MAX_CARDS:]
    ]
    if inbox.escalated:
        groups[0].insert(0, header("Escalated to you"))
    if inbox.escalated < len(groups):
        left = inbox.total - sum(each.id in waiting for each in inbox.listed[: inbox.escalated])
        title = f"Waiting for you ({left:,})" if inbox.total else "Nothing is waiting for you"
        groups[inbox.escalated].insert(0, header(title))
    return groups


def _card(request: Request, opened_at: float, waits: bool, context: DecisionContext) -> list[Block]:
    """A card that keeps its shape when it is decided.

    If it shrank, the next request's Approve would slide under the second half of a double click.
    So nothing above its buttons changes, and its state below them always takes two lines.
    """
    show = shown_fields(request)
    if waits:
        choices = buttons(request, context, show)
    else:
        labels = {Action.NOTHING: "✓ Done", Action.DETAILS: "Details"}
        choices = actions([button(text, does, handle(request)) for does, text in labels.items()])
    as_opened = replace(
        request,
        status="pending",
        votes=[vote for vote in request.votes if vote.at <= opened_at],
        forwards=[forward for forward in request.forwards if forward.at <= opened_at],
        hindsight=[],
    )
    state = section(markup("\n".join(_state(request, context))))
    evidence = attachments.on_card(request, context.policy.link_hosts)
    above = [*body(request, show), *evidence, *history(as_opened), *_offer(as_opened)]
    return [*above, choices, state, footer(request), DIVIDER]


def _offer(request: Request) -> list[Block]:
    """What Approve for this run covers, if the request had that button when Home was opened."""
    approval = request.run_approval
    if not approval or request.edits or (approval.ended and not approval.until):
        return []
    is_declined = any(vote.choice == "approve" and not vote.for_run for vote in request.counted)
    return [] if is_declined else [approve_for_run.offer(approval)]


def _state(request: Request, context: DecisionContext) -> tuple[str, str]:
    if not request.pending:
        return f"*{ending(request)}*", moment(request.resolved_at or request.created_at)
    deadline = (
        deadline_line(request, context, request.deadline) if request.deadline else "No deadline."
    )
    if request.taken_by:
        return f"🙋 *Taken over* by <@{request.taken_by}>", deadline
    if request.packet.kind != "approval":
        return f"*Needs {KINDS[request.packet.kind].needs}*", deadline
    rounds = open_rounds(request, context)
    left = min(each.approvals_left for each in rounds)
    noun = "more approval" if any(each.approvals for each in rounds) else "approval"
    stage = f" in stage {request.stage + 1}" if len(request.stages) > 1 else ""
    return f"*Needs {count(left, noun)}*{stage}", deadline


def pending_list(inbox: Inbox, context: DecisionContext) -> list[Block]:
    if not inbox.listed:
        return [section(plain(NOTHING_WAITS))]
    shown = (
        f", the {len(inbox.listed)} most urgent first" if inbox.total > len(inbox.listed) else ""
    )
    title = section(markup(f"*{count(inbox.total, 'request')} waiting for you*{shown}"))
    rows = [row(request, with_id=True) for request in inbox.listed]
    return [title, *rows, *together(inbox.listed), *as_of(context, inbox.listed)]


def as_of(context: DecisionContext, requests: list[Request]) -> list[Block]:
    """Slack lets a private reply be redrawn only for a while, so it says when it was true."""
    is_open = any(request.pending for request in requests)
    return [footnote(markup(f"As of {moment(context.now)}"))] if is_open else []


def _overview(overview: Overview, context: DecisionContext) -> list[Block]:
    policy = context.policy
    depths = [
        f"{route}: {depth:,} waiting, the oldest for {_age(context.now - since)}"
        for route, depth, since in sorted(overview.depths, key=lambda each: each[2])
    ]
    blocks = [header("Queues"), _list(depths or ["Nothing is waiting on any route."])]
    blocks += unposted_list(overview.unposted)
    blocks += agent_list(overview.pending, context.paused, {u.agent for u in overview.unposted})
    if limits := [_limit(*each) for each in overview.limits]:
        blocks += [header("Limits"), _list(limits)]
    blocks.append(header("Rules in force"))
    if overview.policy_error:
        blocks.append(file_problem(overview.policy_error))
    rules = [f"{rule.name}: {sentence(policy, rule)}" for rule in policy.rules[: _MAX_LISTED + 1]]
    blocks.append(_list([*rules, otherwise(policy)], len(policy.rules) + 1))
    if routes := [f"{name}: {describe_route(route)}" for name, route in policy.routes.items()]:
        blocks += [header("Routes"), _list(routes)]
    return blocks


def _limit(limit: Limit, used: Decimal) -> str:
    label = "Most used by one" if limit.by else "Used"
    return f"{limit.label}: {limit_words(limit)}. {label}: {used.normalize(EXACT):,f}."


def _list(items: list[str], total: int = 0) -> Block:
    lines = [line(words(f"• {short(item, 400)}")) for item in items[:_MAX_LISTED]]
    if (more := max(total, len(items)) - _MAX_LISTED) > 0:
        lines.append(line(words(f"And {more:,} more.", "italic")))
    return rich(*lines)


def _age(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return count(int(seconds // length), unit)
    return count(max(0, int(seconds)), "second")
