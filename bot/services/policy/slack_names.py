"""Between the names in a policy and the ids in Slack's pickers."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from bot.errors import SlackFault
from bot.policy.model import Route
from bot.policy.names import is_person, normalise_channel, normalise_person
from bot.slack.api import SlackApi
from bot.slack.directory import Directory
from bot.slack.views.policy.route_form import Workspace


class NameService:
    def __init__(self, directory: Directory, slack: SlackApi) -> None:
        self._directory, self._slack = directory, slack

    async def workspace(
        self, people: list[str], channel: str | None, picked: Iterable[str] = ()
    ) -> Workspace:
        """The ids of some names, and a name that reads well for each id that was `picked`."""
        directory = self._directory
        names = {name: normalise_person(name) for name in people}
        route = Route("", tuple(names.values()), channel and normalise_channel(channel))

        def look() -> Workspace:
            place = directory.roster(route).channel
            found = {name: directory.find(names[name]) for name in names}
            ids = {name: person.id for name, person in found.items() if person}
            return Workspace(
                ids | ({channel: place} if channel and place else {}), directory.groups()
            )

        known = await directory.with_lookups(look)
        new = [each for each in picked if each not in known.ids.values()]
        spelt = zip(await asyncio.gather(*map(self._name_of, new)), new, strict=True)
        return Workspace({**known.ids, **dict(spelt)}, known.groups)

    async def _name_of(self, slack_id: str) -> str:
        with suppress(SlackFault, KeyError, ValueError):
            if is_person(slack_id):
                user = (await self._slack.call("users.info", user=slack_id))["user"]
                return normalise_person(user["profile"]["email"])
            channel = (await self._slack.call("conversations.info", channel=slack_id))["channel"]
            return normalise_channel(f"#{channel['name']}")
        return slack_id
