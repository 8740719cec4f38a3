"""`signoff prune`."""

import asyncio
import random
import stat

import pytest

from bot.request_store.store import open_database
from bot.times import DAY
from storage import maintenance
from storage.queries.history import snapshot
from tests.bot.ops.test_failed_jobs import owed_a_callback

pytestmark = pytest.mark.usefixtures("one_clock")


async def test_old_content_goes_and_the_decision_stays(signoff, cli, payment):
    head = (await cli("audit", "verify", "--json")).json["head"]
    await signoff.advance(400 * DAY)
    recent = await signoff.ask("drop_all", args={"table": "users"})

    assert "Would erase 1 " in (await cli("prune", "--older-than", "1d", "--dry-run")).out
    assert "Erased 0 " in (await cli("prune", "--older-than", "730 days")).out
    assert "Erased 0 " in (await cli("prune", "--older-than", "1d", "--agent", "other")).out
    assert await signoff.get(payment) == payment
    assert "Erased 1 " in (await cli("prune", "--older-than", "399d")).out
    assert "Erased 0 " in (await cli("prune", "--older-than", "399d")).out

    erased = await signoff.get(payment)
    assert (erased["args"], erased["checkpoint"], erased["goal"]) == ({}, None, None)
    assert (erased["status"], erased["votes"]) == ("approved", payment["votes"])
    assert await signoff.get(recent) == recent
    await cli("audit", "verify", "--head", head)
    shown = (await cli("requests", "show", payment["id"])).out
    assert "have been erased" in shown
    assert "Less the shipping" in shown


async def test_what_is_still_in_use_is_kept(signoff, cli, receiver):
    await owed_a_callback(signoff, receiver)
    await signoff.ask("read_file", args={"path": "unclaimed"})
    await signoff.ask(args={"sha": "pending"})
    await signoff.advance(600)
    pruned = (await cli("prune", "--older-than", "1m", "--json")).json
    assert (pruned["erased"], pruned["in_use"]) == (0, 2)
    assert not await signoff.sql("SELECT id FROM requests WHERE erased")


async def test_a_changed_request_is_left_as_evidence(signoff, cli):
    changed, _ = [await signoff.ask("drop_all", args={"table": name}) for name in ("one", "two")]
    await signoff.sql("UPDATE requests SET body = replace(body, '\"one', '\"six')")
    await signoff.advance(DAY)
    pruned = (await cli("prune", "--older-than", "1h", "--json", code=1)).json
    assert (pruned["erased"], pruned["tampered"]) == (1, [changed["id"]])
    await cli("audit", "verify", code=1)


@pytest.mark.parametrize("age", ["90", "0d", "-1d", "1:30", "soon"])
async def test_an_unclear_age_is_refused(cli, age):
    assert "such as 90d" in (await cli("prune", f"--older-than={age}", code=2)).err


@pytest.mark.parametrize("database", ["sqlite"])
async def test_erased_text_is_gone_from_the_files(signoff, cli, tmp_path, monkeypatch):
    async def holding():
        """By another process: closing a file here would drop SQLite's locks on it."""
        grep = await asyncio.create_subprocess_exec("grep", "-rq", "Quartz", tmp_path)
        return {0: True, 1: False}[await grep.wait()]

    async def run(size):
        """Rows that grow make pages split, which leaves copies that no later write replaces."""
        request = await signoff.ask("read_a", args={"a": "Quartz " * size})
        path, outcome = f"/v1/requests/{request['id']}", {"status": "failed", "detail": "x" * 300}
        await signoff.call("POST", f"{path}/claim", {"digest": request["digest"]})
        await signoff.call("POST", f"{path}/outcome", outcome)

    await asyncio.gather(*map(run, [3000, *random.Random(1).choices(range(1, 40), k=249)]))
    await signoff.advance(DAY)
    assert await holding()
    async with open_database(signoff.database_url) as other, snapshot(other) as reader:
        await reader.count()
        with monkeypatch.context() as patch:
            patch.setattr(maintenance, "CHECKPOINT_TRIES", 1)
            ran = await cli("prune", "--older-than", "2h", code=1)
        assert "Erased 250 " in ran.out
        assert "Prune again" in ran.err
    await cli("prune", "--older-than", "2h")
    assert not await holding()


@pytest.mark.parametrize("database", ["sqlite"])
async def test_the_database_is_its_owners_alone(signoff, tmp_path):
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.glob("signoff.db*")}
    assert {"signoff.db", "signoff.db-wal"} <= set(modes)
    assert set(modes.values()) == {0o600}
