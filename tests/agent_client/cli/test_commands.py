"""`signoff-agent run` and `ask`, as real processes."""

import asyncio
import json
import os
import signal
import sys

import pytest

from tests.agent_client.support import AGENT, python


async def test_run_shows_the_exact_words_and_passes_on_input_output_and_exit_code(workspace, spawn):
    command = python("import sys; print(input(), sys.argv[1:]); sys.exit(3)", "a b", "--", "$HOME")
    process = await spawn(*AGENT, "run", "--goal", "Ship", "--context", "job=7=8", "--", *command)
    await workspace.approve("$HOME")
    output, errors = await process.communicate(b"typed\n")
    assert b"$HOME" not in errors
    assert (output, process.returncode) == (b"typed ['a b', '--', '$HOME']\n", 3)
    [request] = await workspace.requests()
    assert (request.action, request.args, request.goal) == ("run", {"command": command}, "Ship")
    assert request.context.keys() == {"job", "cwd"}
    assert (request.outcome.status, request.outcome.detail) == ("failed", "exit code 3")


async def test_a_command_is_editable_only_where_the_route_names_it(workspace, spawn):
    await spawn(*AGENT, "run", "--", "echo", "fixed")
    assert "Edit" not in (await workspace.card("fixed")).buttons
    process = await spawn(*AGENT, "run", "--action", "refund", "--", "echo", "proposed")
    await workspace.edit("proposed", command='["echo", "changed"]')
    output, errors = await process.communicate()
    assert (output, process.returncode) == (b"changed\n", 0)
    assert b"edited" in errors


async def test_each_refusal_has_its_own_exit_code_and_runs_nothing(workspace, spawn):
    async def ending(process):
        output, errors = await process.communicate()
        assert output == b""
        return process.returncode, errors.decode().splitlines()[-1]

    rejected = await spawn(*AGENT, "run", "--", "echo", "first")
    expired = await spawn(*AGENT, "run", "--", "echo", "second")
    failed = await spawn(*AGENT, "run", "--action", "misrouted", "--", "echo", "third")
    await workspace.reject("first", "Not today\n::stop-commands::x")
    code, line = await ending(rejected)
    assert (code, line.startswith("signoff: "), "Not today" in line) == (77, True, True)
    assert (await ending(failed))[0] == 70
    await workspace.card("second")
    await workspace.pass_an_hour()
    assert (await ending(expired))[0] == 75
    await workspace.stop()
    assert (await ending(await spawn(*AGENT, "run", "--timeout", "0.1", "echo", "4")))[0] == 69


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["run"], 2, "name a command"),
        (["run", "--", "no-such-program"], 127, "nobody was asked"),
        (["run", "--", os.devnull], 126, "not executable"),
        (["run", "--timeout", "soon", "--", "echo"], 2, "give each number a unit"),
        (["run", "--context", "job", "--", "echo"], 2, "NAME=VALUE"),
        (["run", "--idempotency-key", "", "--", "echo"], 70, "is empty"),
        (["run", "--requested-by", "", "--", "echo"], 70, "requested_by"),
        (["run", "--", "echo", b"\xff"], 70, "Unicode"),
    ],
)
async def test_a_slip_asks_nobody(workspace, spawn, words, code, message):
    process = await spawn(*AGENT, *words)
    _, errors = await process.communicate()
    assert (process.returncode, message in errors.decode()) == (code, True)
    assert not await workspace.requests()


async def test_a_retried_job_does_not_run_twice(workspace, spawn):
    endings = []
    for _ in range(2):
        words = ["--action", "lookup", "--idempotency-key", "job 7", "--", "echo", "ran"]
        process = await spawn(*AGENT, "run", *words)
        endings.append(((await process.communicate())[0], process.returncode))
    assert endings == [(b"ran\n", 0), (b"", 70)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
async def test_a_signal_while_waiting_withdraws_the_request(workspace, spawn, number):
    process = await spawn(*AGENT, "run", "--", "echo", "waiting")
    await workspace.card("waiting")
    process.send_signal(number)
    assert ((await process.communicate())[0], process.returncode) == (b"", 128 + number)
    assert [request.status for request in await workspace.requests()] == ["cancelled"]


WAITS = "import signal; signal.signal(2, signal.SIG_DFL); print(flush=True); signal.pause()"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_a_signal_while_running_reaches_the_command(workspace, spawn, number):
    process = await spawn(*AGENT, "run", "--action", "lookup", "--", *python(WAITS))
    await process.stdout.readline()
    process.send_signal(number)
    await process.communicate()
    [request] = await workspace.requests()
    assert (process.returncode, request.outcome.status) == (128 + number, "failed")


ON_A_TERMINAL = (
    "import os, sys; os.login_tty(os.open(sys.argv[1], 2)); os.execv(sys.argv[2], sys.argv[2:])"
)
COUNTS = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGUSR1})
print("ready", flush=True)
signal.sigwait({signal.SIGINT})
os.kill(os.getppid(), signal.SIGUSR1)
print("then", signal.sigwait({signal.SIGINT, signal.SIGUSR1}).name, "end", flush=True)
"""


async def test_on_a_terminal_it_spins_and_ctrl_c_arrives_once(workspace, spawn):
    keyboard, terminal = os.openpty()
    screen = asyncio.StreamReader()
    loop = asyncio.get_running_loop()
    loop.add_reader(keyboard, lambda: screen.feed_data(os.read(keyboard, 4096)))
    try:
        run = [*AGENT, "run", "--", sys.executable, "-c", COUNTS]
        process = await spawn(*python(ON_A_TERMINAL, os.ttyname(terminal), *run))
        assert b"sigwait" in await screen.readuntil(b"Waiting in Slack")
        await workspace.approve("sigwait")
        await screen.readuntil(b"ready")
        os.write(keyboard, b"\x03")
        assert b"then SIGUSR1" in await screen.readuntil(b" end")
        assert await process.wait() == 0
    finally:
        loop.remove_reader(keyboard)
        os.close(keyboard)
        os.close(terminal)


async def test_ask_prints_the_answer_alone(workspace, spawn):
    free = await spawn(*AGENT, "ask", "Which tag?")
    choice = await spawn(*AGENT, "ask", "--json", "--choice", "eu", "--choice", "us", "Where?")
    await workspace.answer("Which tag?", "v1.2")
    await workspace.answer("Where?", "us")
    assert await free.communicate() == (b"v1.2\n", b"")
    assert json.loads((await choice.communicate())[0])["answer"] == {"answer": "us"}
