"""The samples that `signoff doctor` sends to Slack leave out nothing that the bot can draw."""

import ast
import json
import re
import sys
from pathlib import Path

from bot.ops.doctor import block_kit
from bot.ops.doctor.samples import Sample, samples
from bot.slack.blocks import plain, section
from bot.slack.views import modals
from bot.slack.views.modal_state import ModalState
from handlers.slack.clicks import CLICKS
from handlers.slack.modal_submissions import SUBMISSIONS

BOT = Path(__file__).parents[3] / "bot"
NOW = 1_800_000_000


def drawing_functions():
    """Those in `bot/` that return blocks or a message, and need no store to do so."""
    for path in BOT.rglob("*.py"):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            returns = ast.unparse(node.returns) if isinstance(node, ast.FunctionDef) else ""
            if re.search(r"\b(Block|Message)\b", returns):
                yield str(path), node.name


def test_every_function_that_draws_has_a_part_in_some_sample():
    called = set()
    sys.setprofile(lambda frame, *_: called.add((frame.f_code.co_filename, frame.f_code.co_name)))
    try:
        list(samples(NOW))
    finally:
        sys.setprofile(None)
    missing = set(drawing_functions()) - called
    assert not missing, "add a sample to bot/ops/doctor/samples.py"


def test_every_button_and_every_form_is_in_some_sample():
    text = json.dumps([sample.content for sample in samples(NOW)])
    assert set(CLICKS) <= set(re.findall(r'"action_id": "(\w+)', text))
    assert set(SUBMISSIONS) <= set(re.findall(r'"callback_id": "(\w+)', text))


async def finding(cli, code=0):
    checks = (await cli("doctor", "--json", code=code)).json["checks"]
    return next(
        (each["status"], each["detail"]) for each in checks if each["check"] == block_kit.CHECK
    )


async def test_slack_is_asked_about_each_sample_and_nothing_is_posted(signoff, cli):
    signoff.slack.fail("blocks.validate", retry_after=0, times=2)
    number = len(list(samples(NOW)))
    assert await finding(cli) == ("ok", f"Slack accepts all {number} samples")
    assert len(signoff.slack.calls_to("blocks.validate")) == number + 2
    assert not signoff.slack.calls_to("chat.postMessage")


async def test_a_refused_sample_is_named_with_its_place(cli, monkeypatch):
    empty = [section(plain("Fine")), section(plain(""))]
    drawn = [
        Sample("card", "blocks", empty),
        Sample("notice", "view", modals.notice("Fine")),
        Sample("Reject", "view", modals.modal("Reject", empty, ModalState())),
    ]
    monkeypatch.setattr(block_kit, "samples", lambda now: drawn)
    status, detail = await finding(cli, code=1)
    assert status == "fault"
    assert "2 of 3 samples. card: invalid_blocks at /1/text" in detail
    assert "Reject: invalid_view at /blocks/1/text" in detail


async def test_trouble_with_the_check_is_no_fault_of_the_install(signoff, cli):
    signoff.slack.fail("blocks.validate", error="unknown_method")
    status, detail = await finding(cli)
    assert status == "warning"
    assert "checked 0 of" in detail
