"""Callbacks are signed, retried, and go only where the key's owner said."""

import base64
import hmac
import json

import pytest
from standardwebhooks import Webhook

from bot.core.change import Refusal
from bot.registry import callback_urls, keys
from bot.request_store.store import open_store
from bot.services.admin import AdminService
from tests.handlers.api.support import act, assert_problem, ids, listed, submit


@pytest.fixture
async def secret(signoff, listener):
    key = await signoff.add_key("shop", f"{listener.url}/hooks")
    signoff.key = key["key"]
    return base64.b64decode(key["callback_secret"].removeprefix("whsec_"))


async def settle(signoff, **fields):
    return await act(signoff, await signoff.ask(**fields), "cancel")


async def test_a_callback_is_the_answer_signed_as_standard_webhooks(signoff, listener, secret):
    answer = await settle(signoff, checkpoint={"text": "é\0😀", "id": 2**63 - 1})
    await signoff.delivered()
    ((path, headers, body),) = listener.calls
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    signature = base64.b64encode(hmac.digest(secret, signed, "sha256")).decode()
    assert (path, headers["webhook-signature"]) == ("/hooks", f"v1,{signature}")
    assert json.loads(body) == {
        "type": "request.resolved",
        "timestamp": answer["resolved_at"],
        "data": answer,
    }
    assert "Authorization" not in headers


@pytest.mark.parametrize("status", [500, 404, 302, 307])
async def test_anything_but_2xx_is_sent_again_to_the_same_place(signoff, listener, secret, status):
    listener.statuses = [status]
    await settle(signoff)
    await signoff.delivered()
    assert [path for path, _, _ in listener.calls] == ["/hooks", "/hooks"]
    assert len({headers["webhook-id"] for _, headers, _ in listener.calls}) == 1


async def test_what_was_settled_in_its_own_response_gets_none(signoff, listener, secret):
    await settle(signoff, action="read_file")
    await signoff.ask("drop_table")
    await signoff.ask(kind="inform")
    await signoff.delivered()
    assert listener.calls == []


async def test_a_request_may_name_a_url_under_the_registered_one(signoff, listener, secret):
    paths = ["/hooks", "/hooks/", "/hooks/run/7?step=2", "/hooks/a%20b"]
    for path in paths:
        await settle(signoff, callback_url=listener.url + path)
    await signoff.delivered()
    assert sorted(path for path, _, _ in listener.calls) == sorted(paths)


async def test_any_other_url_is_refused_at_once(signoff, listener, secret):
    for path in (
        *("", "/", "/hook", "/hooks-2", "/hooksx/a", "/HOOKS", "//hooks", "/x/../hooks"),
        *("/hooks/..", "/hooks/../admin", "/hooks/%2e%2E/admin", "/hooks/.%2e/admin"),
        *("/hooks/%252e%252e/admin", "/hooks/..;/admin", "/hooks/a%2f..%2f..%2fadmin"),
        *("/hooks\\..\\admin", "/hooks/%5c../admin", "/hooks/.\t./admin", "/hooks/\r\nX: y"),
        *("/hooks/\0", "/hooks/．．/admin", "/hooks/a b", "?/hooks", "#/hooks"),
    ):
        reply = await submit(signoff, {"action": "deploy", "callback_url": listener.url + path})
        assert_problem(reply, 422, "invalid", "callback_url", "under its path")
    assert (ids(*await listed(signoff)), listener.calls) == ([], [])


async def test_a_key_without_a_callback_takes_none(signoff, listener):
    reply = await submit(signoff, {"action": "deploy", "callback_url": listener.url})
    assert_problem(reply, 422, "invalid", "callback_url", "--callback")


@pytest.mark.parametrize(
    "url",
    [
        "http://agent.example/hooks",
        "https://agent.example:8443/hooks",
        "https://agent.example:0/hooks",
        "https://agent.example:99999/hooks",
        "https://agent.example.other.example/hooks",
        "https://sub.agent.example/hooks",
        "https://agent.example@other.example/hooks",
        "https://user@agent.example/hooks",
        "https://other.example\\@agent.example/hooks",
        "https://other.example#@agent.example/hooks",
        "https://аgent.example/hooks",
        "https://[agent.example/hooks",
        "ftp://agent.example:443/hooks",
        "//agent.example/hooks",
        "/hooks",
        "",
    ],
)
def test_another_origin_is_refused(url):
    """With no server running, so that a fault in the rule could reach nobody."""
    key, _ = keys.new_key("shop", "https://agent.example/hooks", 0)
    assert callback_urls.callback_for(key, "https://Agent.example:443/hooks/1")
    with pytest.raises(Refusal, match="origin"):
        callback_urls.callback_for(key, url)


@pytest.mark.parametrize(("heir", "path"), [("/hooks", "/hooks/7"), ("/new", "/new")])
async def test_a_revoked_keys_callback_goes_to_the_live_key(signoff, listener, heir, path):
    old = await signoff.add_key("billing", f"{listener.url}/hooks")
    request = await signoff.ask(key=old["key"], callback_url=f"{listener.url}/hooks/7")
    new = await signoff.add_key("billing", listener.url + heir)
    await signoff.add_key("billing")
    await signoff.add_key("other", f"{listener.url}/other")
    admin = AdminService(signoff.store)
    await admin.revoke_keys(old["id"])
    await admin.cancel(request["id"], "Over")
    await signoff.delivered()
    ((arrived_at, headers, body),) = listener.calls
    assert arrived_at == path
    assert (
        Webhook(new["callback_secret"]).verify(body, dict(headers))["data"]["id"] == request["id"]
    )


async def test_without_a_live_key_a_callback_goes_nowhere(signoff, listener):
    old = await signoff.add_key("billing", listener.url)
    request = await signoff.ask(key=old["key"])
    async with open_store(signoff.database_url) as elsewhere:
        await AdminService(elsewhere).revoke_keys("billing")
        await AdminService(elsewhere).cancel(request["id"], "Over")
    await signoff.delivered()
    assert listener.calls == []
    ((failure,),) = await signoff.sql("SELECT failure FROM outbox")
    assert "revoked" in failure
