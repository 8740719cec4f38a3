"""What `policy replay` says of a change, in a few sentences for its card."""

from collections import deque
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from bot.insights.history import open_slice
from bot.insights.number_format import amount
from bot.insights.replay.comparison import Replay
from bot.insights.replay.misses import Miss
from bot.insights.time_range import Window
from bot.plurals import count
from bot.policy.engine import Ruling
from bot.policy.model import Policy, Rule
from bot.times import DAY, minute
from storage.database import Database

DAYS = 30
_EXAMPLES = 3


async def forecast(
    database: Database, current: Policy, policy: Policy, now: float, rules: Sequence[Rule]
) -> list[str]:
    """Compares with the policy in force, so that earlier changes are not credited to this one.

    `rules` are those that the change writes. One that no request meets may be mistyped.
    """
    history = await open_slice(database, Window(now, now - DAYS * DAY))
    before, replay = Replay(current, history.span), Replay(policy, history.span)
    moved = misses = 0
    examples = deque[Miss](maxlen=_EXAMPLES)  # the newest first
    actions, agents, met = set[str](), set[str](), set[str | None]()
    async for request in history.requests():
        old_miss, miss = before.add(request), replay.add(request)
        if miss and not old_miss:
            misses += 1
            examples.appendleft(miss)
        if before.ruling and replay.ruling:
            if _destination(before.ruling) != _destination(replay.ruling):
                moved += 1
            met.add(replay.ruling.rule)
            actions.add(request.packet.action)
            agents.add(request.agent)
    if not replay.requests:
        return [f"The last {DAYS} days have no request to try it on."]
    saved = round(before.reviews_after - replay.reviews_after, 6)
    reviews = f"{amount(abs(saved))} review{'' if abs(saved) == 1 else 's'}"
    lines = [
        f"Of {count(replay.requests, 'request')} in the last {DAYS} days, {moved:,} would have "
        "gone another way.",
        f"It would have {'added' if saved < 0 else 'saved'} {reviews}.",
    ]
    if misses:
        lines.append(f"⚠ It would have let through {misses:,} that people rejected or edited:")
        lines += map(_example, examples)
    else:
        lines.append("It would have let through nothing new that people rejected or edited.")
    for reason, number in (replay.faults - before.faults).most_common(1):
        lines.append(f"⚠ It would have denied {number:,} by accident. {reason[:300]}")
    unmet = [rule for rule in rules if rule.name not in met]
    return lines + [_unmet(rule, actions, agents) for rule in unmet[:_EXAMPLES]]


def _destination(ruling: Ruling) -> tuple[str, str | None]:
    return ruling.effect, ruling.route if ruling.effect == "ask" else None


def _unmet(rule: Rule, actions: Collection[str], agents: Collection[str]) -> str:
    text = f"“{rule.name[:60]}” would have decided none of them."
    for glob, names in ((rule.action, actions), (rule.agent, agents)):
        # A phone starts what is typed with a capital.
        alike = [name for name in names if fnmatchcase(name.lower(), glob.lower())]
        if alike and not any(fnmatchcase(name, glob) for name in alike):
            return f"⚠ {text} Letter case matters: they have {min(alike)[:60]}, not {glob[:60]}."
    return text


def _example(miss: Miss) -> str:
    """Shows only numeric arguments, since this card's readers may not see the request itself."""
    request = miss.request
    numbers = [
        f"{name[:30]} {value}"
        for name, value in request.packet.args.items()
        if type(value) in (int, float)
    ]
    said = ", ".join([request.packet.action[:60], *numbers[:3]])
    return f"{said} ({minute(request.created_at)[:10]}, {request.id})"
