import asyncio
import os

import pytest
from typer.testing import CliRunner

from handlers.cli import app
from tests.bot.insights.histories import HOSTILE, SAMPLING, TOKEN


@pytest.fixture
def command(database_url, tmp_path, monkeypatch):
    """Runs `signoff ...` on the test's database, off the loop that a server may be using."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.upper().startswith(("SLACK_", "SIGNOFF_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SIGNOFF_DATABASE_URL", database_url)

    async def run(words, exits=0):
        result = await asyncio.to_thread(CliRunner().invoke, app, words, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result

    return run


@pytest.fixture
async def past(signoff):
    """Ten requests, by what became of each."""
    await signoff.use_policy(SAMPLING)
    ana, ben = signoff.ana, signoff.ben

    async def refund(amount, where=None, **fields):
        args = {"amount": amount, "token": TOKEN, "email": "customer@example.com"}
        request = await signoff.ask("refund", args=args, **fields)
        return request, await signoff.card(request, where)

    past = {"allowed": await signoff.ask("refund", args={"amount": 20})}
    past["denied"] = await signoff.ask("drop_table")
    past["approved"], card = await refund(80)
    await signoff.advance(600)
    await signoff.fill(ana, card, "Approve")
    past["rejected"], card = await refund(90, goal=f"Use {TOKEN}", checkpoint="private state")
    await signoff.fill(ben, card, "Reject", {"Reason": f"{HOSTILE} {TOKEN}"})
    past["edited"], card = await refund(150)
    await signoff.fill(ana, card, "Edit", {"amount": "75"})
    past["large"], card = await refund(900, signoff.finance)
    for person in (ana, ben):
        await signoff.fill(person, card, "Approve", {"Reason": "Fine"})
    past["sampled"] = await signoff.ask("mail", args={"subject": HOSTILE})
    await signoff.fill(ben, await signoff.card(past["sampled"]), "Reject", {"Reason": "Rude"})
    past["late"], card = await refund(180)
    past["expired"], _ = await refund(190)
    await signoff.advance(3600)
    await signoff.slack.until(lambda: "No" in card.buttons)
    await ana.click(card, "No")
    past["pending"], _ = await refund(400)
    return {name: request["id"] for name, request in past.items()}
