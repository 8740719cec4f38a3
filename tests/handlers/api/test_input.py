"""What an agent sends comes back exactly, or is refused by field and with a remedy."""

import asyncio
import codecs
import json

from tests.handlers.api.support import (
    act,
    assert_problem,
    both_databases,
    claim,
    ids,
    listed,
    raw,
    send,
    submit,
)

ODD = "a\0b\\u0000 é😀\u2028\uffff'%_"
NUMBERS = [2**63 - 1, -(2**63), 2**64 - 1, 2**53 + 1, 1 - 10**100, 0.1, 1.0, -0.0, 5e-324, 1e308]
NOT_JSON = [
    *(b"{", b'{"action": "a",}', b"{'action': 'a'}", b'{"action": "a"} x', b"action=a", b" "),
    *(b'{"action": "a\0"}', b'{"action": "\xff"}', b'{"action": "\xed\xa0\x80"}'),
    *('{"action": "a"}'.encode(each) for each in ("utf-16", "utf-16-le", "utf-32")),
]
UNFIT = {
    **dict.fromkeys(("NaN", "Infinity", "-Infinity"), "NaN or an infinite"),
    **dict.fromkeys(("1e400", "1e-400", "1e" + "9" * 30, "1e-9999999"), "exactly"),
    **dict.fromkeys(("9" * 101, "-" + "9" * 5000, "0." + "3" * 100_000), "exactly"),
    **dict.fromkeys(("0.1234567890123456789", "9007199254740993.0"), "exactly"),
    **dict.fromkeys((r'"\ud800"', r'"\udc00\ud800"', r'{"\udfff": 1}'), "surrogate"),
    '{"amount": 1, "\\u0061mount": 9000}': "`amount` twice",
    r'{"\ud800": 1, "\ud800": 2}': "twice",
}
WRONG = [
    ({"action": ""}, "at least 1 character"),
    ({"action": 7}, "string"),
    ({"kind": "Approval"}, "'approval'"),
    ({"args": [1]}, "JSON object"),
    ({"risk_score": 1.5}, "less than or equal to 1"),
    ({"risk_score": "0.5"}, "number"),
    ({"confidence": True}, "number"),
    ({"blast_radius": -1}, "greater than or equal to 0"),
    ({"timeout": "1:30"}, "unit"),
    ({"timeout": 0}, "above zero"),
    ({"timeout": []}, "number, or should be a valid string"),
    ({"evidence": 3}, "string, or should be a valid list"),
    ({"alternatives": ["a", 2]}, "item 1 should be a valid string"),
    ({"reviewers": ["a", 2]}, "item 1 should be a valid string"),
    ({"reviewers": []}, "at least 1 item"),
    ({"reviewers": "lee@example.com"}, "agent_may_choose"),
    ({"channel": "#finance"}, "agent_may_choose"),
    ({"requested_by": "nobody@example.com"}, "requested_by"),
    ({"Risk-Score": 1}, "Did you mean `risk_score`?"),
    ({"json_schema": {}}, "Did you mean `schema`?"),
    ({"customer": 1}, "move it into `context`"),
]


def with_field(field, text):
    return b'{"action": "read_file", "%b": %b}' % (field.encode(), text.encode())


def same(first, second):
    """Equal, and with 1 apart from 1.0 and 0.0 from -0.0."""
    return json.dumps(first) == json.dumps(second)


async def test_what_is_not_json_is_a_400(signoff):
    for body in NOT_JSON:
        assert_problem(await send(signoff, body), 400, "bad_json", says="Send")
    for body in (b"[]", b"null", b'"a"', b"NaN", b"1e400"):
        assert_problem(await send(signoff, body), 422, "invalid", says="JSON object")
    for body in (b"", b"{}"):
        assert_problem(await send(signoff, body), 422, "invalid", "action", "required")


async def test_a_bom_line_ends_and_the_content_type_make_no_difference(signoff):
    body = codecs.BOM_UTF8 + '{\r\n\t"action": "read_é"\r\n}\r\n'.encode()
    for kind in ("application/x-www-form-urlencoded", "text/plain; charset=latin-1"):
        assert (await send(signoff, body, {"Content-Type": kind}))["action"] == "read_é"


async def test_a_value_that_would_change_is_refused_wherever_it_stands(signoff):
    for value, says in UNFIT.items():
        for field, shape in (("args", '{"a": [%s]}'), ("checkpoint", "%s"), ("risk_score", "%s")):
            reply = await send(signoff, with_field(field, shape % value))
            assert_problem(reply, 422, "invalid", field, says)
    assert_problem(await send(signoff, with_field("action", '"x"')), 422, "invalid", "action")
    assert_problem(await send(signoff, with_field(r"\ud800", "1")), 422, "invalid", "?")
    assert ids(*await listed(signoff)) == []


async def test_a_double_may_be_spelt_as_any_language_prints_it(signoff):
    text = "[1.10, 1E2, 1.0E-3, 0.10000000000000001, 0.100000000000000005551, 0e0, 0.000, 1e23]"
    assert same(
        (await send(signoff, with_field("checkpoint", text)))["checkpoint"], json.loads(text)
    )


async def test_a_wrong_field_is_named_with_its_remedy(signoff):
    for fields, says in WRONG:
        reply = await submit(signoff, {"action": "deploy"} | fields)
        assert_problem(reply, 422, "invalid", *fields, says)
    request = await signoff.ask("read_file")
    assert_problem(await act(signoff, request, "claim"), 422, "invalid", "digest", "required")
    reply = await act(signoff, request, "outcome", {"status": "ok"})
    assert_problem(reply, 422, "invalid", "status", "'succeeded' or 'failed'")


async def test_a_wrong_query_is_named_with_its_remedy(signoff):
    one = f"/{(await signoff.ask())['id']}"
    for tail, field, says in (
        ("?status=open", "status", "'pending'"),
        ("?status=pending&status=failed", "status", "once"),
        ("?statsu=pending", "statsu", "Did you mean `status`?"),
        ("?limit=0", "limit", "1"),
        ("?cursor=x", "cursor", "next_cursor"),
        ("?cursor=" + "9" * 19, "cursor", "next_cursor"),
        ("?run_id=%ff", "run_id", "UTF-8"),
        ("?run_id=", "run_id", "at least 1"),
        ("?%ff=1", "?", "no such field"),
        (f"{one}?wait=30s", "wait", "number"),
        (f"{one}?wait=nan", "wait", "finite"),
        (f"{one}?wait=-1", "wait", "0"),
    ):
        status, reply = await raw(signoff, f"GET /v1/requests{tail}".encode())
        assert (status, reply["field"]) == (422, field)
        assert says in reply["detail"]
    assert (await raw(signoff, b"GET /v1/requests?run_id=\xff"))[0] in (400, 422)


async def test_an_unknown_path_or_method_is_a_problem_too(signoff):
    assert_problem(await signoff.call("GET", "/v2"), 404, "no_such_call", says="/openapi.json")
    reply = await signoff.call("DELETE", "/v1/requests")
    assert_problem(reply, 405, "method_not_allowed", says="GET or POST")
    assert reply.headers["Allow"] == "GET,HEAD,POST"


@both_databases
async def test_nul_and_large_integers_come_back_unchanged_from_every_field(signoff):
    value = {ODD: [ODD, *NUMBERS]}
    body = {
        **dict.fromkeys(("action", "question", "goal", "risk", "consequence", "rollback"), ODD),
        **dict.fromkeys(("args", "context", "checkpoint"), value),
        "evidence": [ODD, value],
        "alternatives": [ODD],
        "run_id": ODD,
        "blast_radius": 2**63 - 1,
        "schema": {"description": ODD, "properties": {ODD: {"maxItems": 2**63 - 1}}},
    }
    request = await submit(signoff, body)
    await signoff.card(request)
    await act(signoff, request, "cancel", {"reason": ODD})
    ran = await claim(signoff, await signoff.ask(f"read_{ODD}", args=value))
    await act(signoff, ran, "outcome", {"status": "failed", "detail": ODD})
    await signoff.restart()
    ((found,),) = [page["items"] for page in await listed(signoff, run_id=ODD)]
    for stored in (request, found, await signoff.get(request)):
        assert same({name: stored[name] for name in body}, body)
    assert (found["reason"], (await signoff.get(ran))["outcome"]["detail"]) == (ODD, ODD)
    assert ids(*await listed(signoff, run_id="a")) == []
    await signoff.delivered()
    assert await signoff.sql("SELECT kind, failure FROM outbox") == []


@both_databases
async def test_nul_in_a_name_of_something_names_nothing(signoff):
    await signoff.use_policy("""
        routes: {open: {channel: "#approvals", reviewers: anyone, agent_may_choose: true}}
        default_route: open
    """)
    for field, value in (
        ("channel", "#fin\0ance"),
        ("reviewers", "lee\0@example.com"),
        ("reviewers", "@te\0am"),
        ("reviewers", "role:\0"),
        ("requested_by", "lee\0@example.com"),
        ("timeout", "1\0s"),
    ):
        assert_problem(await submit(signoff, {"action": "a", field: value}), 422, "invalid", field)
    for verb, tail in (("GET", ""), ("GET", "?wait=1"), ("POST", "/cancel")):
        for name in ("req_%00", "req_%ff", "req_%ed%a0%80"):
            assert (await raw(signoff, f"{verb} /v1/requests/{name}{tail}".encode()))[0] == 404
    reply = await signoff.call("POST", "/v1/wait", {"ids": [ODD]})
    assert reply == {"items": [], "unknown": [ODD]}
    assert (await raw(signoff, b"GET /v1/requests?cursor=" + b"9" * 18))[0] == 200
    # HTTP itself forbids it in a header.
    assert (await raw(signoff, b"POST /v1/requests", b"Idempotency-Key: a\0b"))[0] == 400


@both_databases
async def test_bad_calls_do_no_harm_to_the_good_ones_beside_them(signoff):
    bad = [*NOT_JSON, *(with_field("checkpoint", value) for value in UNFIT)]
    bad += [json.dumps({"action": "deploy"} | fields).encode() for fields, _ in WRONG]
    good = with_field("checkpoint", json.dumps(ODD))
    replies = await asyncio.gather(*(send(signoff, b) for each in bad for b in (good, each)))
    assert {reply.http_status for reply in replies[1::2]} == {400, 422}
    assert sorted(ids(*await listed(signoff))) == sorted(reply["id"] for reply in replies[::2])


async def test_policy_reads_a_whole_blast_radius_like_any_other(signoff):
    await signoff.use_policy("rules: [{action: a, when: blast_radius * 0.5 < 4, then: allow}]")
    for radius in (7, 7.0):
        request = await signoff.ask("a", blast_radius=radius)
        assert request["status"] == "approved", request["reason"]
        assert request["blast_radius"] == radius
