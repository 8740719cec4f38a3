"""The manifest asks for what the code uses, and for nothing else."""

import re
from pathlib import Path

import yaml

from handlers.slack.app import HOME_EVENT
from handlers.slack.commands import COMMAND, VERBS

ROOT = Path(__file__).parents[2]
MANIFEST = yaml.safe_load((ROOT / "manifest.yml").read_text())
CONVERSATIONS = {"channels:read", "groups:read"}
SCOPES_OF = {
    "apps.connections.open": set(),
    "auth.test": set(),
    "chat.getPermalink": set(),
    "chat.postMessage": {"chat:write"},
    "chat.update": {"chat:write"},
    "conversations.info": CONVERSATIONS,
    "conversations.list": CONVERSATIONS,
    "conversations.members": CONVERSATIONS,
    "usergroups.list": {"usergroups:read"},
    "users.info": {"users:read"},
    "users.list": {"users:read", "users:read.email"},
    "users.lookupByEmail": {"users:read.email"},
    "views.open": set(),
    "views.publish": set(),
    "views.update": set(),
}


def test_the_scopes_are_those_of_the_methods_in_the_source():
    files = [path for folder in ("bot", "handlers") for path in (ROOT / folder).rglob("*.py")]
    source = "".join(path.read_text() for path in files)
    methods = set(re.findall(r'\.(?:call|ask|ask_all)\(\s*"([a-z]+\.[a-zA-Z.]+)"', source))
    assert methods == set(SCOPES_OF)
    needed = {"commands"}.union(*SCOPES_OF.values())
    assert set(MANIFEST["oauth_config"]["scopes"]["bot"]) == needed


def test_the_events_and_the_command_are_those_that_the_app_hears():
    assert MANIFEST["settings"]["event_subscriptions"]["bot_events"] == [HOME_EVENT]
    (command,) = MANIFEST["features"]["slash_commands"]
    assert (command["command"], command["should_escape"]) == (COMMAND, True)
    assert {use.split()[0] for use in command["usage_hint"].split("|")} <= {*VERBS, "show", "help"}
