"""A call that is waiting: what a terminal shows, and what Ctrl-C or a cancellation does."""

import asyncio
import signal

import pytest

from agent_client import requires_approval
from tests.agent_client.support import begin, python


@requires_approval
async def deploy(sha):
    raise AssertionError("it ran")


async def test_a_cancelled_task_withdraws_its_request(workspace):
    call = begin(deploy("9f2c"))
    card = await workspace.card("9f2c")
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await workspace.slack.until(lambda: "Approve" not in card.buttons)
    assert [request.status for request in await workspace.requests()] == ["cancelled"]


async def test_a_task_cancelled_before_the_reply_came_withdraws_too(workspace, proxy, monkeypatch):
    monkeypatch.setenv("SIGNOFF_URL", proxy.url)
    proxy.lose_reply("/requests", times=2)
    call = begin(deploy("9f2c"))
    await proxy.until(lambda: proxy.calls)
    call.cancel()
    await asyncio.wait([call])
    await proxy.until(lambda: proxy.count("/cancel"))
    [request] = await workspace.requests()
    assert (await workspace.client.wait(request)).status == "cancelled"


SCRIPT = """
import asyncio, sys, threading
from agent_client import requires_approval

def deploy(sha): print("it ran")
async def adeploy(sha): print("it ran")
"""


@pytest.mark.parametrize(
    "call",
    [
        "requires_approval(deploy)('9f2c')",
        "asyncio.run(requires_approval(adeploy)('9f2c'))",
        "threading.Thread(target=requires_approval(deploy), args=['9f2c'], daemon=True).start()\n"
        "threading.Event().wait()",
        "threading.Thread(target=requires_approval(deploy), args=['9f2c']).start()\n"
        "threading.Event().wait()",
        "from concurrent.futures import ThreadPoolExecutor\n"
        "with ThreadPoolExecutor() as p: p.submit(requires_approval(deploy), '9f2c').result()",
        "asyncio.run(asyncio.to_thread(requires_approval(deploy), '9f2c'))",
    ],
    ids=["blocking", "async", "daemon thread", "thread", "pool", "to_thread"],
)
async def test_ctrl_c_withdraws_the_request(workspace, spawn, call):
    agent = await spawn(*python(SCRIPT + call))
    await workspace.card("9f2c")
    agent.send_signal(signal.SIGINT)
    output, errors = await agent.communicate()
    assert (output, b"KeyboardInterrupt" in errors) == (b"", True)
    assert [request.status for request in await workspace.requests()] == ["cancelled"]


async def test_a_program_that_has_caught_ctrl_c_can_still_ask(workspace, spawn):
    tidy = "try: raise KeyboardInterrupt\nexcept BaseException: requires_approval(deploy)('9f2c')"
    agent = await spawn(*python(SCRIPT + tidy))
    await workspace.approve("9f2c")
    assert await agent.communicate() == (b"it ran\n", b"")


@pytest.mark.parametrize(
    ("setup", "says"),
    [
        ("", ""),
        ("sys.stderr.isatty = lambda: True", "Waiting for a decision in Slack ({})\n"),
        (
            "sys.stderr.isatty = lambda: True; import logging; logging.basicConfig(level='INFO')",
            "INFO:agent_client:Waiting for a decision in Slack ({})\n",
        ),
    ],
    ids=["pipe", "terminal", "logging"],
)
async def test_a_wait_is_announced_once(workspace, spawn, setup, says):
    agent = await spawn(*python(f"{SCRIPT}{setup}\nrequires_approval(deploy)('9f2c')"))
    await workspace.approve("9f2c")
    output, errors = await agent.communicate()
    (request,) = await workspace.requests()
    assert (output, errors.decode()) == (b"it ran\n", says.format(request.id))
