"""A throwaway Signoff in a real workspace, and the person who helps to test it."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from agent_client import AsyncClient
from bot.core.request import Request
from bot.policy.model import Route
from bot.services.admin import AdminService
from bot.settings import Settings
from handlers.server import Server, running
from storage.queries.cards import cards_of
from storage.queries.outbox import jobs_after
from storage.rows import CardRow

PATIENCE = 45.0  # seconds for Slack and the server. The owner takes as long as they like.
LINK_HOST = "example.com"


class Failed(Exception):
    """Slack did not do what Signoff relies on."""


class Skipped(Exception):
    """The check could not be made, or the owner passed it over."""


class CannotStart(Exception):
    """The message says what to mend."""


class Owner(Protocol):
    """Either method may raise Skipped."""

    async def do(self, instruction: str) -> None: ...

    async def agrees(self, question: str) -> bool: ...


@dataclass(slots=True)
class Session:
    settings: Settings
    server: Server
    agent: AsyncClient
    owner: Owner
    channel: str  # its id
    sent: list[str] = field(default_factory=list)

    async def post(self, action: str, **fields: Any) -> tuple[str, CardRow]:
        """Send a request as an agent would. Gives its id and, once that is posted, its card."""
        request_id = (await self.agent.submit(action, **fields)).id
        self.sent.append(request_id)
        async with _within("The card was not posted."):
            while not (cards := await cards_of(self.server.store.database, [request_id])):
                if not (request := await self.server.store.get(request_id)).pending:
                    raise Failed(request.reason or f"The request has {request.status}.")
                await asyncio.sleep(0.05)
        if cards[0].in_batch:
            raise Failed("Slack refused the card's blocks, so it went out as one row.")
        return request_id, cards[0]

    async def until(
        self, request_id: str, holds: Callable[[Request], object], otherwise: str
    ) -> Request:
        async with _within(otherwise):
            while not holds(request := await self.server.store.get(request_id)):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        return request

    async def confirm(self, question: str) -> None:
        if not await self.owner.agrees(question):
            raise Failed(f"You said no to: {question}")

    async def withdraw(self) -> None:
        """Leave nothing waiting, so that the next check finds only its own requests."""
        while self.sent:
            if (await self.server.store.get(request_id := self.sent.pop())).pending:
                await self.agent.cancel(request_id, "This check is over.")


@asynccontextmanager
async def _within(otherwise: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(PATIENCE):
            yield
    except TimeoutError:
        raise Failed(otherwise) from None


@asynccontextmanager
async def start(
    given: Settings, owner: Owner, channel: str, person: str, paced: bool = True
) -> AsyncIterator[Session]:
    """Of the given settings it takes only Slack's, so it never touches an install's data."""
    test = {"channel": channel, "reviewers": person, "escalate_to": "dm", "on_timeout": "block"}
    policy = {
        "routes": {"test": test, "dm": {"reviewers": person}},
        "rules": [{"action": "*", "repeats": {"for": "1m", "max": 1}}],
        "default_route": "test",
        "link_hosts": [LINK_HOST],
    }
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "signoff.yml").write_text(json.dumps(policy), encoding="utf-8")
        settings = Settings(
            slack_bot_token=given.slack_bot_token,
            slack_app_token=given.slack_app_token,
            slack_api_url=given.slack_api_url,
            policy=folder / "signoff.yml",
            database_url=f"sqlite:///{folder / 'signoff.db'}",
            port=0,
        )
        async with running(settings, paced=paced) as server:
            channel_id = await _channel_of(server, server.store.policy().routes["test"])
            async with _within("Socket Mode did not connect."):
                while not server.store.connectivity.is_connected:  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
            _, key = await AdminService(server.store).create_key("live-test", None)
            session = Session(settings, server, AsyncClient(server.url, key), owner, channel_id)
            try:
                yield session
            finally:
                await session.withdraw()
                await _finish_sending(server)


async def _finish_sending(server: Server) -> None:
    """So that no card is left with buttons that nobody would answer."""
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE):
            while await jobs_after(server.store.database, 0):  # noqa: ASYNC110
                await asyncio.sleep(0.05)


async def _channel_of(server: Server, route: Route) -> str:
    roster = await server.directory.with_lookups(lambda: server.directory.roster(route))
    if roster.fault or not roster.channel:
        raise CannotStart(roster.fault or f"Invite the bot to {route.channel}.")
    if not roster.members:
        raise CannotStart(f"{route.reviewers[0]} is not a person who can vote in {route.channel}.")
    return roster.channel
