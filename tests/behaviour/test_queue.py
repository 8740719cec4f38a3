"""App Home and /signoff."""

import pytest

from tests.harness import names


async def test_home_lists_the_most_urgent_first_and_decides_there(signoff):
    assert "Nothing is waiting for you" in (await signoff.ana.open_home()).text
    later, sooner = await signoff.ask("later"), await signoff.ask("sooner", timeout="5m")
    home = await signoff.ana.open_home()
    assert home.text.index(sooner["id"]) < home.text.index(later["id"])

    await signoff.ana.click(home, "Approve", near="sooner")
    assert await signoff.status(sooner) == "approved"
    await signoff.fill(signoff.ana, signoff.ana.home, "Reject", {"Reason": "No"}, near="later")
    await signoff.slack.until(lambda: "Nothing is waiting" in signoff.ana.home.text)
    home = await signoff.ana.open_home()
    assert "Approved: sooner" in home.text
    assert "Rejected: later" in home.text


async def test_home_holds_only_what_waits_for_that_person(signoff):
    request = await signoff.ask("refund", args={"amount": 850}, requested_by=signoff.cy.email)
    card = await signoff.card(request, signoff.finance)
    await signoff.fill(signoff.ana, card, "Approve", {"Reason": "Fine"})
    waits = [person.name for person in signoff.people if await is_waiting(person, request)]
    assert waits == ["ben"]
    await signoff.advance(1800)
    assert "Escalated to you" in (await signoff.lee.open_home()).text


async def is_waiting(person, request):
    home = await person.open_home()
    return request["id"] in home.text and "Approve" in home.buttons


async def test_admins_also_see_the_queues_and_the_rules(signoff):
    await signoff.ask("refund", args={"amount": 850})
    await signoff.advance(600)
    text = (await signoff.lee.open_home()).text
    assert "large-refunds: 1 waiting, the oldest for 10 minutes" in text
    assert "rule 2: Refunds over 500" in text
    assert "Rules in force" not in (await signoff.ana.open_home()).text


async def test_a_long_queue_is_counted_whole(signoff):
    for _ in range(60):
        await signoff.ask()
    assert "Waiting for you (60)" in (await signoff.ana.open_home()).text
    assert "60 requests waiting" in (await signoff.ana.command("/signoff", "pending")).text


@pytest.mark.parametrize("place", ["private channel", "dm"])
async def test_nobody_sees_what_they_could_not_see_on_its_card(signoff, place):
    signoff.slack.add_channel("secret", members=[signoff.ana], private=True)
    channel = {"channel": "#secret"} if place == "private channel" else {}
    reviewers = [signoff.ana, signoff.sam] if channel else [signoff.ana]
    await signoff.advance(6)
    await signoff.use_routes(team=channel | {"reviewers": names(*reviewers)})
    request = await signoff.ask("merger")
    for person in (signoff.ana, signoff.sam, signoff.lee):
        surfaces = [await person.open_home(), await person.command("/signoff", "pending")]
        surfaces.append(await person.command("/signoff", f"show {request['id']}"))
        assert {"merger" in surface.text for surface in surfaces} == {person is signoff.ana}


@pytest.mark.parametrize("transport", ["socket", "http"])
async def test_a_request_is_decided_from_a_commands_reply(signoff):
    listed, shown = await signoff.ask("listed"), await signoff.ask("shown")
    reply = await signoff.ana.command("/signoff", f"Show {shown['id']}")
    await signoff.ana.click(reply, "Approve")
    await signoff.sees(reply, "Approved")

    pending = await signoff.ana.command("/signoff", "pending")
    assert listed["id"] in pending.text
    await signoff.ana.click(pending, "Open")
    await signoff.ana.click(await signoff.ana.sees_modal("listed"), "Approve")
    await signoff.ana.sees_modal("Approved")
    for request in (listed, shown):
        assert await signoff.status(request) == "approved"
        await signoff.sees(await signoff.card(request), "Approved")


@pytest.mark.parametrize("text", ["", "help", "dance"])
async def test_help(signoff, text):
    assert "/signoff pending" in (await signoff.sam.command("/signoff", text)).text


async def test_a_pause_denies_new_requests_and_unclaimed_approvals(signoff):
    earlier = await signoff.ask("read_file")
    claim = f"/v1/requests/{earlier['id']}/claim", {"digest": earlier["digest"]}
    assert "Only the policy's admins" in (await signoff.ana.command("/signoff", "pause shop")).text
    assert "agents: shop" in (await signoff.lee.command("/signoff", "pause shoe")).text
    await signoff.lee.command("/signoff", "pause shop")
    await signoff.restart()

    assert (await signoff.ask("read_file"))["status"] == "rejected"
    assert (await signoff.call("POST", *claim)).http_status == 409
    other = await signoff.add_key("other")
    assert (await signoff.ask("read_file", other["key"]))["status"] == "approved"
    await signoff.lee.command("/signoff", "resume shop")
    assert (await signoff.call("POST", *claim)).http_status == 409
    assert (await signoff.ask("read_file"))["status"] == "approved"
