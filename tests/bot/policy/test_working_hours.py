"""Reading working hours, and counting time inside them."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.insights.replay.comparison import Replay
from bot.policy.loading import parse_policy
from bot.policy.loading.parse_hours import read_hours
from tests.bot.insights.histories import ONE_DAY, START, made

OFFICE = "Mon-Fri 09:00-17:00 Europe/Berlin"


def at(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    "text",
    [
        "mon-fri 9am-5pm europe/berlin",
        "Monday to Friday, 9 a.m. – 5 p.m. (Europe/Berlin)",
        "MON–FRI\xa09:00–17:00 Europe/Berlin",
        "Mo-Fr 9.00-17.00 Europe/Berlin",
        "weekdays 9-17 Europe/Berlin",
        "Mon-Fri: 9-5pm Europe/Berlin",
        "Europe/Berlin Mon,Tues,Wed & Thurs-Fri from 9:00AM until 5:00PM",
        "Mon-Fri 9am-noon, 12:00-17:00 Europe/Berlin",
        "Mon-Wed 9-17 Europe/Berlin, Wed-Fri 9-17 Europe/Berlin",
        "9am-5pm Mon-Fri Europe/Berlin",
    ],
)
def test_the_spellings_that_people_type_mean_the_same(text):
    assert str(read_hours(text)) == OFFICE


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Sun-Thu 10pm-6am UTC", "Mon-Thu,Sun 22:00-06:00 UTC"),
        ("22:00-06:00 UTC", "Mon-Sun 22:00-06:00 UTC"),
        ("Sat 1-5pm; Sun 6pm-midnight US/Pacific", "Sat 13:00-17:00, Sun 18:00-24:00 US/Pacific"),
        ("weekends 00:00-24:00 Etc/UTC", "Sat-Sun 00:00-24:00 Etc/UTC"),
        ("Fri 12am-12pm America/Port-au-Prince", "Fri 00:00-12:00 America/Port-au-Prince"),
        ("Sun 22:00-06:00, Mon 05:00-09:00 UTC", "Sun 22:00-09:00 UTC"),
    ],
)
def test_shifts_are_read_as_meant(text, meaning):
    assert str(read_hours(text)) == meaning
    assert read_hours(meaning) == read_hours(text)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("Mon-Fri 9am-5pm", "needs a time zone"),
        ("Mon-Fri 9am-5pm EST", "name the zone by its city"),
        ("Mon-Fri 9am-5pm UTC+1", "name the zone by its city"),
        ("Mon-Fri 9am-5pm +01:00", "name the zone by its city"),
        ("Mon-Fri 9am-5pm Europe/Berln", "did you mean Europe/Berlin?"),
        ("Mon-Fri 9am-5pm Berlin", "like Mon-Fri"),
        ("Mon 9-17 UTC, Tue 9-17 Asia/Tokyo", "several time zones"),
        ("Mon-Fri 9-5 UTC", "morning or the evening"),
        ("Mon-Fri 09:00-5:00 UTC", "morning or the evening"),
        ("Mon-Fri 9am-5 UTC", "morning or the evening"),
        ("Mon-Fri 09:00-09:00 UTC", "is no range"),
        ("Mon-Fri 09:00-25:00 UTC", "not a time of day"),
        ("Mon-Fri 9am-17pm UTC", "not a time of day"),
        ("Mon-Fry 9-17 UTC", "not a day"),
        ("Mon-Fri UTC", "needs times"),
        ("Mon-Fri 9-17, Sat UTC", "needs times"),
    ],
)
def test_what_is_unclear_is_refused_with_its_remedy(text, says):
    with pytest.raises(ValueError, match=says.replace("?", r"\?")):
        read_hours(text)


@pytest.mark.parametrize(
    ("hours", "start", "minutes", "end"),
    [
        (OFFICE, "2027-03-26T16:30+01:00", 60, "2027-03-29T09:30+02:00"),
        (OFFICE, "2027-10-29T16:30+02:00", 60, "2027-11-01T09:30+01:00"),
        (OFFICE, "2027-03-02T16:00+01:00", 60, "2027-03-02T17:00+01:00"),
        (OFFICE, "2027-03-02T17:00+01:00", 24 * 60, "2027-03-05T17:00+01:00"),
        # The first night has 7 hours, and the second has 9.
        ("Sat 22:00-06:00 Europe/Berlin", "2027-03-27T12:00Z", 480, "2027-04-03T23:00+02:00"),
        ("Sat 22:00-06:00 Europe/Berlin", "2027-10-30T12:00Z", 540, "2027-10-31T06:00+01:00"),
        ("Sun 02:30-04:00 Europe/Berlin", "2027-03-27T12:00Z", 10, "2027-03-28T03:10+02:00"),
        ("Sun 22:00-06:00 UTC", "2027-03-01T05:00Z", 30, "2027-03-01T05:30Z"),
        ("00:00-24:00 Europe/Berlin", "2027-03-27T12:00Z", 48 * 60, "2027-03-29T12:00Z"),
    ],
)
def test_time_counts_only_inside_the_hours_across_daylight_saving(hours, start, minutes, end):
    assert read_hours(hours).after(at(start), minutes * 60) == at(end)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.sampled_from(["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Asia/Kolkata"]),
    st.integers(0, 365 * 48),
    st.integers(1, 60),
)
def test_a_deadline_agrees_with_counting_on_the_wall_clock(zone, start, halves):
    start = moment = at("2027-01-01T00:00Z") + start * 1800
    left = halves
    while left:
        wall = datetime.fromtimestamp(moment, ZoneInfo(zone))
        day, hour = wall.weekday(), wall.hour
        left -= (day >= 5 and hour >= 20) or (day in (6, 0) and hour < 7)
        moment += 1800
    assert read_hours(f"Sat-Sun 8pm-7am {zone}").after(start, halves * 1800) == moment


def test_replay_judges_each_request_at_its_own_time():
    policy = parse_policy(
        "routes:\n"
        f"  day: {{reviewers: [U01, U02], quorum: 2, hours: {OFFICE}, after_hours: night}}\n"
        "  night: {reviewers: U03}\n"
        "rules: [{when: now.getHours() == 12, then: allow}]\n"
        "default_route: day"
    )
    replay, reviews = Replay(policy, ONE_DAY), []
    for hour in (3, 10, 12):
        replay.add(made("approved", START + hour * 3600))
        reviews.append(replay.reviews_after)
    assert reviews == [1, 1 + 2, 1 + 2 + 0]
