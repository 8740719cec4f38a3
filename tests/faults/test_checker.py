"""The fault run's checker passes a sound run, and fails for each guarantee that is broken."""

import asyncio
from copy import deepcopy

import pytest

from chaos.checker import check, second_cards
from chaos.evidence import Card, Click
from chaos.run import Plan, Run
from tests.faults.sabotage import SABOTAGE

pytestmark = pytest.mark.timeout(300)


def play(folder, sabotage=""):
    run = Run(Plan(requests=24, kills=0, sabotage=sabotage), folder, lambda line: None)
    asyncio.run(run.play())
    return run.evidence


def broken(evidence):
    return {violation.guarantee for violation in check(evidence)}


def test_a_server_that_breaks_every_guarantee_is_caught_on_each(tmp_path):
    assert broken(play(tmp_path, SABOTAGE)) == {
        "one outcome",
        "no vote missing",
        "quorum",
        "claimed once",
        "limits hold",
        "cards agree",
        "callbacks agree",
        "audit agrees",
        "the chain verifies",
        "no errors",
    }


def test_a_sound_run_passes_and_any_one_flaw_in_it_does_not(tmp_path):
    sound = play(tmp_path)
    assert check(sound) == []
    assert second_cards(sound) == 0

    def spoiled(spoil):
        """`spoil` gets the evidence, and a request that two people approved, with its case."""
        evidence = deepcopy(sound)
        final = next(r for r in evidence.listed if (r.action, r.status) == ("two", "approved"))
        spoil(evidence, final, evidence.cases[final.id])
        return evidence

    def drop_a_vote_everywhere(evidence, final, case):
        person = evidence.names[final.votes[-1].user]
        for copy in (final, case.waited, *case.callbacks):
            copy.votes.pop()
        case.events.remove([event for event in case.events if event["type"] == "voted"][-1])
        case.clicks = [click for click in case.clicks if click.person != person]

    flaws = [
        ("one outcome", lambda e, final, case: e.listed.remove(final)),
        ("one outcome", lambda e, final, case: e.listed.append(final)),
        ("one outcome", lambda e, final, case: setattr(case, "waited", None)),
        ("one outcome", lambda e, final, case: setattr(case.waited, "status", "rejected")),
        (
            "no vote missing",
            lambda e, f, case: case.clicks.append(Click("reviewer0", "reject", 0, True)),
        ),
        ("quorum", drop_a_vote_everywhere),
        ("quorum", lambda e, final, case: case.clicks.clear()),
        ("claimed once", lambda e, final, case: setattr(final, "claimed_at", None)),
        ("claimed once", lambda e, final, case: setattr(final, "claimable", True)),
        ("cards agree", lambda e, final, case: case.cards.clear()),
        ("cards agree", lambda e, f, case: case.cards.append(Card("x", "1", "pending", True))),
        ("cards agree", lambda e, f, case: case.cards.append(Card("x", "1", "rejected", False))),
        ("callbacks agree", lambda e, final, case: setattr(case, "callback_taken", False)),
        ("callbacks agree", lambda e, final, case: case.callback_ids.add("another")),
        ("audit agrees", lambda e, final, case: case.events.extend(case.events[:])),
    ]
    for guarantee, spoil in flaws:
        assert broken(spoiled(spoil)) == {guarantee}

    lost_reply = spoiled(lambda e, f, case: case.cards.append(Card("two", "1", "pending", False)))
    assert (check(lost_reply), second_cards(lost_reply)) == ([], 1)
