"""Approve for this run: one decision covers further requests that are like it."""

import asyncio

import pytest

from bot.errors import Unavailable
from bot.services.admin import AdminService

POLICY = """
admins: [lee@example.com]
routes:
  engineers:
    channel: "#approvals"
    reviewers: [ana@example.com, ben@example.com]
rules:
  - name: tests
    action: "Bash*"
    when: args.command.runs("pytest")
    repeats: {for: 15m, max: 3, vary: [command]}
default_route: engineers
"""
FOR_RUN = "Approve for this run"


async def run(signoff, command="pytest -x", action="Bash", cwd="/repo", **fields):
    fields = {"run_id": "run-1"} | fields
    return await signoff.ask(action, args={"command": command, "cwd": cwd}, **fields)


@pytest.fixture
async def approved(signoff):
    await signoff.use_policy(POLICY)
    request = await run(signoff)
    card = await signoff.card(request)
    await signoff.ana.click(card, FOR_RUN)
    await signoff.slack.until(lambda: "Stop" in card.buttons)
    return request, card


async def test_the_card_says_what_the_button_covers(signoff):
    await signoff.use_policy(POLICY)
    card = await signoff.card(await run(signoff))
    assert card.buttons[:3] == ["Approve", FOR_RUN, "Reject"]
    assert "Details" in card.buttons[:5]
    assert "up to 3 more" in card.text
    assert "15 minutes" in card.text
    assert "only in command" in card.text


async def test_repeats_are_approved_counted_and_used_up(signoff, approved):
    original, card = approved
    repeat = await run(signoff, "pytest tests/a.py")
    assert (repeat["status"], repeat["decided_by"]) == ("approved", "policy")
    assert repeat["reason"] == f"A repeat of {original['id']}, approved for this run by Ana."
    await signoff.sees(card, "1 of 3")
    await signoff.restart()

    crowd = await asyncio.gather(*(run(signoff) for _ in range(8)))
    assert [each["status"] for each in crowd].count("approved") == 2
    await signoff.sees(card, "3 of 3")
    assert "Stop" not in card.buttons
    steps = [e["type"] for e in await signoff.events(original) if "repeat" in e["type"]]
    assert steps == ["repeats_started", "repeated", "repeated", "repeated", "repeats_ended"]
    assert await signoff.sql("SELECT * FROM repeats") == []


@pytest.mark.parametrize(
    "difference",
    [
        {"run_id": "run-2"},
        {"run_id": None},
        {"cwd": "/"},
        {"action": "Bash2"},
        {"command": "pytest; rm -rf ~"},
        {"requested_by": "ana@example.com"},
    ],
)
async def test_what_differs_in_anything_else_is_asked(signoff, approved, difference):
    assert (await run(signoff, **difference))["status"] == "pending"
    assert (await run(signoff))["status"] == "approved"


async def test_another_agent_is_asked(signoff, approved):
    key = (await signoff.add_key("other"))["key"]
    assert (await run(signoff, key=key))["status"] == "pending"


async def test_a_reviewer_can_stop_it_and_an_outsider_cannot(signoff, approved):
    _, card = approved
    await signoff.sam.click(card, "Stop")
    assert (await run(signoff))["status"] == "approved"
    await signoff.ben.click(card, "Stop")
    assert (await run(signoff))["status"] == "pending"
    await signoff.sees(card, "stopped")


async def time_passes(signoff, request):
    await signoff.advance(15 * 60)


async def agent_is_paused(signoff, request):
    await signoff.lee.command("/signoff", "pause shop")
    await signoff.lee.command("/signoff", "resume shop")


async def rule_changes(signoff, request):
    await signoff.use_policy(POLICY.replace('"Bash*"', "Bash"))
    await signoff.advance(2)


async def default_route_moves(signoff, request):
    leads = "routes:\n  leads: {reviewers: lee@example.com}"
    await signoff.use_policy(POLICY.replace("routes:", leads).replace("e: engineers", "e: leads"))
    await signoff.advance(2)


async def agent_withdraws(signoff, request):
    await signoff.call("POST", f"/v1/requests/{request['id']}/cancel")


@pytest.mark.parametrize(
    "ending", [time_passes, agent_is_paused, rule_changes, default_route_moves, agent_withdraws]
)
async def test_it_ends_for_good_and_the_card_says_so(signoff, approved, ending):
    request, card = approved
    if ending is not agent_withdraws:
        await signoff.call(
            "POST", f"/v1/requests/{request['id']}/claim", {"digest": request["digest"]}
        )
    await ending(signoff, request)
    await signoff.slack.until(lambda: "Stop" not in card.buttons)
    await signoff.use_policy(POLICY)
    assert (await run(signoff))["status"] == "pending"


@pytest.mark.parametrize(("first", "then"), [(FOR_RUN, "approved"), ("Approve", "pending")])
async def test_it_holds_only_if_every_approver_chose_it(signoff, first, then):
    await signoff.use_policy(POLICY.replace("    reviewers:", "    quorum: 2\n    reviewers:"))
    request = await run(signoff)
    card = await signoff.card(request)
    await signoff.ana.click(card, first)
    await signoff.sees(card, "1 more approval")
    assert (FOR_RUN in card.buttons) == (first == FOR_RUN)
    await signoff.ben.click(card, first)
    assert await signoff.status(request) == "approved"
    assert (await run(signoff))["status"] == then


async def test_a_second_approver_can_decline_the_run(signoff):
    await signoff.use_policy(POLICY.replace("    reviewers:", "    quorum: 2\n    reviewers:"))
    card = await signoff.card(await run(signoff))
    await signoff.ana.click(card, FOR_RUN)
    await signoff.ben.click(card, "Approve")
    assert (await run(signoff))["status"] == "pending"


async def test_the_choice_survives_a_form(signoff):
    policy = POLICY.replace("    reviewers:", "    require_reason: always\n    reviewers:")
    await signoff.use_policy(policy)
    card = await signoff.card(await run(signoff))
    await signoff.fill(signoff.ana, card, FOR_RUN, {"Reason": "Only tests"})
    assert (await run(signoff))["status"] == "approved"


async def test_there_is_no_button_without_a_run_or_the_rule(signoff):
    await signoff.use_policy(POLICY)
    for request in (await run(signoff, run_id=None), await run(signoff, "ls")):
        assert FOR_RUN not in (await signoff.card(request)).buttons


async def test_a_pending_card_loses_the_button_when_its_rule_changes(signoff):
    await signoff.use_policy(POLICY)
    card = await signoff.card(await run(signoff))
    await rule_changes(signoff, None)
    await signoff.slack.until(lambda: FOR_RUN not in card.buttons)
    assert "up to 3 more" not in card.text


async def test_a_reviewer_who_joined_the_route_can_stop_it(signoff, approved):
    _, card = approved
    await signoff.use_policy(POLICY.replace("ben@", "cy@"))
    await signoff.ben.click(card, "Stop")
    assert (await run(signoff))["status"] == "approved"
    await signoff.cy.click(card, "Stop")
    assert (await run(signoff))["status"] == "pending"


async def test_a_repeat_lapses_as_soon_as_its_original_would(signoff):
    await signoff.use_policy(POLICY.replace("    reviewers:", "    valid_for: 2m\n    reviewers:"))
    await signoff.ana.click(await signoff.card(await run(signoff)), FOR_RUN)
    repeat = await run(signoff)
    await signoff.advance(100)
    assert (await signoff.get(repeat))["claimable"]
    await signoff.advance(21)
    assert not (await signoff.get(repeat))["claimable"]


async def test_home_explains_the_button_only_while_it_has_it(signoff):
    await signoff.use_policy(POLICY.replace("    reviewers:", "    quorum: 2\n    reviewers:"))
    card = await signoff.card(await run(signoff))
    assert "up to 3 more" in (await signoff.ben.open_home()).text
    await signoff.ana.click(card, "Approve")
    assert FOR_RUN not in (await signoff.ben.open_home()).text


async def test_a_reviewer_can_see_what_the_approval_has_covered(signoff, approved):
    _, card = approved
    await run(signoff, "pytest tests/payments")
    await signoff.ben.click(card, "Details")
    details = await signoff.ben.sees_modal("pytest tests/payments")
    assert "@ana approved it and its repeats in this run" in details.text


async def test_a_row_counts_the_repeats_until_they_end(signoff, approved):
    _, card = approved
    await run(signoff)
    assert "1 of 3 repeats used" in (await signoff.ana.open_home()).text
    await signoff.ana.click(card, "Stop")
    assert "repeats used" not in (await signoff.ana.open_home()).text


async def test_withdrawing_all_of_an_agents_approvals_reaches_an_old_unused_repeat(signoff):
    await signoff.use_policy(POLICY.replace("rules:", "    valid_for: 8h\nrules:"))
    card = await signoff.card(await run(signoff))
    await signoff.ana.click(card, FOR_RUN)
    await signoff.slack.until(lambda: "Stop" in card.buttons)
    repeat = await run(signoff)
    await signoff.advance(2 * 3600)
    assert (await signoff.get(repeat))["claimable"]

    withdrawn = await AdminService(signoff.store).cancel_all(repeat["agent"], "An incident.")
    assert await signoff.status(repeat) == "cancelled"
    assert repeat["id"] in withdrawn


async def test_a_changed_rule_reaches_the_card_after_a_failed_write(signoff, approved, monkeypatch):
    original, card = approved
    await signoff.delivered()
    apply, failures = signoff.store.apply, [Unavailable("The disk is full.")]

    def fail_once(request_id, *rest):
        if request_id == original["id"] and failures:
            raise failures.pop()
        return apply(request_id, *rest)

    monkeypatch.setattr(signoff.store, "apply", fail_once)
    await signoff.use_policy(POLICY.replace("max: 3", "max: 4"))
    await signoff.eventually(lambda: not failures)
    await signoff.advance(10)
    await signoff.slack.until(lambda: "Stop" not in card.buttons)
