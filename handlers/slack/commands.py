"""/signoff."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import partial

from bot.core.change import Refusal
from bot.core.context import Away, DecisionContext
from bot.errors import NotFound, SlackFault
from bot.insights.history import gather_stats
from bot.insights.slack_reply import stats_reply
from bot.insights.window import read_window
from bot.slack.cards.blocks import Block, escape, markup, moment, section, short
from bot.slack.cards.home import pending_list
from bot.store import registry
from handlers.slack.interaction import SlackContext

COMMAND = "/signoff"
_HELP = """*Signoff* asks you before an agent does something risky.
`/signoff pending`  What waits for you
`/signoff show ID`  One request
`/signoff away @colleague until friday`  Name a stand-in, through that day or date
`/signoff back`  Take your seat again
For admins: `/signoff pause AGENT`, `/signoff resume AGENT` and `/signoff stats`"""
_AWAY = re.compile(r"<@([UW][A-Z0-9]+)(?:\|[^>]*)?>\s+until\s+(.+)", re.IGNORECASE)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_LONGEST_AWAY = timedelta(days=366)


async def reply(office: SlackContext, user: str, text: str) -> list[Block]:
    verb, rest = (*text.split(maxsplit=1), "", "")[:2]
    if act := VERBS.get(verb.lower()):
        return await act(office, user, rest.strip().strip("`"))
    return _say(_HELP if verb.lower() in ("", "help") else f"There is no such command.\n{_HELP}")


async def pending(office: SlackContext, user: str, rest: str) -> list[Block]:
    return pending_list(await office.inboxes.waiting(user))


async def show(office: SlackContext, user: str, rest: str) -> list[Block]:
    try:
        return await office.card_for(user, rest.lower())
    except NotFound:
        raise Refusal("unseen", "You cannot see a request with that id.") from None


async def away(office: SlackContext, user: str, rest: str) -> list[Block]:
    match = _AWAY.fullmatch(rest)
    if not match:
        raise Refusal("invalid", "Write it as: /signoff away @colleague until friday")
    store, stand_in = office.service.store, match[1]
    me, other = await office.knowing(
        lambda context: [context.people.find(each) for each in (user, stand_in)]
    )
    if me is None or other is None or stand_in == user:
        raise Refusal("invalid", "Name a colleague with an active account, other than yourself.")
    offset = timedelta(seconds=me.utc_offset)
    today = (datetime.fromtimestamp(store.clock.now(), UTC) + offset).date()
    until = (datetime.combine(_day(match[2], today), time.max, UTC) - offset).timestamp()
    covered, uncovered = await office.knowing(partial(_cover, user, stand_in))
    await store.writer.write(
        partial(registry.set_away, now=store.clock.now(), user=user, away=Away(stand_in, until))
    )
    await _send_cards(office, stand_in)
    lines = [f"You are away until {moment(until)}."]
    if covered:
        lines.append(f"<@{stand_in}> takes your seat on: {_names(covered)}.")
    if uncovered:
        lines.append(
            f"<@{stand_in}> *cannot* take your seat on: {_names(uncovered)}. A stand-in has to be "
            "among a route's `delegates`, and have no seat of their own there."
        )
    if not covered and not uncovered:
        lines.append("You are a reviewer on no route, so there is no seat to take.")
    return _say("\n".join(lines))


async def back(office: SlackContext, user: str, rest: str) -> list[Block]:
    store = office.service.store
    await store.writer.write(
        partial(registry.set_away, now=store.clock.now(), user=user, away=None)
    )
    await _send_cards(office, user)
    return _say("Welcome back. Nobody stands in for you now.")


async def pause(paused: bool, office: SlackContext, user: str, agent: str) -> list[Block]:
    await _require_admin(office, user)
    await office.service.catch_up()
    store = office.service.store
    agents = {key.agent for key in store.registry().keys.values()}
    if agent not in agents:
        raise Refusal(
            "invalid",
            f"Name one of the agents: {', '.join(sorted(agents)) or 'none has a key yet'}.",
        )
    await store.writer.write(
        partial(registry.set_paused, now=store.clock.now(), agent=agent, paused=paused, admin=user)
    )
    if paused:
        return _say(f"Paused `{agent}`. Its new requests and its unclaimed approvals are denied.")
    return _say(f"Resumed `{agent}`. It can ask again. Earlier approvals stay void.")


async def stats(office: SlackContext, user: str, age: str) -> list[Block]:
    await _require_admin(office, user)
    store = office.service.store
    window = read_window(store.clock.now(), age or "1d")
    return stats_reply(await gather_stats(store.database, window))


async def _require_admin(office: SlackContext, user: str) -> None:
    if not await office.inboxes.is_admin(user):
        raise Refusal("not_admin", "Only the policy's admins can do that.")


async def _send_cards(office: SlackContext, user: str) -> None:
    with suppress(SlackFault):  # the command has taken effect, and Home has them anyway
        await office.inboxes.send_missing_cards(user)


def _cover(user: str, stand_in: str, context: DecisionContext) -> tuple[list[str], list[str]]:
    """The routes on which a person has a seat: those that a stand-in covers, and the rest."""
    covered: list[str] = []
    uncovered: list[str] = []
    for route in context.policy.routes.values():
        if route.enabled and user in (roster := context.people.roster(route)).members:
            fits = stand_in in roster.delegates and stand_in not in roster.members
            (covered if fits else uncovered).append(route.name)
    return covered, uncovered


def _day(text: str, today: date) -> date:
    word = text.strip(" .").lower()
    if word in ("today", "tomorrow"):
        return today + timedelta(days=word == "tomorrow")
    if word in _WEEKDAYS:
        return today + timedelta(days=(_WEEKDAYS.index(word) - today.weekday() - 1) % 7 + 1)
    try:
        day = date.fromisoformat(word)
    except ValueError:
        raise Refusal(
            "invalid", "Give the last day as year-month-day, a weekday, or tomorrow."
        ) from None
    if not today <= day <= today + _LONGEST_AWAY:
        raise Refusal("invalid", "Give a day between today and a year from now.")
    return day


def _names(routes: list[str]) -> str:
    return escape(short(", ".join(routes), 1000))


def _say(text: str) -> list[Block]:
    return [section(markup(text))]


VERBS: dict[str, Callable[[SlackContext, str, str], Awaitable[list[Block]]]] = {
    "pending": pending,
    "show": show,
    "away": away,
    "back": back,
    "stats": stats,
    "pause": partial(pause, True),
    "resume": partial(pause, False),
}
