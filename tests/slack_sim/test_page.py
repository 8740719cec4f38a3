"""The page, in a real browser, in front of a real Bolt app."""

import asyncio

import aiohttp
import pytest
from playwright.async_api import expect

from tests.browser import PHONE, act_as, go_to, open_page
from tests.slack_sim.kit import (
    EVERY_INPUT,
    PNG,
    actions,
    button,
    field,
    image,
    modal,
    options,
    rich,
    section,
)


async def test_a_visitor_fills_in_a_modal(slack, bolt, connect, client, post, ben):
    submitted = []

    @bolt.action("go")
    async def ask(ack, body):
        await ack()
        await client.views_open(trigger_id=body["trigger_id"], view=modal(*EVERY_INPUT))

    @bolt.view("form")
    async def answer(ack, body):
        if body["view"]["state"]["values"]["reason"]["it"]["value"].isspace():
            return await ack(response_action="errors", errors={"reason": "Say why"})
        submitted.append(body)
        return await ack()

    await connect()
    async with open_page(PHONE) as page:
        await page.goto(slack.url)
        await expect(page.get_by_text("Local stand-in for Slack")).to_be_visible()
        card = await post(section("Refund?"), actions(button("Approve")))
        await act_as(page, "Ben")
        await page.get_by_role("button", name="Approve").click()
        dialog = page.get_by_role("dialog")
        send = dialog.get_by_role("button", name="Send")
        await send.click()
        await expect(dialog.get_by_text("Please complete this required field.")).to_have_count(2)
        await dialog.get_by_label("Reason").fill(" ")
        await dialog.get_by_label("Size").select_option("Large")
        await send.click()
        await expect(dialog.get_by_text("Say why")).to_be_visible()

        await dialog.get_by_label("Reason").fill("Fine")
        await client.views_update(view_id=ben.modal.id, view=modal(*EVERY_INPUT, title="Renamed"))
        await expect(dialog.get_by_role("heading")).to_have_text("Renamed")
        for option in ("Red", "Blue", "Later", "Seller"):
            await dialog.get_by_label(option).check()
        await dialog.get_by_label("Day").fill("2027-01-09")
        await dialog.get_by_label("Who").select_option("Ben")
        form = ben.modal
        await send.click()
        await expect(dialog).to_be_hidden()
        assert [body["user"]["id"] for body in submitted] == [ben.id]
        assert {label: each.value for label, each in form.inputs.items()} == {
            "Reason": "Fine",
            "Amount": "850",
            "Size": "Large",
            "Tags": ["Red", "Blue"],
            "Speed": "Later",
            "Tell": ["Seller"],
            "Day": "2027-01-09",
            "Who": ben.id,
        }

        await client.chat_update(channel=card.channel.id, ts=card.ts, text="Done " + "x" * 300)
        await expect(page.get_by_role("article")).to_contain_text("Done")
        assert await page.evaluate("content.scrollWidth <= innerWidth")


async def test_text_is_drawn_and_never_becomes_markup(slack, post, ana):
    markup = "<img src=x onerror=alert(1)> *plain*"
    async with open_page(timezone_id="Asia/Tokyo") as page:
        await page.goto(slack.url)
        card = await post(
            section(f"*Due* <!date^1800000000^{{date_num}} {{time}}|soon> <@{ana.id}> :x:"),
            section("<javascript:alert(1)|odd> <https://example.com|fine>"),
            rich({"type": "text", "text": markup}, kind="rich_text_preformatted"),
        )
        await post(section("Later"))
        await post(section("A reply"), thread_ts=card.ts)
        articles = page.get_by_role("article")
        await expect(articles).to_contain_text(["Due 2027-01-15 17:00 @ana ❌", "A reply", "Later"])
        await expect(articles.locator("pre")).to_have_text(markup)
        await expect(articles.locator("img, [href]")).to_have_text(["fine"])


async def test_each_person_sees_their_own(slack, bolt, connect, client, finance, ana):
    @bolt.command("/do")
    async def do(ack, command):
        await ack(f"You said {command['text']}")

    @bolt.event("app_home_opened")
    async def home(event):
        blocks = [section(f"Home of <@{event['user']}>"), actions(button("Open"))]
        await client.views_publish(user_id=event["user"], view={"type": "home", "blocks": blocks})

    @bolt.action("go")
    async def details(ack, body):
        await ack()
        await client.views_open(trigger_id=body["trigger_id"], view=modal(field("Note")))

    await connect()
    slack.add_channel("secret", [ana], private=True)
    await client.chat_postMessage(channel=ana.id, text="For Ana")
    async with open_page() as page:
        await page.goto(slack.url)
        main, places = page.get_by_role("main"), page.get_by_role("navigation")
        await page.get_by_label("Slash command").fill("/do this")
        await page.keyboard.press("Enter")
        await expect(main).to_contain_text("Only visible to youYou said this")
        await expect(places).to_contain_text("secret")
        await go_to(page, "DM")
        await expect(main).to_contain_text("For Ana")

        await act_as(page, "Ben")
        await expect(main).to_contain_text("Nothing here yet")
        await expect(places).not_to_contain_text("secret")
        await go_to(page, "# finance")
        await expect(main).to_contain_text("Nothing here yet")
        await go_to(page, "Home")
        await expect(main).to_contain_text("Home of @ben")
        await main.get_by_role("button", name="Open").click()
        await page.get_by_role("button", name="Cancel").click()
        await expect(page.get_by_role("dialog")).to_be_hidden()


async def test_files_code_and_tombstones_are_drawn(slack, clock, client, post, finance):
    shot = await client.files_upload_v2(filename="shot.png", content=PNG)
    clock.time += 1
    code = rich({"type": "text", "text": "print(1)"}, kind="rich_text_preformatted")
    code["elements"][0]["language"] = "python"
    card = await post(code, image(shot["file"]["id"]))
    assert card.languages == ["python"]
    await client.files_upload_v2(
        channel=finance.id, thread_ts=card.ts, filename="plan.txt", content="<b>1 to destroy"
    )
    async with open_page() as page:
        await page.goto(slack.url)
        articles = page.get_by_role("article")
        await expect(articles).to_contain_text(["pythonprint(1)", "plan.txt<b>1 to destroy"])
        await expect(page.get_by_alt_text("A screenshot")).to_have_js_property("naturalWidth", 1)
        card.delete()
        await expect(articles).to_contain_text(["This message was deleted.", "plan.txt"])


async def test_a_visitor_picks_people_and_channels(slack, bolt, connect, client, post, ana, ben):
    sizes = options("Small", "Large")
    form = modal(
        field("People", "multi_users_select", initial_users=[ana.id]),
        field("Where", "conversations_select", filter={"include": ["private"]}),
        field("Copies", "multi_conversations_select"),
        field("Size", "static_select", True, options=sizes, initial_option=sizes[0]),
    )

    @bolt.action("more")
    async def more(ack, body):
        await ack()
        await client.views_open(trigger_id=body["trigger_id"], view=form)

    @bolt.view("form")
    async def answer(ack):
        await ack()

    await connect()
    card = await post(
        actions({"type": "overflow", "action_id": "more", "options": options("Edit")})
    )
    secret = slack.add_channel("secret", [ana], private=True)
    async with open_page() as page:
        await page.goto(slack.url)
        await page.get_by_label("More options").select_option("Edit")
        dialog = page.get_by_role("dialog")
        await dialog.get_by_label("People").get_by_label("Ben").check()
        await expect(dialog.get_by_label("Where").locator("option")).to_have_count(2)
        await dialog.get_by_label("Where").select_option("#secret")
        await dialog.get_by_label("Copies").get_by_label("#finance").check()
        await dialog.get_by_label("Size").select_option("")
        shown = ana.modal
        await dialog.get_by_role("button", name="Send").click()
        await expect(dialog).to_be_hidden()
        await expect(page.get_by_label("More options")).to_have_value("")
    values = [each.value for each in shown.inputs.values()]
    assert values == [[ana.id, ben.id], secret.id, [card.channel.id], None]


async def test_the_host_fills_the_panel(slack, post):
    resume, runs = asyncio.Event(), []

    async def work():
        runs.append(1)
        slack.panel.log("Asked", "waiting")
        await resume.wait()
        slack.panel.log("Resumed", "ok")

    slack.panel.title = "Worker"
    slack.panel.button("Start", work)
    await post(actions(button("Approve")))
    async with open_page() as page:
        await page.goto(slack.url)
        panel = page.get_by_role("complementary")
        await panel.get_by_role("button", name="Start").click()
        await expect(panel.locator(".waiting")).to_contain_text("Asked")
        async with page.expect_response("**/page/act"):
            await panel.get_by_role("button", name="Start").click()
        assert len(runs) == 1
        resume.set()
        await expect(panel.locator(".ok")).to_contain_text("Resumed")
        await expect(panel.locator(".waiting")).to_have_count(0)
        await page.get_by_role("button", name="Approve").click()
        await expect(page.get_by_role("alert")).to_contain_text("no Socket Mode connection")
        await panel.get_by_role("button", name="Start").click()
        await slack.until(lambda: len(runs) == 2)


async def test_a_tall_card_opens_at_its_top_and_a_private_reply_is_pointed_to(
    client, slack, post, ana
):
    await post(section("First"))
    card = await post(section("Amount: 850"), section("More\n" * 80), actions(button("Approve")))
    async with open_page(PHONE) as page:
        await page.goto(slack.url)
        await expect(page.get_by_text("Amount: 850")).to_be_in_viewport()
        await post(section("Later\n" * 80))
        await expect(page.get_by_text("Later")).to_be_in_viewport()
        await page.get_by_text("First").scroll_into_view_if_needed()
        await client.chat_postEphemeral(channel=card.channel.id, user=ana.id, text="Not yours")
        cue = page.get_by_role("button", name="Private reply: Not yours")
        await cue.click()
        await expect(page.get_by_text("Not yours", exact=True)).to_be_in_viewport()
        await expect(cue).to_be_hidden()


async def test_a_failed_submit_can_be_tried_again_or_left(slack, finance, ana):
    ana.show(modal(field("Reason")), push=False)
    async with open_page(PHONE) as page:
        await page.goto(slack.url)
        dialog = page.get_by_role("dialog")
        await dialog.get_by_label("Reason").fill("Fine")
        await dialog.get_by_role("button", name="Send").click()
        await expect(dialog).to_contain_text("That did not go through. The app has no Socket Mode")
        await slack.stop()
        await dialog.get_by_role("button", name="Send").click()
        await expect(dialog).to_contain_text("That did not go through. The stand-in did not answer")
        await expect(dialog.get_by_role("button", name="Send")).to_be_enabled()
        await expect(dialog.get_by_label("Reason")).to_have_value("Fine")
        await dialog.get_by_role("button", name="Cancel").click()
        await expect(dialog).to_be_hidden()


@pytest.mark.parametrize("path", ["/", "/page/state", "/api/auth.test"])
@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Host": "example.com"}, 403), ({"Origin": "https://example.com"}, 403)],
)
async def test_other_sites_are_refused(slack, path, headers, status):
    async with aiohttp.request("GET", slack.url + path, headers=headers) as response:
        assert response.status == status
