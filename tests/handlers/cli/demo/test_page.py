"""A visitor follows the panel's steps, in a real browser."""

from contextlib import asynccontextmanager

import pytest
from playwright.async_api import expect

from handlers.cli.demo.session import welcome
from handlers.cli.demo.shop import open_shop
from tests.browser import DESKTOP, PHONE, open_page
from tests.handlers.cli.demo.pictures import IMAGES, take_pictures
from tests.harness import MovableClock


class Visitor:
    def __init__(self, page, shop):
        self.page, self.shop = page, shop
        self.panel, self.main = page.get_by_role("complementary"), page.get_by_role("main")
        self.modal = page.get_by_role("dialog")
        self.agent = self.panel.locator("#panel-lines li").first

    async def pick(self, scenario):
        await self.panel.get_by_role("button", name=scenario, exact=True).click()

    async def follow(self, step):
        await self.pick(step)
        await expect(self.panel.locator("#panel-guide .on")).to_have_text(step)

    async def click(self, label):
        await self.main.get_by_role("button", name=label, exact=True).last.click()

    async def submit(self, form):
        for label, value in form.items():
            await self.modal.get_by_label(label, exact=True).fill(value)
        await self.modal.locator("footer .primary").click()
        await expect(self.modal).to_be_hidden()

    async def sees_agent(self, state, words):
        await expect(self.agent).to_contain_text(words)
        await expect(self.agent).to_have_class(state)


@asynccontextmanager
async def visit(viewport=DESKTOP, **options):
    async with open_page(viewport) as page, open_shop(**options) as shop:
        await page.goto(welcome(shop))
        yield Visitor(page, shop)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
async def test_the_agent_waits_for_two_approvals_and_resumes(viewport):
    async with visit(viewport) as visitor:
        await expect(visitor.panel.get_by_text("Click Approve")).to_be_in_viewport()
        await visitor.click("Approve")
        await visitor.submit({"Reason": "The photos show it"})
        await expect(visitor.main).to_contain_text("1 more approval")
        await visitor.sees_agent("waiting", "refund $850")

        await visitor.follow("As Ben, in #finance")
        await visitor.click("Approve")
        await visitor.submit({"Reason": "Agreed"})
        await visitor.sees_agent("ok", "Resumed. Refunded $850")
        assert await visitor.page.evaluate("document.body.scrollWidth") == viewport["width"]


async def test_a_small_phone_shows_the_amount_beside_approve():
    async with visit({"width": 390, "height": 720}) as visitor:
        for part in ("amount: 850", "Approve"):
            await expect(visitor.main.get_by_text(part).last).to_be_in_viewport(ratio=1)


async def test_the_agent_gets_the_visitors_own_words_and_numbers():
    async with visit() as visitor:
        await visitor.pick("Rejection")
        await expect(visitor.main).to_contain_text("delete_account")
        await visitor.click("Reject")
        instead = visitor.modal.get_by_label("Do this instead")
        await instead.select_option("Unsubscribe them from the newsletter")
        await visitor.submit({"Reason": "<b>No</b>"})
        await visitor.sees_agent("failed", "<b>No</b> Will do instead: Unsubscribe them")

        await visitor.pick("Editing")
        await visitor.click("Edit")
        await visitor.submit({"amount": "35"})
        await visitor.sees_agent("ok", "$35 of credit")


async def test_silence_reaches_the_managers_dm():
    clock = MovableClock()
    async with visit(clock=clock, urgent_timeout="10m") as visitor:
        await visitor.pick("Escalation")
        await expect(visitor.main).to_contain_text("stop_parcel")
        clock.jump(600)
        await visitor.shop.server.deadlines.sweep()

        await visitor.follow("As Lee, in Signoff DM")
        await expect(visitor.main).to_contain_text("Escalated")
        await visitor.click("Approve")
        await visitor.sees_agent("ok", "Stopped the parcel")


async def test_a_burst_folds_and_the_queue_is_at_hand():
    async with visit() as visitor:
        await visitor.pick("Burst")
        await visitor.click("Open")
        await visitor.modal.get_by_role("button", name="Approve").click()
        await visitor.sees_agent("waiting", "1 decided")
        await visitor.page.keyboard.press("Escape")

        await visitor.pick("Home and /signoff")
        await expect(visitor.main.get_by_role("heading")).to_have_text("Signoff DM")
        await visitor.page.get_by_label("Slash command").fill("/signoff pending")
        await visitor.click("Send")
        await expect(visitor.main).to_contain_text("waiting for you")
        await visitor.follow("As Lee, in Signoff Home")
        await expect(visitor.main).to_contain_text("Rules in force")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
async def test_a_threshold_goes_from_its_form_to_its_first_effect(viewport):
    async with visit(viewport) as visitor:
        await visitor.pick("A new threshold")
        await visitor.click("Policy")
        await expect(visitor.main).to_contain_text("Refunds up to 50 run without asking")
        await visitor.main.get_by_label("More options").first.select_option("Edit")
        await visitor.modal.get_by_label("Value").fill("100")
        await visitor.modal.get_by_role("button", name="Propose").click()
        await expect(visitor.modal).to_contain_text("Sent to route policy-changes")
        await visitor.page.keyboard.press("Escape")
        await visitor.sees_agent("waiting", "Waiting for a manager")

        await visitor.follow("As Ben, in #finance")
        await expect(visitor.main).to_contain_text("After: Refunds up to 100 run without asking")
        await visitor.click("Approve")
        await expect(visitor.main).to_contain_text("It came into force")
        await visitor.sees_agent("ok", "Refunded $80 under the new policy")
        assert await visitor.page.evaluate("document.body.scrollWidth") == viewport["width"]


async def test_the_pictures_can_be_retaken(tmp_path):
    await take_pictures(tmp_path)
    for name in ("demo.png", "card.png"):
        assert 10_000 < (tmp_path / name).stat().st_size < 150_000
        assert (IMAGES / name).exists()
