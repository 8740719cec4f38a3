"""The /signoff command."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from xml.sax.saxutils import unescape

from bot.core.change import Refusal
from bot.errors import NotFound
from bot.insights.stats.slack import stats_reply
from bot.services.queries import UNSEEN
from bot.slack.cards.blocks import Block, escape, markup, moment, name, section, short, some_of
from bot.slack.cards.home import pending_list
from handlers.slack.interaction import SlackContext
from handlers.slack.pausing import require_admin, set_paused

COMMAND = "/signoff"
_HELP = """*Signoff* asks you before an agent does something risky.
`/signoff pending`  What waits for you
`/signoff show ID`  One request
`/signoff find WORDS`  Search by action, agent, argument or date
`/signoff away @colleague until friday`  Name a stand-in, through that day or date
`/signoff back`  Take your seat again
For admins: `/signoff pause AGENT`, `/signoff resume AGENT` and `/signoff stats`"""
_LINK = re.compile(r"<(?:mailto:|tel:)?([^<>|]*)(?:\|([^<>]*))?>")
_AWAY = re.compile(r"<@([UW][A-Z0-9]+)(?:\|[^>]*)?>\s+until\s+(.+)", re.IGNORECASE)


async def reply(context: SlackContext, body: dict[str, Any]) -> list[Block]:
    verb, rest = (*body.get("text", "").split(maxsplit=1), "", "")[:2]
    verb, rest = verb.lower(), rest.strip().strip("`")
    if verb not in VERBS:
        return _say(_HELP if verb in ("", "help") else f"There is no such command.\n{_HELP}")
    blocks = await VERBS[verb](context, body["user_id"], rest)
    if verb == "show":
        request = await context.queries.request(rest.lower())
        if request.pending and not request.taken_by:
            await context.views.follow_reply(body["user_id"], request.id, body["response_url"])
    return blocks


async def pending(context: SlackContext, user: str, rest: str) -> list[Block]:
    inbox = await context.queries.waiting_for(user)
    return await context.queries.draw(user, inbox.listed, partial(pending_list, inbox))


async def show(context: SlackContext, user: str, rest: str) -> list[Block]:
    if not rest:
        raise Refusal("invalid", "Write it as: /signoff show ID. /signoff pending lists the ids.")
    try:
        return await context.queries.card(user, rest.lower())
    except NotFound:
        raise Refusal("unseen", UNSEEN) from None


async def find(context: SlackContext, user: str, rest: str) -> list[Block]:
    return await context.finder.find(user, as_typed(rest))


def as_typed(text: str) -> str:
    """Slack escapes a command's text, and turns the addresses in it into links."""
    return unescape(_LINK.sub(lambda link: link[2] or link[1], text))


async def away(context: SlackContext, user: str, rest: str) -> list[Block]:
    match = _AWAY.fullmatch(rest)
    if not match:
        raise Refusal("invalid", "Write it as: /signoff away @colleague until friday")
    stand_in = match[1]
    absence = await context.reviews.go_away(user, stand_in, match[2])
    until, covered, uncovered, could, current = absence
    if covered:
        lines = [
            f"You are away until {moment(until)}.",
            f"<@{stand_in}> takes your seat on: {_names(covered)}.",
        ]
    else:
        kept = f" <@{current}> still stands in for you." if current else ""
        lines = [f"*Nothing has changed.*{kept}"]
        if not uncovered:
            lines.append("You are a reviewer on no route, so there is no seat to take.")
    if uncovered:
        lines.append(f"<@{stand_in}> *cannot* take your seat on: {_names(uncovered)}.")
    who_could = [
        f"On {name(route)}, you can name {some_of(people)}."
        if people
        else f"Nobody can on {name(route)}, until an admin gives that route `delegates`."
        for route, people in could.items()
    ]
    return [*_say("\n".join(lines)), *(block for text in who_could for block in _say(text))]


async def back(context: SlackContext, user: str, rest: str) -> list[Block]:
    await context.reviews.come_back(user)
    return _say("Welcome back. Nobody stands in for you now.")


async def pause(paused: bool, context: SlackContext, user: str, agent: str) -> list[Block]:
    effect = await set_paused(paused, context, user, agent)
    return _say(f"{'Paused' if paused else 'Resumed'} `{agent}`. {effect}")


async def stats(context: SlackContext, user: str, age: str) -> list[Block]:
    await require_admin(context, user)
    return stats_reply(await context.queries.stats(age or "1d"))


def _names(routes: list[str]) -> str:
    return escape(short(", ".join(routes), 1000))


def _say(text: str) -> list[Block]:
    return [section(markup(text))]


VERBS: dict[str, Callable[[SlackContext, str, str], Awaitable[list[Block]]]] = {
    "pending": pending,
    "show": show,
    "find": find,
    "away": away,
    "back": back,
    "stats": stats,
    "pause": partial(pause, True),
    "resume": partial(pause, False),
}
