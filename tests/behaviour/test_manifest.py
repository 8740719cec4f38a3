"""The manifest asks for what the code uses, and for nothing else."""

import re
from pathlib import Path

import yaml

from handlers.slack.app import HOME_EVENT
from handlers.slack.slash_commands import COMMAND, VERBS
from slack_sim.methods import BY_TYPE, METHODS, READ_SCOPES

ROOT = Path(__file__).parents[2]
MANIFEST = yaml.safe_load((ROOT / "manifest.yml").read_text())
CHANNELS = {READ_SCOPES["public_channel"], READ_SCOPES["private_channel"]}


def test_the_scopes_are_those_of_the_methods_in_the_source():
    files = [path for folder in ("bot", "handlers") for path in (ROOT / folder).rglob("*.py")]
    source = "".join(path.read_text() for path in files)
    methods = set(re.findall(r'\.(?:call|ask|pages)\(\s*"([a-z]+\.[a-zA-Z.]+)"', source))
    scopes = {METHODS[name].scope for name in methods} - {None}
    needed = {"commands"}.union(*(CHANNELS if scope == BY_TYPE else {scope} for scope in scopes))
    assert set(MANIFEST["oauth_config"]["scopes"]["bot"]) == needed


def test_the_events_and_the_command_are_those_that_the_app_hears():
    assert MANIFEST["settings"]["event_subscriptions"]["bot_events"] == [HOME_EVENT]
    (command,) = MANIFEST["features"]["slash_commands"]
    assert (command["command"], command["should_escape"]) == (COMMAND, True)
    assert {use.split()[0] for use in command["usage_hint"].split("|")} <= {*VERBS, "show", "help"}
