"""A request sent twice under one key is one request."""

import asyncio
import json

from tests.handlers.api.support import (
    approve,
    assert_problem,
    both_databases,
    ids,
    listed,
    raw,
    send,
    submit,
)

BODY = {"action": "deploy", "args": {"sha": "9f2c", "to": {"zone": 1, "tier": "web"}}}


async def test_a_repeat_gets_the_request_as_it_now_stands(signoff):
    first, again = [await submit(signoff, BODY, "k") for _ in range(2)]
    assert (first.http_status, again.http_status, again) == (201, 200, first)
    approved = await approve(signoff, first)
    await signoff.restart()
    assert await submit(signoff, BODY, "k") == approved
    assert len(signoff.approvals.messages) == 1


async def test_without_a_key_or_from_another_agent_it_is_a_new_request(signoff):
    other = (await signoff.add_key("other"))["key"]
    options = [{}, {}, {"once": "k"}, {"once": "K"}, {"once": "k", "key": other}]
    replies = [await submit(signoff, BODY, **each) for each in options]
    assert len({reply["id"] for reply in replies}) == len(options)


async def test_key_order_spacing_and_spelt_out_defaults_are_not_content(signoff):
    first = await submit(signoff, BODY, "k")
    text = b"""{"args": {"to": {"tier": "w\\u0065b", "zone": 1}, "sha": "9f2c"},
        "kind": "approval", "goal": null, "action": "deploy"}"""
    assert await send(signoff, text, {"Idempotency-Key": "k"}) == first


async def test_other_content_is_a_conflict_and_changes_nothing(signoff):
    body = {"action": "deploy", "args": {"n": 1}}
    first = await submit(signoff, body, "k")
    changes = [{"args": {"n": n}} for n in (2, 1.0, True, "1")]
    changes += [{"context": {"n": 1}}, {"checkpoint": 1}, {"run_id": "a"}]
    for change in [*changes, {"action": "read_x"}, {"goal": "x"}, {"kind": "feedback"}]:
        reply = await submit(signoff, body | change, "k")
        assert_problem(reply, 409, "idempotency_conflict", says="Use a new key")
    assert [page["items"] for page in await listed(signoff)] == [[first]]


async def test_a_resumed_agent_gets_its_first_checkpoint_back(signoff):
    first = await submit(signoff, BODY | {"checkpoint": 1, "run_id": "a"}, "k")
    again = json.dumps(BODY | {"checkpoint": 2, "run_id": "b", "context": {"n": 1}}).encode()
    assert await send(signoff, again, {"Idempotency-Key": "k", "Signoff-Resume": "true"}) == first
    reply = await send(signoff, again, {"Idempotency-Key": "k", "Signoff-Resume": "false"})
    assert_problem(reply, 409, "idempotency_conflict", says="Use a new key")
    reply = await send(signoff, again, {"Idempotency-Key": "k", "Signoff-Resume": "yes"})
    assert_problem(reply, 422, "invalid", "Signoff-Resume", says="`true` or `false`")


@both_databases
async def test_simultaneous_repeats_make_one_request(signoff):
    bodies = [{"action": "deploy", "args": {"n": n % 2}} for n in range(40)]
    replies = await asyncio.gather(*(submit(signoff, body, "k") for body in bodies))
    assert sorted(reply.http_status for reply in replies) == [200] * 19 + [201] + [409] * 20
    assert [*{reply["id"] for reply in replies if "id" in reply}] == ids(*await listed(signoff))


async def test_a_refused_request_does_not_use_its_key_up(signoff):
    refused = await submit(signoff, BODY | {"channel": "#finance"}, "k")
    assert_problem(refused, 422, "invalid", "channel", "agent_may_choose")
    assert (await submit(signoff, BODY, "k")).http_status == 201


async def test_a_key_is_one_header_of_text(signoff):
    for name in ("Idempotency-Key", "Signoff-Claim"):
        for values in ([b""], [b"k" * 1001], [b"\xff"], [b"a", b"b"]):
            headers = [name.encode() + b": " + value for value in values]
            body = b'{"action": "read_file"}'
            status, reply = await raw(signoff, b"POST /v1/requests", *headers, body=body)
            assert (status, reply["field"]) == (422, name)
    assert ids(*await listed(signoff)) == []
    assert (await submit(signoff, BODY, "é" * 1000)).http_status == 201
