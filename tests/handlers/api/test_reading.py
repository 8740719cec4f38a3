"""Reading requests: one, a page of them, or as soon as they are settled."""

import tracemalloc
from contextlib import contextmanager

import pytest

from agent_client import AsyncClient
from tests.handlers.api.support import (
    act,
    approve,
    assert_problem,
    both_databases,
    held,
    ids,
    listed,
)

LARGE = "x" * 600_000


def wait(signoff, wanted, seconds=60):
    return signoff.call("POST", "/v1/wait", {"ids": wanted, "wait": seconds})


@contextmanager
def memory_below(limit):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()


async def test_a_long_poll_ends_with_the_decision(signoff):
    request = await signoff.ask()
    call = signoff.call("GET", f"/v1/requests/{request['id']}?wait=9999")
    waiting = await held(signoff, request, call)
    await approve(signoff, request)
    answer = await waiting
    assert (answer["status"], answer["decided_by"]) == ("approved", "reviewers")
    assert [(vote["user"], vote["choice"]) for vote in answer["votes"]] == [
        (signoff.ana.id, "approve")
    ]
    assert answer == await signoff.get(request)


async def test_a_wait_that_runs_out_leaves_the_request_pending(signoff):
    request = await signoff.ask(checkpoint=LARGE)
    assert await signoff.call("GET", f"/v1/requests/{request['id']}?wait=0.02") == request
    assert await wait(signoff, [request["id"]], 0.02) == {"items": [], "unknown": []}


async def test_a_wait_for_many_ends_with_the_first_that_is_settled(signoff):
    first, second = await signoff.ask(), await signoff.ask(timeout=60)
    waiting = await held(signoff, second, wait(signoff, [first["id"], second["id"], second["id"]]))
    await signoff.advance(61)
    assert await waiting == {"items": [await signoff.get(second)], "unknown": []}
    assert await wait(signoff, [first["id"], "nil"]) == {"items": [], "unknown": ["nil"]}


async def test_a_wait_for_many_does_not_spoil_a_wait_for_one(signoff):
    requests = [await signoff.ask(args={"n": n}) for n in range(6)]
    await wait(signoff, [each["id"] for each in requests], 0)
    assert await signoff.call("GET", f"/v1/requests/{requests[0]['id']}?wait=0.01") == requests[0]


async def test_a_caller_that_hangs_up_leaves_nothing_behind(signoff):
    request = await signoff.ask()
    (await held(signoff, request, wait(signoff, [request["id"]]))).cancel()
    await signoff.eventually(lambda: not signoff.server.agents._long_polls._waiters)
    assert await signoff.get(request) == request


@both_databases
async def test_pages_go_from_newest_to_oldest_by_status_and_run(signoff):
    made = [
        await signoff.ask(action, run_id=run)
        for run in ("a", "b", None)
        for action in ("read_file", "deploy")
    ][::-1]
    for query in (
        {},
        {"status": "pending"},
        {"run_id": "a"},
        {"status": "approved", "run_id": "b"},
    ):
        pages = await listed(signoff, limit=2, **query)
        expected = [each for each in made if query.items() <= each.items()]
        assert [page["items"] for page in pages] == [
            expected[n : n + 2] for n in range(0, len(expected), 2)
        ]
    assert await listed(signoff, status="failed") == [{"items": [], "next_cursor": None}]


async def test_a_cursor_holds_its_place_while_requests_come_and_go(signoff):
    oldest, middle, newest = [await signoff.ask() for _ in range(3)]
    first = await signoff.call("GET", "/v1/requests?status=pending&limit=1")
    await signoff.ask()
    await act(signoff, newest, "cancel")
    rest = await listed(signoff, status="pending", cursor=first["next_cursor"])
    assert ids(first, *rest) == [newest["id"], middle["id"], oldest["id"]]


@both_databases
async def test_large_requests_come_a_few_at_a_time(signoff):
    made = [(await signoff.ask("read_file", checkpoint=LARGE))["id"] for _ in range(40)]
    with memory_below(20 * len(LARGE)):
        page = await signoff.call("GET", "/v1/requests?limit=200")
    with memory_below(20 * len(LARGE)):
        settled = await wait(signoff, made)
    assert (len(ids(page)), len(ids(settled)), settled["unknown"]) == (2, 2, [])
    assert ids(*await listed(signoff, limit=200)) == made[::-1]
    left = set(made[:7])
    while left:
        got = set(ids(await wait(signoff, list(left))))
        assert got
        left -= got


async def test_a_forged_approval_is_given_out_by_no_call(signoff):
    request = await signoff.ask("drop_table")
    await signoff.sql("UPDATE requests SET body = replace(body, 'rejected', 'approved')")
    for reply in (
        await signoff.get(request),
        await wait(signoff, [request["id"]]),
        await signoff.call("GET", "/v1/requests"),
    ):
        assert_problem(reply, 409, "tampered", says="signoff audit verify")


@pytest.mark.parametrize("key", ["pay-17", "pay 17/ü+%41", "long" * 500])
async def test_a_request_is_found_by_its_idempotency_key_and_only_by_its_agent(signoff, key):
    client = AsyncClient(signoff.url, signoff.key)
    other = AsyncClient(signoff.url, (await signoff.add_key("other"))["key"])
    request = await client.submit("deploy", idempotency_key=key)
    await client.submit("deploy")
    assert [each.id for each in (await client.list(idempotency_key=key)).items] == [request.id]
    assert not (await client.list(idempotency_key="unused")).items
    assert not (await other.list(idempotency_key=key)).items
