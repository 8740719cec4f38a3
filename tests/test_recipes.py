"""Each recipe, followed as it is written. The demo's own tests follow the first."""

import asyncio
import json
import re
import shlex
from pathlib import Path

import pytest

from agent_client.models import Packet
from bot.policy.engine import judge
from bot.policy.loading import check_policy
from tests.behaviour.managing import Manager
from tests.bot.ops.conftest import cli

__all__ = ["cli"]

ROOT = Path(__file__).parents[1]


def samples(title, language, page="recipes"):
    text = (ROOT / f"docs/{page}.md").read_text()
    section = re.search(rf"(?ms)^##? {title}.*?(?=^## |\Z)", text)[0]
    return re.findall(rf"(?s)```{language}\n(.*?)```", section)


async def run_commands(cli, title, page="recipes", **blanks):
    """Gives what each of the section's `signoff` commands printed. The test's server is running."""
    printed = []
    for line in "".join(samples(title, "sh", page)).splitlines():
        if found := re.match(r"(?:(\w+)=(\S+) )?signoff (?!serve)(.*)", line):
            words = [blanks.get(word, word) for word in shlex.split(found[3], comments=True)]
            printed.append((await cli(*words, **({found[1]: found[2]} if found[1] else {}))).out)
    assert printed
    return printed


@pytest.fixture
async def refunds(signoff):
    (policy,) = samples("Cap refunds", "yaml")
    await signoff.use_policy(policy)
    return policy


async def refund(signoff, amount, customer="C-7"):
    return await signoff.ask("refund", args={"customer": customer, "amount": amount})


async def approve_as_finance(signoff, request):
    card = await signoff.card(request, signoff.finance)
    await signoff.ana.click(card, "Approve")
    await signoff.ben.click(card, "Approve")
    await signoff.slack.until(lambda: "Approve" not in card.buttons)


async def test_refunds_are_capped(signoff, cli, refunds, monkeypatch):
    await run_commands(cli, "Cap refunds")
    for name, value in signoff.env.items():
        monkeypatch.setenv(name, value)
    printed, (agent,) = [], samples("Cap refunds", "python")
    for _ in range(3):
        await asyncio.to_thread(exec, agent, {"__name__": "recipe", "print": printed.append})
    assert printed == ["Refunded 20"] * 3
    asked = [await refund(signoff, *each) for each in ((20,), (80, "C-8"), (850,), (20, "C-8"))]
    assert [each["route"] for each in asked] == ["support", "support", "finance", None]


def test_the_coding_agent_reads_freely_and_asks_about_the_rest():
    policy = check_policy(ROOT / "examples/claude_policy.yml").policy
    ((name, server),) = json.loads(*samples("Gate a coding", "json"))["mcpServers"].items()
    prefix = server["args"][server["args"].index("--prefix") + 1]

    def effect(action, read_only=False, **args):
        context = {"annotations": {"readOnlyHint": read_only}}
        return judge(policy, "claude", Packet(action=action, args=args, context=context), 0).effect

    assert [effect("Bash", command=each) for each in ("git status", "git push")] == ["allow", "ask"]
    assert [effect(f"{prefix}tool", hint) for hint in (True, False)] == ["allow", "ask"]
    assert effect(f"mcp__{name}__write_file") == "allow"  # the gateway asks, so the hook does not
    for path in re.findall(r"CLONE/([\w/.]+)", *samples("Gate a coding", "sh")):
        assert (ROOT / path).exists()


async def test_a_threshold_is_changed_and_an_auditor_sees_the_old_one(signoff, cli, refunds):
    await signoff.use_policy(refunds + "".join(samples("Change a threshold", "yaml")))
    payment = await refund(signoff, 850)
    await approve_as_finance(signoff, payment)
    version = signoff.store.policy().version

    change = await Manager(signoff).propose("Edit", "Refunds up to 50 run", {"Value": "100"})
    await approve_as_finance(signoff, change)
    assert (await refund(signoff, 80))["status"] == "approved"
    await run_commands(cli, "Change a threshold")
    assert "args.amount <= 100" in signoff.policy_path.read_text()

    blanks = {"REQUEST_ID": payment["id"], "VERSION": version}
    _, listed, shown, history, diff = await run_commands(cli, "Show an auditor", **blanks)
    assert payment["id"] in listed
    assert all(words in shown for words in ("Ana", "Ben", "Refunds over 500", version))
    assert "Lee" in history
    assert "Before: Refunds up to 50 run" in diff


async def test_the_upgrades_commands_run(cli, tmp_path):
    await run_commands(cli, "Upgrade from")
    assert (tmp_path / "before-upgrade.db").exists()


async def test_a_draft_is_tried_before_it_is_saved(signoff, cli, refunds, tmp_path):
    await refund(signoff, 80)
    (tmp_path / "draft.yml").write_text(refunds.replace("<= 50", "<= 100"))
    _, replay, doctor = await run_commands(cli, "Changing a policy", "policy-changes")
    assert "Would move: 1 of 1" in replay
    assert "draft.yml" in doctor
