"""What a person is looking at stays true, and nothing moves under their pointer."""

import pytest

from tests.browser import DESKTOP, PHONE, open_page


async def cancel(signoff, request):
    await signoff.call("POST", f"/v1/requests/{request['id']}/cancel")


async def test_a_decided_request_keeps_its_place_until_home_is_refreshed(signoff):
    requests = [await signoff.ask(f"job{n}", goal="Keep the lights on") for n in range(6)]
    home = await signoff.ana.open_home()
    before = home.blocks
    await signoff.ana.click(home, "Approve", near="job0")
    await signoff.sees(home, "Waiting for you (5)")
    assert [block["type"] for block in home.blocks] == [block["type"] for block in before]
    assert home.text.count("Keep the lights on") == 4
    await signoff.ana.click(home, "✓ Done")
    assert await signoff.status(requests[1]) == "pending"

    await signoff.ana.click(home, "Refresh")
    await signoff.sees(home, "Your recent decisions")
    assert home.buttons.count("Approve") == 4


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
async def test_a_double_click_in_home_approves_one_request(signoff, viewport):
    requests = [await signoff.ask(f"job{n}", args={"n": n}) for n in range(3)]
    async with open_page(viewport) as page:
        await page.goto(f"{signoff.slack.url}/?as=ana&in=home")
        approve = page.get_by_role("button", name="Approve", exact=True).first
        await approve.scroll_into_view_if_needed()
        before = await approve.bounding_box()
        await approve.click()
        done = page.get_by_role("button", name="✓ Done")
        after = await done.bounding_box()
        assert (after["x"], after["y"]) == (before["x"], before["y"])
        await page.mouse.click(before["x"] + 10, before["y"] + 10)
    await signoff.delivered()
    assert [await signoff.status(each) for each in requests] == ["approved", "pending", "pending"]


async def test_an_open_home_follows_what_others_do_even_across_a_restart(signoff):
    decided, taken = await signoff.ask("decided"), await signoff.ask("taken", kind="handoff")
    home = await signoff.ana.open_home()
    await signoff.ben.click(await signoff.card(decided), "Approve")
    await signoff.sees(home, "✅ Approved")
    await signoff.restart()
    await signoff.ben.click(await signoff.card(taken), "Take over")
    await signoff.sees(home, "Taken over by @ben")
    assert "Nothing is waiting for you" in home.text
    assert not {"Approve", "Take over"} & set(home.buttons)


async def test_many_changes_share_a_redraw_and_a_failed_one_is_tried_again(signoff):
    requests = [await signoff.ask() for _ in range(20)]
    home = await signoff.ana.open_home()
    fault = signoff.slack.fail("views.publish", status=503)
    for request in requests:
        await cancel(signoff, request)
    await signoff.eventually(lambda: fault.hits)
    fault.clear()
    tried = len(signoff.slack.calls_to("views.publish"))

    async def is_redrawn():
        await signoff.advance(5)
        return "Nothing is waiting" in home.text

    await signoff.eventually(is_redrawn)
    assert len(signoff.slack.calls_to("views.publish")) == tried + 1


async def test_a_shown_card_says_when_it_was_true_and_is_followed_by_its_end(signoff):
    request = await signoff.ask()
    assert "As of" in (await signoff.ana.command("/signoff", f"show {request['id']}")).text
    await signoff.ben.click(await signoff.card(request), "Approve")
    await signoff.told(signoff.ana, "Approved by @ben")


async def test_a_shown_card_is_replaced_after_a_decision_in_a_modal(signoff):
    request = await signoff.ask()
    reply = await signoff.ana.command("/signoff", f"show {request['id']}")
    await signoff.ana.click(reply, "Reject")
    await signoff.ana.submit({"Reason": "No"})
    await signoff.sees(reply, "Rejected")


async def test_a_row_of_a_batch_message_says_that_it_was_taken(signoff):
    slow = signoff.slack.fail("chat.postMessage", hold=True)
    for n in range(14):
        await signoff.ask(f"case{n}", kind="handoff")
    slow.clear()
    await signoff.delivered()
    batch = signoff.approvals.messages[-1]
    rows = batch.buttons.count("Open")
    await signoff.ana.click(batch, "Open", near="case13")
    await signoff.ana.click(await signoff.ana.sees_modal(), "Take over")
    await signoff.sees(batch, "Taken over: case13")
    assert f"{rows - 1} waiting" in batch.text


async def test_a_view_that_cannot_be_read_stops_no_other(signoff):
    request = await signoff.ask()
    home = await signoff.ana.open_home()
    await signoff.ben.open_home()
    ben = signoff.ben.id
    await signoff.eventually(lambda: signoff.sql("SELECT 1 FROM views WHERE person = :p", p=ben))
    await signoff.sql("UPDATE views SET layout = '{' WHERE person = :ben", ben=ben)
    await signoff.cy.click(await signoff.card(request), "Approve")
    await signoff.sees(home, "✅ Approved")
    assert not signoff.server.crashed.done()


async def test_a_view_that_slack_keeps_failing_stops_no_other(signoff):
    request = await signoff.ask()
    home = await signoff.ana.open_home()
    await signoff.advance(1)  # the newest view is redrawn first
    await signoff.ben.open_home()
    ben = signoff.ben.id
    await signoff.eventually(lambda: signoff.sql("SELECT 1 FROM views WHERE person = :p", p=ben))
    signoff.slack.fail("views.publish", status=503, when=lambda args: args["user_id"] == ben)
    await signoff.cy.click(await signoff.card(request), "Approve")
    await signoff.sees(home, "✅ Approved")
