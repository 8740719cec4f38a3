"""`signoff backup`, `restore` and `copy`."""

import asyncio
import stat

import pytest

from bot.errors import StorageError

BOTH = ["sqlite", "postgresql"]
ODD = {"nul": "a\x00b", "big": 2**63 - 1, "word": "返金"}


@pytest.mark.parametrize("database", BOTH)
@pytest.mark.parametrize("target", BOTH)
async def test_a_backup_of_a_busy_server_restores(signoff, cli, tmp_path, postgresql, target):
    waiting = await signoff.ask(args=ODD)
    card = await signoff.card(waiting)
    await signoff.delivered()
    backup = asyncio.create_task(cli("backup", "my backup?%41.db", "--json"))
    for _ in range(100):
        if not backup.done():
            await signoff.ask("drop_all")
    head, file = (await backup).json["head"], tmp_path / "my backup?%41.db"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert [each.name for each in tmp_path.glob("*backup*")] == [file.name]
    assert not list(tmp_path.glob(".signoff*"))
    await cli("audit", "verify", "--head", head)
    await signoff.stop()

    with postgresql.database() as url:
        signoff.database_url = url if target == "postgresql" else f"sqlite:///{tmp_path}/new.db"
        before = file.read_bytes()
        assert (await cli("restore", file, "--json")).json["head"] == head
        assert file.read_bytes() == before
        await signoff.start()
        await signoff.ana.click(card, "Approve")
        assert (await signoff.decided(waiting))["args"] == ODD
        await cli("audit", "verify", "--head", head)
        await signoff.stop()


async def test_an_approval_used_after_the_backup_does_not_run_again(signoff, cli, tmp_path):
    approved = await signoff.ask("refund", args={"amount": 5})
    claim = ("POST", f"/v1/requests/{approved['id']}/claim", {"digest": approved["digest"]})
    file = (await cli("backup", "--json")).json["file"]
    assert (await signoff.call(*claim)).http_status == 200
    await signoff.stop()

    signoff.database_url = f"sqlite:///{tmp_path}/new.db"
    assert (await cli("restore", file, "--json")).json["withdrawn"] == [approved["id"]]
    await signoff.start()
    assert (await signoff.call(*claim)).http_status == 409


async def test_a_restore_does_not_revive_an_approval_for_a_run(signoff, cli, tmp_path):
    rule = {"action": "test", "route": "support", "repeats": {"for": "15m", "max": 1}}
    await signoff.use_routes([rule], support={"channel": "#approvals", "reviewers": "anyone"})
    first = await signoff.ask("test", run_id="run-1")
    await signoff.ana.click(await signoff.card(first), "Approve for this run")
    digest = (await signoff.decided(first))["digest"]
    await signoff.call("POST", f"/v1/requests/{first['id']}/claim", {"digest": digest})
    file = (await cli("backup", "--json")).json["file"]
    assert (await signoff.ask("test", run_id="run-1"))["status"] == "approved"  # its one repeat
    await signoff.stop()

    signoff.database_url = f"sqlite:///{tmp_path}/new.db"
    restored = (await cli("restore", file, "--json")).json
    await signoff.start()
    assert (await signoff.ask("test", run_id="run-1"))["status"] == "pending"
    assert (restored["ok"], restored["withdrawn"]) == (True, [first["id"]])


async def test_nothing_is_replaced(signoff, cli, tmp_path):
    await cli("backup", "one.db")
    await signoff.ask()
    before = (tmp_path / "one.db").read_bytes()
    assert "replaces nothing" in (await cli("backup", "one.db", code=1)).err
    assert "No such file" in (await cli("backup", "nowhere/one.db", code=1)).err
    assert (tmp_path / "one.db").read_bytes() == before
    await signoff.delivered()
    assert "server is running" in (await cli("restore", "one.db", code=1)).err
    await signoff.stop()
    assert "already holds" in (await cli("restore", "one.db", code=1)).err
    assert (await cli("audit", "verify", "--json")).json["requests"] == 1


@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize("name", ["absent.db", "signoff.yml", "empty.db", "half.db", "signoff.db"])
async def test_what_is_no_backup_is_not_restored(cli, tmp_path, name):
    await cli("backup", "whole.db")
    (tmp_path / "empty.db").touch()
    (tmp_path / "half.db").write_bytes((tmp_path / "whole.db").read_bytes()[:20000])
    assert name in (await cli("restore", name, code=1, SIGNOFF_DATABASE_URL="sqlite:///new.db")).err
    assert not (tmp_path / "new.db").exists()


async def test_a_backup_that_does_not_verify_is_kept_and_fails(signoff, cli, tmp_path):
    await signoff.sql("UPDATE events SET actor = 'U1'")
    assert "Event 1 was changed" in (await cli("backup", "one.db", code=1)).out
    assert (tmp_path / "one.db").exists()


@pytest.mark.parametrize("database", ["sqlite"])
async def test_an_install_moves_to_postgresql(signoff, cli, payment, postgresql_url):
    waiting, approved = await signoff.ask(args=ODD), await signoff.ask("read_more")
    card = await signoff.card(waiting)
    await signoff.delivered()
    export = (await cli("audit", "export")).out
    assert "is both" in (await cli("copy", "signoff.db", code=1)).err

    signoff.database_url = postgresql_url
    assert "Stop it first" in (await cli("copy", "signoff.db", code=1)).err
    await signoff.stop()
    assert "The audit log is whole" in (await cli("copy", "signoff.db")).out
    assert "out of use" in (await cli("copy", "signoff.db", code=1)).err
    assert (await cli("audit", "export")).out == export

    await signoff.start()
    assert await signoff.get(payment) == payment
    assert await signoff.get(approved) == approved
    await signoff.ana.click(card, "Approve")
    assert (await signoff.decided(waiting))["args"] == ODD
    await signoff.sees(card, "Approved")
    await cli("audit", "verify")
    await signoff.stop()


@pytest.mark.parametrize("database", ["sqlite"])
async def test_a_file_that_was_moved_is_out_of_use_until_it_is_restored(signoff, cli, tmp_path):
    await signoff.stop()
    await cli("copy", "signoff.db", SIGNOFF_DATABASE_URL="sqlite:///moved.db")
    await cli("doctor", SIGNOFF_DATABASE_URL="sqlite:///moved.db")
    for words in (["doctor"], ["keys", "revoke", "shop"], ["requests", "list"]):
        ran = await cli(*words, code=1)
        assert f"moved it to {tmp_path / 'moved.db'}" in ran.out + ran.err

    await cli("backup", "old.db")
    signoff.database_url = f"sqlite:///{tmp_path}/back.db"
    await cli("restore", "old.db")
    await cli("doctor")
    await signoff.start()
    assert (await signoff.ask("read_more"))["status"] == "approved"


async def test_a_trailing_slash_means_a_folder(cli, tmp_path):
    file = tmp_path / (await cli("backup", "backups/daily/", "--json")).json["file"]
    assert (file.parent, file.is_file()) == (tmp_path / "backups/daily", True)
    assert "Cannot make the folder" in (await cli("backup", "signoff.yml/", code=1)).err


@pytest.mark.parametrize("database", ["sqlite"])
async def test_no_server_starts_on_a_file_that_was_moved(signoff, cli):
    await signoff.stop()
    await cli("copy", "signoff.db", SIGNOFF_DATABASE_URL="sqlite:///moved.db")
    with pytest.raises(StorageError, match="out of use"):
        await signoff.start()


async def test_what_is_pending_again_after_a_restore_has_an_open_card(signoff, cli, tmp_path):
    card = await signoff.card(await signoff.ask())
    await signoff.delivered()
    await cli("backup", "before.db")
    await signoff.ana.click(card, "Approve")
    await signoff.sees(card, "Approved")
    await signoff.stop()

    signoff.database_url = f"sqlite:///{tmp_path}/new.db"
    await cli("restore", "before.db")
    await signoff.start()
    await signoff.delivered()
    assert "Approve" in card.buttons
