"""Agents as admins see them: the Pause button, and what a busy one has yet to have posted."""

from collections import Counter
from collections.abc import Collection, Sequence

from bot.plurals import count
from bot.slack.blocks import (
    Block,
    Message,
    button,
    footnote,
    header,
    markup,
    moment,
    name,
    plain,
    section,
    short,
)
from bot.slack.cards.buttons import Action
from storage.queries.outbox import Unposted

_MAX_AGENTS = 10
_MAX_UNPOSTED = 10
PAUSE_MEANS = (
    "Its new requests are denied, and its pending requests and unused approvals are withdrawn."
)


def pause_button(agent: str) -> Block:
    confirm = {
        "title": plain("Pause this agent?"),
        "text": plain(f"{agent}: {PAUSE_MEANS}"),
        "confirm": plain("Pause"),
        "deny": plain("Cancel"),
    }
    return button("Pause", Action.PAUSE, agent, "danger") | {"confirm": confirm}


def agent_list(
    pending: Counter[str], paused: Collection[str], busy: Collection[str]
) -> list[Block]:
    """`pending` has every agent. They are in the order of their names, so that no button moves."""
    agents = {*pending, *paused}
    first = sorted(agents, key=lambda a: (a not in busy, a not in paused, -pending[a], a))
    blocks = [
        section(plain(f"{agent}: paused"), button("Resume", Action.RESUME, agent))
        if agent in paused
        else section(plain(f"{agent}: {pending[agent]:,} pending"), pause_button(agent))
        for agent in sorted(first[:_MAX_AGENTS])
    ]
    if more := first[_MAX_AGENTS:]:
        note = f"And {len(more):,} more. Use `/signoff pause AGENT` or `/signoff resume AGENT`."
        blocks.append(footnote(markup(note)))
    return [header("Agents"), *blocks] if blocks else []


def unposted_list(unposted: Sequence[Unposted]) -> list[Block]:
    lines = [
        f"• `{each.agent}`: {count(each.cards, 'card')} for {name(each.route)}, "
        f"the oldest from {moment(each.since)}"
        for each in unposted[:_MAX_UNPOSTED]
    ]
    if more := sum(each.cards for each in unposted[_MAX_UNPOSTED:]):
        lines.append(f"And {more:,} more.")
    return [header("Not yet posted"), section(markup("\n".join(lines)))] if lines else []


def flood_warning(agent: str, route: str, cards: int) -> Message:
    text = (
        f"*Agent `{agent}` is flooding route {name(route)}*: {cards:,} cards are waiting or were "
        "posted within a minute. Other agents still get their turns. Home lists what is not yet "
        "posted."
    )
    return Message(
        f"Agent {agent} is flooding a route", [section(markup(text), pause_button(agent))]
    )


def notice_summary(agent: str, actions: Counter[str], first: float, last: float) -> Message:
    """Notices that are too many to post, counted by action."""
    title = f"{actions.total():,} notices from agent {agent}"
    common = actions.most_common()
    # The rarest are named too, since a flood must not hide the one that is unlike the rest.
    named = common if len(common) <= 20 else [*common[:10], *common[-10:]]
    lines = [f"• {number:,} of {short(action, 100)}" for action, number in named]
    if others := len(common) - len(named):
        lines.insert(10, f"• {count(others, 'other action')}")
    blocks = [
        section(markup(f"*{actions.total():,} notices* from `{agent}`, too many to post")),
        section(plain("\n".join(lines))),
        footnote(
            markup(
                f"From {moment(first)} to {moment(last)}. `/signoff find agent:{agent}` lists them."
            )
        ),
    ]
    return Message(title, blocks)
