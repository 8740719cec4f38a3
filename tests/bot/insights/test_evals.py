"""`signoff export evals`."""

import json

import pytest

from tests.bot.insights.histories import TOKEN


async def test_evals_hold_every_verdict_and_no_secret(signoff, past, command):
    text = (await command("export evals")).stdout
    lines = {each["id"]: each for each in map(json.loads, text.splitlines())}
    names = {request_id: name for name, request_id in past.items()}
    assert {names[id]: (each["verdict"], each["timing"]) for id, each in lines.items()} == {
        "approved": ("approved", "before"),
        "rejected": ("rejected", "before"),
        "edited": ("edited", "before"),
        "large": ("approved", "before"),
        "sampled": ("rejected", "after_the_fact"),
        "late": ("rejected", "late"),
    }
    edited = lines[past["edited"]]
    assert (edited["request"]["args"]["amount"], edited["edits"][0]["args"]["amount"]) == (150, 75)
    assert lines[past["sampled"]]["reasons"] == ["Rude"]
    assert not [leak for leak in (TOKEN, "\x1b", "customer@", "private state") if leak in text]
    assert len((await command("export evals --unjudged")).stdout.splitlines()) == 10


async def test_a_real_sample_is_weighted(signoff, command):
    rule = {"action": "mail", "then": "review", "sample": 0.5}
    await signoff.use_routes([rule], support={"channel": "#approvals", "reviewers": "anyone"})
    shown, sent = None, 0
    while shown is None or sent < 4:
        request, sent = await signoff.ask("mail", confidence=0.9), sent + 1
        if shown is None and request["route"]:
            shown = await signoff.card(request)
    await signoff.fill(signoff.ana, shown, "Reject", {"Reason": "Rude"})

    assert json.loads((await command("export evals")).stdout)["weight"] == 2
    row = json.loads((await command("policy tune --on confidence --json")).stdout)["thresholds"][1]
    assert (row["let_through_per_day"], row["judged_bad"]) == (sent, 1)
    assert row["bad_per_day"] == pytest.approx(min(2, sent - row["unjudged_per_day"]))


async def test_an_approval_that_was_withdrawn_stays_evidence_if_people_gave_it(signoff, command):
    route = {"channel": "#approvals", "reviewers": "anyone", "on_timeout": "approve"}
    await signoff.use_routes([], support=route)
    approved, waiting, silent = [await signoff.ask() for _ in range(3)]
    await signoff.ana.click(await signoff.card(approved), "Approve")
    for request in (approved, waiting):
        await command(f"requests cancel {request['id']}")
    await signoff.delivered()
    await signoff.advance(3601)
    assert (await signoff.decided(silent))["status"] == "approved"
    await command(f"requests cancel {silent['id']}")

    line = json.loads((await command("export evals")).stdout)
    assert (line["id"], line["status"], line["verdict"]) == (
        approved["id"],
        "cancelled",
        "approved",
    )
