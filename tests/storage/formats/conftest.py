"""0.1.0 itself, taken from the repository's history, and an install that is upgraded from it."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from pydantic import SecretStr
from sqlalchemy import make_url, text
from sqlalchemy.ext.asyncio import create_async_engine

from tests.harness import Signoff

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
RELEASE = "43121bc"
COMMAND = ("-c", "from handlers.cli import main; main()")

POLICY = """
admins: [lee@example.com]
audit_channel: "#audit"
routes:
  support: {channel: "#approvals", reviewers: anyone, timeout: 4h}
  finance:
    channel: "#finance"
    reviewers: [ana@example.com, ben@example.com]
    delegates: [sam@example.com]
    quorum: 2
    require_reason: always
    timeout: 30m
    remind: 10m
    on_timeout: escalate
    escalate_to: managers
  managers: {reviewers: [lee@example.com], timeout: 4h}
  on-call: {channel: "#approvals", reviewers: anyone, page: OPS_ROUTING_KEY, timeout: 4h}
  lenient: {channel: "#approvals", reviewers: anyone, timeout: 10m, on_timeout: approve}
rules:
  - {action: "read_*", then: allow}
  - {action: refund, when: args.amount <= 50, then: allow}
  - {action: refund, when: args.amount > 5000, then: deny, reason: Too much.}
  - {action: refund, when: args.amount > 500, route: finance}
  - {action: failover, route: on-call}
  - {action: tidy, route: lenient}
default_route: support
"""


class Source:
    """A tree of Signoff's source, whose programs run as processes of their own."""

    def __init__(self, path, folder):
        self._path, self._folder = path, folder
        self._processes = []

    async def start(self, *arguments, env):
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, *arguments),
            cwd=self._folder,
            env={"PATH": os.defpath, "PYTHONPATH": str(self._path), **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._processes.append(process)
        return process

    async def run(self, *arguments, env):
        process = await self.start(*arguments, env=env)
        output, _ = await asyncio.wait_for(process.communicate(), 60)
        assert process.returncode == 0, output
        return output.decode().strip()

    async def kill_all(self):
        for process in self._processes:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()


class Receiver:
    """Takes callbacks and pages, unless it is `away`."""

    def __init__(self):
        self.away, self.callbacks, self.pages = False, [], []

    async def take(self, request):
        if self.away:
            return web.Response(status=503)
        if request.path == "/pages":
            self.pages.append(await request.json())
        else:
            self.callbacks.append((await request.text(), dict(request.headers)))
        return web.Response(status=202)


class Install(Signoff):
    """Runs 0.1.0 until `upgrade`, and today's server after it, at the same address."""

    def __init__(self, folder, database_url, released):
        super().__init__(folder, database_url)
        self.released, self._today = Source(released, folder), Source(ROOT, folder)
        self.audit = self.slack.add_channel("audit")
        self.receiver = Receiver()
        self.policy_path.write_text(POLICY)
        self.url = self.key = ""
        self._old = None

    async def __aenter__(self):
        async with AsyncExitStack() as stack:
            app = web.Application()
            app.router.add_post("/{kind}", self.receiver.take)
            receiver = await stack.enter_async_context(TestServer(app, host="127.0.0.1"))
            self.overrides["pagerduty_url"] = str(receiver.make_url("/pages"))
            await stack.enter_async_context(self.slack)
            self.http = await stack.enter_async_context(aiohttp.ClientSession())
            stack.push_async_callback(self.stop)
            stack.push_async_callback(self.released.kill_all)
            callback = receiver.make_url("/callbacks")
            made = await self.command("keys", "create", "shop", "--callback", callback, old=True)
            self.key, self.callback_secret = made["key"], made["callback_secret"]
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    async def start_released(self):
        given = self.settings.model_dump(exclude_unset=True)
        settings = json.dumps(given, default=_plainly)
        env = {"OPS_ROUTING_KEY": os.environ["OPS_ROUTING_KEY"]}
        self._old = await self.released.start(HERE / "programs/server.py", settings, env=env)
        self.url = (await self._old.stdout.readline()).decode().strip()
        self.port = int(self.url.rpartition(":")[2])

    async def kill_released(self):
        old, self._old = self._old, None
        old.kill()
        await old.wait()
        await self.slack.until(lambda: not self.slack.connections)
        self.slack.clear_faults()
        self.receiver.away = False

    async def upgrade(self):
        await self.kill_released()
        await self.start()

    async def command(self, *words, old=False):
        source = self.released if old or self._old else self._today
        return json.loads(await source.run(*COMMAND, *map(str, words), "--json", env=self.env))

    def released_agent(self, expression):
        """A task that gives what the released SDK makes of `expression`."""
        env = self.env | {"SIGNOFF_CALLBACK_SECRET": self.callback_secret}
        return asyncio.create_task(
            self.released.run(HERE / "programs/agent.py", expression, env=env)
        )

    async def advance(self, seconds):
        if not self._old:
            return await super().advance(seconds)
        self.clock.jump(seconds)
        self._old.stdin.write(f"{seconds}\n".encode())
        assert await self._old.stdout.readline() == b"moved\n"
        return None

    async def sql(self, statement, **values):
        """Without Signoff's own code, which would migrate the database."""
        url = make_url(self.database_url)
        driver = {"sqlite": "aiosqlite", "postgresql": "asyncpg"}[url.drivername]
        engine = create_async_engine(url.set(drivername=f"{url.drivername}+{driver}"))
        try:
            async with engine.connect() as connection:
                return (await connection.execute(text(statement), values)).all()
        finally:
            await engine.dispose()


def _plainly(value):
    return value.get_secret_value() if isinstance(value, SecretStr) else str(value)


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"This copy lacks the commit {RELEASE}. Run `git fetch --unshallow`")
    folder = tmp_path_factory.mktemp("released")
    subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
    return folder


@pytest.fixture
async def install(tmp_path, database_url, released, monkeypatch):
    """It has 0.1.0's database with one key, and no server yet."""
    monkeypatch.setenv("OPS_ROUTING_KEY", "r" * 32)
    async with Install(tmp_path, database_url, released) as install:
        yield install


@pytest.fixture
async def signoff(install):
    """With 0.1.0 serving."""
    await install.start_released()
    assert await install.sql("SELECT version_num FROM alembic_version") == [("1",)]
    return install
