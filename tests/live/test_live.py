"""`make live` against the simulator, with a scripted owner who looks before answering."""

import asyncio
import json
import os
import sys
from pathlib import Path

import pytest

from bot.settings import Settings
from live import checks
from live.run import run
from live.session import CannotStart
from slack_sim import Slack

ROOT = Path(__file__).parents[2]


class Owner:
    def __init__(self, slack):
        self.slack, self.ana = slack, slack.add_user("ana", email="ana@example.com")
        self.channel = slack.add_channel("test", members=[self.ana])

    def card(self, words):
        return [each for each in self.channel.messages if words in each.text and each.buttons][0]  # noqa: RUF015

    async def do(self, instruction):
        ana, slack = self.ana, self.slack
        if "card 'click'" in instruction:
            await ana.click(self.card("Approve click?"), "Approve")
        elif "/signoff pending" in instruction:
            await ana.command("/signoff", "pending")
            await ana.click(await slack.until(lambda: ana.ephemerals[-1]), "Open")
            await ana.click(await ana.sees_modal(), "Edit")
            await slack.until(lambda: ana.modal.inputs)
            assert not (await ana.submit({"amount": "7"})).errors
        elif "Home" in instruction:
            await ana.open_home()
            before = ana.home.copy()
            for _ in range(2):
                await ana.click(before, "Approve", near="double_click_1")
            await slack.until(lambda: "✓ Done" in ana.home.buttons)
        else:
            next(each for each in self.channel.messages if each.text == "Delete me").delete()

    async def agrees(self, question):
        card = self.card
        looks = {
            "three times": lambda: card("inert_text").text.count(question.split("\n")[1]) == 3,
            "mentions": lambda: set(card("inert_text").pinged) == {self.ana.id},
            "'Allowed'": lambda: list(card("inert_text").links) == ["https://example.com/"],
            "code box": lambda: "-RATE = 0.19\n+RATE = 0.21" in card("tax.py").text,
            "colour": lambda: "diff" in card("tax.py").languages,
            "a picture": lambda: (
                card("files").images and any(r.files for r in card("files").replies)
            ),
            "plain view": lambda: {"Approve", "Reject", "Details"} < {*card("folded").buttons[:5]},
            "reach Edit": lambda: {"Edit", "Forward"} == {*card("folded").buttons[5:]},
            "say Approved": lambda: "Approved" in card("Approve click?").text,
            "stay where": lambda: self.ana.home.buttons.count("Approve") == 1,
        }
        (look,) = (look for words, look in looks.items() if words in question)
        return bool(await self.slack.until(look))


@pytest.fixture
async def owner():
    async with Slack() as slack:
        slack.files.processing_seconds = 0
        yield Owner(slack)


def settings_of(slack):
    tokens = {"slack_bot_token": slack.bot_token, "slack_app_token": slack.app_token}
    return Settings(**tokens, slack_api_url=slack.api_url)


async def results(owner, *chosen, channel="#test", person="ana@example.com"):
    return await run(settings_of(owner.slack), owner, channel, person, chosen, paced=False)


async def test_every_check_passes_and_no_card_is_left_waiting(owner):
    found = await results(owner, *checks.CHECKS)
    assert found == {check.__name__: "passed" for check in checks.CHECKS}
    assert len(json.dumps(owner.slack.calls_to("chat.postMessage")[0].args["blocks"])) > 9000
    assert not [each for each in owner.channel.messages if "Approve" in each.buttons]


@pytest.mark.parametrize(
    ("check", "method", "error", "result"),
    [
        (checks.samples, "blocks.validate", "invalid_view", "FAILED"),
        (checks.large_card, "chat.postMessage", "msg_blocks_too_long", "FAILED"),
        (checks.large_card, "chat.update", "block_mismatch", "FAILED"),
        (checks.files, "files.*", "file_type_not_allowed", "FAILED"),
        (checks.files, "files.*", "file_uploads_disabled", "skipped"),
        (checks.click, "response_url", "invalid_blocks", "FAILED"),
        (checks.tombstone, "chat.update", "edit_window_closed", "FAILED"),
    ],
)
async def test_a_slack_that_differs_is_noticed(owner, check, method, error, result):
    owner.slack.fail(method, error=error, times=2 if method == "files.*" else 1)
    assert await results(owner, check) == {check.__name__: result}


@pytest.mark.parametrize(
    ("names", "words"), [({"channel": "#absent"}, "#absent"), ({"person": "x@example.com"}, "x@")]
)
async def test_a_wrong_name_stops_it_before_anything_is_posted(owner, names, words):
    with pytest.raises(CannotStart, match=words):
        await results(owner, checks.diff, **names)
    assert not owner.channel.messages


async def test_it_takes_no_clicks_from_a_running_server(signoff):
    with pytest.raises(CannotStart, match="in use"):
        await run(signoff.settings, None, "#approvals", "ana@example.com", checks.CHECKS)


@pytest.mark.parametrize(
    ("typed", "code", "words"),
    [("what\nY\nyes\n", 0, "1 passed."), ("n\n", 1, "You said no"), ("", 3, "1 skipped.")],
)
async def test_the_terminal_asks_and_reports(owner, tmp_path, typed, code, words):
    slack = owner.slack
    env = {"SLACK_BOT_TOKEN": slack.bot_token, "SLACK_APP_TOKEN": slack.app_token}
    env |= {"SLACK_API_URL": slack.api_url, "PYTHONPATH": str(ROOT), "PATH": os.defpath}
    pipes = dict.fromkeys(("stdin", "stdout"), asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "live", "--only", "diff", cwd=tmp_path, env=env, **pipes
    )
    output, _ = await process.communicate(f"test\nAna@example.com\n{typed}".encode())
    assert (process.returncode, words in output.decode()) == (code, True)
    assert not list(tmp_path.iterdir())
