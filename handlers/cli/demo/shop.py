"""The made-up shop: its workspace, its Signoff and its agent, in a folder that is thrown away."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from agent_client import AsyncClient, NotApproved
from bot.clock import Clock
from bot.services.admin import AdminService
from bot.settings import Settings, SettingsError
from handlers.cli.demo.agent import Agent, Chore
from handlers.server import Server, running
from slack_sim import Channel, Slack, User

_POLICY = Path(__file__).with_name("policy.yml")
_LONGEST_VISIT = 7 * 86400
_runs = count()


@dataclass(frozen=True, slots=True)
class Shop:
    slack: Slack
    server: Server
    client: AsyncClient
    people: dict[str, User]
    channels: dict[str, Channel]

    async def work(self, chore: Chore) -> str:
        """Have the agent do a chore, tell the panel how it goes, and return the agent's report."""
        log = partial(self.slack.panel.log, key=str(next(_runs)))
        resumed = ""

        def waits(text: str) -> None:
            nonlocal resumed
            resumed = "Resumed. "
            log(text, "waiting")

        try:
            report = await chore(Agent(self.client, waits, self._new_policy))
        except NotApproved as refusal:
            report = f"Did not run. {refusal}"
            if instead := refusal.request.alternative:
                report += f"\nWill do instead: {instead}"
            log(resumed + report, "failed")
        else:
            log(resumed + report, "ok")
        return report

    async def _new_policy(self) -> None:
        policy = self.server.store.policy
        before = policy().version
        await self.slack.until(lambda: policy().version != before, timeout=_LONGEST_VISIT)


@asynccontextmanager
async def open_shop(
    port: int = 0, urgent_timeout: str = "10s", clock: Clock | None = None
) -> AsyncIterator[Shop]:
    clock = clock or Clock()
    slack = Slack(now=clock.now, rate_limits=True, keep_calls=False, port=port)
    slack.bot.real_name, slack.commands = "Signoff", ["/signoff"]
    people = {
        name: slack.add_user(name, f"{name}@example.com") for name in ("ana", "ben", "lee", "sam")
    }
    channels = {
        name: slack.add_channel(name, people.values())
        for name in ("finance", "support", "vouchers")
    }
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="signoff-demo-")))
        policy = Template(_POLICY.read_text()).substitute(urgent_timeout=urgent_timeout)
        await asyncio.to_thread((folder / "signoff.yml").write_text, policy)
        stack.push_async_callback(slack.stop)
        try:
            await slack.start()
        except OSError as error:
            message = f"Cannot listen on port {port} ({error.strerror}). Give another --port."
            raise SettingsError(message) from None
        server = await stack.enter_async_context(running(_settings(slack, folder), clock))
        stack.push_async_callback(slack.panel.stop)  # the agent withdraws while the server is up
        _, token = await AdminService(server.store).create_key("support-agent")
        await slack.connected()
        yield Shop(slack, server, AsyncClient(server.url, token), people, channels)


def _settings(slack: Slack, folder: Path) -> Settings:
    """Built from values alone, so that nothing of a real installation is read or reached."""
    return Settings.model_validate(
        {
            "slack_bot_token": slack.bot_token,
            "slack_app_token": slack.app_token,
            "slack_api_url": slack.api_url,
            "policy": folder / "signoff.yml",
            "database_url": f"sqlite:///{folder / 'signoff.db'}",
            "host": "127.0.0.1",
            "port": 0,
            "pagerduty_url": f"{slack.url}/no-pagerduty",
        }
    )
