"""Restarts, lost replies, overload, crowds and forks."""

import asyncio
import re
import time

import pytest

from agent_client import ApiError, AsyncClient, Client, Expired, Unreachable, requires_approval
from agent_client.models import MAX_WAIT_IDS, Problem
from tests.agent_client.support import begin, python


def problem(status, code):
    return Problem(title=code, status=status, detail=f"It is {code}", code=code).model_dump_json()


async def test_a_wait_rides_out_a_restart(workspace, proxy):
    asking = begin(AsyncClient(proxy.url).request_approval("deploy", {"sha": "9f2c"}))
    await workspace.card("9f2c")
    await proxy.until(lambda: proxy.count("/wait"))
    await workspace.stop()
    before = proxy.count("/wait")
    await proxy.until(lambda: proxy.count("/wait") > before + 2)
    await workspace.start()
    await workspace.approve("9f2c")
    assert (await asking).claimed_at


async def test_a_request_made_during_an_outage_goes_out_after_it(signoff, workspace, caplog):
    await workspace.stop()
    submitting = begin(workspace.client.submit("lookup"))
    await signoff.eventually(lambda: "is not taking calls" in caplog.text)
    await workspace.start()
    assert (await submitting).status == "approved"


@pytest.mark.parametrize("action", ["lookup", "deploy"])
async def test_lost_replies_make_no_second_request_and_lose_no_claim(workspace, proxy, action):
    for step in ("/requests", "/wait", "/claim", "/outcome"):
        proxy.lose_reply(step, times=2)

    @requires_approval(action, client=Client(proxy.url))
    async def act(sha):
        return "ran"

    call = begin(act("9f2c"))
    if action == "deploy":
        await workspace.approve("9f2c")
    assert await call == "ran"
    assert [request.outcome.status for request in await workspace.requests()] == ["succeeded"]


async def test_overload_is_retried_no_sooner_than_the_server_asks(proxy):
    proxy.answer("/requests", 429, text=problem(429, "busy"), headers={"Retry-After": "1"})
    proxy.answer("/requests", 503, text=problem(503, "unavailable"))
    proxy.answer("/requests", 408, text=problem(408, "too_slow"))
    started = time.monotonic()
    assert (await AsyncClient(proxy.url).submit("lookup")).status == "approved"
    assert time.monotonic() - started >= 1


async def test_a_wait_too_comes_back_no_sooner_than_the_server_asks(workspace, proxy):
    request = await workspace.client.submit("lookup")
    proxy.answer("/wait", 429, text=problem(429, "busy"), headers={"Retry-After": "1"})
    started = time.monotonic()
    assert (await AsyncClient(proxy.url).wait(request)).status == "approved"
    assert time.monotonic() - started >= 1


async def test_a_limit_that_outlasts_the_patience_is_raised_as_itself(proxy):
    full = problem(429, "too_many_pending")
    proxy.answer("/requests", 429, text=full, headers={"Retry-After": "3600"})
    with pytest.raises(ApiError) as refused:
        await AsyncClient(proxy.url).submit("deploy")
    assert (refused.value.code, len(proxy.calls)) == ("too_many_pending", 1)
    assert refused.value.retry_after == 3600


@pytest.mark.parametrize(
    "reply",
    [
        {"status": 200, "text": "<html>Sign in</html>"},
        {"status": 200, "text": '{"status": "approved"}'},
        {"status": 404, "text": "Not found"},
        {"status": 307, "headers": {"Location": "/v1/requests"}},
    ],
)
async def test_a_reply_from_something_else_is_no_approval(proxy, reply):
    proxy.answer("/requests", **reply)
    with pytest.raises(ApiError, match="check SIGNOFF_URL"):
        await AsyncClient(proxy.url).request_approval("lookup")


async def test_a_server_that_stays_away_is_a_clear_error(workspace):
    request = await workspace.client.submit("deploy")
    await workspace.stop()
    brief, patient = AsyncClient(retry_for=0.2), AsyncClient(retry_for="1 day")
    results = await asyncio.gather(
        brief.submit("deploy"),
        brief.wait(request),
        patient.wait(request, timeout=0.1),
        patient.submit("deploy", timeout=0.1),
        patient.request_approval("deploy", timeout=0.1),
        return_exceptions=True,
    )
    assert {type(result) for result in results} == {Unreachable}
    assert all(
        workspace.url in str(result) and "signoff serve" in str(result) for result in results
    )


async def test_a_timeout_holds_even_if_the_server_does_not_end_the_request(signoff, workspace):
    stopped = signoff.clock.now()
    signoff.clock.now = lambda: stopped
    with pytest.raises(Expired):
        await workspace.client.request_approval("deploy", timeout=0.1)
    assert [request.status for request in await workspace.requests()] == ["cancelled"]


async def test_a_proxy_that_cuts_long_polls_does_not_use_up_the_patience(workspace, proxy):
    request = await workspace.client.submit("deploy", {"sha": "9f2c"})
    waiting = begin(AsyncClient(proxy.url, retry_for=0).wait(request))
    proxy.answer("/wait", 504)
    await proxy.until(lambda: proxy.count("/wait") == 3)
    await workspace.approve("9f2c")
    assert (await waiting).status == "approved"


async def test_an_outcome_that_cannot_be_reported_does_not_hide_the_result(proxy, caplog):
    proxy.answer("/outcome", 503, times=99)

    @requires_approval(client=Client(proxy.url, retry_for=0))
    async def lookup():
        return "found"

    assert await lookup() == "found"
    assert "was not recorded" in caplog.text


async def test_a_crowd_of_waits_shares_a_few_connections(workspace, proxy):
    count = MAX_WAIT_IDS + 100
    client = AsyncClient(proxy.url)
    requests = await asyncio.gather(*(workspace.client.submit("deploy") for _ in range(count)))
    waits = [begin(client.wait(request)) for request in requests]
    twin, unknown = begin(client.wait(requests[0])), begin(client.wait("missing"))
    with pytest.raises(ApiError):
        await unknown
    assert (await client.submit("lookup")).status == "approved"
    assert proxy.held <= 20

    for wait in waits[::2]:
        wait.cancel()
    await asyncio.gather(*(workspace.client.cancel(request, request.id) for request in requests))
    assert [done.reason for done in await asyncio.gather(*waits[1::2])] == [
        request.id for request in requests[1::2]
    ]
    assert (await twin).id == requests[0].id


async def test_waits_that_trickle_in_are_merged(workspace, proxy):
    client = AsyncClient(proxy.url)
    waits = {}
    for number in range(1, 41):
        request = await workspace.client.submit("deploy")
        waits[request.id] = begin(client.wait(request))
        await proxy.until(lambda number=number: proxy.count("/wait") >= number)
    await client.submit("lookup")
    assert proxy.held <= 17
    for request_id, wait in waits.items():
        await client.cancel(request_id)
        assert (await wait).id == request_id


async def test_the_blocking_client_works_inside_a_running_loop_and_on_many_loops(workspace):
    async def notebook_cell():
        return Client().submit("lookup").status, (await workspace.client.submit("lookup")).status

    cells = (asyncio.to_thread(asyncio.run, notebook_cell()) for _ in range(3))
    assert await asyncio.gather(*cells) == [("approved", "approved")] * 3


FORKS = """
import os, sys, threading
from agent_client import Client

client = Client()
request = client.submit("deploy", {"sha": "9f2c"})
waiter = threading.Thread(target=lambda: print("parent", client.wait(request).status))
waiter.start()
client.get(request)
if os.fork() == 0:
    print("child", client.submit("lookup").status, flush=True)
    sys.exit()
os.wait()
print("parent", client.submit("lookup").status, flush=True)
"""


async def test_a_client_works_on_both_sides_of_a_fork(workspace, spawn):
    agent = await spawn(*python(FORKS))
    assert await agent.stdout.readline() == b"child approved\n"
    assert await agent.stdout.readline() == b"parent approved\n"
    await workspace.approve("9f2c")
    output, errors = await agent.communicate()
    assert (output, agent.returncode) == (b"parent approved\n", 0)
    assert not re.search(b"Traceback|Unclosed", errors)


OUTLIVES = """
import os, threading
from agent_client import Client

def work():
    threading.main_thread().join()
    url = os.environ["SIGNOFF_URL"].replace("127.0.0.1", "localhost")
    print(Client(url).submit("lookup").status)

threading.Thread(target=work).start()
"""


async def test_a_thread_that_outlives_the_main_one_can_look_the_server_up(workspace, spawn):
    agent = await spawn(*python(OUTLIVES))
    assert await agent.communicate() == (b"approved\n", b"")
