"""/signoff find."""

import re

from bot.times import iso
from handlers.slack.slash_commands import as_typed


def ids_in(reply):
    return re.findall(r"req_\w+", reply.text)


async def find(person, text):
    return ids_in(await person.command("/signoff", f"find {text}"))


async def test_words_find_actions_agents_values_and_dates(signoff):
    other = (await signoff.add_key("Billing"))["key"]
    args = {"order": "A-1042", "amount": 850.0, "note": "Zoë's R&D parcel", "rate": 0.00001}
    refund = (await signoff.ask("refund", args=args))["id"]
    first_day = iso(signoff.clock.now())[:10]
    await signoff.advance(3 * 86400)
    args = {"build": 1042, "site": "https://shop.example/a", "owner": "kim@example.com"}
    deploy = (await signoff.ask("deploy_web", key=other, args=args))["id"]
    expected = {
        "REFUND": [refund],
        "deploy": [deploy],
        "dep*web": [deploy],
        "billing": [deploy],
        "agent:billing": [deploy],
        "action:deploy": [],
        "action:deploy*": [deploy],
        "1042": [deploy, refund],
        "104": [],
        "refund a-1042": [refund],
        "deploy a-1042": [],
        "amount=850": [refund],
        "850.00": [refund],
        "0850": [refund],
        "0.00001": [refund],
        "build=850": [],
        "ZOË": [refund],
        "note=“r&d parcel”": [refund],
        "https://shop.example/a": [deploy],
        "kim@example.com": [deploy],
        "status:Pending": [deploy, refund],
        "status:expired": [],
        first_day: [refund],
        f"until:{first_day}": [refund],
        "since:1d": [deploy],
        refund: [refund],
        "100%": [],
    }
    assert {text: await find(signoff.ana, text) for text in expected} == expected


async def test_only_what_the_asker_may_see_is_found_or_can_be_guessed_at(signoff):
    await signoff.use_routes(
        [{"action": "payroll", "route": "private"}, {"action": "read", "then": "allow"}],
        team={"channel": "#approvals", "reviewers": [signoff.ana.email]},
        private={"reviewers": [signoff.ben.email]},
    )
    args = {"to": "kim@example.com", "password": "tr0ub4dor", "order": "A-7"}
    public, private, _ = [await signoff.ask(a, args=args) for a in ("send", "payroll", "read")]
    assert await find(signoff.ben, "A-7") == [private["id"], public["id"]]
    assert await find(signoff.sam, "A-7") == [public["id"]]
    assert await find(signoff.ana, "kim@example.com") == [public["id"]]
    assert await find(signoff.sam, "kim@example.com") == []
    assert await find(signoff.ana, "tr0ub4dor") == []


async def test_a_result_opens_its_timeline_with_a_cards_masks(signoff):
    card = await signoff.card(await signoff.ask("wire"))
    await signoff.fill(signoff.ana, card, "Reject", {"Reason": "Ask kim@example.com first"})
    await signoff.sam.click(await signoff.sam.command("/signoff", "find wire"), "Timeline")
    timeline = await signoff.sam.sees_modal()
    assert "rejected" in timeline.text
    assert "Ask " in timeline.text
    assert "kim@example.com" not in timeline.text


async def test_search_older_goes_on_where_the_results_stopped(signoff):
    ids = [(await signoff.ask())["id"] for _ in range(13)][::-1]
    reply = await signoff.ana.command("/signoff", "find deploy")
    assert ids_in(reply) == ids[:10]
    await signoff.ana.click(reply, "Search older")
    await signoff.slack.until(lambda: ids_in(reply) == ids[10:])
    assert "Search older" not in reply.buttons


async def test_a_search_that_runs_out_of_time_says_how_far_it_looked(signoff, monkeypatch):
    request = await signoff.ask("wire")
    for _ in range(110):
        await signoff.ask("read_file")
    assert await find(signoff.ana, "wire") == [request["id"]]
    monkeypatch.setattr("bot.services.for_reviewers.find.SECONDS", 0)
    reply = await signoff.ana.command("/signoff", "find wire")
    assert "Searched back to" in reply.text
    assert ids_in(reply) == []
    await signoff.ana.click(reply, "Search older")
    await signoff.sees(reply, request["id"])


async def test_a_search_that_cannot_be_read_says_how_to_write_it(signoff):
    for text, remedy in {
        "": "Write it as",
        '""': "Write it as",
        "since:soon": "give a date",
        "2027-13-45": "give a date",
        "refund Yesterday": "write since:1d",
        "status:done": "use pending",
        "agent: shop": "right after the colon",
        "x" * 201: "Shorten it",
    }.items():
        assert remedy in (await signoff.ana.command("/signoff", f"find {text}")).text


def test_addresses_that_slack_has_made_links_are_searched_as_typed():
    sent = "to=<mailto:kim@example.com|kim@example.com> <https://shop.example/?a&amp;b> &lt;b&gt;"
    assert as_typed(sent) == "to=kim@example.com https://shop.example/?a&b <b>"


async def test_a_tampered_match_is_reported_and_not_left_out(signoff):
    await signoff.card(await signoff.ask(args={"order": "A-1042"}))
    await signoff.sql("UPDATE requests SET rule = 'forged'")
    assert "changed outside Signoff" in (await signoff.ana.command("/signoff", "find A-1042")).text
