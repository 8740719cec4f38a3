"""The demo in a terminal, from start to Ctrl-C."""

import asyncio
import signal
from functools import partial

from handlers import logs
from handlers.cli.demo.reviewers import play
from handlers.cli.demo.scenarios import SCENARIOS
from handlers.cli.demo.shop import Shop, open_shop
from handlers.cli.output import inert
from slack_sim import Hint

_INTERRUPTED = 130
_SCENARIO_SECONDS = 15
_INTRO = "Pick a job for the agent. It waits while you decide as Ana, Ben, Lee or Sam."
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
        stopped = asyncio.create_task(stop.wait())
        ends: list[asyncio.Future[object]] = [stopped, shop.server.crashed]  # type: ignore[list-item]
        if auto:
            ends.append(playing := asyncio.create_task(_play_all(shop)))
        else:
            print(_WELCOME.format(url=welcome(shop)), flush=True)
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        if shop.server.crashed.done():
            shop.server.crashed.result()
        if not auto:
            return 0
        if playing.done():
            return playing.result()
        playing.cancel()
        await asyncio.wait([playing])
        return _INTERRUPTED


def welcome(shop: Shop) -> str:
    """Fill the page's panel, start the first scenario, and return the address that shows it."""
    panel = shop.slack.panel
    panel.title, panel.intro = "A shop's support agent", _INTRO
    for scenario in SCENARIOS:
        hints = [Hint(step.person, step.place, step.text) for step in scenario.steps]
        panel.button(scenario.title, partial(shop.work, scenario.job), scenario.about, hints)
    first = SCENARIOS[0]
    panel.press(first.title)
    return f"{shop.slack.url}/?as={first.steps[0].person}&in={first.steps[0].place}"


async def _play_all(shop: Shop) -> int:
    print("Scripted reviewers answer a sample agent, in a local stand-in for Slack.\n", flush=True)
    astray = 0
    for scenario in SCENARIOS:
        try:
            async with asyncio.timeout(_SCENARIO_SECONDS):
                ending = await play(shop, scenario)
        except Exception as error:
            # What it left half done would mislead the scenarios after it.
            print(inert(f"{scenario.title}: FAILED. {error or 'It took too long.'}"))
            return 1
        print(inert(f"{scenario.title + ':':<19}{ending.verdict}\n{'':<19}{ending.report}"))
        if ending != scenario.ending:
            astray += 1
            print(f"{'':<19}FAILED. Expected: {'. '.join(scenario.ending)}")
    print(f"\n{len(SCENARIOS) - astray} of {len(SCENARIOS)} scenarios went as expected.")
    return 1 if astray else 0
