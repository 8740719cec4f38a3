"""What `policy replay` says of a change, in a few sentences for its card."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from bot.insights.figures import amount
from bot.insights.history import open_excerpt
from bot.insights.replay import Miss, Replay
from bot.insights.window import Window
from bot.plurals import count
from bot.policy.model import Policy, Rule
from bot.times import DAY, minute
from storage.database import Database

DAYS = 30
_EXAMPLES = 3


async def forecast(
    database: Database, policy: Policy, now: float, rules: Sequence[Rule]
) -> list[str]:
    """`rules` are those that the change writes. One that no request meets may be mistyped."""
    excerpt = await open_excerpt(database, Window(now, now - DAYS * DAY))
    replay, examples = Replay(policy, excerpt.span), list[Miss]()
    actions, agents = set[str](), set[str]()
    async for request in excerpt.requests():
        actions.add(request.packet.action)
        agents.add(request.agent)
        if (miss := replay.add(request)) and miss.is_new:
            examples = [miss, *examples][:_EXAMPLES]
    if not replay.requests:
        return [f"The last {DAYS} days have no request to try it on."]
    saved, moved = replay.reviews_saved, replay.moved + replay.rerouted
    reviews = f"{amount(abs(saved))} review{'' if abs(saved) == 1 else 's'}"
    lines = [
        f"Of {count(replay.requests, 'request')} in the last {DAYS} days, {moved:,} would have "
        "gone another way.",
        f"It would have {'added' if saved < 0 else 'saved'} {reviews}.",
    ]
    if replay.new_misses:
        lines.append(
            f"⚠ It would have let through {replay.new_misses:,} that people rejected or edited:"
        )
        lines += map(_example, examples)
    else:
        lines.append("It would have let through nothing new that people rejected or edited.")
    for reason, number in replay.faults.most_common(1):
        lines.append(f"⚠ It would have denied {number:,} by accident. {reason[:300]}")
    unmet = [rule for rule in rules if rule.name not in replay.rules_met]
    return lines + [_unmet(rule, actions, agents) for rule in unmet[:_EXAMPLES]]


def _unmet(rule: Rule, actions: Collection[str], agents: Collection[str]) -> str:
    text = f"“{rule.name[:60]}” would have decided none of them."
    for glob, names in ((rule.action, actions), (rule.agent, agents)):
        # A phone starts what is typed with a capital.
        alike = [name for name in names if fnmatchcase(name.lower(), glob.lower())]
        if alike and not any(fnmatchcase(name, glob) for name in alike):
            return f"⚠ {text} Letter case matters: they have {min(alike)[:60]}, not {glob[:60]}."
    return text


def _example(miss: Miss) -> str:
    """Only numbers: the request's own card may have been for fewer eyes than this one is."""
    request = miss.request
    numbers = [
        f"{name[:30]} {value}"
        for name, value in request.packet.args.items()
        if type(value) in (int, float)
    ]
    said = ", ".join([request.packet.action[:60], *numbers[:3]])
    return f"{said} ({minute(request.created_at)[:10]}, {request.id})"
