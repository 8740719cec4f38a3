"""The Slack app's manifest, for `signoff init` and for the scopes that `doctor` expects."""

from pathlib import Path
from typing import Any

import yaml


def manifest(events_url: str | None = None) -> dict[str, Any]:
    """For Socket Mode or, given the address of the events, for HTTP."""
    path = Path(__file__).parents[2] / "manifest.yml"
    app: dict[str, Any] = yaml.safe_load(path.read_bytes())
    if events_url:
        settings = app["settings"]
        settings["socket_mode_enabled"] = False
        settings["interactivity"]["request_url"] = events_url
        settings["event_subscriptions"]["request_url"] = events_url
        for command in app["features"]["slash_commands"]:
            command["url"] = events_url
    return app
