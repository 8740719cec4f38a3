"""What commands print with."""

import json
from datetime import UTC, datetime

import pytest

from bot.insights.number_format import Table
from handlers.cli._output import fail, print_json
from handlers.cli._tables import print_figures, print_table


def test_printed_text_stays_text(capsys):
    text = "[red]x[/red] :smile: \x1b[2J\u202e"
    shown = "[red]x[/red] :smile: \\x1b[2J\\u202e"
    print_table([text], [[text + "\nforged row"], [None]], title=text)
    with pytest.raises(SystemExit, match="1"):
        fail(text)
    out, err = capsys.readouterr()
    assert out.count(shown) == 3
    assert shown + "\\nforged row" in out
    assert err == shown + "\n"


def test_json_output_is_exact(capsys):
    print_json({"id": 2**63 + 1, "at": datetime(2027, 1, 1, tzinfo=UTC)})
    assert json.loads(capsys.readouterr().out) == {"id": 2**63 + 1, "at": "2027-01-01T00:00:00Z"}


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
