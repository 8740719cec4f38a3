"""App Home: what waits for one person, and for an admin the state of the whole."""

from dataclasses import dataclass, field

from bot.core.context import DecisionContext
from bot.core.request import Request
from bot.plurals import count
from bot.policy.loading import describe_route, describe_rule
from bot.slack.cards.blocks import (
    DIVIDER,
    Block,
    clip,
    code,
    fitting,
    footnote,
    header,
    line,
    markup,
    plain,
    rich,
    section,
    short,
    words,
)
from bot.slack.cards.card import card, row, together

_MAX_CARDS = 4
_MAX_LISTED = 30
NOTHING_WAITS = "Nothing is waiting for you. When an agent needs your decision, it appears here."


@dataclass(frozen=True, slots=True)
class Overview:
    depths: list[tuple[str, int, float]]  # by route: how many wait, and since when
    policy_error: str | None


@dataclass(frozen=True, slots=True)
class Inbox:
    total: int
    waiting: list[Request]  # the most urgent of them, first those that escalated
    escalated: int = 0  # how many of those did
    decided: list[Request] = field(default_factory=list)
    overview: Overview | None = None


def home(inbox: Inbox, context: DecisionContext) -> Block:
    below: list[Block] = []
    if inbox.decided:
        below += [header("Your recent decisions"), *map(row, inbox.decided)]
    if inbox.overview:
        below += _overview(inbox.overview, context)
    below.append(footnote(markup("`/signoff help` lists what else you can do.")))
    if not inbox.waiting:
        return {
            "type": "home",
            "blocks": [header("All clear"), section(plain(NOTHING_WAITS)), *below],
        }
    several = together(inbox.waiting)
    groups = list(fitting(_groups(inbox, context), [*below, *several, DIVIDER]))
    blocks = [block for group in groups for block in group]
    if (more := inbox.total - len(groups)) > 0:
        blocks.append(footnote(markup(f"And {more:,} more, less urgent.")))
    return {"type": "home", "blocks": [blocks[0], *several, *blocks[1:], *below]}


def _groups(inbox: Inbox, context: DecisionContext) -> list[list[Block]]:
    groups = [[*card(request, context), DIVIDER] for request in inbox.waiting[:_MAX_CARDS]]
    groups += [[row(request)] for request in inbox.waiting[_MAX_CARDS:]]
    if inbox.escalated:
        groups[0].insert(0, header("Escalated to you"))
    if inbox.escalated < len(groups):
        groups[inbox.escalated].insert(
            0, header(f"Waiting for you ({inbox.total - inbox.escalated:,})")
        )
    return groups


def pending_list(inbox: Inbox) -> list[Block]:
    if not inbox.waiting:
        return [section(plain(NOTHING_WAITS))]
    shown = (
        f", the {len(inbox.waiting)} most urgent first" if inbox.total > len(inbox.waiting) else ""
    )
    title = section(markup(f"*{count(inbox.total, 'request')} waiting for you*{shown}"))
    return [title, *map(row, inbox.waiting), *together(inbox.waiting)]


def _overview(overview: Overview, context: DecisionContext) -> list[Block]:
    policy = context.policy
    depths = [
        f"{route}: {depth:,} waiting, the oldest for {_age(context.now - since)}"
        for route, depth, since in sorted(overview.depths, key=lambda each: each[2])
    ]
    blocks = [header("Queues"), _list(depths or ["Nothing is waiting on any route."])]
    blocks.append(header("Rules in force"))
    if overview.policy_error:
        warning = words("⚠ The policy file is faulty, so the last good one is in force.", "bold")
        blocks.append(rich(line(warning), code(clip(overview.policy_error, 1000)[0])))
    rules = [describe_rule(policy, rule) for rule in policy.rules[: _MAX_LISTED + 1]]
    default = f"waits for route {policy.default_route}" if policy.default_route else "is denied"
    blocks.append(_list([*rules, f"Anything else {default}."], len(policy.rules) + 1))
    if routes := [f"{name}: {describe_route(route)}" for name, route in policy.routes.items()]:
        blocks += [header("Routes"), _list(routes)]
    if paused := sorted(context.paused):
        blocks += [header("Paused agents"), _list(paused)]
    return blocks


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
