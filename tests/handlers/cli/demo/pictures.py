"""Retakes the pictures in docs/images: `python -m tests.handlers.cli.demo.pictures`."""

import asyncio
from pathlib import Path

from playwright.async_api import expect

from handlers import logs
from handlers.cli.demo.code_review import shipping_fix
from handlers.cli.demo.reviewers import take
from handlers.cli.demo.scenarios import SCENARIOS
from handlers.cli.demo.session import welcome
from handlers.cli.demo.shop import open_shop
from tests.browser import PHONE, act_as, go_to, open_page

IMAGES = Path(__file__).parents[4] / "docs" / "images"


async def take_pictures(folder):
    """The first scenario, halfway: Ana has approved, and the agent waits for Ben.

    Then the code review, on a phone.
    """
    viewport = {"width": 1200, "height": 620}
    async with open_shop() as shop, open_page(viewport, device_scale_factor=1.5) as page:
        await page.goto(welcome(shop))
        await take(shop, SCENARIOS[0].steps[0], since="")
        await act_as(page, "Ben")
        card = page.get_by_role("article")
        await expect(card).to_contain_text("1 more approval")
        await page.mouse.move(0, 0)
        await page.screenshot(path=folder / "demo.png", animations="disabled", scale="css")
        await card.screenshot(path=folder / "card.png")

        working = asyncio.create_task(shop.work(shipping_fix))
        await page.set_viewport_size(PHONE | {"height": 1600})
        await go_to(page, "# support")
        await expect(card.first.get_by_role("img", name="basket.png")).to_be_visible()
        await card.first.screenshot(path=folder / "code-review.png")
        working.cancel()
        await asyncio.wait([working])


if __name__ == "__main__":
    logs.configure("warning", "text")
    asyncio.run(take_pictures(IMAGES))
