"""One run: load and faults together, then calm, then the gathering of evidence."""

import asyncio
import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from aiohttp import web

from bot.request_store.store import open_database
from chaos.agents import Agents, Receiver
from chaos.evidence import Evidence
from chaos.postgresql import Cluster
from chaos.processes import Install, Server
from chaos.reviewers import Reviewers
from chaos.script import POLICY, Story, stories
from chaos.topics import DECISIONS, REQUESTS, Topics
from slack_sim import Slack
from storage.queries.cards import cards_of
from storage.queries.outbox import outbox_by_kind
from storage.rows import CardRow

# At Slack's pace of 50 updates a minute, the cards of a full run would take an hour to settle.
UNPACED = """
import functools, handlers.server
handlers.server.running = functools.partial(handlers.server.running, paced=False)
"""
_REPLICAS = 3
_CALM_SECONDS = 5
_SETTLE_SECONDS = 180
_SLACK_FAULTS: dict[str, dict[str, Any]] = {
    "429": {"retry_after": 1, "probability": 0.01},
    "5xx": {"status": 503, "probability": 0.03},
    "5xx after taking effect": {"status": 500, "after": True, "probability": 0.01},
    "slow": {"delay": 0.5, "after": True, "probability": 0.02},
    "dropped": {"drop": True, "probability": 0.01},
}


@dataclass(frozen=True)
class Plan:
    requests: int = 2000
    kills: int = 50
    seed: int = 1
    postgresql: bool = False
    kafka: bool = False  # for every second request
    sabotage: str = ""  # code that each server runs first, to show that the checker notices


class Run:
    def __init__(self, plan: Plan, folder: Path, tell: Callable[[str], None]) -> None:
        self._plan, self._folder, self._tell = plan, folder, tell
        self._random = Random(plan.seed)  # the script and the schedule, whatever the timing
        self._stories = stories(plan.requests, self._random)
        self._slack = Slack(keep_calls=False, seed=plan.seed)
        self._reviewers = Reviewers(self._slack)
        self._receiver = Receiver(Random(plan.seed))
        self._cluster = Cluster() if plan.postgresql else None
        self._tasks: set[asyncio.Task[None]] = set()
        self._stored: list[CardRow] = []
        self._topics: Topics | None = None
        self.evidence = Evidence(names={p.id: name for name, p in self._reviewers.people.items()})
        self.faults: Counter[str] = Counter()
        self.recoveries: list[float] = []  # seconds from a start until /readyz passes

    async def play(self) -> None:
        async with AsyncExitStack() as stack:
            await self._set_up(stack)
            # Every later round has a fault, after which silence rightly approves nothing.
            self._bring(0, seconds=1)
            await asyncio.sleep(_CALM_SECONDS if self._plan.kills else 0)
            faults = {name: self._slack.fail("*", **how) for name, how in _SLACK_FAULTS.items()}
            await self._torment()
            self._slack.clear_faults()
            self._receiver.failing = False
            self.faults.update({f"Slack {name}": fault.hits for name, fault in faults.items()})
            self.faults["failed callback"] = self._receiver.counts["failed"]
            self._tell("Waiting for the rest to settle")
            await self._settle()
            await self._gather()

    async def _set_up(self, stack: AsyncExitStack) -> None:
        url = f"sqlite:///{self._folder / 'signoff.db'}"
        if self._cluster:
            url = stack.enter_context(stack.enter_context(self._cluster).database())
        await stack.enter_async_context(self._slack)
        receiver = web.ServerRunner(web.Server(self._receiver.take, access_log=None))
        await receiver.setup()
        stack.push_async_callback(receiver.cleanup)
        await web.TCPSite(receiver, "127.0.0.1", 0).start()
        (self._folder / "signoff.yml").write_text(POLICY)
        self._install = Install(self._folder, self._slack, url)
        if self._plan.kafka:
            self._topics = Topics(stack, self._folder)
            self._install.env |= self._topics.env
        prelude = UNPACED + self._plan.sabotage
        self._servers = [
            Server(self._install, prelude) for _ in range(_REPLICAS if self._cluster else 1)
        ]
        for server in self._servers:  # together, on an empty database
            stack.push_async_callback(server.kill)
            await server.start()
        stack.callback(lambda: [task.cancel() for task in self._tasks])
        for server in self._servers:
            if not await server.ready():
                raise RuntimeError(f"A server did not start:\n{server.log}")
        callback = f"http://127.0.0.1:{receiver.addresses[0][1]}/"
        options = ["--json", "--callback", callback]
        if self._topics:
            options += ["--requests-topic", REQUESTS, "--decisions-topic", DECISIONS]
        key = json.loads(await self._install.output("keys", "create", "a", *options))
        if self._topics:
            await self._topics.connect(key["callback_secret"])
        self._receiver.secret = key["callback_secret"]
        urls = [server.url for server in self._servers]
        self._agents = Agents(urls, key["key"], Random(self._plan.seed), self._topics)

    async def _torment(self) -> None:
        """Each round brings its share of the requests, and ends in a kill while they are busy."""
        random, rounds = self._random, self._plan.kills
        for round in range(rounds):
            seconds = random.uniform(1.5, 5)
            self._bring(round + 1, seconds + 0.3)
            await asyncio.sleep(seconds / 2)
            await self._disturb(round)
            await asyncio.sleep(seconds / 2)
            server = random.choice(self._servers)
            await self._kill(server)
            if random.random() < 0.1:  # and again, while it starts or recovers
                await server.start()
                await asyncio.sleep(random.uniform(0.5, 2))
                await self._kill(server)
            started = time.monotonic()
            await server.start()
            await server.ready()
            self.recoveries.append(time.monotonic() - started)
            self._tell(f"Round {round + 1} of {rounds}: {len(self.evidence.cases):,} requests")

    def _bring(self, share: int, seconds: float) -> None:
        for story in self._stories[share :: self._plan.kills + 1]:
            self._spawn(self._tell_story(story, self._random.uniform(0, seconds)))

    async def _disturb(self, round: int) -> None:
        if self._topics and round % 5 == 2:
            self.faults["brokers cut off"] += 1
            self._spawn(self._topics.cut_off(seconds=3))
        if self._cluster and round == self._plan.kills // 2:
            self.faults["PostgreSQL crash"] += 1
            await asyncio.to_thread(self._cluster.restart)
        elif round % 3 == 0:
            self.faults["socket refresh"] += 1
            self._spawn(self._slack.refresh(grace=1))
        elif round % 9 == 1:
            self.faults["socket cut"] += 1
            await self._slack.drop_connections()
        elif round % 9 == 4:
            self.faults["socket gone silent"] += 1
            self._slack.go_silent()

    async def _kill(self, server: Server) -> None:
        if not server.running:
            self.evidence.errors.append(f"A server ended by itself: {server.log[-500:]}")
        self.faults["kill -9"] += 1
        await server.kill()
        if self._topics and (committed := await self._topics.committed()) is not None:
            stored = sum(bool(c.submitted.correlation_id) for c in self.evidence.cases.values())
            self.faults["kill between the commit and the offset"] += stored > committed

    async def _tell_story(self, story: Story, delay: float) -> None:
        await asyncio.sleep(delay)
        if self._topics and story.number % 2:
            run_id = await self._topics.submit(story)
            self.evidence.produced.add(story.number)
            case = await self._agents.find(run_id)
        else:
            case = await self._agents.submit(story)
        self.evidence.cases[case.submitted.id] = case
        for intent in story.intents:
            self._spawn(self._reviewers.act(intent, case))
        await self._agents.see_through(story, case)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        def done(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and task.exception():
                self.evidence.errors.append(repr(task.exception()))

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(done)

    async def _settle(self) -> None:
        """What is unfinished when the time is up is left for the checker to name."""
        async with open_database(self._install.database_url) as database:
            with suppress(TimeoutError):
                async with asyncio.timeout(_SETTLE_SECONDS):
                    while self._tasks:
                        await asyncio.wait(self._tasks)
                    while any(not row[1] for row in await outbox_by_kind(database)):  # noqa: ASYNC110
                        await asyncio.sleep(0.2)
            self._stored = await cards_of(database, list(self.evidence.cases))

    async def _gather(self) -> None:
        evidence = self.evidence
        evidence.listed = await self._agents.list_all()
        (status, *said), log = await asyncio.gather(
            self._install.run("audit", "verify"), self._install.output("audit", "export")
        )
        evidence.chain_fault = "".join(said) if status else None
        for event in map(json.loads, log.splitlines()):
            if case := evidence.cases.get(event["request_id"]):
                case.events.append(event)
        stored = defaultdict(list)
        for card in self._stored:
            stored[card.request_id].append((card.channel, card.ts))
        for request_id, case in evidence.cases.items():
            self._reviewers.testify(case, stored[request_id])
            self._receiver.testify(case)
        if self._topics:
            await self._topics.testify(evidence)
            self.faults["partitions assigned anew"] = sum(
                server.log.count("Reading from Kafka") for server in self._servers
            )
        for server in self._servers:
            evidence.errors += re.findall(r'.*\n(?=  File ")', server.log)[:1]  # a traceback
