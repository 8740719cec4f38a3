"""Verdicts are computed from the samples, and the page holds only what a run gave it."""

import re
import shlex
import shutil
from xml.etree import ElementTree

import pytest

from bench.__main__ import parse
from bench.load import p99
from bench.plan import FULL
from bench.processes import ROOT
from bench.report import page, tables
from bench.report.results import Results

PAGE = ROOT / "docs" / "performance.md"


def results(measure, samples):
    return Results(sizes=FULL, machine="A machine.", measures=[measure], samples=samples)


@pytest.mark.parametrize(
    ("figure", "ours", "other", "theirs", "ratio", "verdict"),
    [
        ("rate", [1400, 1350], "peer", [40, 45], "32.5x as good (30.0 to 35.0)", "met"),
        ("rate", [700], "peer", [40], "17.5x as good (17.5 to 17.5)", "missed"),
        ("rate", [700], "bare", [2100], "3.00x the cost (3.00 to 3.00)", "missed"),
        ("rate", [700], "peer", [], "", "not measured"),
        ("click_median", [0.01], "peer", [0.5], "50.0x as good (50.0 to 50.0)", "met"),
        ("click_median", [0.01], "bare", [0.008], "1.25x the cost (1.25 to 1.25)", "met"),
    ],
)
def test_a_verdict_follows_from_the_ratios(figure, ours, other, theirs, ratio, verdict):
    samples = {f"signoff.{figure}": ours, f"{other}.{figure}": theirs}
    table = tables.targets(results("throughput" if figure == "rate" else "clicks", samples))
    cells = next(cells for cells in table if cells[2].startswith(other))
    assert (cells[3], cells[5]) == (ratio, verdict)


def test_runs_that_disagree_are_counted():
    _, cells = tables.targets(results("due", {"signoff.ack_while_due": [0.15, 0.6, 0.9]}))
    assert cells[3:] == ["2.00x the cost (0.50 to 3.00)", "at most 1x", "missed in 2 of 3 runs"]


def test_p99_is_by_nearest_rank():
    assert p99(range(1, 201)) == 198
    assert p99([3, 1, 2]) == 3


def test_a_run_replaces_the_figures_of_the_last_and_leaves_the_prose(tmp_path):
    copy = tmp_path / "performance.md"
    shutil.copy(PAGE, copy)
    for rate in (1234, 5678):
        page.fill(copy, results("throughput", {"signoff.rate": [rate], "peer.rate": [40]}))
    text = copy.read_text()
    assert "| 5,678 |" in text
    assert "1,234" not in text
    assert "Slack's own rate limits bound how fast cards appear" in text
    chart = ElementTree.parse(tmp_path / "images" / "performance.svg").getroot()
    assert "met, 4.73x" in list(chart.itertext())


@pytest.mark.parametrize("words", re.findall(r"`python -m bench ([^`]*)`", PAGE.read_text()))
def test_the_page_shows_commands_that_parse(words):
    assert parse(shlex.split(words)) != parse([])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("speed", "there is no measure speed"),
        ("--runs 0", "at least 1"),
        ("--docs --quick", "takes a full run"),
        ("--json nowhere/run.json", "there is no folder nowhere"),
    ],
)
def test_a_slip_is_refused_before_anything_runs(words, cause, capsys):
    with pytest.raises(SystemExit):
        parse(words.split())
    assert cause in capsys.readouterr().err
