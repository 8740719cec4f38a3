"""App Home: what waits for one person, and for an admin the state of the whole."""

from dataclasses import dataclass, field

from bot.cards.blocks import (
    DIVIDER,
    Block,
    clip,
    code,
    context,
    fitting,
    header,
    line,
    markup,
    plain,
    rich,
    section,
    short,
    words,
)
from bot.cards.card import card, row, together
from bot.core.request import Request
from bot.core.world import World
from bot.plurals import count
from bot.policy import describe_route, describe_rule

_MAX_CARDS = 4
_MAX_LISTED = 30
NOTHING_WAITS = "Nothing is waiting for you. When an agent needs your decision, it appears here."


@dataclass(frozen=True, slots=True)
class Overview:
    depths: list[tuple[str, int, float]]  # by route: how many wait, and since when
    policy_error: str | None


@dataclass(frozen=True, slots=True)
class Desk:
    total: int
    waiting: list[Request]  # the most urgent of them, first those that escalated
    escalated: int = 0  # how many of those did
    decided: list[Request] = field(default_factory=list)
    overview: Overview | None = None


def home(desk: Desk, world: World) -> Block:
    below: list[Block] = []
    if desk.decided:
        below += [header("Your recent decisions"), *map(row, desk.decided)]
    if desk.overview:
        below += _overview(desk.overview, world)
    below.append(context(markup("`/signoff help` lists what else you can do.")))
    if not desk.waiting:
        return {
            "type": "home",
            "blocks": [header("All clear"), section(plain(NOTHING_WAITS)), *below],
        }
    several = together(desk.waiting)
    groups = list(fitting(_groups(desk, world), [*below, *several, DIVIDER]))
    blocks = [block for group in groups for block in group]
    if (more := desk.total - len(groups)) > 0:
        blocks.append(context(markup(f"And {more:,} more, less urgent.")))
    return {"type": "home", "blocks": [blocks[0], *several, *blocks[1:], *below]}


def _groups(desk: Desk, world: World) -> list[list[Block]]:
    groups = [[*card(request, world), DIVIDER] for request in desk.waiting[:_MAX_CARDS]]
    groups += [[row(request)] for request in desk.waiting[_MAX_CARDS:]]
    if desk.escalated:
        groups[0].insert(0, header("Escalated to you"))
    if desk.escalated < len(groups):
        groups[desk.escalated].insert(
            0, header(f"Waiting for you ({desk.total - desk.escalated:,})")
        )
    return groups


def pending_list(desk: Desk) -> list[Block]:
    if not desk.waiting:
        return [section(plain(NOTHING_WAITS))]
    shown = f", the {len(desk.waiting)} most urgent first" if desk.total > len(desk.waiting) else ""
    title = section(markup(f"*{count(desk.total, 'request')} waiting for you*{shown}"))
    return [title, *map(row, desk.waiting), *together(desk.waiting)]


def _overview(overview: Overview, world: World) -> list[Block]:
    policy = world.policy
    depths = [
        f"{route}: {depth:,} waiting, the oldest for {_age(world.now - since)}"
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
    if paused := sorted(world.paused):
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
