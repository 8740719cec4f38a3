"""Both clients, against the real server and the simulator."""

import asyncio
import inspect
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from typing import Literal

import pytest
from pydantic import BaseModel

from agent_client import (
    AlreadyClaimed,
    ApiError,
    AsyncClient,
    Cancelled,
    ClaimRefused,
    Client,
    Expired,
    Failed,
    InvalidRequest,
    NotApproved,
    NotConfigured,
    Rejected,
)
from agent_client.models import digest
from tests.agent_client.support import begin


class InThreads:
    def __getattr__(self, name):
        return lambda *args, **kwargs: asyncio.to_thread(getattr(Client(), name), *args, **kwargs)


@pytest.fixture(params=[AsyncClient, InThreads])
def client(request, workspace):
    return request.param()


def test_the_clients_have_the_same_methods():
    def methods(kind):
        return {n: signature(m) for n, m in vars(kind).items() if not n.startswith("_")}

    def signature(method):
        """Only the async client's `on_question` may be a coroutine function."""
        found = inspect.signature(method)
        parameters = [
            each.replace(annotation=None) if each.name == "on_question" else each
            for each in found.parameters.values()
        ]
        return found.replace(parameters=parameters)

    assert methods(Client) == methods(AsyncClient)


async def test_submit_wait_claim_and_report(workspace, client):
    args = {"sha": "9f2c", "build": 2**63 - 1, "share": 0.1, "name": "Zoë"}
    request = await client.submit("deploy", args, checkpoint={"step": 3})
    assert (request.status, request.digest) == ("pending", digest("deploy", args))
    waiting = begin(client.wait(request.id))
    await workspace.approve("9f2c")
    request = await waiting
    assert (request.status, request.args, request.checkpoint) == ("approved", args, {"step": 3})

    assert (await client.claim(request.id)).claimed_at
    with pytest.raises(AlreadyClaimed):
        await client.claim(request)
    await client.report(request, "failed", "x" * 5000 + "\ud800")
    assert (await client.get(request)).outcome.detail == "x" * 1999 + "…"


@pytest.mark.parametrize("radius", [0, 3, 2.5, 2**53 + 1])
async def test_a_blast_radius_comes_back_unchanged(workspace, radius):
    assert (await workspace.client.submit("lookup", blast_radius=radius)).blast_radius == radius


async def test_a_claim_is_for_the_approved_arguments_and_while_the_approval_lasts(
    workspace, client
):
    request = await client.submit("deploy", {"sha": "9f2c"})
    with pytest.raises(ClaimRefused) as early:
        await client.claim(request)
    await workspace.approve("9f2c")
    request = await client.wait(request)
    with pytest.raises(ClaimRefused) as other:
        await client.claim(request.model_copy(update={"args": {"sha": "evil"}}))
    await workspace.pass_an_hour()
    with pytest.raises(ClaimRefused) as late:
        await client.claim(request)
    codes = [raised.value.code for raised in (early, other, late)]
    assert codes == ["not_approved", "digest_mismatch", "lapsed"]


@pytest.mark.parametrize("timeout", [0, 0.05, timedelta(milliseconds=50)])
async def test_a_wait_that_times_out_returns_the_pending_request(workspace, timeout):
    request = await workspace.client.submit("deploy")
    assert (await workspace.client.wait(request, timeout)).status == "pending"


async def test_list_pages_and_filters(client):
    ids = [(await client.submit("deploy", run_id=f"run {n % 2}&")).id for n in range(5)]
    await client.cancel(ids[0], "No longer needed")
    first = await client.list("pending", limit=3)
    second = await client.list("pending", limit=3, cursor=first.next_cursor)
    assert [request.id for request in first.items + second.items] == ids[:0:-1]
    assert second.next_cursor is None
    assert [request.id for request in (await client.list(run_id="run 1&")).items] == ids[3::-2]


async def test_any_text_is_a_key_and_different_keys_stay_different(workspace):
    keys = ["a b", "a%20b", " a b", "заказ\n17", "k" * 1000, "k" * 1001, "k" * 1002, "\ud800"]
    first = [(await workspace.client.submit("lookup", idempotency_key=key)).id for key in keys]
    again = [(await workspace.client.submit("lookup", idempotency_key=key)).id for key in keys]
    assert first == again
    assert len(set(first)) == len(keys)
    with pytest.raises(ApiError) as conflict:
        await workspace.client.submit("lookup", {"other": 1}, idempotency_key=keys[0])
    assert (conflict.value.status, conflict.value.code) == (409, "idempotency_conflict")


async def test_a_rejection_says_who_why_and_what_instead(workspace, client):
    asking = begin(client.request_approval("deploy", {"sha": "9f2c"}, alternatives=["Wait"]))
    await workspace.reject("9f2c", "It is Friday", "Wait")
    with pytest.raises(Rejected) as no:
        await asking
    assert (no.value.reviewer, no.value.reason) == (workspace.reviewer_name, "It is Friday")
    assert no.value.alternative == "Wait"


async def test_each_other_ending_has_its_own_error(workspace, client):
    with pytest.raises(Rejected, match="by policy: Never") as denied:
        await client.request_approval("drop_table")
    assert denied.value.reviewer is None
    with pytest.raises(Failed, match="nowhere"):
        await client.request_approval("misrouted")

    withdrawn = begin(client.request_approval("deploy", {"sha": "1111"}))
    await workspace.card("1111")
    await client.cancel((await workspace.requests())[-1])
    with pytest.raises(Cancelled):
        await withdrawn

    unanswered = begin(client.request_approval("deploy", {"sha": "2222"}))
    await workspace.card("2222")
    await workspace.pass_an_hour()
    with pytest.raises(Expired):
        await unanswered


async def test_feedback_is_text_with_its_author(workspace, client):
    asking = begin(client.request_feedback("Too blunt?"))
    await workspace.answer("Too blunt?", "A little")
    reply = await asking
    assert (reply.text, reply.reviewer) == ("A little", workspace.reviewer_name)


class Carrier(Enum):
    POST = "post"
    COURIER = "courier"


class Delivery(BaseModel):
    day: date
    carrier: Carrier
    extras: list[Literal["wrap", "card"]]
    fee: Decimal
    boxes: int
    note: str | None = None


async def test_information_is_an_instance_of_the_model(workspace, client):
    asking = begin(client.request_information("How should it go?", Delivery))
    typed = {"day": "2027-02-03", "carrier": "post", "extras": ["card"], "fee": "4.9", "boxes": "2"}
    await workspace.fill_in("How should it go?", **typed)
    assert await asking == Delivery(**typed)


async def test_a_form_that_slack_cannot_draw_is_refused_at_once(client):
    class Nested(BaseModel):
        delivery: Delivery

    with pytest.raises(InvalidRequest, match="delivery"):
        await client.request_information("How?", Nested)


async def test_inform_waits_for_nobody(workspace, client):
    assert (await client.inform("The import is done")).status == "notified"
    await workspace.card("The import is done")


async def test_a_handoff_returns_the_closing_note(workspace, client):
    asking = begin(client.hand_off("They threaten to sue"))
    await workspace.close_case("They threaten to sue", "Settled by phone")
    reply = await asking
    assert (reply.text, reply.reviewer) == ("Settled by phone", workspace.reviewer_name)


async def test_an_unanswered_question_has_no_answer(workspace):
    asking = begin(workspace.client.request_feedback("Anyone?"))
    await workspace.card("Anyone?")
    await workspace.pass_an_hour()
    with pytest.raises(NotApproved):
        await asking


@pytest.mark.parametrize(
    "fields",
    [
        {"risk_score": 2},
        {"blast_radius": -1},
        {"timeout": "1:30"},
        {"gaol": "typo"},
        {"alternatives": "one"},
        {"idempotency_key": ""},
        {"channel": "#elsewhere"},
        {"context": {"when": object()}},
    ],
)
async def test_a_bad_field_is_named(workspace, fields):
    with pytest.raises(InvalidRequest) as invalid:
        await workspace.client.submit("deploy", **fields)
    assert [invalid.value.field] == list(fields)
    assert not await workspace.requests()


def test_a_slip_in_a_call_is_our_own_error():
    client = Client(api_key="key")
    with pytest.raises(InvalidRequest, match='"succeeded" or "failed"'):
        client.report("r1", "ok")
    with pytest.raises(InvalidRequest, match="pydantic model"):
        client.request_information("How?", {"type": "object"})


@pytest.mark.parametrize("request_id", ["missing", "../requests", "a?wait=9#", ".", ".."])
async def test_an_unknown_id_is_not_found(workspace, request_id):
    for call in (workspace.client.get, workspace.client.wait, workspace.client.cancel):
        with pytest.raises(ApiError) as unknown:
            await call(request_id)
        assert unknown.value.code == "not_found"


async def test_a_wrong_key_is_refused_and_never_quoted(workspace):
    client = AsyncClient(api_key="wrong-secret")
    for call in (client.submit, client.wait):
        with pytest.raises(ApiError) as refused:
            await call("deploy")
        assert refused.value.code == "unauthorized"
        assert "SIGNOFF_API_KEY" in str(refused.value)
        assert "wrong-secret" not in f"{refused.value!r} {vars(client)}"


async def test_settings_are_read_as_people_paste_them(workspace):
    client = AsyncClient(f" {workspace.url}/\r\n", f"{workspace.key}\r\n")
    assert (await client.submit("lookup")).status == "approved"


@pytest.mark.parametrize(
    ("url", "key", "remedy"),
    [
        ("http://127.0.0.1:1", " ", "SIGNOFF_API_KEY"),
        ("http://127.0.0.1:1", "a\nb", "copy it again"),
        ("127.0.0.1:1", "key", "SIGNOFF_URL"),
        ("http://127.0.0.1:port", "key", "SIGNOFF_URL"),
        ("http://user:pass@127.0.0.1:1", "key", "SIGNOFF_URL"),
    ],
)
def test_unusable_settings_name_the_remedy(url, key, remedy):
    with pytest.raises(NotConfigured, match=remedy):
        Client(url, key).submit("deploy")
