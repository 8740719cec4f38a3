"""`signoff policy replay`."""

import json
from dataclasses import replace

from bot.core.intake import PAUSED
from tests.bot.insights.histories import ALL, ROUTES, SAMPLING, TOKEN, made, store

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


async def test_replay_counts_quorums_samples_and_faults(database_url, command, tmp_path):
    history = [made("approved", args={"amount": amount}) for amount in [10] * 20 + [900] * 3]
    paused = made("deny")
    paused.reason = PAUSED
    history += made("approved"), replace(made("rejected"), erased=True), paused
    history.append(made("approved", args={"amount": 70}, channel="#mine"))
    await store(database_url, history)
    (tmp_path / "new.yml").write_text(
        ROUTES.replace("]}}", "]}, two: {reviewers: [a@example.com, b@example.com], quorum: all}}")
        + "rules:\n- {when: args.amount <= 50, then: review, sample: 0.1}\n"
        + "- {when: args.amount > 500, route: two}\n"
    )
    report = json.loads((await command(f"policy replay new.yml {ALL} --json", exits=1)).stdout)
    assert (report["reviews_before"], report["reviews_after"]) == (25, 2 + 6)
    assert [report[key] for key in ("moved", "rerouted", "pruned", "paused")] == [22, 3, 1, 1]
    assert report["let_through"] == []
    assert ['no "amount"' in fault["reason"] for fault in report["faults"]] == [True, False]
