"""`signoff init`."""

import json
import re
import stat
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from typer.testing import CliRunner

from bot.policy.loading import check_policy, parse_policy
from bot.settings import Settings, load_settings
from handlers.cli import app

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


def test_init_never_overwrites():
    Path(".env").write_text("SLACK_BOT_TOKEN=xoxb-mine")
    Path("signoff.yml").symlink_to("elsewhere.yml")
    written = json.loads(signoff("init", "--json").stdout)["written"]
    assert written == {"signoff.yml": False, ".env": False}
    assert Path(".env").read_text() == "SLACK_BOT_TOKEN=xoxb-mine"
    assert not Path("elsewhere.yml").exists()


def test_the_link_creates_an_app_that_reads_no_messages():
    app = linked_manifest(signoff("init").stdout)
    scopes = app["oauth_config"]["scopes"]["bot"]
    assert "chat:write" in scopes
    assert not [each for each in scopes if each.endswith(":history") or each.startswith("search:")]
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
