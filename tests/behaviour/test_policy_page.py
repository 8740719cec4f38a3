"""Managers read and change the policy in Slack."""

import json
from functools import partial

import pytest
import yaml

from bot.core import votes
from tests.behaviour.managing import MANAGED, Manager


@pytest.fixture
async def manager(signoff):
    await signoff.use_policy(MANAGED)
    return Manager(signoff)


def rule_names(signoff):
    return [rule.name for rule in signoff.store.policy().rules]


async def test_without_a_policy_route_there_is_no_page(signoff):
    assert "Policy" not in (await signoff.lee.open_home()).buttons


async def test_the_page_reads_as_sentences_with_their_volume(signoff, manager):
    for amount in (10, 20, 900):
        await manager.refund(amount)
    assert "Policy" not in (await signoff.ben.open_home()).buttons
    text = (await manager.page()).text
    assert "Refunds up to 50 run without asking, up to 2,000 a day." in text
    assert "2 requests in 7 days" in text
    assert "Refunds over 500 wait for large." in text
    assert "1 request in 7 days" in (await manager.page("Routes")).text


@pytest.mark.parametrize("transport", ["socket", "http"])
async def test_a_threshold_goes_from_form_to_approval_to_effect(signoff, manager):
    for amount, button in ((70, "Approve"), (80, "Reject")):
        card = await signoff.card(await signoff.ask("refund", args={"amount": amount}))
        await signoff.sam.click(card, button)
    await signoff.sam.sees_modal()
    await signoff.sam.submit({"Reason": "A repeat"})

    request = await manager.propose(
        "Edit", "small refunds", {"Value": "100", "Why this change": "Peak"}
    )
    card = await signoff.card(request, signoff.finance)
    for words in (
        "Before: Refunds up to 50 run",
        "After: Refunds up to 100 run",
        "+ when: args.amount > 0 && args.amount <= 100",
        "saved 2 reviews",
        "let through 1 that people rejected",
        "refund, amount 80",
        "Peak",
    ):
        assert words in card.text
    assert "Edit" not in card.buttons
    await signoff.sees(signoff.lee.home, "Waiting for approval")

    await signoff.lee.click(card, "Approve")
    await signoff.told(signoff.lee, "others must decide")
    assert await manager.refund(90) == "pending"
    await manager.approve(request)
    assert await manager.refund(90) == "approved"
    await signoff.slack.until(lambda: "is in force" in signoff.lee.dms[0].text)
    await signoff.eventually(
        lambda: "up to 100 run" in signoff.lee.home.text and "Waiting" not in signoff.lee.home.text
    )


async def test_a_card_tells_its_own_effects_and_not_an_earlier_changes(signoff, manager):
    for amount, choice in ((70, "reject"), (80, "approve"), (90, "approve")):
        request = await signoff.ask("refund", args={"amount": amount})
        cast = partial(votes.cast, user=signoff.sam.id, revision=1, choice=choice, reason="So")
        await signoff.store.run(request["id"], cast)
    await manager.threshold(100)

    unrelated = (await manager.propose("Delete", "Wakes"))["text"]
    assert "0 would have gone another way" in unrelated
    assert "saved 0 reviews" in unrelated
    lower = (await manager.propose("Edit", "small refunds", {"Value": "85"}))["text"]
    assert "1 would have gone another way" in lower
    assert "added 1 review." in lower
    assert "⚠" not in unrelated + lower


async def test_the_words_say_when_a_lower_bound_goes(manager):
    values = {"Comparison": "is at most", "Value": "60"}
    request = await manager.propose("Edit", "small refunds", values)
    assert "After: Refunds of at most 60 run" in request["text"]


async def test_what_an_admin_types_stays_text(signoff, manager):
    values = {"Name": "<!channel> <https://x.test|go>", "Why this change": f"<@{signoff.sam.id}>"}
    card = await manager.change("Edit", "small refunds", values)
    assert (card.pinged, card.links) == ({signoff.ben.id}, [])
    assert (await manager.page()).links == []


async def test_the_author_approves_only_where_the_route_allows_it(signoff, manager):
    own = "    reviewers: role:board\n"
    await signoff.use_policy(MANAGED.replace(own, f"{own}    allow_self_approval: true\n"))
    request = await manager.propose("Edit", "small refunds", {"Value": "60"})
    card = await signoff.card(request, signoff.finance)
    await signoff.lee.click(card, "Approve")
    await signoff.sees(card, "came into force")


async def test_a_shared_limit_changes_in_every_rule_that_has_it(signoff, manager):
    shared = "limits: [{name: pot, sum: args.amount, max: 2000, per: 1d}]"
    text = MANAGED.replace("limits: [{sum: args.amount, max: 2000, per: 1d}]", shared)
    await signoff.use_policy(text.replace("route: night}", f"then: allow, {shared}}}"))
    await manager.change("Edit", "small refunds", {"Limit": "3000"})
    assert [each.max for rule in signoff.store.policy().rules for each in rule.limits] == [3000] * 2


async def test_a_new_effect_drops_only_the_keys_of_the_old_one(signoff, manager):
    await manager.change("Edit", "small refunds", {"What happens": "Wait for people to decide"})
    await manager.change("Edit", "large refunds", {"What happens": "Deny"})
    assert [await manager.refund(amount) for amount in (10, 900)] == ["pending", "rejected"]


async def test_a_rejected_or_withdrawn_change_changes_nothing(signoff, manager):
    before = signoff.store.policy().version
    request = await manager.propose("Delete", "drop_*")
    card = await signoff.card(request, signoff.finance)
    await signoff.ben.click(card, "Reject")
    await signoff.ben.sees_modal()
    await signoff.ben.submit({"Reason": "We need it"})
    await signoff.slack.until(lambda: "We need it" in signoff.lee.dms[0].text)

    card = await signoff.card(await manager.propose("Delete", "drop_*"), signoff.finance)
    await signoff.lee.click(await manager.page(), "Withdraw")
    await signoff.sees(card, "Withdrawn by")
    assert signoff.store.policy().version == before


async def test_rules_are_made_moved_switched_and_deleted(signoff, manager):
    form = {
        "Name": "No France",
        "Action": "refund",
        "What happens": "Deny",
        "Place in the list": "1",
    }
    await manager.change(
        "New rule", values=form | {"Field": "country", "Comparison": "is", "Value": "FR"}
    )
    french = {"amount": 5, "country": "FR"}
    assert (await signoff.ask("refund", args=french))["rule"] == "No France"

    await manager.change("Move", "No France", {"Place in the list": "2"})
    assert (await signoff.ask("refund", args=french))["rule"] == "small refunds"
    await manager.change("Switch off", "small refunds")
    assert (await signoff.ask("refund", args=french))["rule"] == "No France"
    await manager.change("Switch on", "small refunds")
    await manager.change("Delete", "No France")
    assert rule_names(signoff) == ["small refunds", "large refunds", "rule 3", "rule 4"]
    await manager.change("Change", values={"Anything else goes to": None})
    assert (await signoff.ask("other"))["status"] == "rejected"


async def test_a_route_is_made_with_pickers_and_keeps_what_its_form_hides(signoff, manager):
    signoff.slack.add_group("ops", [signoff.sam])
    await signoff.advance(61)
    form = {
        "Name": "vip",
        "Channel": signoff.approvals,
        "People": [signoff.ana],
        "User groups": ["@ops"],
        "Roles": ["leads"],
        "Who must approve": "3 of them",
        "What happens then": "It escalates",
        "Escalate to": "large",
    }
    await manager.change("New route", values=form, tab="Routes")
    vip = signoff.store.policy().routes["vip"]
    assert vip.reviewers == ("ana@example.com", "@ops", "lee@example.com")
    assert (vip.channel, vip.quorum, vip.escalate_to) == ("#approvals", 3, "large")

    await manager.change("Edit", "2 of ana", {"Time to decide": "2 hours"}, tab="Routes")
    large = signoff.store.policy().routes["large"]
    assert (large.timeout, large.remind, large.quorum) == (7200, 600, 2)

    card = await manager.change("Edit", "Ana@", {"People": [signoff.sam, signoff.ana]}, tab="Roles")
    assert "After: Ana@example.com, sam@example.com" in card.text


@pytest.mark.parametrize(
    ("values", "label", "words"),
    [
        ({"Value": "1,000"}, "Value", "no currency or commas"),
        ({"Value": "-5"}, "Value", "above 0"),
        ({"Value": None}, "Value", "Give a field"),
        ({"Field": "order id"}, "Field", "one field"),
        ({"Condition in CEL": "args.x = 1"}, "Condition in CEL", "=="),
        ({"Action": "a|b"}, "Action", "not one glob"),
        ({"Name": "large refunds"}, "Name", "same name"),
        ({"Limit": "lots"}, "Limit", "not an amount"),
        ({"Limit period": "1"}, "Limit period", "unit"),
        ({"Limit 2": "5"}, "Limit 2 period", "needs both"),
        ({}, "Why this change", "as it is"),
    ],
)
async def test_a_rules_faults_stand_beside_their_fields(signoff, manager, values, label, words):
    await manager.open("Edit", "small refunds")
    errors = (await signoff.lee.submit(values)).errors
    assert list(errors) == [label]
    assert words in errors[label]


async def test_a_routes_faults_include_the_doctors(signoff, manager):
    closed = signoff.slack.add_channel("closed", members=[signoff.lee], bot_joined=False)
    robot = signoff.slack.add_user("robot", bot=True)
    signoff.slack.add_group("pair", [signoff.sam])
    await signoff.advance(61)
    for values, label, words in [
        ({"Channel": closed}, "Channel", "nvite"),
        ({"People": [robot]}, "People", "No active person"),
        ({"Roles": None}, "Roles", "empty"),
        ({"Who must approve": "5 of them"}, "Who must approve", "5 approvals"),
        ({"Roles": None, "User groups": ["@pair"]}, "Who must approve", "1 can vote"),
        ({"What happens then": "It escalates"}, "What happens then", "nowhere"),
        ({"Time to decide": "soon"}, "Time to decide", "unit"),
        ({"Time to decide": "5m"}, "Remind after", "shorter than the timeout, 5 minutes"),
    ]:
        await manager.open("Edit", "2 of ana", "Routes")
        errors = (await signoff.lee.submit(values)).errors
        assert words in errors.get(label, ""), errors


async def test_a_timeout_and_its_reminder_change_together(signoff, manager):
    values = {"Time to decide": "5m", "Remind after": "2m"}
    await manager.change("Edit", "2 of ana", values, tab="Routes")
    large = signoff.store.policy().routes["large"]
    assert (large.timeout, large.remind) == (300, 120)


async def test_a_role_too_small_for_a_route_says_so_beside_its_people(signoff, manager):
    await manager.open("Edit", "Ana@", "Roles")
    errors = (await signoff.lee.submit({"People": [signoff.ana]})).errors
    assert errors["People"].startswith("In route large: needs 2 approvals")


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"Action": "Refund"}, "they have refund, not Refund."),
        ({"Action": "Ref*"}, "they have refund, not Ref*."),
        ({"Agent": "Shop"}, "they have shop, not Shop."),
        ({"Action": "refunds"}, "“Stop” would have decided none of them."),
        ({"Action": "drop_x", "Place in the list": "5"}, '⚠ In rule 5: "rule 3" takes every'),
        ({"Action": "*"}, '⚠ In rule 2: "Stop" takes every'),
        ({}, None),
    ],
)
async def test_the_card_says_when_a_rule_would_do_nothing(signoff, manager, values, words):
    await manager.refund(10)
    form = {"Name": "Stop", "Action": "refund", "Field": None, "What happens": "Deny"}
    form |= {"Place in the list": "1"} | ({} if values else {"Agent": "shop"})
    request = await manager.propose("New rule", values=form | values)
    text = (await signoff.card(request, signoff.finance)).text
    assert words in text if words else "⚠" not in text and "none of them" not in text


async def test_what_is_in_use_or_pages_cannot_be_deleted(signoff, manager):
    assert "First change: rule 2." in (await manager.open("Delete", "2 of ana", "Routes")).text
    assert "First change: route large." in (await manager.open("Delete", "Ana@", "Roles")).text
    await manager.change("Delete", "Wakes")
    assert "Only the policy file" in (await manager.open("Delete", "PagerDuty", "Routes")).text


async def test_what_governs_the_policy_has_no_menu(manager):
    for tab, closed, menus in (("Routes", 2, 3), ("Roles", 2, 1)):
        page = await manager.page(tab)
        assert page.text.count("Only the file can change it") == closed
        assert json.dumps(page.blocks).count('"overflow"') == menus


async def test_a_change_drafted_on_an_older_version_needs_its_own_part_unchanged(signoff, manager):
    first = await manager.propose("Edit", "small refunds", {"Value": "60"})
    second = await manager.propose("Edit", "small refunds", {"Limit": "9000"})
    other = await manager.propose("Edit", "large refunds", {"Value": "700"})
    await manager.approve(first)
    assert "came into force" in (await manager.approve(other)).text
    assert "“small refunds” has changed" in (await manager.approve(second)).text
    small, large, *_ = signoff.store.policy().rules
    assert (small.when[-2:], small.limits[0].max, large.when[-3:]) == ("60", 2000, "700")

    third = await manager.propose("Edit", "small refunds", {"Value": "65"})
    await manager.open("Edit", "small refunds")
    await manager.approve(third)
    assert "has changed" in (await signoff.lee.submit({"Value": "70"})).errors["Why this change"]


async def test_going_back_is_a_change_that_leaves_the_files_own_keys(signoff, manager):
    first = signoff.store.policy().version
    await signoff.use_policy(
        MANAGED.replace("<= 50", "<= 90")
        .replace("NIGHT_KEY", "NEW_KEY")
        .replace("leads: [", "leads: [U0ELSE, ")
        + 'audit_channel: "#finance"\n'
    )
    await manager.change("Go back", first, tab="History")
    policy = signoff.store.policy()
    assert await manager.refund(80) == "pending"
    assert (policy.routes["night"].page, policy.audit_channel) == ("NEW_KEY", "#finance")
    assert "U0ELSE" in policy.admins
    history = (await manager.page("History")).text
    assert "approved by" in history
    assert "After: Refunds up to 50 run" in history


@pytest.mark.parametrize(
    ("old", "new"),
    [("policy_route: changes", "policy_route: owners"), ("policy_route: changes", "")],
)
async def test_only_the_route_that_governs_now_can_approve(signoff, manager, old, new):
    request = await manager.propose("Edit", "small refunds", {"Value": "60"})
    await signoff.use_policy(MANAGED.replace(old, new))
    assert "Not made" in (await manager.approve(request)).text
    assert await manager.refund(55) == "pending"


async def test_a_former_admins_open_form_is_refused(signoff, manager):
    await manager.open("Edit", "small refunds")
    await signoff.use_policy(MANAGED.replace("leads: [lee", "leads: [ana"))
    assert "admins" in (await signoff.lee.submit({"Value": "60"})).errors["Why this change"]


async def test_an_agent_can_neither_make_nor_touch_a_change(signoff, manager):
    request = await manager.propose("Edit", "small refunds", {"Value": "60"})
    assert (await signoff.get(request)).http_status == 404
    body = {"action": "change_policy", "policy_change": {"edits": []}}
    assert (await signoff.call("POST", "/v1/requests", body)).http_status == 422


async def test_the_page_stays_usable_with_500_rules(signoff, manager):
    policy = yaml.safe_load(MANAGED)
    policy["rules"] = [
        {"name": f"tool {n}", "action": f"tool_{n}", "when": f"args.size < {n}", "then": "allow"}
        for n in range(1, 501)
    ]
    await signoff.use_policy(yaml.safe_dump(policy))
    await signoff.lee.click(await manager.page(), "Next")
    await signoff.sees(signoff.lee.home, "21 to 40 of 500")
    await signoff.fill(signoff.lee, signoff.lee.home, "Find", {"Words": "TOOL_437"})
    await signoff.sees(signoff.lee.home, "1 rule with")
    await signoff.lee.choose(signoff.lee.home, "Move")
    await signoff.lee.sees_modal("Place in the list")
    await manager.approve(await manager.send({"Place in the list": "3"}))
    assert rule_names(signoff)[1:4] == ["tool 2", "tool 437", "tool 3"]


async def test_a_change_too_long_for_its_card_is_read_before_approval(signoff, manager):
    first = signoff.store.policy().version
    more = "".join(f"  - {{name: r{n}, action: a{n}, then: deny}}\n" for n in range(30))
    await signoff.use_policy(MANAGED.replace("rules:\n", f"rules:\n{more}"))
    card = await signoff.card(
        await manager.propose("Go back", first, tab="History"), signoff.finance
    )
    await signoff.ben.click(card, "Approve")
    await signoff.ben.sees_modal("action: a29")
    await signoff.ben.submit()
    await signoff.sees(card, "came into force")
    assert signoff.store.policy().version == first


async def test_enough_verdicts_make_a_ready_change(signoff, manager):
    async def decide(amount, choice):
        request = await signoff.ask("refund", args={"amount": amount})
        cast = partial(votes.cast, user=signoff.sam.id, revision=1, choice=choice, reason="So")
        await signoff.store.run(request["id"], cast)

    for amount in range(71, 100):
        await decide(amount, "approve")
    await decide(300, "reject")
    assert "Suggested" not in (await manager.page()).text
    await decide(100, "approve")
    text = (await manager.page()).text
    assert (
        "Refunds up to 100 run, and support checks 5% of them afterwards, up to 3,000 a day" in text
    )
    assert "approved all 30" in text

    await manager.change("Review", values={"Limit": "1500"})
    assert [await manager.refund(n) for n in (95, 150, -5)] == ["approved", "pending", "pending"]
    assert "Suggested" not in (await manager.page()).text
