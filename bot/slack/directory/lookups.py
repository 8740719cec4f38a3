"""The questions that the directory puts to Slack."""

from dataclasses import dataclass
from typing import Any

from bot.core.context import Person
from bot.core.receipts import is_person
from bot.errors import SlackFault
from bot.slack.api import SlackApi

# What to look up, and of what: ("members", "C024BE91L"), or ("groups", "").
Question = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Group:
    id: str
    members: tuple[str, ...]


class Lookups:
    def __init__(self, slack: SlackApi) -> None:
        self._slack = slack
        self._identity: dict[str, Any] | None = None

    async def answer(self, question: Question) -> Any:
        what, name = question
        match what:
            case "person":
                return await self._person(name)
            case "people":
                return await self._people()
            case "groups":
                reply = await self._slack.ask("usergroups.list", include_users="true")
                return {
                    f"@{group['handle'].lower()}": Group(group["id"], tuple(group.get("users", ())))
                    for group in reply["usergroups"]
                }
            case "channels":
                types = "public_channel,private_channel"
                channels = await self._slack.ask_all("conversations.list", "channels", types=types)
                return {f"#{channel['name'].lower()}": channel["id"] for channel in channels}
            case "private":
                info = await self._slack.ask("conversations.info", channel=name)
                return bool(info["channel"].get("is_private"))
            case _:
                members = await self._slack.ask_all(
                    "conversations.members", "members", channel=name
                )
                return frozenset(members)

    async def identity(self) -> dict[str, Any]:
        """The bot's own workspace and organisation."""
        self._identity = self._identity or await self._slack.call("auth.test")
        return self._identity

    async def _person(self, name: str) -> Person | None:
        home = await self.identity()
        try:
            if is_person(name):
                reply = await self._slack.ask("users.info", user=name)
            else:
                reply = await self._slack.ask("users.lookupByEmail", email=name)
        except SlackFault as fault:
            if fault.code in ("user_not_found", "users_not_found", "user_not_visible"):
                return None
            raise
        return _person(reply["user"], home)

    async def _people(self) -> dict[str, Person | None]:
        """By id and by e-mail. An id that stands for nobody who can vote has None."""
        home = await self.identity()
        people: dict[str, Person | None] = {}
        for user in await self._slack.ask_all("users.list", "members"):
            people[user["id"]] = person = _person(user, home)
            if person and (email := user.get("profile", {}).get("email")):
                people[email.lower()] = person
        return people


def _person(user: dict[str, Any], home: dict[str, Any]) -> Person | None:
    if user.get("deleted") or user.get("is_bot") or user["id"] == "USLACKBOT":
        return None
    organisation = (user.get("enterprise_user") or {}).get("enterprise_id")
    is_ours = user.get("team_id") == home["team_id"] or (
        organisation is not None and organisation == home.get("enterprise_id")
    )
    is_limited = any(user.get(f) for f in ("is_restricted", "is_ultra_restricted", "is_stranger"))
    name = user.get("real_name") or user.get("profile", {}).get("real_name") or user.get("name")
    return Person(
        user["id"], name or user["id"], is_limited or not is_ours, user.get("tz_offset") or 0
    )
