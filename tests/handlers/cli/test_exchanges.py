"""The commands keep a request that was sent back apart from one that was rejected."""

import pytest

from tests.behaviour.test_asking_agent import refund, send_back
from tests.harness import POLICY


@pytest.fixture
async def turns(signoff):
    """Ana asked, the agent replied, and Ben rejected that."""
    first = await refund(signoff)
    await send_back(signoff, first)
    second = await refund(signoff, 280, revises=first["id"], reply="I had counted the postage.")
    await signoff.fill(signoff.ben, await signoff.card(second), "Reject", {"Reason": "Too late"})
    await signoff.decided(second)
    return first["id"], second["id"]


async def test_show_prints_the_whole_exchange_from_either_end(cli, turns):
    for request_id in turns:
        shown = (await cli("requests", "show", request_id)).out
        exchange = shown.partition("Exchange")[2]
        for part in (*turns, "sent back", "Why this amount?", "counted the postage", "Too late"):
            assert part in exchange
    record = (await cli("requests", "show", turns[0], "--json")).json
    assert (record["status"], record["sent_back"]) == ("rejected", True)
    assert record["revised_by"] == turns[1]
    assert "sent back" in (await cli("requests", "list")).out
    await cli("audit", "verify")


async def test_stats_count_it_apart(cli, turns):
    stats = (await cli("stats", "--json")).json
    assert [stats["total"][name] for name in ("asked", "rejected", "sent_back")] == [2, 1, 1]
    deeds = {each["name"]: (each["reject"], each["send_back"]) for each in stats["reviewers"]}
    assert deeds == {"Ana": (0, 1), "Ben": (1, 0)}
    assert "1 rejected, 0 expired, 1 sent back" in (await cli("stats")).out


async def test_evals_and_replay_count_it_apart(cli, turns, tmp_path):
    first, second = (await cli("export", "evals")).lines
    assert (first["verdict"], first["reasons"]) == ("sent_back", ["Why this amount?"])
    assert (second["verdict"], second["request"]["revises"]) == ("rejected", turns[0])

    (tmp_path / "lax.yml").write_text(POLICY.replace("<= 50", "<= 400"))
    report = (await cli("policy", "replay", "lax.yml", "--json", code=1)).json
    assert (report["newly_let_through"], report["moves"][0]["sent_back"]) == (1, 1)
