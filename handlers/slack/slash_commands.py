"""The /signoff command."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple
from xml.sax.saxutils import unescape

from bot.core.change import Refusal
from bot.errors import NotFound
from bot.insights.stats.slack import stats_reply
from bot.services.for_reviewers.viewing import UNSEEN
from bot.slack.agent_controls import PAUSE_MEANS
from bot.slack.blocks import Block, escape, markup, moment, name, section, short, some_of
from handlers.slack.interaction import SlackContext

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


class Call(NamedTuple):
    user: str
    text: str  # what follows the verb
    response_url: str


async def reply(context: SlackContext, body: dict[str, Any]) -> list[Block]:
    verb, rest = (*body.get("text", "").split(maxsplit=1), "", "")[:2]
    verb, rest = verb.lower(), rest.strip().strip("`")
    if verb not in VERBS:
        return _say(_HELP if verb in ("", "help") else f"There is no such command.\n{_HELP}")
    return await VERBS[verb](context, Call(body["user_id"], rest, body["response_url"]))


async def pending(context: SlackContext, call: Call) -> list[Block]:
    return await context.inbox.pending(call.user)


async def show(context: SlackContext, call: Call) -> list[Block]:
    if not call.text:
        raise Refusal("invalid", "Write it as: /signoff show ID. /signoff pending lists the ids.")
    try:
        return await context.views.private_card(call.user, call.text.lower(), call.response_url)
    except NotFound:
        raise Refusal("unseen", UNSEEN) from None


async def find(context: SlackContext, call: Call) -> list[Block]:
    return await context.finder.find(call.user, as_typed(call.text))


def as_typed(text: str) -> str:
    """Slack escapes a command's text, and turns the addresses in it into links."""
    return unescape(_LINK.sub(lambda link: link[2] or link[1], text))


async def away(context: SlackContext, call: Call) -> list[Block]:
    match = _AWAY.fullmatch(call.text)
    if not match:
        raise Refusal("invalid", "Write it as: /signoff away @colleague until friday")
    stand_in = match[1]
    absence = await context.stand_ins.go_away(call.user, stand_in, match[2])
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


async def back(context: SlackContext, call: Call) -> list[Block]:
    await context.stand_ins.come_back(call.user)
    return _say("Welcome back. Nobody stands in for you now.")


async def pause(paused: bool, context: SlackContext, call: Call) -> list[Block]:
    await context.set_paused(call.user, call.text, paused)
    if paused:
        return _say(f"Paused `{call.text}`. {PAUSE_MEANS}")
    return _say(f"Resumed `{call.text}`. It can ask again. What was withdrawn stays withdrawn.")


async def stats(context: SlackContext, call: Call) -> list[Block]:
    return stats_reply(await context.queries.stats(call.user, call.text or "1d"))


def _names(routes: list[str]) -> str:
    return escape(short(", ".join(routes), 1000))


def _say(text: str) -> list[Block]:
    return [section(markup(text))]


VERBS: dict[str, Callable[[SlackContext, Call], Awaitable[list[Block]]]] = {
    "pending": pending,
    "show": show,
    "find": find,
    "away": away,
    "back": back,
    "stats": stats,
    "pause": partial(pause, True),
    "resume": partial(pause, False),
}
