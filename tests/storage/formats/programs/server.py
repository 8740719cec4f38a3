"""Run against 0.1.0's source: its server, with a clock that each line of input moves."""

import asyncio
import sys

from bot.settings import Settings
from handlers import server
from tests.harness import MovableClock


async def main(settings):
    clock = MovableClock()
    async with server.running(Settings.model_validate_json(settings), clock, False) as running:
        service = running.office.service
        while not service.ledger.hearing.here_since:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        print(running.url, file=answers, flush=True)
        while seconds := await asyncio.to_thread(sys.stdin.readline):
            clock.jump(float(seconds))
            await service.deadlines.sweep()
            print("moved", file=answers, flush=True)


answers, sys.stdout = sys.stdout, sys.stderr  # the server logs to standard output
asyncio.run(main(sys.argv[1]))
