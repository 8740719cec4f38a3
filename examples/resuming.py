"""What the durable examples share: a command line, storage, and a receiver for Signoff's callbacks.

signoff keys create shop --callback http://127.0.0.1:8471/signoff
python EXAMPLE.py receive [PORT]    # with SIGNOFF_CALLBACK_SECRET set
python EXAMPLE.py                   # runs until it needs a person, and exits
"""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any

from aiohttp import web

from agent_client import InvalidCallback, Request, verify_callback


def save(run: str, paused: str) -> None:
    """A run that has ended is kept empty, so that a late callback does nothing."""
    Path(f"{run}.json").write_text(paused, encoding="utf-8")


def load(run: str) -> str:
    return Path(f"{run}.json").read_text(encoding="utf-8")


def main(
    start: Callable[[], Coroutine[Any, Any, None]], resume: Callable[[Request], Awaitable[None]]
) -> None:
    if sys.argv[1:2] != ["receive"]:
        asyncio.run(start())
        return
    one_at_a_time = asyncio.Lock()

    async def receive(callback: web.Request) -> web.Response:
        try:
            request = verify_callback(await callback.read(), callback.headers)
        except InvalidCallback as error:
            raise web.HTTPUnauthorized(text=str(error)) from None
        # If this raises, as when the pause is not saved yet, Signoff sends the callback again.
        async with one_at_a_time:
            await resume(request)
        return web.Response()

    app = web.Application()
    app.router.add_post("/signoff", receive)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[2]) if sys.argv[2:] else 8471)
