"""Several servers on one PostgreSQL."""

import asyncio
from collections import Counter

import pytest

from bot.slack import connectivity
from tests.faults.support import (
    SILENCE_APPROVES,
    becomes,
    on_postgresql,
    standing_card,
    types_of,
)

pytestmark = on_postgresql


async def test_any_replica_takes_a_request_a_click_a_wait_or_a_claim(signoff, replica):
    servers = [signoff, await replica(), await replica()]
    request = await servers[1].ask()
    waits = [asyncio.create_task(server.decided(request)) for server in servers]
    card = await signoff.card(request)

    await asyncio.gather(*(person.click(card, "Approve") for person in signoff.people))

    first, *others = await asyncio.gather(*waits)
    assert (first["status"], len(first["votes"])) == ("approved", 1)
    assert others == [first, first]
    path, body = f"/v1/requests/{request['id']}/claim", {"digest": first["digest"]}
    claims = await asyncio.gather(*(server.call("POST", path, body) for server in servers * 3))
    assert Counter(reply.http_status for reply in claims) == {200: 1, 409: 8}


async def test_one_idempotency_key_makes_one_request(signoff, replica):
    servers, headers = [signoff, await replica()], {"Idempotency-Key": "once"}
    replies = await asyncio.gather(
        *(s.call("POST", "/v1/requests", {"action": "a"}, headers=headers) for s in servers * 4)
    )
    assert Counter(reply.http_status for reply in replies) == {201: 1, 200: 7}
    assert len({reply["id"] for reply in replies}) == 1


async def test_each_deadline_fires_once(signoff, replica):
    servers = [signoff, await replica(), await replica()]
    requests = [await server.ask("refund", args={"amount": 850}) for server in servers * 3]
    await signoff.delivered()

    signoff.clock.jump(30 * 60)
    await asyncio.gather(*(server.server.deadlines.sweep() for server in servers))

    for request in requests:
        assert (await types_of(signoff, request)).count("escalated") == 1
    await signoff.delivered()
    assert len(signoff.lee.dms) == len(requests)


async def test_a_deadline_outlives_the_replica_that_took_the_request(signoff, replica):
    other = await replica()
    request = await other.ask(timeout=1)
    await other.stop()
    assert (await signoff.decided(request))["status"] == "expired"


async def test_one_replica_delivers_and_another_takes_over(signoff, replica):
    await signoff.card(await signoff.ask())
    other = await replica()
    held = signoff.slack.fail("chat.postMessage", hold=True)
    for _ in range(3):
        await other.ask()
    await signoff.eventually(lambda: held.hits)
    await asyncio.sleep(1.5)  # the other tries for the lease every second
    assert held.hits == 1
    held.clear()
    await signoff.delivered()

    await signoff.stop()
    await other.card(await other.ask())
    assert len(signoff.approvals.messages) == 5


async def test_a_replica_that_is_cut_off_loses_the_lease_and_takes_no_clicks(
    link, signoff, replica, monkeypatch
):
    monkeypatch.setattr("storage.database.PATIENCE_SECONDS", 2)
    monkeypatch.setattr(connectivity, "CUT_OFF_SECONDS", 2)
    signoff.overrides["database_url"] = link.url
    await signoff.restart()
    await signoff.card(await signoff.ask())
    await signoff.delivered()
    monkeypatch.setattr("storage.database.PATIENCE_SECONDS", 5)
    other = await replica()

    link.cut()
    try:
        request = await other.ask()
        await signoff.eventually(lambda: len(signoff.approvals.messages) == 2, seconds=40)
        await signoff.eventually(lambda: signoff.slack.connections == 1)
        await signoff.ana.click(await other.card(request), "Approve")
        assert await other.status(request) == "approved"
    finally:
        link.mend()
    await becomes(signoff, 200)


@pytest.mark.parametrize("trouble", [None, "silent", "missed", "dead", "stopped"])
async def test_silence_approves_only_if_every_replica_heard(signoff, replica, trouble, monkeypatch):
    await signoff.use_routes(quiet=SILENCE_APPROVES)
    await signoff.card(await signoff.ask(timeout=60))  # so the first server has the lease
    other = await replica()
    await signoff.store.connectivity.confirm()  # so it has heard that the other is connected
    request, _ = await standing_card(signoff)
    if trouble == "silent":
        signoff.slack.transport.connections[1].silent = True
    elif trouble == "missed":
        other.store.connectivity.note_gap("click")
    elif trouble == "dead":  # it says nothing more, not even that it leaves
        monkeypatch.setattr(other.store.connectivity, "_report", lambda row: asyncio.sleep(0, []))
    elif trouble == "stopped":
        await other.stop()

    await signoff.advance(600)

    assert (await signoff.decided(request))["status"] == ("expired" if trouble else "approved")


async def test_a_replica_that_died_long_ago_is_forgotten(signoff):
    await signoff.use_routes(quiet=SILENCE_APPROVES)
    await signoff.sql("INSERT INTO replicas VALUES ('dead', 0, 0, false)")
    await signoff.store.connectivity.confirm()
    request, _ = await standing_card(signoff)
    await signoff.advance(600)
    assert (await signoff.decided(request))["status"] == "approved"


async def test_one_replica_redraws_a_home_whichever_drew_it(signoff, replica):
    other = await replica()
    requests = [await other.ask(f"job{n}") for n in range(2)]
    for _ in range(4):  # Slack gives each of these to either replica
        home = await signoff.ana.open_home()
    await other.call("POST", f"/v1/requests/{requests[0]['id']}/cancel")
    await signoff.sees(home, "Cancelled")
    assert home.text.index("job0") < home.text.index("job1")
    assert home.buttons.count("Approve") == 1
