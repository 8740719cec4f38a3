"""A key opens its own agent's requests, and nothing else."""

from functools import partial

from bot.registry import keys
from bot.request_store.store import open_store
from tests.handlers.api.support import act, assert_problem, claim, held, ids, listed, submit


def every_call(request):
    path = f"/v1/requests/{request['id']}"
    return [
        ("GET", path, None),
        ("GET", f"{path}?wait=60", None),
        ("POST", f"{path}/cancel", None),
        ("POST", f"{path}/claim", {"digest": request["digest"]}),
        ("POST", f"{path}/outcome", {"status": "failed"}),
        ("POST", "/v1/wait", {"ids": [request["id"]]}),
        ("POST", "/v1/requests", {"action": "read_file"}),
        ("GET", "/v1/requests", None),
    ]


async def revoke(signoff, name):
    """As the command line does it: from another connection, unknown to the server."""
    async with open_store(signoff.database_url) as store:
        await store.write(partial(keys.revoke_keys, now=1.0, name=name))


async def test_every_call_needs_a_key(signoff):
    request = await signoff.ask("read_file")
    for method, path, body in every_call(request):
        for value in ("", "Bearer", "Bearer é", f"Basic {signoff.key}", f"Bearer {signoff.key}x"):
            reply = await signoff.call(method, path, body, headers={"Authorization": value})
            assert_problem(reply, 401, "unauthorized", says="signoff keys create")
            assert reply.headers["WWW-Authenticate"] == "Bearer"


async def test_the_scheme_is_read_in_any_case(signoff):
    headers = {"Authorization": f"bearer  {signoff.key}"}
    assert (await signoff.call("GET", "/v1/requests", headers=headers)).http_status == 200


async def test_another_agents_request_looks_like_none_at_all(signoff):
    other = (await signoff.add_key("other"))["key"]
    for action in ("read_file", "deploy"):
        request = await signoff.ask(action, run_id="run")
        for method, path, body in every_call(request)[:5]:
            theirs = await signoff.call(method, path, body, other)
            assert_problem(theirs, 404, "not_found", "id")
            assert theirs == await signoff.call(method, path.replace("req_", "req_0"), body, other)
        waited = await signoff.call("POST", "/v1/wait", {"ids": [request["id"]]}, other)
        assert waited == {"items": [], "unknown": [request["id"]]}
        assert await signoff.get(request) == request
    for query in ({}, {"status": "pending"}, {"run_id": "run"}):
        assert ids(*await listed(signoff, other, **query)) == []


async def test_the_agent_comes_from_the_key_alone(signoff):
    assert (await signoff.ask())["agent"] == "shop"
    assert_problem(await submit(signoff, {"action": "a", "agent": "b"}), 422, "invalid", "agent")


async def test_a_revoked_key_is_refused_at_once_and_its_successor_carries_on(signoff):
    old = await signoff.add_key("shop")
    request = await signoff.ask("read_file", key=old["key"])
    for method, path, body in every_call(request):
        key = await signoff.add_key("shop")
        await revoke(signoff, key["id"])
        assert_problem(await signoff.call(method, path, body, key["key"]), 401, "unauthorized")
    await revoke(signoff, old["id"])
    assert (await claim(signoff, request)).http_status == 200


async def test_a_key_revoked_during_a_wait_learns_nothing(signoff):
    request, key = await signoff.ask(), await signoff.add_key("shop")
    path = f"/v1/requests/{request['id']}?wait=60"
    waiting = await held(signoff, request, signoff.call("GET", path, key=key["key"]))
    await revoke(signoff, key["id"])
    await act(signoff, request, "cancel")
    assert_problem(await waiting, 401, "unauthorized")


async def test_probes_need_no_key(signoff):
    for path in ("/healthz", "/readyz", "/metrics", "/openapi.json"):
        async with signoff.http.get(signoff.url + path) as response:
            assert response.status == 200
