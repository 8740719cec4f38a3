"""`signoff outbox`."""

import json

import pytest
from standardwebhooks import Webhook

from bot.times import DAY

pytestmark = pytest.mark.usefixtures("one_clock")


async def owed_a_callback(signoff, receiver):
    key, tried = receiver.key["key"], len(receiver.got)
    request = await signoff.ask(key=key, args={"sha": "9f2c"})
    await signoff.call("POST", f"/v1/requests/{request['id']}/cancel", key=key)
    await signoff.eventually(lambda: receiver.got[tried:])
    return request


async def given_up(signoff, receiver):
    request = await owed_a_callback(signoff, receiver)
    await signoff.advance(DAY)
    await signoff.delivered()
    return request


async def test_a_failed_callback_is_listed_and_sent_again(signoff, cli, receiver):
    assert "Nothing has failed" in (await cli("outbox", "failed")).out
    request, other = await given_up(signoff, receiver), await given_up(signoff, receiver)
    failures = (await cli("outbox", "failed", "--json", code=1)).json
    assert [(f["kind"], f["request"], f["why"]) for f in failures] == [
        ("callback", each["id"], "HTTP 500") for each in (request, other)
    ]
    await cli("outbox", "resend", code=2)
    assert "req_0" in (await cli("outbox", "resend", request["id"], "req_0", code=1)).err

    tried = len(receiver.got)
    await cli("outbox", "resend", request["id"])
    await signoff.eventually(lambda: receiver.got[tried:])  # one more failure does not end it
    receiver.status = 200
    await signoff.delivered()
    body, headers, status = receiver.got[-1]
    sent = Webhook(receiver.key["callback_secret"]).verify(body, headers)
    assert (status, sent["data"]["id"]) == (200, request["id"])
    assert headers["webhook-id"] == receiver.got[0][1]["webhook-id"]

    assert [f["request"] for f in (await cli("outbox", "drop", "--all", "--json")).json] == [
        other["id"]
    ]
    await cli("outbox", "failed")


async def test_an_erased_request_cannot_be_sent_again(signoff, cli, receiver):
    request = await given_up(signoff, receiver)
    assert "Erased 1 " in (await cli("prune", "--older-than", "1h")).out
    await cli("outbox", "resend", request["id"], code=1)


async def test_nobody_is_paged_again_for_what_has_ended(signoff, cli, receiver, monkeypatch):
    monkeypatch.delenv("ON_CALL", raising=False)
    receiver.status, signoff.overrides["pagerduty_url"] = 202, receiver.url
    await signoff.restart()
    await signoff.use_policy(
        "default_route: r\nroutes: {r: {reviewers: [ana@example.com], page: ON_CALL}}"
    )
    waiting, ended = await signoff.ask(), await signoff.ask()
    await signoff.call("POST", f"/v1/requests/{ended['id']}/cancel")
    await signoff.delivered()
    assert "ON_CALL is not set" in (await cli("outbox", "failed", code=1)).out

    monkeypatch.setenv("ON_CALL", "a1" * 16)
    await cli("outbox", "resend", "--agent", "shop")
    await signoff.delivered()
    events = [json.loads(body) for body, _, _ in receiver.got]
    assert [e["dedup_key"] for e in events if e["event_action"] == "trigger"] == [waiting["id"]]
