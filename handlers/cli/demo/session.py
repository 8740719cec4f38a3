"""Runs the demo until Ctrl-C or, with `--auto`, until every scenario is played."""

import asyncio
import signal
from collections.abc import Sequence
from functools import partial
from textwrap import indent
from typing import Any

from agent_client import SignoffError
from handlers import logs
from handlers.cli._output import inert
from handlers.cli.demo.reviewers import play
from handlers.cli.demo.scenarios import SCENARIOS, Scenario
from handlers.cli.demo.shop import Shop, open_shop
from slack_sim import Hint, StoryError

_INTERRUPTED = 130
_SCENARIO_SECONDS = 20
_TITLE_WIDTH = 2 + max(len(scenario.title) for scenario in SCENARIOS)
_INTRO = "Pick a scenario and follow its steps. The agent waits for you, and reports below."
_WELCOME = """Signoff's demo is running. Open this page:

    {url}

It is a local stand-in for Slack, and a sample agent waits there for your decision.
Nothing leaves this machine, and nothing is kept. Ctrl-C stops it."""


async def session(auto: bool, port: int) -> int:
    """Returns the exit status."""
    logs.configure("warning", "text")
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with open_shop(port, urgent_timeout="1s" if auto else "10s") as shop:
        showing = asyncio.create_task(play_all(shop, SCENARIOS) if auto else _show(shop))
        crashed = shop.server.crashed
        ends: list[asyncio.Future[Any]] = [showing, asyncio.create_task(stop.wait()), crashed]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        showing.cancel()
        await asyncio.wait([showing])
        if crashed.done():
            crashed.result()
        if showing.cancelled():
            return _INTERRUPTED if auto else 0
        return showing.result()


async def _show(shop: Shop) -> int:
    print(_WELCOME.format(url=welcome(shop)), flush=True)
    return await asyncio.Future[int]()  # until it is cancelled


def welcome(shop: Shop) -> str:
    """Fill the page's panel, start the first scenario, and return the address that shows it."""
    panel = shop.slack.panel
    panel.title, panel.intro = "A shop's support agent", _INTRO
    for scenario in SCENARIOS:
        hints = [Hint(step.person, step.place, step.text) for step in scenario.steps]
        panel.button(scenario.title, partial(shop.work, scenario.chore), scenario.about, hints)
    first = SCENARIOS[0]
    panel.press(first.title)
    return f"{shop.slack.url}/?as={first.steps[0].person}&in={first.steps[0].place}"


async def play_all(shop: Shop, scenarios: Sequence[Scenario]) -> int:
    """Print how each scenario ends. The first that goes otherwise stops it, with status 1."""
    print("Scripted reviewers answer a sample agent, in a local stand-in for Slack.\n")
    for scenario in scenarios:
        try:
            async with asyncio.timeout(_SCENARIO_SECONDS):
                ending = await play(shop, scenario)
        except (StoryError, SignoffError, TimeoutError) as error:
            _print(scenario.title, "FAILED", str(error) or "The agent is still waiting.")
            return 1
        _print(scenario.title, *ending)
        if ending != scenario.ending:
            _print("", "FAILED. It should have been:", *scenario.ending)
            return 1
    print(f"\nAll {len(scenarios)} went as expected. Run `signoff demo` to decide them yourself.")
    return 0


def _print(title: str, *lines: str) -> None:
    text = indent(inert("\n".join(lines)), " " * _TITLE_WIDTH)
    print(title.ljust(_TITLE_WIDTH) + text.lstrip(), flush=True)
