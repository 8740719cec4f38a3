"""An interrupted run withdraws its requests and runs nothing, in every host."""

import asyncio
import json
import signal

import pytest

from agent_client import requires_approval
from tests.agent_client.integrations import hosts
from tests.agent_client.integrations.hosts import Call
from tests.agent_client.sdk.support import AGENT, begin, python

# The program outlives the Ctrl-C, as a REPL does, so nothing rests on its tidying up at exit.
PROGRAM = """
import asyncio, os, sys
from tests.agent_client.integrations import hosts
from tests.agent_client.integrations.hosts import CONVERSATION, PROMPT, Call

host = getattr(hosts, sys.argv[1])()
calls = [Call(f"call-{n}", {"order": f"A-{n}", "amount": 850}) for n in range(int(sys.argv[2]))]

def adk():
    from google.genai.types import UserContent
    runner = host.runner(calls, {})
    runner.auto_create_session = True
    return list(runner.run(user_id="u", session_id="s", new_message=UserContent(PROMPT)))

def openai():
    from agents import RunConfig, Runner
    Runner.run_sync(host.agent(calls, {}), PROMPT, run_config=RunConfig(tracing_disabled=True))

try:
    eval(sys.argv[3])
except KeyboardInterrupt:
    print("interrupted", flush=True)
sys.stdin.readline()
print(host.ran, flush=True)
os._exit(0)
"""


@pytest.mark.parametrize(
    ("host", "calls", "run"),
    [
        (hosts.LangChain, 1, "host.agent(calls).invoke({'messages': [PROMPT]})"),
        (hosts.LangChain, 2, "list(host.agent(calls).stream({'messages': [PROMPT]}))"),
        (hosts.LangChainSync, 2, "asyncio.run(host.run(calls))"),
        (hosts.Adk, 2, "adk()"),
        (hosts.OpenAiAgents, 2, "openai()"),
        (hosts.PydanticAi, 2, "host.agent(calls, {}).run_sync(PROMPT)"),
    ],
    ids=["invoke", "stream", "invoke in a thread", "adk", "openai", "pydantic_ai"],
)
async def test_ctrl_c_under_a_blocking_run(workspace, spawn, host, calls, run):
    hosts.make(host)
    agent = await spawn(*python(PROGRAM, host.__name__, str(calls), run))
    for number in range(calls):
        await workspace.card(f"A-{number}")
    agent.send_signal(signal.SIGINT)
    async with asyncio.timeout(30):
        assert await agent.stdout.readline() == b"interrupted\n"
        for request in await workspace.requests():
            assert (await workspace.client.wait(request)).status == "cancelled"
    assert (await agent.communicate(b"\n"))[0] == b"[]\n"


LATE = """
import signal, sys, threading
from langchain.agents.middleware import wrap_tool_call
from agent_client import _interrupts
from tests.agent_client.integrations.hosts import PROMPT, Call, LangChain

@wrap_tool_call
def until_interrupted(request, handler):
    threading.Event().wait(0.2)  # for the main thread to start waiting for this one
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    while not _interrupts._interruptions():
        threading.Event().wait(0.01)
    threading.Event().wait(0.1)
    return handler(request)

host = LangChain()
try:
    agent = host.agent([Call("1", {"order": "A", "amount": 1})], [until_interrupted])
    agent.invoke({"messages": [PROMPT]})
except KeyboardInterrupt:
    print(host.ran)
"""


async def test_a_call_that_starts_after_ctrl_c_does_not_run_though_policy_allows_it(
    workspace, spawn
):
    hosts.make(hosts.LangChain)
    agent = await spawn(*python(LATE))
    assert ((await agent.communicate())[0], await workspace.requests()) == (b"[]\n", [])


@pytest.mark.parametrize("host", [hosts.LangChain, hosts.OpenAiAgents, hosts.PydanticAi])
@pytest.mark.parametrize("options", [{}, {"skip": "lookup"}], ids=["gated", "skipped"])
async def test_cancelling_a_run_reaches_a_call_that_waits_in_a_tools_thread(
    workspace, host, options
):
    host = hosts.make(host)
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


async def test_claude_codes_hook_withdraws_when_only_its_shell_is_ended(workspace, spawn):
    shell = await spawn("sh", "-c", '"$@" hook claude-code || exit 2', "sh", *AGENT)
    event = {
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "make"},
    }
    shell.stdin.write(json.dumps(event).encode())
    shell.stdin.close()
    await workspace.card("make")
    shell.terminate()
    [request] = await workspace.requests()
    assert (await workspace.client.wait(request, 30)).status == "cancelled"
    await shell.communicate()
