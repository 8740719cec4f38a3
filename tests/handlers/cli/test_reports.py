"""The reports, on history made through the real server."""

import json

import pytest

from bot.core.erasure import erase
from bot.insights.history import gather_stats
from bot.insights.stats.summary import breakdown
from bot.insights.time_range import read_window
from tests.harness import POLICY

TOKEN = "xoxb-" + "1234567890-abcdefghijklmnop"
HOSTILE = "<!channel> <b>[bold]\x1b[2J\nreq_forged"
SAMPLING = POLICY.replace("rules:", "rules:\n  - {name: mail, action: mail, then: review}")


@pytest.fixture
async def past(signoff):
    """Ten requests, by what became of each."""
    await signoff.use_policy(SAMPLING)
    ana, ben = signoff.ana, signoff.ben

    async def refund(amount, where=None, **fields):
        args = {"amount": amount, "token": TOKEN, "email": "customer@example.com"}
        request = await signoff.ask("refund", args=args, **fields)
        return request, await signoff.card(request, where)

    past = {"allowed": await signoff.ask("refund", args={"amount": 20})}
    past["denied"] = await signoff.ask("drop_table")
    past["approved"], card = await refund(80)
    await signoff.advance(600)
    await signoff.fill(ana, card, "Approve")
    past["rejected"], card = await refund(90, goal=f"Use {TOKEN}", checkpoint="private state")
    await signoff.fill(ben, card, "Reject", {"Reason": f"{HOSTILE} {TOKEN}"})
    past["edited"], card = await refund(150)
    await signoff.fill(ana, card, "Edit", {"amount": "75"})
    past["large"], card = await refund(900, signoff.finance)
    for person in (ana, ben):
        await signoff.fill(person, card, "Approve", {"Reason": "Fine"})
    past["sampled"] = await signoff.ask("mail", args={"subject": HOSTILE})
    await signoff.fill(ben, await signoff.card(past["sampled"]), "Reject", {"Reason": "Rude"})
    past["late"], card = await refund(180)
    past["expired"], _ = await refund(190)
    await signoff.advance(3600)
    await signoff.slack.until(lambda: "No" in card.buttons)
    await ana.click(card, "No")
    past["pending"], _ = await refund(400)
    return {name: request["id"] for name, request in past.items()}


async def test_stats_count_what_happened(signoff, past, command):
    report = json.loads((await command("stats --json")).stdout)

    total = report["total"]
    assert {name: value for name, value in total.items() if value and type(value) is int} == {
        "requests": 10,
        "allowed": 2,
        "denied": 1,
        "asked": 7,
        "approved": 3,
        "rejected": 1,
        "expired": 2,
        "pending": 1,
        "edited": 1,
        "sampled": 1,
        "objected_afterwards": 2,
    }
    assert total["policy_share"] == 0.3
    assert total["seconds_to_decision"]["median"] < 100 < 600 <= total["seconds_to_decision"]["p90"]
    routes = {row["route"]: row["requests"] for row in report["routes"]}
    assert routes == {"support": 7, "large-refunds": 1, None: 2}
    for part in ("rules", "agents", "timeline"):
        assert sum(row["requests"] for row in report[part]) == 10
    deeds = "user", "reviews", "approve", "reject", "edit", "afterwards"
    assert [[row[deed] for deed in deeds] for row in report["reviewers"]] == [
        [signoff.ana.id, 4, 2, 0, 1, 1],
        [signoff.ben.id, 3, 1, 1, 0, 1],
    ]
    text = (await command("stats")).stdout
    assert "Policy handled 30%" in text
    assert ["shop", "10", "2", "1", "7", "3", "1", "2", "1"] in [
        line.split()[:9] for line in text.splitlines()
    ]


async def test_the_columns_of_stats_add_up_with_questions_and_a_pause(signoff):
    question = await signoff.ask(kind="feedback")
    await signoff.fill(signoff.ana, await signoff.card(question), "Answer", {"Answer": "Blue"})
    await signoff.ask(kind="inform")
    await signoff.ask()
    await signoff.lee.command("/signoff", "pause shop")
    await signoff.ask()
    stats = await gather_stats(signoff.store.database, read_window(signoff.clock.now() + 1, "1d"))
    table = breakdown(stats, "agent")
    (row,) = table.rows
    counts = {name: cell for name, cell in zip(table.columns, row, strict=True) if cell.isdecimal()}
    assert {name: int(cell) for name, cell in counts.items() if cell != "0"} == {
        "Requests": 4,
        "Denied": 1,
        "Informed": 1,
        "Asked": 2,
        "Answered": 1,
        "Withdrawn": 1,
    }
    reply = await signoff.lee.command("/signoff", "stats")
    assert "shop: 4 requests (1 denied, 1 informed, 1 answered, 1 withdrawn)" in reply.text


async def test_replay_lists_what_people_stopped(signoff, past, command, tmp_path):
    same = json.loads((await command("policy replay signoff.yml --json")).stdout)
    assert (same["moved"], same["reviews_before"], same["reviews_saved"]) == (0, 9, 0)
    assert [(each["id"], each["new"]) for each in same["let_through"]] == [(past["sampled"], False)]

    (tmp_path / "new.yml").write_text(SAMPLING.replace("<= 50", "<= 200"))
    report = json.loads((await command("policy replay new.yml --json", exits=1)).stdout)
    assert report["moves"][0] == {
        "from": "ask",
        "to": "allow",
        "requests": 5,
        "approved": 1,
        "rejected": 2,
        "sent_back": 0,
        "edited": 1,
        "answered": 0,
        "unjudged": 1,
    }
    assert (report["reviews_saved"], report["newly_let_through"]) == (5, 3)
    listed = [past[name] for name in ("rejected", "edited", "sampled", "late")]
    assert [each["id"] for each in report["let_through"]] == listed

    text = (await command("policy replay new.yml", exits=1)).stdout
    assert [line.split()[0] for line in text.splitlines() if line.startswith("req_")] == listed
    assert "That saves 5" in text
    assert not [leak for leak in (TOKEN, "\x1b", "customer@") if leak in text]
    assert signoff.policy_path.read_text() == SAMPLING


async def test_tune_sweeps_the_amounts(signoff, past, command):
    words = "policy tune --action refund --on args.amount --at 50 --at 200 --per-reviewer 2"
    report = json.loads((await command(f"{words} --json")).stdout)
    columns = "threshold", "reviews_per_day", "reviewers", "bad_per_day", "unjudged_per_day"
    assert [[row[name] for name in columns] for row in report["thresholds"]] == [
        [None, 9, 5, 0, 0],
        [50, 8, 4, None, 1],
        [200, 3, 2, 3, 2],
    ]
    text = (await command(f"{words} --review-cost 1 --error-cost 9")).stdout
    assert "too little" in text
    assert "None is marked cheapest" in text
    assert signoff.policy_path.read_text() == SAMPLING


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


async def test_what_was_pruned_is_counted_but_is_no_evidence(signoff, past, command):
    await signoff.advance(7200)
    for name in ("rejected", "edited"):
        await signoff.store.run(past[name], erase)

    assert json.loads((await command("stats --json")).stdout)["total"]["edited"] == 1
    replayed = json.loads((await command("policy replay signoff.yml --json")).stdout)
    assert (replayed["requests"], replayed["pruned"], replayed["moved"]) == (8, 2, 0)
    tuned = json.loads(
        (await command("policy tune --action refund --on args.amount --json")).stdout
    )
    assert (tuned["requests"], tuned["pruned"], tuned["missing"]) == (6, 2, 0)
    assert "Exported: 4. Left out as pruned: 2." in (await command("export evals")).stderr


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


async def test_admins_get_the_stats_in_slack(signoff, past):
    await signoff.use_routes(
        [{"name": "<!channel> *all*", "action": "read", "then": "allow"}],
        a={"reviewers": "ana@example.com"},
    )
    await signoff.ask("read")
    await signoff.ana.command("/signoff", "stats")
    await signoff.told(signoff.ana, "Only the policy's admins")

    await signoff.lee.command("/signoff", "stats")
    await signoff.told(signoff.lee, "Requests: 11.")
    reply = signoff.lee.ephemerals[-1]
    for words in ("shop: 11 requests", "@ana: 4 reviews", "<!channel> *all*: 1 request"):
        assert words in reply.text
    assert "@channel" not in reply.notified

    await signoff.lee.command("/signoff", "stats 30m")
    await signoff.told(signoff.lee, "Requests: 2.")
    await signoff.lee.command("/signoff", "stats lately")
    await signoff.told(signoff.lee, "Say how far back")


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


LIMITED = """
routes:
  finance: {channel: "#finance", reviewers: anyone}
rules:
  - name: refunds
    then: allow
    route: finance
    limits:
      - {name: payouts, sum: args.amount, max: 100, per: 1h}
      - {max: 2, per: 1h, by: args.customer}
"""


async def test_replay_applies_limits_in_the_order_of_time(signoff, command, tmp_path):
    async def refunds(*calls):
        sent = [await signoff.ask("refund", args={"customer": c, "amount": a}) for c, a in calls]
        return [request["status"] for request in sent]

    async def replay(policy):
        (tmp_path / "new.yml").write_text(policy)
        report = json.loads((await command("policy replay new.yml --json")).stdout)
        return report["moved"], report["past_limit"]

    await signoff.use_policy(LIMITED)
    signoff.clock.jump(-7200)
    first = await refunds(("a", 60), ("b", 50), ("a", 39.9), ("a", 0.1), ("b", 0.1))
    assert first == ["approved", "pending", "approved", "pending", "approved"]
    signoff.clock.jump(3601)
    assert await refunds(("a", 100)) == ["approved"]
    await signoff.stop()

    assert await replay(LIMITED) == (0, {"payouts": 1, "refunds #2": 1})
    assert await replay(LIMITED.replace("100", "150")) == (1, {"refunds #2": 1})
    assert await replay(LIMITED.replace("per: 1h", "per: 1d")) == (
        1,
        {"payouts": 2, "refunds #2": 1},
    )
