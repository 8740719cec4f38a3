"""The `signoff` command, run beside the test's server."""

import asyncio
import json
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from structlog.testing import capture_logs
from typer.testing import CliRunner

from bot.clock import Clock
from handlers import logs
from handlers.cli import app


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(signoff, tmp_path, monkeypatch):
    """Runs a command in a thread of its own. `code` is the exit status that it must have."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logs, "configure", lambda *_: None)  # it would outlast the test

    async def run(*words, code=0, **env):
        result = await asyncio.to_thread(
            CliRunner().invoke,
            app,
            [str(word) for word in words],
            env=signoff.env | {"SIGNOFF_PORT": "0", "COLUMNS": "200"} | env,
            catch_exceptions=False,
        )
        assert result.exit_code == code, result.output
        return Ran(result.exit_code, result.stdout, result.stderr)

    with capture_logs():  # or the server's log would be taken for the command's output
        yield run


@pytest.fixture
async def payment(signoff):
    """Ana approved 850. Ben made it 700, and Cy approved that. It ran."""
    args = {"order_id": "A-17", "amount": 850, "api_token": "hunter2hunter2"}
    args["to"] = "jo@example.org"
    request = await signoff.ask("refund", args=args, goal="A damaged lamp", checkpoint="step nine")
    card = await signoff.card(request, signoff.finance)
    for person, button, entries in [
        (signoff.ana, "Approve", {"Reason": "The photos show it"}),
        (signoff.ben, "Edit", {"amount": "700", "Reason": "Less the shipping"}),
        (signoff.cy, "Approve", {"Reason": "Agreed"}),
    ]:
        await signoff.delivered()
        await person.click(card, button)
        await person.sees_modal()
        await person.submit(entries)
    answer, path = await signoff.decided(request), f"/v1/requests/{request['id']}"
    await signoff.call("POST", f"{path}/claim", {"digest": answer["digest"]})
    answer = await signoff.call("POST", f"{path}/outcome", {"status": "succeeded"})
    await signoff.delivered()
    return answer


@pytest.fixture
def one_clock(signoff, monkeypatch):
    """Commands see the time that the server does."""
    monkeypatch.setattr(Clock, "now", lambda _: signoff.clock.now())


@pytest.fixture
async def receiver(signoff):
    """An agent's callback URL, which answers with `status`."""
    state = SimpleNamespace(status=500, got=[])

    async def take(request):
        state.got.append((await request.read(), dict(request.headers), state.status))
        return web.Response(status=state.status)

    app = web.Application()
    app.router.add_post("/", take)
    async with TestServer(app) as server:
        state.url = str(server.make_url("/"))
        state.key = await signoff.add_key("caller", state.url)
        yield state
