"""Which requests a report reads, and what it says of a bad or empty window."""

import asyncio
import json
import time

import pytest

from bot.core.erasure import erase
from bot.insights import history as reading
from bot.insights.time_range import Window
from bot.request_store.store import open_database
from bot.times import DAY, HOUR
from tests.bot.insights.histories import ALL, ROUTES, START, made, store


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


async def test_days_before_the_first_request_do_not_dilute_rates(database_url, command):
    await store(database_url, [made("approved", time.time() - 2 * DAY) for _ in range(10)])
    report = json.loads((await command("stats --json")).stdout)
    assert report["reviewers"][0]["reviews_per_day"] == pytest.approx(5, rel=0.01)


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


async def test_what_was_pruned_is_counted_but_is_no_evidence(signoff, past, command):
    await signoff.advance(7200)
    for name in ("rejected", "edited"):
        await signoff.store.run(past[name], erase)

    assert json.loads((await command("stats --json")).stdout)["total"]["edited"] == 1
    replayed = json.loads((await command("policy replay signoff.yml --json")).stdout)
    assert (replayed["requests"], replayed["pruned"], replayed["moved"]) == (8, 2, 0)
    tuned = json.loads(
        (await command("policy tune --action refund --on args.amount --json")).stdout
    )
    assert (tuned["requests"], tuned["pruned"], tuned["missing"]) == (6, 2, 0)
    assert "Exported: 4. Left out as pruned: 2." in (await command("export evals")).stderr
