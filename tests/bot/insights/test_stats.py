"""`signoff stats` and `/signoff stats`."""

import json
from dataclasses import replace

from bot.insights.history import gather_stats
from bot.insights.stats.counting import ENDINGS
from bot.insights.stats.summary import breakdown
from bot.insights.time_range import read_window
from bot.times import HOUR
from tests.bot.insights.histories import ALL, START, SUPPORT, made, store
from tests.browser import PHONE, open_page


async def test_stats_count_what_happened(signoff, past, command):
    report = json.loads((await command("stats --json")).stdout)

    total = report["total"]
    assert {name: value for name, value in total.items() if value and type(value) is int} == {
        "requests": 10,
        "allowed": 2,
        "denied": 1,
        "asked": 7,
        "approved": 3,
        "rejected": 1,
        "expired": 2,
        "pending": 1,
        "edited": 1,
        "sampled": 1,
        "objected_afterwards": 2,
    }
    assert total["policy_share"] == 0.3
    assert total["seconds_to_decision"]["median"] < 100 < 600 <= total["seconds_to_decision"]["p90"]
    routes = {row["route"]: row["requests"] for row in report["routes"]}
    assert routes == {"support": 7, "large-refunds": 1, None: 2}
    for part in ("rules", "agents", "timeline"):
        assert sum(row["requests"] for row in report[part]) == 10
    deeds = "user", "reviews", "approve", "reject", "edit", "afterwards"
    assert [[row[deed] for deed in deeds] for row in report["reviewers"]] == [
        [signoff.ana.id, 4, 2, 0, 1, 1],
        [signoff.ben.id, 3, 1, 1, 0, 1],
    ]
    text = (await command("stats")).stdout
    assert "Policy handled 30%" in text
    assert ["shop", "10", "2", "1", "7", "3", "1", "2", "1"] in [
        line.split()[:9] for line in text.splitlines()
    ]


async def test_the_columns_of_stats_add_up_with_questions_and_a_pause(signoff):
    question = await signoff.ask(kind="feedback")
    await signoff.fill(signoff.ana, await signoff.card(question), "Answer", {"Answer": "Blue"})
    await signoff.ask(kind="inform")
    await signoff.ask()
    await signoff.lee.command("/signoff", "pause shop")
    await signoff.ask()
    stats = await gather_stats(signoff.store.database, read_window(signoff.clock.now() + 1, "1d"))
    table = breakdown(stats, "agent")
    (row,) = table.rows
    counts = {name: cell for name, cell in zip(table.columns, row, strict=True) if cell.isdecimal()}
    assert {name: int(cell) for name, cell in counts.items() if cell != "0"} == {
        "Requests": 4,
        "Denied": 1,
        "Informed": 1,
        "Asked": 2,
        "Answered": 1,
        "Withdrawn": 1,
    }
    reply = await signoff.lee.command("/signoff", "stats")
    assert "shop: 4 requests (1 denied, 1 informed, 1 answered, 1 withdrawn)" in reply.text


async def test_admins_get_the_stats_in_slack(signoff, past):
    await signoff.use_routes(
        [{"name": "<!channel> *all*", "action": "read", "then": "allow"}],
        a={"reviewers": "ana@example.com"},
    )
    await signoff.ask("read")
    await signoff.ana.command("/signoff", "stats")
    await signoff.told(signoff.ana, "Only the policy's admins")

    await signoff.lee.command("/signoff", "stats")
    await signoff.told(signoff.lee, "Requests: 11.")
    reply = signoff.lee.ephemerals[-1]
    for words in ("shop: 11 requests", "@ana: 4 reviews", "<!channel> *all*: 1 request"):
        assert words in reply.text
    assert "@channel" not in reply.notified

    await signoff.lee.command("/signoff", "stats 30m")
    await signoff.told(signoff.lee, "Requests: 2.")
    await signoff.lee.command("/signoff", "stats lately")
    await signoff.told(signoff.lee, "Say how far back")


async def test_every_ending_is_counted_once_and_waits_are_of_the_decided(database_url, command):
    fates = ("expired", "silence", "cancelled", "pending")
    history = [made(fate, wait=9999) for fate in fates]
    await store(database_url, history + [made("approved", wait=n) for n in range(1, 101)])
    total = json.loads((await command(f"stats {ALL} --json")).stdout)["total"]
    assert sum(total[ending] for ending in ENDINGS) == total["asked"] == 104
    assert (total["approved"], total["approved_by_timeout"]) == (100, 1)
    assert total["seconds_to_decision"] == {"median": 50, "p90": 90}


async def test_what_expired_on_its_topic_is_not_counted_as_allowed(database_url, command):
    late = replace(made("expired"), routes={}, stages=[])  # it never reached a route
    await store(database_url, [late, made("allow"), made("deny")])
    total = json.loads((await command(f"stats {ALL} --json")).stdout)["total"]
    names = "requests", "allowed", "denied", "asked", "expired"
    assert [total[name] for name in names] == [3, 1, 1, 1, 1]


async def test_the_page_stands_alone_and_text_stays_text(database_url, command, tmp_path):
    name = '"><img src=x onerror=alert(1)><script>alert(1)</script>\u202eé' + "w" * 150
    route = replace(SUPPORT, name=name)
    history = [
        replace(made(fate, START + n * HOUR, route=route, agent=name, user=name), rule=name)
        for n, fate in enumerate(["approved", "rejected", "allow", "expired", "cancelled"])
    ]
    await store(database_url, history)
    html = (await command(f"stats {ALL} --until 2023-11-15 --html")).stdout
    assert html.isascii()
    (tmp_path / "stats.html").write_text(html)
    async with open_page(PHONE) as page:
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        await page.goto(address := (tmp_path / "stats.html").as_uri())
        assert fetched == [address]
        assert await page.locator("img, script, a").count() == 0
        assert await page.locator("td").first.inner_text() == name.replace("\u202e", "⟨U+202E⟩")
        assert await page.locator("figure").count() == 4
        assert (await page.locator(".plot .rejected").bounding_box())["height"] > 100
        assert await page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
