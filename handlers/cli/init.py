"""`signoff init`: the two files that a new installation needs, and its Slack app."""

import json
import os
from importlib.resources import files
from typing import Annotated
from urllib.parse import quote, urlsplit

import typer

from handlers.cli._options import JsonFlag
from handlers.cli._output import fail, print_json

EVENTS_PATH = "/slack/events"

ENV = """\
# Signoff's settings. The environment overrides them. Keep this file out of version control.

# OAuth & Permissions > Bot User OAuth Token (xoxb-...)
SLACK_BOT_TOKEN=

{credential}

# SIGNOFF_POLICY=signoff.yml
# SIGNOFF_DATABASE_URL=sqlite:///signoff.db
# SIGNOFF_HOST=127.0.0.1
# SIGNOFF_PORT=8470
# SIGNOFF_LOG_LEVEL=info
# SIGNOFF_LOG_FORMAT=text
"""
SOCKET_CREDENTIAL = """\
# Basic Information > App-Level Tokens, with the scope connections:write (xapp-...)
SLACK_APP_TOKEN="""
HTTP_CREDENTIAL = """\
# Basic Information > App Credentials > Signing Secret
SLACK_SIGNING_SECRET="""


def init(
    public_url: Annotated[
        str | None,
        typer.Option(help="The https:// address where Slack can reach you. Else Socket Mode."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write signoff.yml and .env, and print the link that creates the Slack app."""
    from bot.ops.slack_manifest import manifest

    events_url = None if public_url is None else _events_url(public_url)
    app = manifest(events_url)
    link = "https://api.slack.com/apps?new_app=1&manifest_json=" + quote(
        json.dumps(app, separators=(",", ":")), safe=""
    )
    policy = files("bot").joinpath("policy/starter.yml").read_text(encoding="utf-8")
    settings = ENV.format(credential=HTTP_CREDENTIAL if events_url else SOCKET_CREDENTIAL)
    written = {
        "signoff.yml": _create("signoff.yml", policy, 0o644),
        ".env": _create(".env", settings, 0o600),
    }
    if as_json:
        print_json({"written": written, "link": link, "manifest": app})
        return
    for name, is_new in written.items():
        print(f"Wrote {name}." if is_new else f"Kept {name}, which already exists.")
    print()
    for number, step in enumerate(_next_steps(link, events_url), 1):
        print(f"{number}. {step}")


def _next_steps(link: str, events_url: str | None) -> list[str]:
    credential = (
        "copy the Signing Secret into .env as SLACK_SIGNING_SECRET"
        if events_url
        else "generate an app-level token with the scope connections:write,\n"
        "   and copy it into .env as SLACK_APP_TOKEN"
    )
    steps = [
        f"Create the Slack app from this link:\n\n{link}\n",
        "Install it to your workspace, and copy the Bot User OAuth Token into .env\n"
        "   as SLACK_BOT_TOKEN.",
        f"Under Basic Information, {credential}.",
        "In #approvals (or the channels that signoff.yml names), type: /invite @Signoff",
        "Make a key for your agent: signoff keys create my-agent",
        "Check the set-up, then start: signoff doctor && signoff serve",
    ]
    if events_url:
        steps.append(
            f"Forward {events_url} to the server, and have Slack verify\n"
            "   that address under Event Subscriptions."
        )
    return steps


def _events_url(public_url: str) -> str:
    try:
        url = urlsplit(public_url.strip())
    except ValueError:
        url = urlsplit("")
    if url.scheme != "https" or not url.hostname or url.username or url.query or url.fragment:
        fail("--public-url must be a plain https:// address, such as https://signoff.example.com")
    return url.geturl().rstrip("/").removesuffix(EVENTS_PATH) + EVENTS_PATH


def _create(name: str, text: str, mode: int) -> bool:
    """Write a file that is never readable beyond `mode`, unless there is one of that name."""
    try:
        descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    except OSError as error:
        fail(f"{name} cannot be written ({error.strerror}): run this in a folder of your own.")
    return True
