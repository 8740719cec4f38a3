"""The Slack stand-in, with one reviewer who acts on request.

Moments are of `time.monotonic`, which all processes of a machine share.
"""

import re
import time
from typing import Any

import uvloop
from pydantic_core import to_json

from bench.remote import serve
from bench.workload import CHANNEL, TEAM_CHANNELS, email
from slack_sim import Message, Slack, StoryError, User, View

_REQUEST_ID = re.compile(r'"value":"([\w-]+)')
_PATIENCE = 120


class Workspace:
    def __init__(self, slack: Slack) -> None:
        self._slack = slack
        self._cards: dict[str, Message] = {}
        self._people: dict[str, User] = {}
        self._forms: dict[str, View] = {}
        slack.ack_timeout = 30  # a late ack is a figure, not a failure
        slack.watch(self._note)

    async def found(self, reviewers: int) -> dict[str, str]:
        slack = self._slack
        people = [slack.add_user(f"reviewer{n}", email(n)) for n in range(reviewers)]
        self._reviewer = people[0]
        slack.add_group("reviewers", people)
        for name in (CHANNEL, *TEAM_CHANNELS):
            slack.add_channel(name, people)
        names = ("api_url", "bot_token", "app_token", "signing_secret", "team_id")
        return {"reviewer": self._reviewer.id, **{name: getattr(slack, name) for name in names}}

    async def grow(self, people: int, channels: int, joined: int) -> None:
        """Become a company's workspace, with the bot in its first few channels and limits on."""
        slack = self._slack
        for name in (f"person{n}" for n in range(people)):
            self._people[name] = slack.add_user(name, f"{name}@example.com")
        for n in range(channels):
            slack.add_channel(f"company-{n}", bot_joined=n < joined)
        slack.rate_limits = True

    async def calls(self) -> int:
        return sum(self._slack.counts.values())

    async def aim(self, url: str | None) -> None:
        """Send clicks to this address or, without one, over Socket Mode."""
        self._slack.request_urls = [url] if url else []
        if not url:
            await self._slack.connected()

    async def enforce_limits(self) -> None:
        self._slack.rate_limits = True

    async def slow(self, seconds: float) -> None:
        self._slack.clear_faults()
        if seconds:
            self._slack.fail("*", delay=seconds)

    async def shown(self, ids: list[str]) -> None:
        """Wait until each request has a card, or a row in a batch message."""

        def all_there() -> bool:
            while ids and ids[-1] in self._cards:
                ids.pop()
            return not ids

        await self._slack.until(all_there, _PATIENCE, what="the cards")

    async def click(self, request_id: str, label: str, by: str = "") -> tuple[float, float]:
        """When the click left, and when its ack came."""
        start = time.monotonic()
        await self._people.get(by, self._reviewer).click(self._cards[request_id], label)
        return start, time.monotonic()

    async def open(self, request_id: str, label: str) -> tuple[float, float]:
        """When the click left, and when the modal was there."""
        start, _ = await self.click(request_id, label)
        self._forms[request_id] = await self._reviewer.sees_modal()
        return start, time.monotonic()

    async def submit(self, request_id: str, values: dict[str, Any]) -> tuple[float, float]:
        """Submit the request's open form, after turning any pages before it."""
        form = self._forms.pop(request_id)
        while "Next" in form.buttons:
            before = form.hash
            await self._reviewer.click(form, "Next")
            await self._slack.until(lambda before=before: form.hash != before)  # type: ignore[misc]
        start = time.monotonic()
        result = await self._reviewer.submit(values, modal=form)
        if result.errors:
            raise StoryError(str(result.errors))
        return start, time.monotonic()

    async def home(self) -> tuple[float, float]:
        start = time.monotonic()
        await self._reviewer.open_home()
        return start, time.monotonic()

    async def command(self, text: str) -> tuple[float, float]:
        start = time.monotonic()
        await self._reviewer.command("/signoff", text)
        return start, time.monotonic()

    def _note(self, message: Message) -> None:
        if not message.history and not message.only:
            for request_id in _REQUEST_ID.findall(to_json(message.blocks).decode()):
                self._cards.setdefault(request_id, message)


async def main() -> None:
    async with Slack(keep_calls=False) as slack:
        await serve(Workspace(slack))


if __name__ == "__main__":
    uvloop.run(main())
