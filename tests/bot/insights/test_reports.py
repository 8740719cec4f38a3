"""The reports, on history written straight into a database."""

import asyncio
import json
import re
import shlex
import time
from dataclasses import replace
from pathlib import Path

import pytest

from bot.core.intake import PAUSED
from bot.insights import history as reading
from bot.insights.number_format import Table
from bot.insights.stats.counting import ENDINGS
from bot.insights.time_range import Window
from bot.request_store.store import open_database
from bot.times import DAY, HOUR
from handlers.cli._tables import print_figures
from tests.bot.insights.histories import START, SUPPORT, made, store
from tests.browser import PHONE, open_page

ALL = "--since 2020-01-01"
ROUTES = (
    "routes: {support: {reviewers: [ana@example.com, ben@example.com]}}\ndefault_route: support\n"
)
DOCS = (Path(__file__).parents[3] / "docs/tuning.md").read_text()


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
async def test_a_window_has_just_its_own_requests_however_they_are_stored(database_url, command):
    # Many pages, clocks that disagree between replicas, and bodies too large for a page.
    times = [START + DAY * (n % 4) + HOUR * 23.9 for n in range(1400)]
    history = [
        made("allow" if n % 7 < 3 else "approved", at, goal="é" * (20_000 if n % 99 == 0 else 1))
        for n, at in enumerate(times)
    ]
    await store(database_url, history)
    window = "--since 2023-11-16 --until 2023-11-17"

    report = json.loads((await command(f"stats {window} --json")).stdout)
    assert (report["days"], report["total"]["requests"], report["total"]["asked"]) == (2, 700, 400)
    assert {
        row["start"][:13]: row["requests"] for row in report["timeline"] if row["requests"]
    } == {
        "2023-11-16T23": 350,
        "2023-11-17T23": 350,
    }
    lines = (await command(f"export evals {window} --unjudged")).stdout.splitlines()
    assert [(each["id"], each["request"]["goal"]) for each in map(json.loads, lines)] == [
        (each.id, each.packet.goal) for each in history if DAY < each.created_at - START < 3 * DAY
    ]


@pytest.mark.parametrize(
    ("action", "found"), [("db.drop_it", 1), ("db.*", 3), ('say "é"', 1), ("DB.drop_it", 1)]
)
async def test_tune_takes_just_the_action_that_it_is_given(database_url, command, action, found):
    names = "db.drop_it", "db.drop-it", "db.read", "DB.drop_it", 'say "é"'
    history = [made("approved", action=name, goal="db.drop_it", confidence=1) for name in names]
    await store(database_url, history)
    words = ["policy", "tune", "--on", "confidence", "--action", action, "--json", *ALL.split()]
    assert json.loads((await command(words)).stdout)["requests"] == found


async def test_days_before_the_first_request_do_not_dilute_rates(database_url, command):
    await store(database_url, [made("approved", time.time() - 2 * DAY) for _ in range(10)])
    report = json.loads((await command("stats --json")).stdout)
    assert report["reviewers"][0]["reviews_per_day"] == pytest.approx(5, rel=0.01)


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


async def test_gathering_takes_turns_with_the_server(database_url, monkeypatch):
    await store(database_url, [made("approved") for _ in range(2000)])
    read, seen, from_row = [], {0}, reading.from_row
    monkeypatch.setattr(reading, "from_row", lambda row: read.append(row.id) or from_row(row))
    async with open_database(database_url) as database:
        gathering = asyncio.ensure_future(reading.gather_stats(database, Window(START + DAY)))
        while not gathering.done():
            await asyncio.sleep(0)
            seen.add(len(read))
    assert gathering.result().total.counts["asked"] == 2000
    assert len(seen) > 5


async def test_replay_counts_quorums_samples_and_faults(database_url, command, tmp_path):
    history = [made("approved", args={"amount": amount}) for amount in [10] * 20 + [900] * 3]
    paused = made("deny")
    paused.reason = PAUSED
    history += made("approved"), replace(made("rejected"), erased=True), paused
    history.append(made("approved", args={"amount": 70}, channel="#mine"))
    await store(database_url, history)
    (tmp_path / "new.yml").write_text(
        ROUTES.replace("]}}", "]}, two: {reviewers: [a@example.com, b@example.com], quorum: all}}")
        + "rules:\n- {when: args.amount <= 50, then: review, sample: 0.1}\n"
        + "- {when: args.amount > 500, route: two}\n"
    )
    report = json.loads((await command(f"policy replay new.yml {ALL} --json", exits=1)).stdout)
    assert (report["reviews_before"], report["reviews_after"]) == (25, 2 + 6)
    assert [report[key] for key in ("moved", "rerouted", "pruned", "paused")] == [22, 3, 1, 1]
    assert report["let_through"] == []
    assert ['no "amount"' in fault["reason"] for fault in report["faults"]] == [True, False]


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


@pytest.mark.parametrize(
    ("words", "exits", "said"),
    [
        ("stats", 0, "No requests in this window."),
        ("stats --html", 0, "No requests in this window."),
        ("export evals --since 1d", 0, "Exported: 0."),
        ("stats --html --json", 1, "not both"),
        ("stats --since 1d --until 2d", 1, "earlier --since"),
        ("stats --since lately", 2, "give a date"),
        ("policy replay new.yml", 1, "no request to replay"),
        ("policy replay nowhere.yml", 1, "nowhere.yml"),
        ("policy tune --on amount", 1, "such as args.amount"),
        ("policy tune --on confidence --at 90", 1, "from 0 to 1"),
        ("policy tune --on args.amount --at nan", 1, "finite"),
        ("policy tune --on confidence --per-reviewer 0", 2, "above zero"),
        ("policy tune --on confidence --error-cost 5", 1, "Give both"),
        (f"policy tune --on confidence --action Refund {ALL}", 1, "letter case"),
        (f"policy tune --on confidence {ALL}", 1, "have the agent send it"),
    ],
)
async def test_slips_and_empty_windows(database_url, command, tmp_path, words, exits, said):
    await store(database_url, [made("approved")])
    (tmp_path / "new.yml").write_text(ROUTES)
    assert said in (await command(words, exits)).output


def test_a_narrow_terminal_breaks_no_number(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "24")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    rows = [("払戻", "1,000,000", "8%", "80,000"), ("a\x1b", "1", "0%", "0")]
    print_figures(Table("By rule", ("Rule", "Requests", "Share", "Asked"), rows))
    assert capsys.readouterr().out.splitlines() == [
        "By rule",
        "Rule    Requests  Share",
        "-----------------------",
        "払戻   1,000,000     8%",
        "a\\x1b          1     0%",
        "",
        "Rule    Asked",
        "-------------",
        "払戻   80,000",
        "a\\x1b       0",
    ]


async def test_the_manual_is_true(database_url, command, tmp_path):
    bad = {50: 0, 100: 1, 200: 4, 500: 6, 1000: 30}
    history = [
        made("rejected" if n < bad[amount] else "approved", time.time(), args={"amount": amount})
        for amount in bad
        for n in range(100)
    ]
    await store(database_url, history)
    (tmp_path / "new.yml").write_text(re.search(r"```yaml\n(.*?)```", DOCS, re.S)[1])
    samples = re.findall(r"^\$ signoff ([^>\n]*).*\n((?:[^$`].*\n)*)", DOCS, re.M)
    assert len(samples) == 5
    for words, shown in samples:
        printed = (await command(shlex.split(words), exits=int("replay" in words))).stdout
        assert set(shown.splitlines()) <= {line.rstrip() for line in printed.splitlines()}
    assert not [field for field in json.loads(printed.splitlines()[0]) if f"`{field}`" not in DOCS]


@pytest.mark.parametrize(
    ("window", "exits"),
    [
        ("--since 999999999d", 0),
        ("--since 0001-01-01T00:00+05:00 --until 9999-12-31", 0),
        ("--since 99999999d --until 999999999d", 1),
        ("--since 9999-12-31T23:00-05:00", 1),
    ],
)
async def test_a_window_may_reach_beyond_the_calendar(database_url, command, window, exits):
    async with open_database(database_url, create=True):
        pass
    for form in ("", "--json", "--html"):
        ran = await command(f"stats {window} {form}", exits)
        assert ("Give an earlier --since" in ran.stderr) == bool(exits)


async def test_the_rule_that_tune_prints_can_be_pasted(database_url, command, tmp_path):
    history = [made("approved", args={"amount": n}) for n in [400] * 40 + [500] * 2]
    await store(database_url, history + [made("rejected", args={"amount": 900}) for _ in range(9)])
    tune = f"policy tune --action refund --on args.amount --review-cost 1 --error-cost 50 {ALL}"
    printed = (await command(tune)).stdout
    assert "Only 2 verdicts separate <= 500 from <= 400." in printed
    assert "negative args.amount" in printed

    rule = re.search(r"^  - .*\n(    .*\n)+", printed, re.M)[0]
    (tmp_path / "new.yml").write_text(f"{ROUTES}rules:\n{rule}")
    assert json.loads((await command(f"policy replay new.yml {ALL} --json")).stdout)["moved"] == 42
