"""`signoff init`, `signoff policy`, and what commands print with."""

import json
import re
import stat
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from typer.testing import CliRunner

from bot.policy.loading import check_policy, parse_policy
from bot.settings import Settings, load_settings
from handlers.cli import app
from handlers.cli._output import fail, print_json
from handlers.cli._tables import print_table
from tests.bot.policy.samples import FULL, POLICY, edited

pytestmark = pytest.mark.usefixtures("folder")


def signoff(*words, **options):
    return CliRunner().invoke(app, words, catch_exceptions=False, **options)


def linked_manifest(output):
    [link] = re.findall(r"^https://api\.slack\.com/\S+$", output, re.MULTILINE)
    return json.loads(parse_qs(urlsplit(link).query)["manifest_json"][0])


def test_init_writes_files_that_load_and_approve_nothing():
    assert signoff("init").exit_code == 0
    report = check_policy("signoff.yml")
    assert (report.policy.rules, report.policy.default_route) == ((), "approvals")
    assert report.warnings == ()
    assert load_settings() == Settings()
    assert stat.S_IMODE(Path(".env").stat().st_mode) == 0o600


def test_the_samples_in_the_new_files_work_once_uncommented():
    signoff("init")
    text = re.sub(r"(?m)^# (?=\s|\w+:)", "", Path("signoff.yml").read_text())
    assert len(parse_policy(text).rules) == 2
    Path(".env").write_text(Path(".env").read_text().replace("# SIGNOFF_", "SIGNOFF_"))
    assert load_settings() == Settings()


def test_explain_shows_limits_repeats_owners_and_the_true_deadline():
    Path("signoff.yml").write_text(FULL + "default_route: finance")

    def explained(action, args, *more):
        return signoff("policy", "explain", action, "--args", json.dumps(args), *more).stdout

    refund = {"amount": 12.5, "customer": "acme"}
    assert explained("refund", refund).endswith(
        "Limit: 2,000 a day (payouts). This request takes 12.5.\n"
        "Limit: 3 requests a day for each customer. This request takes 1.\n"
        "Past a limit: ask finance.\n"
    )
    limits = json.loads(explained("refund", refund, "--json"))["limits"]
    assert [(each["max"], each["amount"]) for each in limits] == [("2000", "12.5"), ("3", "1")]
    assert "up to 30 more" in explained("Bash", {"command": "pytest"})
    assert explained(
        "pay", {"owner": "Ana@example.com"}, "--now", "2027-01-08T17:30+01:00"
    ).endswith("Deadline: 2027-01-11 08:30 UTC.\nOwners: ana@example.com.\n")
    assert "After hours: on-call." in explained("pay", {}, "--now", "2027-01-09T12:00Z")
    assert signoff("policy", "explain", "pay", "--now", "2027-01-09T12:00").exit_code == 1


def test_init_never_overwrites():
    Path(".env").write_text("SLACK_BOT_TOKEN=xoxb-mine")
    Path("signoff.yml").symlink_to("elsewhere.yml")
    written = json.loads(signoff("init", "--json").stdout)["written"]
    assert written == {"signoff.yml": False, ".env": False}
    assert Path(".env").read_text() == "SLACK_BOT_TOKEN=xoxb-mine"
    assert not Path("elsewhere.yml").exists()


def test_the_link_creates_an_app_that_reads_no_messages():
    app = linked_manifest(signoff("init").stdout)
    assert set(app["oauth_config"]["scopes"]["bot"]) == {
        *("commands", "chat:write", "users:read", "users:read.email"),
        *("usergroups:read", "channels:read", "groups:read", "files:write"),
    }
    assert app["settings"]["socket_mode_enabled"] is True
    assert app["settings"]["event_subscriptions"] == {"bot_events": ["app_home_opened"]}
    [command] = app["features"]["slash_commands"]
    assert (command["command"], command["should_escape"]) == ("/signoff", True)


@pytest.mark.parametrize("path", ["", "/", "/slack/events"])
def test_a_public_url_sets_the_app_up_for_http(path):
    app = linked_manifest(signoff("init", "--public-url", f"https://example.com{path}").stdout)
    assert app["settings"]["socket_mode_enabled"] is False
    assert {
        app["settings"]["interactivity"]["request_url"],
        app["settings"]["event_subscriptions"]["request_url"],
        app["features"]["slash_commands"][0]["url"],
    } == {"https://example.com/slack/events"}
    assert "SLACK_SIGNING_SECRET=" in Path(".env").read_text()


@pytest.mark.parametrize("url", ["http://example.com", "example.com", "https://[", ""])
def test_a_url_that_slack_would_refuse_writes_nothing(url, folder):
    result = signoff("init", "--public-url", url)
    assert (result.exit_code, list(folder.iterdir())) == (1, [])
    assert "https://" in result.stderr


def test_check_passes_a_policy_with_warnings(monkeypatch):
    monkeypatch.setenv("SIGNOFF_POLICY", "ours.yml")
    Path("ours.yml").write_text(edited("default_route: support", ""))
    result = signoff("policy", "check")
    assert result.exit_code == 0
    assert "warning: ours.yml:4: routes.support: is unused" in result.stdout
    assert json.loads(signoff("policy", "check", "--json").stdout)["warnings"][0]["line"] == 4


def test_check_fails_with_file_line_and_remedy():
    Path("p.yml").write_text(edited("quorum: 2", "qourum: 2"))
    message = "routes.large-refunds.qourum: unknown key: did you mean quorum?"
    plain, data = (signoff("policy", "check", "p.yml", *flag) for flag in ([], ["--json"]))
    assert (plain.exit_code, plain.stderr) == (1, f"p.yml:10: {message}\n")
    assert data.exit_code == 1
    assert json.loads(data.stdout)["errors"] == [{"file": "p.yml", "line": 10, "message": message}]


def test_explain_traces_a_request_from_options_or_from_a_body():
    Path("signoff.yml").write_text(POLICY)
    plain = signoff("policy", "explain", "refund", "--args", '{"amount": 850}')
    assert plain.exit_code == 0
    assert re.search(r"rule 1 +skipped +args.amount <= 50 is false", plain.stdout)
    assert "Route: large-refunds. Needs 2 of" in plain.stdout
    body = '{"action": "refund", "args": {"amount": 5}}'
    data = json.loads(signoff("policy", "explain", "--request", "-", "--json", input=body).stdout)
    assert (data["effect"], data["rule"]) == ("allow", "rule 1")
    assert [step["result"] for step in data["steps"]] == ["matched", "not reached"]


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["refund"], 'the request has no "amount"'),
        ([], "Name an action"),
        (["refund", "--args", "{amount: 5}"], "--args is not a JSON object"),
        (["refund", "--confidence", "7"], "confidence:"),
        (["--request", "none.json"], "cannot be read"),
        (["refund", "--policy", "none.yml"], "no such file"),
    ],
)
def test_explain_exits_1_on_a_fault(words, says):
    Path("signoff.yml").write_text(POLICY)
    result = signoff("policy", "explain", *words)
    assert result.exit_code == 1
    assert says in result.output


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
