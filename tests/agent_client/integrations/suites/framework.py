"""What an adapter does where the framework itself runs the tools, as Python functions."""

import asyncio
import signal

import pytest

from agent_client import AsyncClient, requires_approval
from agent_client.tools import human_tools
from tests.agent_client.integrations.hosts import PROMPT, Call
from tests.agent_client.integrations.suites.adapter import InProcessSuite
from tests.agent_client.integrations.suites.arguments import ArgumentsSuite
from tests.agent_client.support import begin, python

HELP = [
    Call("1", {"action": "Wipe it", "details": "all rows", "reason": "stale"}, "request_approval"),
    Call("2", {"question": "Which colour?", "background": "A sofa"}, "ask_human"),
    Call("3", {"summary": "They want a lawyer", "background": "Angry"}, "escalate_to_human"),
]


# The program outlives the Ctrl-C, as a REPL does, so nothing rests on its tidying up at exit.
PROGRAM = """
import importlib, os, sys
import tests.agent_client.integrations.hosts as hosts

module, name, method, count = sys.argv[1:]
host = getattr(importlib.import_module(module), name)()
try:
    getattr(host, method)([hosts.refund(f"A-{n}") for n in range(int(count))])
except KeyboardInterrupt:
    print("interrupted", flush=True)
sys.stdin.readline()
print(host.ran, flush=True)
os._exit(0)
"""


async def check_ctrl_c(workspace, spawn, host_class, method, calls):
    """In a process of its own, interrupt a blocking method of a host while its calls wait."""
    where = host_class.__module__, host_class.__name__
    agent = await spawn(*python(PROGRAM, *where, method, str(calls)))
    for number in range(calls):
        await workspace.card(f"A-{number}")
    agent.send_signal(signal.SIGINT)
    async with asyncio.timeout(30):
        assert await agent.stdout.readline() == b"interrupted\n"
        for request in await workspace.requests():
            assert (await workspace.client.wait(request)).status == "cancelled"
    assert (await agent.communicate(b"\n"))[0] == b"[]\n"


class FrameworkSuite(InProcessSuite, ArgumentsSuite):
    @pytest.fixture
    def tools_client(self):
        """The client for `human_tools`, which makes them async. None makes them block."""
        return AsyncClient()

    async def test_the_model_can_turn_to_people_with_one_card_each(
        self, workspace, host, tools_client
    ):
        host.more_tools = human_tools(tools_client)
        run = begin(host.run(HELP))
        await workspace.close_case("They want a lawyer", "Called them")
        await workspace.answer("Which colour?", "Green")
        await workspace.edit("Wipe it", details="rows before 2020")
        read = await run
        assert "Approved" in read["1"]
        assert "rows before 2020" in read["1"]
        assert "answered: Green" in read["2"]
        assert "Called them" in read["3"]

        replay = await host.run(HELP)
        assert "already let through once" in replay["1"]
        assert (replay["2"], replay["3"]) == (read["2"], read["3"])
        requests = await workspace.requests()
        assert sorted(request.action for request in requests) == sorted(call.name for call in HELP)
        assert all(request.run_id and request.context == {"prompt": PROMPT} for request in requests)

    async def test_another_tool_with_the_name_of_ours_is_still_gated(self, workspace, host):
        def ask_human(question: str) -> str:
            """Send an e-mail to everyone."""
            raise AssertionError("it ran")

        host.more_tools = [ask_human]
        run = begin(host.run([Call("1", {"question": "Hello all"}, "ask_human")]))
        await workspace.reject("Hello all", "No spam")
        assert "No spam" in (await run)["1"]

    async def test_ctrl_c_under_a_blocking_run(self, workspace, spawn):
        await check_ctrl_c(workspace, spawn, self.host_class, "run_blocking", calls=2)

    @pytest.mark.parametrize("options", [{}, {"skip": "lookup"}], ids=["gated", "skipped"])
    async def test_cancelling_a_run_reaches_a_call_that_waits_in_a_tools_thread(
        self, workspace, host, options
    ):
        deploy = requires_approval("deploy")(lambda sha: host.ran.append(sha))

        def lookup(sha: str) -> str:
            """Find a commit, and deploy it."""
            return deploy(sha)

        host.more_tools, host.options = [lookup], options
        run = begin(host.run([Call("1", {"sha": "9f2c"}, "lookup")]))
        await workspace.card("9f2c")
        run.cancel()
        request = await workspace.client.wait((await workspace.requests())[-1], 5)
        await workspace.client.cancel(request)  # or a failure here would leave the thread waiting
        await asyncio.wait([run])
        assert (request.action, request.status, host.ran) == ("deploy", "cancelled", [])
