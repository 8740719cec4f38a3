"""Socket Mode: a click is heard, or the bot knows that it may not have been."""

import asyncio

import pytest
from structlog.testing import capture_logs

from bot.slack import connectivity
from tests.faults.support import SILENCE_APPROVES, becomes, readiness, standing_card


async def test_a_silent_connection_is_replaced_and_readiness_fails_meanwhile(signoff):
    request = await signoff.ask()
    card = await signoff.card(request)
    reopening = signoff.slack.fail("apps.connections.open", hold=True)
    signoff.slack.go_silent()

    await becomes(signoff, 503)
    assert (await signoff.call("GET", "/healthz")).http_status == 200
    reopening.clear()
    await becomes(signoff, 200)

    await signoff.slack.until(lambda: len(signoff.slack.transport.connections) == 1)
    await signoff.ana.click(card, "Approve")
    assert await signoff.status(request) == "approved"


async def test_a_refresh_leaves_no_gap(signoff):
    await signoff.use_routes(quiet=SILENCE_APPROVES)
    unopposed, _ = await standing_card(signoff)
    opposed, card = await standing_card(signoff)
    reopening = signoff.slack.fail("apps.connections.open", hold=True)

    refresh = asyncio.create_task(signoff.slack.refresh(grace=2))
    await signoff.eventually(lambda: reopening.hits)
    reopening.clear()
    await signoff.ana.click(card, "Reject")
    await refresh

    assert await readiness(signoff) == 200
    await signoff.advance(600)
    assert (await signoff.decided(unopposed))["status"] == "approved"
    assert await signoff.status(opposed) == "rejected"


@pytest.mark.parametrize("gap", ["silent", "cut", "frozen"])
async def test_a_gap_in_the_last_moment_stops_silence_from_approving(signoff, gap):
    await signoff.use_routes(quiet=SILENCE_APPROVES)
    request, _ = await standing_card(signoff)
    if gap == "silent":
        signoff.slack.go_silent()
    elif gap == "cut":
        await signoff.slack.drop_connections()
    else:  # as after a pause of the machine: the connection is as it was
        signoff.store.connectivity._beat_at -= 2 * connectivity.STALLED_SECONDS
    await signoff.advance(600)
    assert (await signoff.decided(request))["status"] == "expired"


async def test_silence_approves_nothing_while_slack_counts_a_stray_connection(signoff, monkeypatch):
    monkeypatch.setattr("handlers.slack.socket_mode._RECOUNT_SECONDS", (0.01, 1))
    await signoff.use_routes(quiet=SILENCE_APPROVES)
    signoff.slack.set_strays(1)
    with capture_logs() as logs:
        await signoff.restart()
        doubtful, _ = await standing_card(signoff)
        await signoff.advance(600)
        assert (await signoff.decided(doubtful))["status"] == "expired"
        await signoff.eventually(lambda: any("Two installs" in line["event"] for line in logs))

    signoff.slack.set_strays(0)
    await signoff.eventually(lambda: not signoff.store.connectivity._connection.has_strays(0))
    await signoff.slack.until(lambda: signoff.slack.connections == 1)
    unopposed, _ = await standing_card(signoff)
    await signoff.advance(600)
    assert (await signoff.decided(unopposed))["status"] == "approved"


async def test_reconnecting_obeys_retry_after(signoff):
    limit = signoff.slack.fail("apps.connections.open", retry_after=600, times=1)
    await signoff.slack.drop_connections()
    await signoff.eventually(lambda: limit.hits)
    await asyncio.sleep(1)  # past the pauses of the first two tries
    assert signoff.slack.connections == 0
    signoff.clock.jump(600)
    await signoff.slack.connected()


async def test_it_starts_without_slack_and_catches_up(signoff):
    await signoff.stop()
    signoff.slack.down = True
    await signoff.start()
    request = await signoff.ask()
    assert await readiness(signoff) == 503

    signoff.slack.down = False
    await becomes(signoff, 200)
    await signoff.ana.click(await signoff.card(request), "Approve")
    assert await signoff.status(request) == "approved"


async def test_a_click_for_another_install_changes_nothing_and_warns(signoff, tmp_path):
    card = await signoff.card(await signoff.ask())
    await signoff.delivered()
    await signoff.stop()
    signoff.database_url = f"sqlite:///{tmp_path / 'other.db'}"
    await signoff.start()
    before = card.blocks

    with capture_logs() as logs:
        await signoff.ana.click(card, "Approve")
        await signoff.told(signoff.ana, "Two installs")

    assert any("share one Slack app" in line["event"] for line in logs)
    assert card.blocks == before
    assert await signoff.sql("SELECT type FROM events") == [("policy_changed",)]
    for table in ("requests", "cards", "outbox"):
        assert await signoff.sql(f"SELECT count(*) FROM {table}") == [(0,)]


async def test_a_slow_pong_gets_a_successor_first_and_leaves_no_gap(signoff, monkeypatch):
    monkeypatch.setattr("handlers.slack.socket_mode._SUSPECT_SECONDS", 0.3)
    await signoff.use_routes(quiet=SILENCE_APPROVES)
    request, _ = await standing_card(signoff)
    connections = signoff.slack.transport.connections
    (slow,) = connections
    slow.silent = True
    await signoff.slack.until(lambda: len(connections) == 2)
    assert await readiness(signoff) == 200
    slow.silent = False

    await signoff.slack.until(lambda: slow not in connections)
    await signoff.advance(600)
    assert (await signoff.decided(request))["status"] == "approved"


async def test_a_leftover_of_ours_is_not_blamed_on_another_install(signoff, monkeypatch):
    monkeypatch.setattr("handlers.slack.socket_mode._RECOUNT_SECONDS", (0.01, 1))
    signoff.slack.set_strays(1)
    with capture_logs() as logs:
        await signoff.slack.drop_connections()
        await signoff.eventually(lambda: any("this server lost" in each["event"] for each in logs))
    assert not any("install" in line["event"] for line in logs)


async def test_slacks_reason_for_ending_a_connection_is_logged(signoff):
    with capture_logs() as logs:
        await signoff.slack.refresh(grace=0.1)
        await signoff.eventually(lambda: any(line.get("why") == "warning" for line in logs))
