"""A page in the system's Chromium.

Use `async with open_page() as page`, or import the `page` fixture into a test module.
"""

import os
import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 844}
PROGRAMS = ("chromium", "chromium-browser", "google-chrome")


def find_chromium():
    if path := next(filter(None, map(shutil.which, PROGRAMS)), None):
        return path
    give_up = pytest.fail if os.environ.get("SIGNOFF_TEST_ALL") == "1" else pytest.skip
    return give_up("Chromium is not on PATH: install it to run the browser tests")


@asynccontextmanager
async def open_page(viewport=DESKTOP, **options):
    """`options` go to Playwright's new_page(). An error in the page's scripts fails the test."""
    chromium = find_chromium()
    expect.set_options(timeout=15_000)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        try:
            options = {"locale": "en-GB", "timezone_id": "UTC"} | options
            page = await browser.new_page(viewport=viewport, **options)
            errors = []
            page.on("pageerror", lambda error: errors.append(error))
            yield page
            assert errors == []
        finally:
            await browser.close()


@pytest.fixture
async def page():
    async with open_page() as page:
        yield page


async def act_as(page, real_name):
    """Switch the stand-in's page to another person."""
    await _select(page.get_by_role("group", name="Act as"), real_name)


async def go_to(page, place):
    """Open "# finance", "DM" or "Home" on the stand-in's page."""
    await _select(page.get_by_role("navigation"), place)


async def _select(tabs, name):
    tab = tabs.get_by_role("button", name=name)
    await tab.click()
    await expect(tab).to_have_attribute("aria-pressed", "true")
