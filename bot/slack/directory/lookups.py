"""The questions that the directory puts to Slack."""

from collections.abc import AsyncIterator
from typing import Any, Literal, NamedTuple

from bot.core.context import Person
from bot.errors import SlackFault
from bot.policy.names import is_person
from bot.slack.api import SlackApi
from bot.slack.rate_limits import Urgency

# What to look up, and of what: ("members", "C024BE91L"), or ("groups", "").
Subject = Literal["person", "groups", "channels", "channel", "members", "audience", "joined"]
Question = tuple[Subject, str]

_ENOUGH_MEMBERS = 900  # of a public channel; anyone else is checked when they click
_CHANNEL_TYPES = "public_channel,private_channel"
_NOBODY = ("user_not_found", "users_not_found", "user_not_visible")


class Account(NamedTuple):
    """An active person. None stands for a bot, a deactivated account or nobody."""

    person: Person
    email: str | None


class Group(NamedTuple):
    id: str
    members: frozenset[str]


class Channel(NamedTuple):
    id: str
    is_private: bool


class Members(NamedTuple):
    ids: frozenset[str]
    is_whole: bool


class Lookups:
    def __init__(self, slack: SlackApi) -> None:
        self._slack = slack
        self._identity: dict[str, Any] | None = None

    async def answer(self, question: Question, urgency: Urgency) -> Any:
        subject, name = question
        match subject:
            case "person":
                return await self._account(name, urgency)
            case "groups":
                reply = await self._slack.ask("usergroups.list", urgency, include_users="true")
                return {
                    f"@{each['handle'].lower()}": Group(
                        each["id"], frozenset(each.get("users", ()))
                    )
                    for each in reply["usergroups"]
                }
            case "channels":  # the bot's own, by name and by id
                return {
                    key: _channel(each)
                    for each in await self._channels_of(None, urgency)
                    for key in (f"#{each['name'].lower()}", each["id"])
                }
            case "channel":
                reply = await self._slack.ask("conversations.info", urgency, channel=name)
                return _channel(reply["channel"])
            case "joined":
                return frozenset(each["id"] for each in await self._channels_of(name, urgency))
            case "members" | "audience":
                return await self._members(name, subject == "audience", urgency)

    async def identity(self) -> dict[str, Any]:
        """The bot's own user, workspace and organisation."""
        self._identity = self._identity or await self._slack.call("auth.test")
        return self._identity

    async def everyone(self, urgency: Urgency) -> AsyncIterator[dict[str, Account | None]]:
        """The workspace's accounts by id, a page at a time."""
        home = await self.identity()
        async for users in self._slack.pages("users.list", "members", urgency):
            yield {user["id"]: _account(user, home) for user in users}

    async def _account(self, name: str, urgency: Urgency) -> Account | None:
        home = await self.identity()
        try:
            if is_person(name):
                reply = await self._slack.ask("users.info", urgency, user=name)
            else:
                reply = await self._slack.ask("users.lookupByEmail", urgency, email=name)
        except SlackFault as fault:
            if fault.code in _NOBODY:
                return None
            raise
        return _account(reply["user"], home)

    async def _channels_of(self, user: str | None, urgency: Urgency) -> list[dict[str, Any]]:
        pages = self._slack.pages(
            "users.conversations", "channels", urgency, user=user, types=_CHANNEL_TYPES
        )
        return [channel async for page in pages for channel in page]

    async def _members(self, channel: str, wants_all: bool, urgency: Urgency) -> Members:
        ids: set[str] = set()
        is_whole = True
        async for page in self._slack.pages(
            "conversations.members", "members", urgency, channel=channel
        ):
            ids.update(page)
            if not wants_all and len(ids) >= _ENOUGH_MEMBERS:
                is_whole = False
                break
        return Members(frozenset(ids - {(await self.identity())["user_id"]}), is_whole)


def _channel(channel: dict[str, Any]) -> Channel:
    return Channel(channel["id"], bool(channel.get("is_private")))


def _account(user: dict[str, Any], home: dict[str, Any]) -> Account | None:
    if user.get("deleted") or user.get("is_bot") or user["id"] == "USLACKBOT":
        return None
    organisation = (user.get("enterprise_user") or {}).get("enterprise_id")
    is_ours = user.get("team_id") == home["team_id"] or (
        organisation is not None and organisation == home.get("enterprise_id")
    )
    is_limited = any(user.get(f) for f in ("is_restricted", "is_ultra_restricted", "is_stranger"))
    profile = user.get("profile", {})
    name = user.get("real_name") or profile.get("real_name") or user.get("name") or user["id"]
    person = Person(user["id"], name, is_limited or not is_ours, user.get("tz_offset") or 0)
    # Another organisation vouches for its own people's addresses, so those name nobody here.
    email = profile.get("email") if is_ours else None
    return Account(person, email.lower() if email else None)
