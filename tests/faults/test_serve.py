"""`signoff serve` as a process: how it refuses to start, and how it ends."""

import asyncio
import signal

import pytest

from chaos.postgresql import free_port
from chaos.processes import Install
from tests.faults.support import on_sqlite

pytestmark = on_sqlite


@pytest.mark.parametrize(
    ("setting", "value", "words"),
    [
        ("SLACK_BOT_TOKEN", "", "SLACK_BOT_TOKEN is not set"),
        ("SLACK_BOT_TOKEN", "xoxb-mistaken", "Slack refuses SLACK_BOT_TOKEN (invalid_auth)"),
        ("SLACK_APP_TOKEN", "xapp-mistaken", "Slack refuses SLACK_APP_TOKEN (invalid_auth)"),
        ("SIGNOFF_POLICY", "broken.yml", "broken.yml:2"),
        ("SIGNOFF_DATABASE_URL", "sqlite:///broken.yml", "not a database"),
        ("SIGNOFF_DATABASE_URL", "postgresql://me:mistaken@127.0.0.1:{free}/x", "Cannot reach"),
        ("SIGNOFF_PORT", "{taken}", "Cannot listen on"),
    ],
)
async def test_a_fault_in_the_set_up_is_a_plain_message(idle, install, setting, value, words):
    (idle.folder / "broken.yml").write_text("routes: {}\nrulez: []\n")
    value = value.format(free=free_port(), taken=idle.slack.port)
    status, _, errors = await install.run("serve", env={setting: value})
    assert status == 1
    assert words in errors
    assert 'File "' not in errors
    assert "mistaken" not in errors


async def test_a_second_server_on_one_file_is_refused(signoff):
    (signoff.folder / "alias.db").symlink_to(signoff.store.database.path)
    second = Install(signoff.folder, signoff.slack, "sqlite:///alias.db")
    status, _, errors = await second.run("serve")
    assert status == 1
    assert "Another `signoff serve` is using" in errors
    assert (await signoff.ask())["status"] == "pending"


async def test_a_background_task_that_dies_takes_the_process_down(idle, serve):
    server = await serve(
        "import os, bot.policy.loading\n"
        "bot.policy.loading.PolicyFile.reload = lambda self: os.path.exists('die') and 1 / 0"
    )
    (idle.folder / "die").touch()
    assert await server.ended() == 1
    assert "FileFollower.run" in server.log
    assert "ZeroDivisionError" in server.log


async def test_sigterm_drains(idle, serve):
    signoff, slack = idle, idle.slack
    server = await serve()
    slow_post = slack.fail("chat.postMessage", hold=True, after=True)
    request = await signoff.ask()
    await signoff.card(request)
    waiting = asyncio.create_task(signoff.call("GET", f"/v1/requests/{request['id']}?wait=100"))
    slow_look_up = slack.fail("users.*", hold=True)
    new = slack.add_user("new", email="new@example.com")
    asking = asyncio.create_task(signoff.ask("deploy", requested_by=new.email))
    await signoff.eventually(lambda: slow_look_up.hits)

    server.send(signal.SIGTERM)

    assert (await waiting)["status"] == "pending"
    slow_look_up.clear()
    late = await asking
    await asyncio.sleep(0.3)  # long enough for a server that does not wait to be gone
    slow_post.clear()
    assert await server.ended() == 0
    assert 'File "' not in server.log

    await signoff.start()
    await signoff.delivered()
    assert await signoff.status(late) == "pending"
    assert len(signoff.approvals.messages) == 2  # the card in flight was not posted again


async def test_a_click_that_has_arrived_is_answered_before_the_server_stops(signoff):
    request = await signoff.ask()
    card = await signoff.card(request)
    await signoff.delivered()
    async with signoff.store.database.transaction():  # holds the vote up
        click = asyncio.create_task(signoff.ana.click(card, "Approve"))
        await signoff.eventually(lambda: signoff.store.connectivity._connection._serving)
        stopping = asyncio.create_task(signoff.stop())
        await asyncio.wait([stopping], timeout=0.2)
    await asyncio.gather(click, stopping)

    await signoff.start()
    assert await signoff.status(request) == "approved"
