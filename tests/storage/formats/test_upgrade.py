"""0.1.0 is killed in the middle of its work, and today's server carries on from its database."""

import asyncio
import json
import re
from contextlib import ExitStack

import pytest

from bot.errors import StorageError
from bot.request_store.store import open_database

on_both = pytest.mark.parametrize("database", ["sqlite", "postgresql"])

FORMAT_1_JOBS = {"seat", "card", "refresh", "redraw", "look", "nudge", "tell"}
FORMAT_1_JOBS |= {"callback", "page", "unpage", "audit_head"}


async def refund(signoff, **fields):
    """A request that two must approve, and its card."""
    request = await signoff.ask("refund", args={"amount": 850}, **fields)
    return request, await signoff.card(request, signoff.finance)


async def approve(signoff, person, card):
    result = await signoff.fill(person, card, "Approve", {"Reason": "Checked"})
    assert not result.errors


async def claim(signoff, request, key=None):
    body = {"digest": (await signoff.get(request, key))["digest"]}
    return (
        await signoff.call("POST", f"/v1/requests/{request['id']}/claim", body, key)
    ).http_status


async def head_of(signoff):
    return (await signoff.command("audit", "verify"))["head"]


async def assert_sound(signoff, kept_head):
    await signoff.delivered()
    assert await signoff.sql("SELECT kind, failure FROM outbox") == []
    assert (await signoff.command("audit", "verify", "--head", kept_head))["ok"]


def holds(now, before):
    """Whether an answer says all that an earlier one said. It may have gained fields."""
    if isinstance(before, dict):
        return all(holds(now[name], value) for name, value in before.items())
    if isinstance(before, list):
        return len(now) == len(before) and all(map(holds, now, before))
    return now == before


@on_both
async def test_nothing_migrates_the_database_under_the_old_server(signoff):
    request = await signoff.ask()
    card = await signoff.card(request)
    with pytest.raises(StorageError, match="Stop every server first"):
        async with open_database(signoff.database_url):
            pass
    assert await signoff.sql("SELECT version_num FROM alembic_version") == [("1",)]
    await signoff.ana.click(card, "Approve")
    await signoff.sees(card, "Approved")


@on_both
async def test_pending_requests_go_on(signoff):
    half, half_card = await refund(signoff, goal="Ein Lämpchen 💡", checkpoint={"step": 9})
    await approve(signoff, signoff.ana, half_card)
    edited, edited_card = await refund(signoff)
    await signoff.fill(signoff.ana, edited_card, "Edit", {"amount": "700", "Reason": "Less"})
    handed, handed_card = await refund(signoff)
    hand_over = {"What to do": "Hand my seat to a delegate", "Colleague": signoff.sam}
    await signoff.fill(signoff.ana, handed_card, "Forward", hand_over)
    silent, _ = await refund(signoff)
    taken = await signoff.ask("ticket", kind="handoff")
    await signoff.cy.click(await signoff.card(taken), "Take over")
    unused, used = await signoff.ask("read_file"), await signoff.ask("read_file")
    assert await claim(signoff, used) == 200
    replay = ("POST", "/v1/requests", {"action": "deploy"}, None, {"Idempotency-Key": "once"})
    keyed = await signoff.call(*replay)
    await signoff.delivered()
    everything = (half, edited, handed, silent, taken, unused, used, keyed)
    before = [await signoff.get(request) for request in everything]
    half_card, head, posted = (
        half_card.copy(),
        await head_of(signoff),
        len(signoff.finance.messages),
    )

    await signoff.upgrade()

    for answer in before:
        assert holds(await signoff.get(answer), answer)
    await signoff.delivered()
    assert len(signoff.finance.messages) == posted
    assert (await signoff.call(*replay))["id"] == keyed["id"]
    assert [await claim(signoff, each) for each in (unused, used)] == [200, 409]
    await approve(signoff, signoff.ben, half_card)
    await approve(signoff, signoff.ben, edited_card)
    await approve(signoff, signoff.sam, handed_card)
    assert await signoff.status(handed) == "pending"
    await approve(signoff, signoff.ben, handed_card)
    assert [await claim(signoff, each) for each in (half, edited, handed)] == [200] * 3
    assert (await signoff.get(edited))["args"] == {"amount": 700}
    await signoff.sees(edited_card, "Approved with edits")
    await signoff.fill(signoff.cy, await signoff.card(taken), "Close", {"Note": "Called them"})
    assert await signoff.status(taken) == "answered"
    await signoff.advance(1800)
    await signoff.lee.click(await signoff.card(silent, signoff.lee), "Approve")
    assert await signoff.status(silent) == "approved"
    assert len((await signoff.command("requests", "show", half["id"]))["votes"]) == 2
    await assert_sound(signoff, head)


@on_both
async def test_unsent_jobs_of_every_kind_are_sent(install):
    signoff, slack = install, install.slack
    slack.fail("chat.postMessage", status=503, when=lambda it: it["channel"] == signoff.audit.id)
    await signoff.start_released()
    reminded, reminded_card = await refund(signoff)
    clicked, withdrawn, ended = [await signoff.ask(name) for name in ("a", "b", "failover")]
    unanswered = await signoff.ask(timeout="5m", requested_by=signoff.cy.email)
    silent = await signoff.ask("tidy")
    cards = [await signoff.card(each) for each in (clicked, withdrawn, ended, silent)]

    async def unsent_are(kinds):
        return {kind for (kind,) in await signoff.sql("SELECT kind FROM outbox")} == kinds

    await signoff.eventually(lambda: unsent_are({"audit_head"}))
    signoff.receiver.away = True
    slack.fail("chat.*", status=503)
    slack.fail("response_url", status=503, hold=True)
    await signoff.ana.click(cards[0], "Approve")
    for each in (withdrawn, ended):
        await signoff.call("POST", f"/v1/requests/{each['id']}/cancel")
    paged = await signoff.ask("failover")
    slack.fail("users.*", status=503)
    slack.fail("conversations.*", status=503)
    await signoff.advance(600)
    unresolved = await signoff.ask("refund", args={"amount": 900})
    await signoff.eventually(lambda: unsent_are(FORMAT_1_JOBS))
    head = await head_of(signoff)

    await signoff.upgrade()

    await assert_sound(signoff, head)
    assert "Approved" in cards[0].text
    assert "withdrawn" in cards[1].text
    assert "Approve" in (await signoff.card(paged)).buttons
    assert "Approve" in (await signoff.card(unresolved, signoff.finance)).buttons
    assert [reply.pinged for reply in reminded_card.replies] == [{signoff.ana.id, signoff.ben.id}]
    assert await signoff.status(reminded) == "pending"
    assert [unanswered["id"] in dm.text for dm in signoff.cy.dms] == [True]
    assert await signoff.status(silent) == "expired"  # a click may have been lost in the restart
    pages = {(each["dedup_key"], each["event_action"]) for each in signoff.receiver.pages}
    assert pages == {(ended["id"], "trigger"), (ended["id"], "resolve"), (paged["id"], "trigger")}
    called = {json.loads(body)["data"]["id"] for body, _ in signoff.receiver.callbacks}
    assert called == {each["id"] for each in (clicked, withdrawn, ended, unanswered, silent)}
    await assert_sound(signoff, re.search(r"\d+:[0-9a-f]{64}", signoff.audit.messages[0].text)[0])


async def test_a_new_policy_brings_cards_to_those_alone_who_lack_one(signoff):
    request, _ = await refund(signoff)
    await signoff.advance(1800)
    await signoff.delivered()
    await signoff.kill_released()
    policy = signoff.policy_path.read_text()
    signoff.policy_path.write_text(
        policy.replace("reviewers: [lee@", "reviewers: [cy@example.com, lee@")
    )

    await signoff.start()

    card = await signoff.card(request, signoff.cy)
    await signoff.delivered()
    assert (len(signoff.cy.dms), len(signoff.lee.dms)) == (1, 1)
    await signoff.cy.click(card, "Approve")
    assert await signoff.status(request) == "approved"


@on_both
async def test_keys_pauses_and_absences_hold(signoff):
    paused = (await signoff.command("keys", "create", "paused"))["key"]
    revoked = (await signoff.command("keys", "create", "revoked"))["key"]
    await signoff.command("keys", "revoke", "revoked")

    async def knows_the_key():
        return (await signoff.call("GET", "/v1/requests", key=paused)).http_status == 200

    await signoff.eventually(knows_the_key)
    unused, waiting = await signoff.ask("read_file", paused), await signoff.ask(key=paused)
    await signoff.lee.command("/signoff", "pause paused")
    await signoff.ana.command("/signoff", "away @sam until tomorrow")
    await signoff.delivered()
    head = await head_of(signoff)

    await signoff.upgrade()

    assert (await signoff.call("GET", "/v1/requests", key=revoked)).http_status == 401
    assert (await signoff.ask("read_file", paused))["status"] == "rejected"
    assert await claim(signoff, unused, paused) == 409
    assert (await signoff.decided(waiting, paused))["status"] == "cancelled"
    await signoff.lee.command("/signoff", "resume paused")
    assert await claim(signoff, unused, paused) == 409
    assert (await signoff.ask("read_file", paused))["status"] == "approved"
    assert (await refund(signoff))[1].pinged == {signoff.sam.id, signoff.ben.id}
    await signoff.ana.command("/signoff", "back")
    assert (await refund(signoff))[1].pinged == {signoff.ana.id, signoff.ben.id}
    await assert_sound(signoff, head)


async def test_an_approval_that_lapsed_under_the_old_server_says_so(signoff):
    request = await signoff.ask()
    card = await signoff.card(request)
    await signoff.ana.click(card, "Approve")
    await signoff.delivered()
    await signoff.advance(30 * 24 * 3600)
    await signoff.upgrade()
    await signoff.slack.until(lambda: "never used" in card.text.lower())
    assert (await signoff.get(request))["claimable"] is False


@on_both
async def test_a_batch_message_takes_clicks(signoff):
    slow = signoff.slack.fail("chat.postMessage", hold=True)
    await signoff.ask()  # its card holds the channel, so that all the rest form one batch
    await signoff.eventually(lambda: slow.hits)
    asks = (signoff.ask("restock", args={"item": f"sku-{n:02}"}) for n in range(15))
    requests = await asyncio.gather(*asks)
    slow.clear()
    await signoff.delivered()
    [batch] = [each for each in signoff.approvals.messages if "Decide together" in each.buttons]
    old, head = batch.copy(), await head_of(signoff)
    items = re.findall(r"sku-(\d+)", batch.text)
    rows = [requests[int(item)] for item in items]
    await signoff.ben.click(old, "Decide together")
    await signoff.ben.sees_modal()

    await signoff.upgrade()

    await signoff.ana.click(old, "Open", near=f"sku-{items[-1]}")
    await signoff.ana.click(await signoff.ana.sees_modal(), "Reject")
    await signoff.ana.sees_modal("Reason")
    await signoff.ana.submit({"Reason": "No"})
    await signoff.sees(batch, "Rejected: restock")
    await signoff.cy.click(old, "Decide together")
    assert "All the rest" in (await signoff.cy.sees_modal()).inputs
    choices = {"Decision 1": "Reject", "All the rest": "Approve", "Reason": "Fraud"}
    assert not (await signoff.ben.submit(choices)).errors
    first, *middle, last = [await signoff.get(each) for each in rows]
    assert (first["status"], first["reason"], last["reason"]) == ("rejected", "Fraud", "No")
    assert {(each["status"], each["reason"]) for each in middle} == {("approved", None)}
    await assert_sound(signoff, head)


async def test_open_modals_can_be_submitted(signoff):
    schema = {"type": "object", "properties": {"n": {"type": "integer", "title": "Seats"}}}
    stories = [  # the request's fields, the button, the entries, and the result
        ({}, "Reject", {"Reason": "No"}, {"status": "rejected", "reason": "No"}),
        ({"args": {"n": 1, "to": "x"}}, "Edit", {"n": "2"}, {"args": {"n": 2, "to": "x"}}),
        ({"kind": "feedback", "question": "Well?"}, "Answer", {"Answer": "Yes"}, {"answer": "Yes"}),
        ({"kind": "information", "schema": schema}, "Answer", {"Seats": "3"}, {"answer": {"n": 3}}),
        ({"args": {"sql": "SELECT 1;\n" * 400}}, "Approve", {}, {"status": "approved"}),
    ]
    opened = []
    for person, (fields, button, entries, result) in zip(signoff.people, stories, strict=True):
        request = await signoff.ask(**fields)
        card = await signoff.card(request)
        await person.click(
            card, next(each for each in card.buttons if button.lower() in each.lower())
        )
        opened.append((person, await person.sees_modal(), entries, request, result))
    forwarded, card = await refund(signoff)
    await signoff.ana.click(card, "Forward")
    forward = await signoff.ana.sees_modal("Forward")

    await signoff.upgrade()

    hand_over = {"What to do": "Hand my seat to a delegate", "Colleague": signoff.sam}
    assert not (await signoff.ana.submit(hand_over, modal=forward)).errors
    await signoff.card(forwarded, signoff.sam)
    for person, modal, entries, request, result in opened:
        assert not (await person.submit(entries, modal=modal)).errors
        assert holds(await signoff.decided(request), result)


async def test_every_old_surface_takes_a_click(signoff):
    at_home, shown, masked = [
        await signoff.ask(action, args=args)
        for action, args in [("restart", {}), ("deploy", {}), ("mail", {"to": "all@example.com"})]
    ]
    await signoff.delivered()
    home = (await signoff.ana.open_home()).copy()
    reply = (await signoff.ben.command("/signoff", f"show {shown['id']}")).copy()
    card = (await signoff.card(masked)).copy()

    await signoff.upgrade()

    await signoff.ana.click(home, "Approve", near="restart")
    await signoff.ben.click(reply, "Approve")
    assert [await signoff.status(each) for each in (at_home, shown)] == ["approved"] * 2
    for button in ("Details", "Edit", "Reject", "Forward"):
        await signoff.cy.click(card, button)
        await signoff.cy.sees_modal()
    await signoff.cy.click(card, "Approve")  # the old card hid the address, so it must be read
    await signoff.cy.sees_modal("all@example.com")
    assert await signoff.status(masked) == "pending"


@on_both
async def test_a_backup_restores(signoff, database, request):
    half, card = await refund(signoff)
    await approve(signoff, signoff.ana, card)
    unused = await signoff.ask("read_file")
    await signoff.delivered()
    signoff.slack.fail("chat.postMessage", status=503)
    unposted = await signoff.ask()
    backup = signoff.folder / "backup.db"
    head = (await signoff.command("backup", backup))["head"]
    await signoff.kill_released()
    kept = backup.read_bytes()

    with ExitStack() as stack:
        signoff.database_url = f"sqlite:///{signoff.folder / 'restored.db'}"
        if database == "postgresql":
            cluster = request.getfixturevalue("postgresql")
            signoff.database_url = stack.enter_context(cluster.database())
        assert (await signoff.command("restore", backup))["withdrawn"] == [unused["id"]]
        assert backup.read_bytes() == kept  # it is the way back to 0.1.0
        await signoff.start()
        await signoff.card(unposted)
        await approve(signoff, signoff.ben, card)
        assert await claim(signoff, half) == 200
        await assert_sound(signoff, head)
        await signoff.stop()


@pytest.mark.parametrize("database", ["sqlite"])
async def test_an_old_file_is_copied_into_postgresql(postgresql_url, signoff):
    half, card = await refund(signoff)
    await approve(signoff, signoff.ana, card)
    await signoff.delivered()
    head = await head_of(signoff)
    await signoff.kill_released()

    signoff.database_url = postgresql_url
    await signoff.command("copy", signoff.folder / "signoff.db")
    await signoff.start()
    await approve(signoff, signoff.ben, card)
    assert await claim(signoff, half) == 200
    await assert_sound(signoff, head)


async def test_old_keys_verify_beside_a_key_with_topics(signoff):
    await signoff.command("keys", "create", "retired")
    head = await head_of(signoff)
    await signoff.kill_released()

    await signoff.start()

    topics = "--requests-topic", "in", "--decisions-topic", "out"
    await signoff.command("keys", "create", "bus", *topics)
    await signoff.command("keys", "revoke", "retired")
    await assert_sound(signoff, head)
