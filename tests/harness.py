"""A whole Signoff for a test: the real server and database, the simulator, and a clock to move."""

import asyncio
import json
import re
import textwrap
import time
from contextlib import AsyncExitStack, suppress

import aiohttp
from sqlalchemy import text

from bot.clock import Clock
from bot.services.admin import AdminService
from bot.settings import Settings
from handlers.server import running
from slack_sim import Slack

POLICY = """
admins: [lee@example.com]
roles:
  finance: [ana@example.com, ben@example.com, cy@example.com]
routes:
  support:
    channel: "#approvals"
    reviewers: anyone
  large-refunds:
    channel: "#finance"
    reviewers: [role:finance]
    quorum: 2
    require_reason: always
    timeout: 30m
    on_timeout: escalate
    escalate_to: managers
  managers:
    reviewers: [lee@example.com]
rules:
  - {action: refund, when: args.amount <= 50, then: allow}
  - {action: refund, when: args.amount > 500, route: large-refunds}
  - {action: "read_*", then: allow}
  - {action: "drop_*", then: deny, reason: Never drop anything.}
default_route: support
"""


def names(*people):
    return [person.email for person in people]


class MovableClock(Clock):
    """The real time, plus however far a test has jumped."""

    def __init__(self):
        self._ahead = 0.0
        self._jumped = asyncio.Event()

    def now(self):
        return time.time() + self._ahead

    async def sleep(self, seconds):
        until = self.now() + seconds
        while (left := until - self.now()) > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(left):
                    await self._jumped.wait()

    def jump(self, seconds):
        self._ahead += seconds
        self._jumped.set()
        self._jumped = asyncio.Event()


class Reply(dict):
    """A JSON body, with the response's `http_status` and `headers`."""


class Signoff:
    """Ana, Ben and Cy are finance; Lee is their manager and an admin; Sam is in no role.

    All five are in #approvals and #finance. `url` and `key` are what an agent needs.
    """

    def __init__(self, folder, database_url, transport="socket", paced=False):
        self.folder, self.database_url = folder, database_url
        self.transport, self.paced = transport, paced
        self.clock = MovableClock()
        self.slack = Slack(now=self.clock.now, rate_limits=paced)
        self.people = [
            self.slack.add_user(name, email=f"{name}@example.com")
            for name in ("ana", "ben", "cy", "lee", "sam")
        ]
        self.ana, self.ben, self.cy, self.lee, self.sam = self.people
        self.approvals = self.slack.add_channel("approvals", members=list(self.people))
        self.finance = self.slack.add_channel("finance", members=list(self.people))
        self.policy_path = folder / "signoff.yml"
        self.policy_path.write_text(POLICY)
        self.overrides = {}
        self.port = 0
        self.server = None
        self._running = AsyncExitStack()

    async def __aenter__(self):
        await self.slack.start()
        self.http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        await self.start()
        self.key = (await self.add_key("shop"))["key"]
        return self

    async def __aexit__(self, *_):
        try:
            await self.stop()
        finally:
            await self.http.close()
            await self.slack.stop()

    @property
    def settings(self):
        socket = self.transport == "socket"
        return Settings(
            **{
                "slack_bot_token": self.slack.bot_token,
                "slack_app_token": self.slack.app_token if socket else None,
                "slack_signing_secret": None if socket else self.slack.signing_secret,
                "slack_api_url": self.slack.api_url,
                "policy": self.policy_path,
                "database_url": self.database_url,
                "port": self.port,
                "pagerduty_url": f"{self.slack.url}/no-pagerduty",
            }
            | self.overrides
        )

    @property
    def env(self):
        """The same settings, and an agent's, for a command run as its own process."""
        return {
            "SLACK_BOT_TOKEN": self.slack.bot_token,
            "SLACK_APP_TOKEN": self.slack.app_token,
            "SLACK_API_URL": self.slack.api_url,
            "SIGNOFF_POLICY": str(self.policy_path),
            "SIGNOFF_DATABASE_URL": self.database_url,
            "SIGNOFF_URL": self.url,
            "SIGNOFF_API_KEY": self.key,
        }

    async def start(self):
        """Start the server. After `stop` it comes back at the same address."""
        self.server = await self._running.enter_async_context(
            running(self.settings, self.clock, self.paced)
        )
        self.url, self.store = self.server.url, self.server.store
        self.port = int(self.url.rpartition(":")[2])
        if self.transport == "http":
            self.slack.request_urls = [f"{self.url}/slack/events"]
        elif not self.slack.down:
            await self.eventually(lambda: self.store.connectivity.is_connected)

    async def stop(self):
        server, self.server = self.server, None
        crash = server and server.crashed.done() and server.crashed.exception()
        await self._running.aclose()
        if crash:
            raise crash

    async def restart(self):
        await self.stop()
        await self.start()

    async def use_policy(self, policy):
        self.policy_path.write_text(textwrap.dedent(policy))
        policy_file = self.server.policy_file
        await policy_file.check()
        assert policy_file.error is None, policy_file.error

    async def use_routes(self, rules=(), **routes):
        """Put these routes in force, the first as the default."""
        policy = {"admins": ["lee@example.com"], "routes": routes, "rules": list(rules)}
        await self.use_policy(json.dumps(policy | {"default_route": next(iter(routes))}))

    async def add_key(self, agent, callback=None):
        """As `signoff keys create --json` prints it: `key` and `callback_secret`."""
        key, token = await AdminService(self.store).create_key(agent, callback)
        return {"id": key.id, "key": token, "callback_secret": key.callback_secret}

    async def advance(self, seconds):
        """Move the clock, and let the deadlines that pass take effect."""
        self.clock.jump(seconds)
        await self.server.deadlines.sweep()

    async def call(self, method, path, body=None, key=None, headers=None, **options):
        headers = {"Authorization": f"Bearer {key or self.key}", **(headers or {})}
        async with self.http.request(
            method, self.url + path, json=body, headers=headers, **options
        ) as response:
            reply = Reply(await response.json(content_type=None))
            reply.http_status, reply.headers = response.status, response.headers
            return reply

    async def ask(self, action="deploy", key=None, **fields):
        reply = await self.call("POST", "/v1/requests", {"action": action, **fields}, key)
        assert reply.http_status == 201, reply
        return reply

    async def get(self, request, key=None):
        return await self.call("GET", f"/v1/requests/{request['id']}", key=key)

    async def decided(self, request, key=None):
        reply = await self.call("GET", f"/v1/requests/{request['id']}?wait=10", key=key)
        assert reply["status"] != "pending"
        return reply

    async def card(self, request, where=None):
        """A request's card in a channel (#approvals by default) or in a person's DMs."""
        where = where or self.approvals

        def find():
            messages = where.dms if hasattr(where, "dms") else where.messages
            own = re.compile(f"(?<!: ){request['id']}")  # not where a related card names it
            return [each for each in messages if own.search(each.text) and each.buttons][-1]

        return await self.slack.until(find)

    async def fill(self, person, surface, button, values=None, **near):
        """Click a button that opens a modal, and submit that."""
        await person.click(surface, button, **near)
        return await person.submit(values)

    async def status(self, request):
        return (await self.get(request))["status"]

    async def sees(self, surface, words):
        await self.slack.until(lambda: words in surface.text)

    async def told(self, person, words):
        """Wait for a private reply."""
        await self.slack.until(lambda: any(words in each.text for each in person.ephemerals))

    async def sql(self, statement, **values):
        async with self.store.database.transaction() as connection:
            result = await connection.execute(text(statement), values)
            return result.all() if result.returns_rows else None

    async def events(self, request):
        query = "SELECT type, actor, data FROM events WHERE request_id = :id ORDER BY seq"
        rows = await self.sql(query, id=request["id"])
        return [{"type": type, "actor": actor, **json.loads(data)} for type, actor, data in rows]

    async def delivered(self):
        """Wait until the outbox has nothing left to send."""

        async def is_empty():
            return not await self.sql("SELECT id FROM outbox WHERE failure IS NULL")

        await self.eventually(is_empty)

    async def eventually(self, check, seconds=20):
        """For what no event announces. `check` may be a coroutine function."""
        async with asyncio.timeout(seconds):
            while True:
                result = check()
                if result := await result if asyncio.iscoroutine(result) else result:
                    return result
                await asyncio.sleep(0.005)
