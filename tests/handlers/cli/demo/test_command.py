"""`signoff demo` as a person runs it, on a machine that also has a real installation."""

import asyncio
import os
import re
import signal
import sys
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from subprocess import PIPE

import aiohttp
import pytest

from handlers.cli.demo.scenarios import SCENARIOS, Step
from handlers.cli.demo.session import play_all
from handlers.cli.demo.shop import open_shop

ROOT = Path(__file__).parents[4]


@pytest.fixture
async def elsewhere():
    """Stands for every real service, and notes who calls."""
    callers = []

    def note(_, writer):
        callers.append(writer.get_extra_info("peername"))
        writer.close()

    async with await asyncio.start_server(note, "127.0.0.1", 0) as server:
        yield server.sockets[0].getsockname()[1]
    assert callers == []


@pytest.fixture
def demo(tmp_path, elsewhere):
    """Starts the command among real settings. It must leave no file behind, and change none."""
    url = f"http://127.0.0.1:{elsewhere}"
    addresses = ("SLACK_API_URL", "SIGNOFF_URL", "SIGNOFF_PAGERDUTY_URL")
    proxies = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
    settings = dict.fromkeys(addresses + proxies, url) | {
        "NO_PROXY": "",
        "no_proxy": "",
        "SLACK_BOT_TOKEN": "xoxb-real",
        "SLACK_APP_TOKEN": "xapp-real",
        "SLACK_SIGNING_SECRET": "real",
        "SLACK_CLIENT_ID": "1.2",
        "SLACK_CLIENT_SECRET": "real",
        "SIGNOFF_API_KEY": "signoff_real",
        "SIGNOFF_DATABASE_URL": "sqlite:///real.db",
        "SIGNOFF_PORT": str(elsewhere),
    }
    files = {".env": "this line is not a setting\n", "signoff.yml": "nor: [this"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    folders = {"TMPDIR": str(tmp_path), "HOME": str(tmp_path), "PYTHONPATH": str(ROOT)}

    @asynccontextmanager
    async def start(*args):
        command = [sys.executable, "-c", "from handlers.cli import main; main()", "demo", *args]
        process = await asyncio.create_subprocess_exec(
            *command, cwd=tmp_path, env=os.environ | settings | folders, stdout=PIPE, stderr=PIPE
        )
        try:
            yield process
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()

    yield start
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


async def finish(process):
    out, err = await process.communicate()
    return process.returncode, out.decode(), err.decode()


async def test_auto_plays_every_scenario(demo):
    async with demo("--auto") as process:
        status, out, err = await finish(process)
    assert (status, err) == (0, ""), out
    for ending in (
        r"approved by Ana and Ben\s+Refunded \$850",
        r"rejected by Sam\s+Did not run",
        r"escalated to managers, approved by Lee\s+Stopped the parcel",
        r"edited, approved by Sam\s+Gave C-310 \$20 ",
    ):
        assert re.search(ending, out)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
async def test_it_serves_its_page_until_it_is_stopped(demo, stop):
    async with demo() as process, aiohttp.ClientSession() as http:
        welcome = (await process.stdout.readuntil(b"Ctrl-C")).decode()
        (address,) = re.findall(r"(http://127\.0\.0\.1:\d+)/\?as=ana&in=finance", welcome)
        state = {"version": "", "messages": []}
        while not state["messages"]:
            async with http.get(f"{address}/page/state?version={state['version']}") as response:
                state = await response.json()
        assert [line["state"] for line in state["panel"]["lines"]] == ["waiting"]
        process.send_signal(stop)
        status, _, err = await finish(process)
    assert (status, err) == (0, "")


async def test_an_interrupted_auto_is_no_success(demo):
    async with demo("--auto") as process:
        await process.stdout.readuntil(b"Refunded")
        process.send_signal(signal.SIGINT)
        status, out, err = await finish(process)
    assert (status, err) == (130, "")
    assert "as expected" not in out


async def test_a_taken_port_is_named(demo, elsewhere):
    async with demo("--port", str(elsewhere)) as process:
        status, _, err = await finish(process)
    assert status == 1
    assert re.fullmatch(rf"Cannot listen on port {elsewhere} .*another --port\.\n", err)


@pytest.mark.parametrize(
    ("step", "told"),
    [
        (Step("ben", "finance", "", "Reject", {"Reason": "No"}), "rejected by Ben"),
        (Step("ben", "finance", "", "Approve", {"Reason": " "}), "The form was refused"),
    ],
)
async def test_auto_fails_when_a_scenario_goes_otherwise(capsys, step, told):
    async with open_shop() as shop:
        assert await play_all(shop, [replace(SCENARIOS[0], steps=[step])]) == 1
    out = capsys.readouterr().out
    assert "FAILED" in out
    assert told in out
