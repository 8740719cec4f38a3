"""`signoff requests`."""

import re

import pytest

from bot.core.erasure import erase


async def test_show_says_who_approved_a_payment_and_what_they_saw(signoff, cli, payment):
    record = (await cli("requests", "show", payment["id"], "--json")).json
    assert [(r["edited_by"], r["args"]["amount"]) for r in record["revisions"]] == [
        (None, 850),
        (signoff.ben.id, 700),
    ]
    assert record["revisions"][1]["digest"] == payment["digest"]
    assert [(v["user"], v["revision"], v["counts"]) for v in record["votes"]] == [
        (signoff.ana.id, 1, False),
        (signoff.ben.id, 2, True),
        (signoff.cy.id, 2, True),
    ]
    assert record["background"] == {"goal": "A damaged lamp"}
    assert [e["type"] for e in record["events"]] == [
        e["type"] for e in await signoff.events(payment)
    ]

    text = (await cli("requests", "show", payment["id"])).out
    assert re.search(r"Revision 1, as sent.*amount: 850.*Revision 2, edited.*: 700", text, re.S)
    assert re.search(rf"{signoff.ana.id}\) +approve +1 +no, edited since +The photos", text)
    for output in (text, str(record), (await cli("requests", "list", "--json")).out):
        assert "jo@example.org" in output
        assert "hunter2" not in output
        assert "step nine" not in output


async def test_show_tells_a_masked_card_from_the_whole_request(signoff, cli, payment):
    votes = (await cli("requests", "show", payment["id"], "--json")).json["votes"]
    assert [vote["saw"]["view"] for vote in votes] == [
        "whole request",
        "edit form",
        "whole request",
    ]

    route = {
        "channel": "#approvals",
        "reviewers": "anyone",
        "quorum": 2,
        "show": ["cc"],
        "veto": False,
    }
    await signoff.use_routes([], support=route)
    args = {"iban": "GB82WEST12345698765432", "cc": "jo@example.org", "amount": 5}
    request = await signoff.ask("pay", args=args, goal="Tell al@example.org", risk="long " * 200)
    card = await signoff.card(request)
    assert [text in card.text for text in (args["iban"], args["cc"], "al@")] == [False, True, False]
    await signoff.fill(signoff.ana, card, "Reject", {"Reason": "No"})
    for person in (signoff.ana, signoff.ben):  # too late for Ana's vote
        await signoff.advance(1)
        await person.click(card, "Details")
        await person.sees_modal()
    await signoff.fill(signoff.ben, card, "Approve")

    text = (await cli("requests", "show", request["id"])).out
    assert re.search(
        rf"{signoff.ana.id}\) +reject .* the card; cut short; masked: iban, goal", text
    )
    assert re.search(rf"{signoff.ben.id}\) +approve .* the whole request", text)


async def test_what_a_voter_saw_outlives_a_new_card_but_not_a_prune(signoff, cli, monkeypatch):
    request = await signoff.ask("pay", args={"n": 5}, goal="Tell al@example.org", risk="a " * 400)
    await signoff.ana.click(await signoff.card(request), "Approve")

    async def saw():
        return (await cli("requests", "show", request["id"], "--json")).json["votes"][0]["saw"]

    monkeypatch.setattr("bot.slack.cards.code_boxes.head_and_tail", lambda text, *limits: (text, 0))
    assert await saw() == {"view": "card", "masked": ["goal"], "cut": True}
    await signoff.advance(3600)
    await signoff.store.run(request["id"], erase)
    assert await saw() == {"view": "card", "masked": None, "cut": None}
    assert "not recorded" in (await cli("requests", "show", request["id"])).out


async def test_show_says_how_full_a_limit_was(signoff, cli):
    limit = {"name": "payouts", "sum": "args.amount", "max": 60, "per": "1d"}
    rule = {"action": "refund", "then": "allow", "limits": [limit]}
    await signoff.use_routes([rule], support={"channel": "#approvals", "reviewers": "anyone"})
    within, past = [await signoff.ask("refund", args={"amount": 40}) for _ in range(2)]
    assert "past_limit" not in (await cli("requests", "show", within["id"])).out
    shown = (await cli("requests", "show", past["id"], "--json")).json["past_limit"]
    assert ("60" in shown["limit"], shown["already_used"]) == (True, "40")
    assert "already_used" in (await cli("requests", "show", past["id"])).out


async def test_show_ties_a_repeat_to_the_approval_for_its_run(signoff, cli):
    rule = {"action": "test", "route": "support", "repeats": {"for": "15m", "max": 3}}
    await signoff.use_routes([rule], support={"channel": "#approvals", "reviewers": "anyone"})
    first = await signoff.ask("test", run_id="run-1")
    assert "run_approval" not in (await cli("requests", "show", first["id"])).out
    await signoff.ana.click(await signoff.card(first), "Approve for this run")
    await signoff.decided(first)
    repeat = await signoff.ask("test", run_id="run-1")
    assert (await cli("requests", "show", repeat["id"], "--json")).json["repeat_of"] == first["id"]
    shown = (await cli("requests", "show", first["id"], "--json")).json["run_approval"]
    assert (shown["used"], shown["max"], shown["ended"]) == (1, 3, None)
    assert "approve for the run" in (await cli("requests", "show", first["id"])).out


async def test_a_pruned_reply_does_not_read_as_no_reply(signoff, cli):
    first = await signoff.ask("drop_orders")
    revision = await signoff.ask("drop_orders", revises=first["id"], reply="It is a test table")
    await signoff.store.run(revision["id"], erase)
    shown = (await cli("requests", "show", revision["id"])).out
    assert re.search(rf"{revision['id']} +\(erased\)", shown)
    assert not re.search(rf"{first['id']} +\(erased\)", shown)


async def test_pruning_is_blamed_only_for_what_was_pruned(signoff, cli, payment):
    ran = await cli("requests", "list", "--arg", "nothing")
    assert "prun" not in (ran.out + ran.err).lower()
    await signoff.store.run(payment["id"], erase)
    assert "pruned: 1." in (await cli("requests", "list", "--arg", "A-17")).err
    assert not (await cli("requests", "list", "--arg", "A-17", "--action", "other")).err
    assert "the whole request" in (await cli("requests", "show", payment["id"])).out


async def test_an_agents_text_cannot_drive_the_terminal_or_forge_a_line(signoff, cli):
    evil = "x\x1b[2J\u202e\nVotes"
    request = await signoff.ask(evil, args={evil: evil}, goal=evil, context={evil: [evil]})
    await signoff.call("POST", f"/v1/requests/{request['id']}/cancel", {"reason": evil})
    for words in (["list"], ["show", request["id"]]):
        text = (await cli("requests", *words)).out
        assert not re.search("\x1b|\u202e|^Votes", text, re.MULTILINE)


async def test_list_finds_a_request(signoff, cli, payment):
    other = await signoff.add_key("other")
    nested = {"amount": 8.5, "lines": [{"sku": "A-170"}], "url": "/?a=b", "rush": True}
    small = await signoff.ask("refund", args=nested, key=other["key"])
    await signoff.advance(86400 * 2)
    waiting = await signoff.ask("deploy", args={"note": "for order a-17, again"})

    for words, expected in [
        ("", [waiting, small, payment]),
        ("--agent other", [small]),
        ("--agent \udcff", []),
        ("--status Pending", [waiting]),
        ("--status pending --status approved --action REF*", [small, payment]),
        ("--arg A-17", [waiting, payment]),
        ("--arg order_id=A-17", [payment]),
        ("--arg amount=850.00", [payment]),
        ("--arg 700 --arg jo@example.org", [payment]),
        ("--arg lines.sku=a-170 --arg sku=A-170 --arg rush=true", [small]),
        ("--arg a=b", [small]),
        ("--arg 85", []),
        (f"--since {waiting['created_at'][:10]}", [waiting]),
        ("--limit 1", [waiting]),
    ]:
        ran = await cli("requests", "list", "--json", *words.split())
        assert [row["id"] for row in ran.json] == [each["id"] for each in expected], words
        assert ("--limit" in ran.err) == ("--limit" in words)
    assert "approved" in (await cli("requests", "list", "--status", "done", code=2)).err


async def test_a_changed_request_is_never_passed_off_as_sound(signoff, cli):
    request = await signoff.ask("read_file", args={"path": "one"})
    await signoff.sql("UPDATE requests SET body = replace(body, 'one', 'two')")
    for words in (["list", "--arg", "one"], ["show", request["id"]], ["cancel", request["id"]]):
        ran = await cli("requests", *words, code=1)
        assert request["id"] in ran.err
        assert "two" not in ran.out


async def test_cancel_reaches_the_agent_and_the_card(signoff, cli):
    request = await signoff.ask()
    card = await signoff.card(request)
    await cli("requests", "cancel", request["id"], "--reason", "Wrong cluster")
    answer = await signoff.decided(request)
    assert answer["status"] == "cancelled"
    assert answer["reason"] == "Withdrawn by an operator: Wrong cluster"
    await signoff.sees(card, "Wrong cluster")


async def test_cancel_takes_all_that_an_agent_has_open(signoff, cli, payment):
    other = (await signoff.add_key("other"))["key"]
    waiting, unclaimed = await signoff.ask(), await signoff.ask("read_file")
    kept = await signoff.ask(key=other)
    ran = await cli("requests", "cancel", "--agent", "shop", "--reason", "A loop", "--json")
    assert sorted(ran.json["withdrawn"]) == sorted([waiting["id"], unclaimed["id"]])
    assert (await signoff.decided(waiting))["reason"] == "Withdrawn by an operator: A loop"
    assert [await signoff.status(each) for each in (unclaimed, payment)] == [
        "cancelled",
        "approved",
    ]
    assert (await signoff.get(kept, other))["status"] == "pending"
    assert (await cli("requests", "cancel", "--agent", "shop")).out == "Withdrew 0 requests.\n"
    assert (await signoff.ask())["status"] == "pending"
    assert "other, shop" in (await cli("requests", "cancel", "--agent", "shpo", code=1)).err
    for words in ([], [kept["id"], "--agent", "other"]):
        assert "either" in (await cli("requests", "cancel", *words, code=2)).err


async def test_what_has_run_cannot_be_cancelled(cli, payment):
    assert "already claimed" in (await cli("requests", "cancel", payment["id"], code=1)).err


@pytest.mark.parametrize("command", ["show", "cancel"])
@pytest.mark.parametrize("request_id", ["req_0", "'; --\x00"])
async def test_an_unknown_id_is_named(cli, command, request_id):
    assert "There is no request" in (await cli("requests", command, request_id, code=1)).err
