"""Workspaces of a real company's shape, with Slack's rate limits enforced."""

import asyncio
import time
from typing import Any, NamedTuple, Self

import yaml

from bench.plan import Plan
from bench.processes import Command
from bench.systems.signoff import Signoff

_ROUND_TRIP = 0.1  # seconds that each call to Slack takes
_REVIEWERS = 4  # of each route, by e-mail address


class Size(NamedTuple):
    routes: int
    people: int
    channels: int


class Company(Signoff):
    """Route n takes the action `task_n`, and asks its own reviewers in a channel of its own."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = size

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        await self.slack("grow", self.size.people, self.size.channels, self.size.routes)
        await self.slack("slow", _ROUND_TRIP)
        return self

    def command(self) -> Command:
        command, numbers = super().command(), range(self.size.routes)
        policy = {
            "admins": ["person0@example.com"],
            "routes": {f"team-{n}": self._route(n) for n in numbers},
            "rules": [{"action": f"task_{n}", "route": f"team-{n}"} for n in numbers],
        }
        (self.folder / "signoff.yml").write_text(yaml.safe_dump(policy))
        return command

    def reviewers(self, route: int) -> list[str]:
        """They are spread over the workspace, so no one page of its list has them all."""
        step = self.size.people // _REVIEWERS
        return [f"person{route + n * step}" for n in range(_REVIEWERS)]

    async def card(self, route: int) -> str:
        """Make a request, and return its id once Slack has its card."""
        request = await self.call("POST", "/v1/requests", {"action": f"task_{route}"})
        await self.slack("shown", [request["id"]])
        return str(request["id"])

    def _route(self, number: int) -> dict[str, Any]:
        reviewers = [f"{name}@example.com" for name in self.reviewers(number)]
        return {"channel": f"#company-{number}", "reviewers": reviewers}


async def first_card(plan: Plan) -> None:
    await _first_cards(plan, {"small": Size(routes=40, people=300, channels=40)})


async def first_card_large(plan: Plan) -> None:
    sizes = {
        "large": Size(routes=3, people=20_000, channels=25_000),
        "many_routes": Size(routes=150, people=20_000, channels=10_000),
    }
    await _first_cards(plan, sizes)


async def _first_cards(plan: Plan, sizes: dict[str, Size]) -> None:
    """From the first request to its card, on a new database."""
    for name, size in plan.turns(list(sizes.items())):
        async with Company(size) as company, company.running():
            start = time.monotonic()
            await company.card(size.routes - 1)
            plan.note(name, first_card=time.monotonic() - start)


async def addresses(plan: Plan) -> None:
    """Every route's card is approved at once, just after a restart has left no answer current."""
    size = Size(routes=20, people=5000, channels=1000)
    routes = range(size.routes)
    async with Company(size) as company:
        async with company.running():
            ids = await asyncio.gather(*map(company.card, routes))
        async with company.running():
            clicks = (
                company.slack("click", ids[n], "Approve", company.reviewers(n)[0]) for n in routes
            )
            acks = [end - start for start, end in await asyncio.gather(*clicks)]
            statuses = await asyncio.gather(*(company.poll(each, 1) for each in ids))
    plan.note("addresses", clicks=len(ids), counted=statuses.count("approved"), ack=max(acks))


async def idle(plan: Plan) -> None:
    """All calls to Slack from a start on, the start's own included, while nothing is pending."""
    seconds = 10 * plan.sizes.seconds
    async with Company(Size(routes=40, people=300, channels=40)) as company, company.running():
        await asyncio.sleep(seconds)
        plan.note("idle", calls=await company.slack("calls") * 60 / seconds)
