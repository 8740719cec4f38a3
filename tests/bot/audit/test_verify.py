"""`signoff audit verify`."""

import json
from dataclasses import asdict
from functools import partial

import pytest

from bot.audit import verify as verifying
from bot.core.context import Away
from bot.registry import keys, pauses_and_absences
from bot.request_store.store import open_database
from storage.batch import Batch
from storage.queries import history
from storage.rows import GENESIS, EventRow, link


@pytest.fixture(autouse=True)
async def log(signoff, monkeypatch):
    """A policy, a key and three requests of two events each: eight events, over several pages."""
    monkeypatch.setattr(history, "EVENTS_A_PAGE", 2)
    monkeypatch.setattr(history, "REQUESTS_A_PAGE", 2)
    return [await signoff.ask("refund", args={"amount": amount}) for amount in (10, 20, 30)]


async def faults(cli, *words):
    verdict = (await cli("audit", "verify", "--json", *words, code=1)).json
    assert not verdict["ok"]
    return [(fault["code"], fault["seq"]) for fault in verdict["faults"]]


async def test_an_untouched_log_verifies(signoff, cli, payment):
    ((seq, hash),) = await signoff.sql("SELECT seq, hash FROM head")
    verdict = (await cli("audit", "verify", "--json")).json
    assert (verdict["events"], verdict["requests"], verdict["faults"]) == (seq, 4, [])
    assert f"Head: {seq}:{hash}" in (await cli("audit", "verify")).out


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("UPDATE events SET data = '{}' WHERE seq = 5", [("event_changed", 5)]),
        ("UPDATE events SET actor = 'U1' WHERE seq = 5", [("event_changed", 5)]),
        ("UPDATE events SET at = at + 0.001 WHERE seq = 5", [("event_changed", 5)]),
        ("DELETE FROM events WHERE seq = 5", [("event_missing", 5)]),
        ("DELETE FROM events WHERE seq = 2", [("event_missing", 2), ("entry_changed", None)]),
        (
            "UPDATE events SET seq = -seq WHERE seq IN (3, 5);"
            "UPDATE events SET seq = 8 + seq WHERE seq < 0",
            [("event_changed", seq) for seq in (3, 4, 5, 6)] + [("request_unlogged", None)],
        ),
        (
            "DELETE FROM events WHERE seq > 6; DELETE FROM requests WHERE number > 6",
            [("truncated", 7)],
        ),
        ("UPDATE head SET seq = 7", [("head_changed", 8)]),
        ("UPDATE requests SET status = 'rejected' WHERE number = 5", [("request_changed", None)]),
        (
            "UPDATE requests SET body = replace(body, ':20}', ':2000}')",
            [("request_changed", None)],
        ),
        ("DELETE FROM requests WHERE number = 5", [("request_missing", None)]),
        (
            "INSERT INTO requests (number, id, agent, status, created_at, erased, body) "
            "SELECT 99, 'req_1', agent, status, created_at, erased, body FROM requests LIMIT 1",
            [("request_unlogged", None)],
        ),
        ("DELETE FROM registry WHERE kind = 'key'", [("entry_changed", None)]),
        ("UPDATE registry SET value = replace(value, 'shop', 'bank')", [("entry_changed", None)]),
        ("UPDATE registry SET value = replace(value, '<= 50', '<= 90')", [("entry_changed", None)]),
        ("UPDATE policies SET text = replace(text, '<= 50', '<= 90')", [("policy_changed", 1)]),
        ("DELETE FROM policies", [("policy_missing", 1)]),
        ("INSERT INTO registry VALUES ('paused', 'shop', 'true')", [("entry_changed", None)]),
    ],
)
async def test_a_change_behind_the_logs_back_is_found(signoff, cli, statements, expected):
    for statement in statements.split(";"):
        await signoff.sql(statement.replace(":", "\\:"))
    assert await faults(cli) == expected


@pytest.mark.parametrize("database", ["sqlite"])
async def test_values_of_the_wrong_type_are_faults_like_any_other(signoff, cli):
    await signoff.sql("UPDATE events SET data = x'ff' WHERE seq = 5")
    await signoff.sql("UPDATE requests SET rule = x'ff' WHERE number = 3")
    assert await faults(cli) == [("event_changed", 5), ("request_changed", None)]
    assert "Event 5 cannot be read" in (await cli("audit", "export", code=1)).err


async def test_the_registry_is_held_to_its_events(signoff, cli):
    write, now = signoff.store.write, signoff.clock.now()
    await signoff.add_key("old")
    await cli("keys", "revoke", "old")
    for agent, paused in [("shop", True), ("old", True), ("old", False), ("new", False)]:
        await write(
            partial(pauses_and_absences.set_paused, now=now, agent=agent, paused=paused, admin="U1")
        )
    for user, away in [("U1", Away("U2", now)), ("U2", Away("U3", now)), ("U2", None)]:
        await write(partial(pauses_and_absences.set_away, now=now, user=user, away=away))
    await cli("audit", "verify")

    old, shop = sorted(signoff.store.registry().keys.values(), key=lambda key: key.agent)
    forged, _ = keys.new_key("shop", None, now)
    for kind, name, value in [
        ("key", forged.id, asdict(forged)),
        ("key", old.id, asdict(old) | {"revoked_at": None}),
        ("key", shop.id, asdict(shop) | {"hash": forged.hash}),
        ("away", "U1", asdict(Away("U9", now))),
    ]:
        await write(partial(Batch.register, kind=kind, name=name, value=json.dumps(value)))

    assert set((await cli("audit", "verify", code=1)).out.splitlines()[:-1]) == {
        f"Key {forged.id} is stored, but no event vouches for it.",
        f"Key {old.id} is not what its events say.",
        f"Key {shop.id} is not what its events say.",
        "The absence of U1 is not what its events say.",
    }


async def test_only_a_kept_head_shows_a_log_that_was_rewritten_whole(signoff, cli):
    head = (await cli("audit", "verify", "--json")).json["head"]
    await signoff.ask("read_more")
    assert "up to event 8" in (await cli("audit", "verify", "--head", f" `{head.upper()}`")).out

    await signoff.sql("UPDATE events SET actor = 'U1' WHERE seq = 5")
    previous = GENESIS
    for event in map(EventRow._make, await signoff.sql("SELECT * FROM events ORDER BY seq")):
        previous = link(previous, event[:-1])
        await signoff.sql("UPDATE events SET hash = :h WHERE seq = :s", h=previous, s=event.seq)
    await signoff.sql("UPDATE head SET hash = :h", h=previous)

    await cli("audit", "verify")
    assert await faults(cli, "--head", head) == [("rewritten", 8)]


async def test_only_a_kept_head_shows_a_log_that_was_wound_back(signoff, cli):
    head = (await cli("audit", "verify", "--json")).json["head"]
    await signoff.sql("DELETE FROM events WHERE seq > 6")
    await signoff.sql("DELETE FROM requests WHERE number > 6")
    await signoff.sql("UPDATE head SET seq = 6, hash = (SELECT hash FROM events WHERE seq = 6)")
    await cli("audit", "verify")
    assert await faults(cli, "--head", head) == [("truncated", 7)]


@pytest.mark.parametrize("head", ["7", "7:abc", f"x:{GENESIS}"])
async def test_half_a_head_is_refused(cli, head):
    assert "SEQ:HASH" in (await cli("audit", "verify", "--head", head, code=2)).err


async def test_a_missing_database_is_not_a_whole_one(cli, tmp_path):
    ran = await cli("audit", "verify", code=1, SIGNOFF_DATABASE_URL="sqlite:///typo.db")
    assert "typo.db" in ran.err
    assert not (tmp_path / "typo.db").exists()


async def test_faults_past_the_limit_are_counted(signoff, cli, monkeypatch):
    monkeypatch.setattr(verifying, "MAX_LISTED", 2)
    await signoff.sql("UPDATE events SET actor = 'U1'")
    assert "And 6 more." in (await cli("audit", "verify", code=1)).out


async def test_writes_during_a_check_are_no_fault(signoff, monkeypatch):
    pages = history.pages

    async def busy_pages(*arguments):
        async for page in pages(*arguments):
            await signoff.ask("read_more")
            yield page

    monkeypatch.setattr(history, "pages", busy_pages)
    async with open_database(signoff.database_url) as database:
        verdict = await verifying.verify(database)
    assert (verdict.ok, verdict.events) == (True, 8)


async def test_an_empty_log_is_called_empty(cli, tmp_path):
    url = f"sqlite:///{tmp_path}/empty.db"
    async with open_database(url, create=True):
        pass
    said = (await cli("audit", "verify", SIGNOFF_DATABASE_URL=url)).out
    assert "is empty" in said
    assert "whole" not in said
