"""What runs is what was shown, edits included."""

import pytest

from agent_client.models import digest
from tests.harness import names

OPEN = {"channel": "#approvals", "reviewers": "anyone"}
TOKEN = "ghp_" + "a1B2" * 9


async def refund(signoff, amount, where=None):
    request = await signoff.ask("refund", args={"amount": amount})
    return request, await signoff.card(request, where)


@pytest.mark.parametrize("transport", ["socket", "http"])
async def test_an_edit_keeps_types_and_passes_secrets_through_unseen(signoff):
    args = {"n": 200, "code": "007", "id": 2**63 - 1, "tags": ["a"], "on": True, "token": TOKEN}
    request = await signoff.ask(args=args)
    card = await signoff.card(request)
    await signoff.ana.click(card, "Edit")
    modal = await signoff.ana.sees_modal()
    assert "token" not in modal.inputs
    assert "whole number" in (await signoff.ana.submit({"n": "1.5"})).errors["n"]
    await signoff.ana.submit({"n": "150", "code": "008", "tags": '["a", 2]'})

    answer = await signoff.get(request)
    edited = args | {"n": 150, "code": "008", "tags": ["a", 2]}
    assert repr(answer["args"]) == repr(edited)
    assert (answer["status"], answer["edited"]) == ("approved", True)
    await signoff.sees(card, "Approved with edits")
    assert card.text.index("n: 200") < card.text.index("After the edit") < card.text.index("n: 150")
    assert TOKEN not in repr(signoff.slack.calls)

    path = f"/v1/requests/{request['id']}/claim"
    assert (await signoff.call("POST", path, {"digest": request["digest"]})).http_status == 409
    assert (
        await signoff.call("POST", path, {"digest": digest("deploy", edited)})
    ).http_status == 200


async def test_saving_unchanged_values_is_a_plain_approval(signoff):
    request, card = await refund(signoff, 400)
    await signoff.fill(signoff.ana, card, "Edit")
    answer = await signoff.get(request)
    assert (answer["status"], answer["edited"]) == ("approved", False)


async def test_raising_an_amount_adds_the_stricter_route(signoff):
    request, card = await refund(signoff, 400)
    await signoff.fill(signoff.sam, card, "Edit", {"amount": "40000"})
    stricter = await signoff.card(request, signoff.finance)
    assert "40000" in stricter.text
    for person in (signoff.ana, signoff.ben):
        assert await signoff.status(request) == "pending"
        await signoff.fill(person, stricter, "Approve", {"Reason": "Fine"})
    assert await signoff.status(request) == "approved"


@pytest.mark.parametrize("amount", ["400", "40"])
async def test_lowering_an_amount_clears_votes_and_still_needs_the_quorum(signoff, amount):
    request, card = await refund(signoff, 40_000, signoff.finance)
    await signoff.fill(signoff.ana, card, "Approve", {"Reason": "Fine"})
    await signoff.fill(signoff.ben, card, "Edit", {"amount": amount, "Reason": "A slip"})
    answer = await signoff.get(request)
    assert (answer["status"], [v["user"] for v in answer["votes"]]) == ("pending", [signoff.ben.id])
    reminder = await signoff.slack.until(lambda: card.replies[0])
    assert reminder.pinged == {signoff.ana.id, signoff.cy.id}

    await signoff.sees(card, "Edited by @ben")
    assert "Stage" not in card.text
    await signoff.fill(signoff.ana, card, "Approve", {"Reason": "Better"})
    assert await signoff.status(request) == "approved"


async def test_an_edit_into_another_teams_route_needs_that_team_too(signoff):
    rule = {"when": "args.amount < 100", "route": "petty"}
    team = OPEN | {"reviewers": names(signoff.ana, signoff.ben)}
    await signoff.use_routes([rule], team=team, petty={"reviewers": names(signoff.ana, signoff.cy)})
    request, card = await refund(signoff, 400)
    await signoff.fill(signoff.ana, card, "Edit", {"amount": "40"})
    assert await signoff.status(request) == "pending"
    await signoff.cy.click(await signoff.card(request, signoff.cy), "Approve")
    assert await signoff.status(request) == "approved"


async def test_an_edit_into_a_denial_is_refused_in_the_modal(signoff):
    rule = {"when": "args.amount > 1000", "then": "deny", "reason": "Above the ceiling."}
    await signoff.use_routes([rule], team=OPEN)
    request, card = await refund(signoff, 400)
    result = await signoff.fill(signoff.ana, card, "Edit", {"amount": "5000"})
    assert "Above the ceiling." in result.errors["amount"]
    answer = await signoff.get(request)
    assert (answer["status"], answer["args"]) == ("pending", {"amount": 400})


async def test_an_edit_that_nobody_could_approve_is_refused(signoff):
    rule = {"when": "args.amount > 1000", "route": "solo"}
    await signoff.use_routes([rule], team=OPEN, solo={"reviewers": names(signoff.ana)})
    request, card = await refund(signoff, 400)
    result = await signoff.fill(signoff.ana, card, "Edit", {"amount": "5000"})
    assert "Nobody could approve this edit" in result.errors["amount"]
    assert await signoff.status(request) == "pending"


async def test_a_click_or_modal_from_an_older_revision_does_not_count(signoff):
    request, card = await refund(signoff, 850, signoff.finance)
    old = card.copy()
    await signoff.cy.click(card, "Approve")
    await signoff.cy.sees_modal()
    await signoff.fill(signoff.ana, card, "Edit", {"amount": "900", "Reason": "Postage"})

    result = await signoff.cy.submit({"Reason": "850 is right"})
    assert "edited after you saw it" in result.modal.text
    await signoff.ben.click(old, "Approve")
    await signoff.told(signoff.ben, "edited after you saw it")
    assert len((await signoff.get(request))["votes"]) == 1


async def test_editable_narrows_the_form_and_only_reviewers_edit(signoff):
    team = OPEN | {"reviewers": names(signoff.ana), "editable": ["amount"]}
    await signoff.use_routes(team=team)
    card = await signoff.card(await signoff.ask(args={"amount": 5, "payee": "Acme"}))
    await signoff.sam.click(card, "Edit")
    await signoff.told(signoff.sam, "not one of this request's reviewers")
    await signoff.ana.click(card, "Edit")
    assert list((await signoff.ana.sees_modal()).inputs) == ["amount", "Reason"]
    assert "Edit" not in (await signoff.card(await signoff.ask(args={"payee": "Acme"}))).buttons


async def test_an_edit_in_a_later_stage_goes_back_to_the_earlier_one(signoff):
    await signoff.use_routes(
        first=OPEN | {"reviewers": names(signoff.ana), "next": "second"},
        second={"reviewers": names(signoff.lee)},
    )
    request, card = await refund(signoff, 400)
    await signoff.ana.click(card, "Approve")
    dm = await signoff.card(request, signoff.lee)
    await signoff.fill(signoff.lee, dm, "Edit", {"amount": "900"})
    assert await signoff.status(request) == "pending"
    await signoff.delivered()
    again = await signoff.card(request)
    assert again.pinged >= {signoff.ana.id}
    await signoff.ana.click(again, "Approve")
    answer = await signoff.get(request)
    assert (answer["status"], answer["args"]) == ("approved", {"amount": 900})


async def test_an_edit_that_is_no_longer_allowed_does_not_approve_the_original(signoff):
    team = OPEN | {"timeout": "10m", "on_timeout": "escalate", "escalate_to": "managers"}
    await signoff.use_routes(
        team=team, managers={"reviewers": names(signoff.lee), "editable": "to"}
    )
    request = await signoff.ask("refund", args={"amount": 40_000, "to": "Acme"})
    await signoff.lee.click(await signoff.card(request), "Edit")
    await signoff.lee.sees_modal()
    await signoff.advance(600)
    assert (
        "does not let this change" in (await signoff.lee.submit({"amount": "400"})).errors["amount"]
    )
    assert await signoff.status(request) == "pending"


async def test_an_edit_adds_a_route_as_the_policy_has_it_now(signoff):
    rules = [{"when": "args.amount > 500", "route": "large"}]
    team = OPEN | {"on_timeout": "block", "escalate_to": "large"}
    await signoff.use_routes(rules, team=team, large={"reviewers": names(signoff.cy)})
    request, card = await refund(signoff, 400)
    await signoff.use_routes(rules, team=team, large={"reviewers": names(signoff.lee)})
    await signoff.fill(signoff.sam, card, "Edit", {"amount": "40000"})
    await signoff.cy.click(card, "Approve")
    assert await signoff.status(request) == "pending"
    await signoff.lee.click(await signoff.card(request, signoff.lee), "Approve")
    assert await signoff.status(request) == "approved"


async def test_a_route_that_an_edit_adds_keeps_its_name_and_has_its_own_version(signoff):
    rules = [{"when": "args.amount > 500", "route": "large"}]
    team = OPEN | {"on_timeout": "block", "escalate_to": "large"}
    large = {"reviewers": names(signoff.cy, signoff.lee)}
    await signoff.use_routes(rules, team=team, large=large)
    request, card = await refund(signoff, 400)
    await signoff.use_routes(rules, team=team, large=large | {"quorum": 2})
    await signoff.fill(signoff.sam, card, "Edit", {"amount": "40000"})
    dm = await signoff.card(request, signoff.lee)
    assert "team ✓ → large\nNeeds 2 approvals" in dm.text
    stored = await signoff.store.get(request["id"])
    assert stored.route_versions == {"large": signoff.store.policy().version}
    assert stored.policy_version == request["policy_version"] != stored.route_versions["large"]


async def test_a_managers_notification_has_the_edited_value(signoff):
    request = await signoff.ask("refund", args={"amount": 9000}, question="Refund 9000?")
    card = await signoff.card(request, signoff.finance)
    await signoff.fill(signoff.ana, card, "Edit", {"amount": "8000", "Reason": "A slip"})
    await signoff.advance(1800)
    dm = await signoff.card(request, signoff.lee)
    assert dm.fallback == "Escalated: Edited: refund · amount: 8000"


async def test_a_value_is_emptied_only_if_it_is_optional_and_ticked(signoff):
    text = {"type": "string"}
    properties = {"iban": text, "memo": text, "speed": {"enum": ["slow", "fast", None]}}
    schema = {"properties": properties | {"limit": {"type": "integer"}}, "required": ["iban"]}
    args = {"iban": "DE89370400440532013000", "memo": "Rent", "speed": "fast"}
    request = await signoff.ask("pay", args=args, schema=schema)
    await signoff.ana.click(await signoff.card(request), "Edit")
    inputs = (await signoff.ana.sees_modal()).inputs
    assert [inputs[name].optional for name in ("iban", "memo", "limit")] == [False, True, True]
    result = await signoff.ana.submit({"iban": " ", "memo": None, "speed": None})
    assert list(result.errors) == ["iban", "memo", "speed"]
    await signoff.ana.submit({"iban": args["iban"], "Leave empty": ["memo", "speed"], "limit": "3"})
    assert (await signoff.decided(request))["args"] == args | {
        "memo": "",
        "speed": None,
        "limit": 3,
    }
    await signoff.sees(await signoff.card(request), "Changed: memo, speed, limit.")


async def test_later_stages_are_told_to_wait_and_leave_one_live_card(signoff):
    def stage(person):
        return {"channel": "#approvals", "reviewers": [person.email]}

    await signoff.use_routes(
        first=stage(signoff.ana) | {"next": "second"}, second=stage(signoff.ben)
    )
    request = await signoff.ask(args={"amount": 10})

    async def live_card():
        await signoff.delivered()
        (card,) = (each for each in signoff.approvals.messages if "Approve" in each.buttons)
        return card

    await signoff.ben.click(await live_card(), "Approve")
    await signoff.told(signoff.ben, "Your turn comes in stage 2")
    await signoff.ben.click(await live_card(), "Details")
    await signoff.ben.sees_modal("amount: 10")
    await signoff.ana.click(await live_card(), "Approve")
    await signoff.fill(signoff.ben, await live_card(), "Edit", {"amount": "5"})
    await signoff.ana.click(await live_card(), "Approve")
    assert (await signoff.decided(request))["args"] == {"amount": 5}
