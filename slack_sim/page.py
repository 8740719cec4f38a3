"""The browser page: what one person sees, and their actions, through the same story API."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from aiohttp import web

from slack_sim.block_kit import elements_of
from slack_sim.errors import Json, StoryError
from slack_sim.messages import Channel, Message
from slack_sim.panel import Panel
from slack_sim.people import User
from slack_sim.views import View
from slack_sim.workspace import Workspace

STATIC = Path(__file__).parent / "static"
SHOWN_MESSAGES = 200
POLL_SECONDS = 25
TOMBSTONE = [{"type": "context", "elements": [{"spans": [{"text": "This message was deleted."}]}]}]
CONTENT_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"


class Page:
    def __init__(self, slack: Workspace, users: Mapping[str, User], panel: Panel) -> None:
        self._slack = slack
        self._users = users
        self._panel = panel

    def routes(self) -> list[web.AbstractRouteDef]:
        return [
            web.get("/", self._index),
            web.get("/archives/{channel}/{ts}", self._index),
            web.static("/static", STATIC),
            web.get("/page/state", self._state),
            web.get("/page/images/{id}", self._image),
            web.post("/page/act", self._act),
        ]

    async def _index(self, request: web.Request) -> web.FileResponse:
        headers = {"Content-Security-Policy": CONTENT_POLICY}
        return web.FileResponse(STATIC / "index.html", headers=headers)

    async def _image(self, request: web.Request) -> web.Response:
        file = self._slack.files.completed.get(request.match_info["id"])
        if file is None or not file.image_type:
            raise web.HTTPNotFound
        return web.Response(body=file.content, content_type=f"image/{file.image_type}")

    async def _state(self, request: web.Request) -> web.Response:
        """Answers once the workspace differs from the version that the page has."""
        slack, query = self._slack, request.query
        await slack.wait_for(lambda: str(slack.version) != query.get("version"), POLL_SECONDS)
        people = [user for user in self._users.values() if not (user.bot or user.deleted)]
        named = (user for user in people if query.get("as") in (user.id, user.name))
        me = next(named, people[0] if people else None)
        state = {
            "version": slack.version,
            "app": slack.bot.real_name,
            "commands": slack.commands,
            "people": [_person(user) for user in people],
            "panel": self._panel.to_json(),
        }
        return web.json_response(state | (self._seen_by(me, query.get("in", "")) if me else {}))

    def _seen_by(self, me: User, place: str) -> Json:
        channels = [c for c in self._slack.channels.values() if not c.is_dm and c.visible_to(me)]
        channels.append(me.dm)
        asked = (c for c in channels if place in (c.id, "dm" if c.is_dm else c.name))
        channel = me.dm if place == "home" else next(asked, channels[0])
        return {
            "me": me.id,
            "channels": [_channel(each, me) for each in channels],
            "channel": channel.id,
            "messages": [] if place == "home" else _conversation(me, channel),
            "home": _view(me.home) if place == "home" else None,
            "modal": _view(me.modal),
        }

    async def _act(self, request: web.Request) -> web.Response:
        try:
            return web.json_response({"errors": await self._do(await request.json())})
        except StoryError as error:
            return web.json_response({"problem": str(error)})
        except (LookupError, ValueError, TypeError):
            return web.json_response({"problem": "That is no longer there."}, status=400)

    async def _do(self, act: Json) -> dict[str, str]:
        if act["do"] == "panel":
            self._panel.press(act["label"])
            return {}
        me = self._users[act["as"]]
        match act["do"]:
            case "use":
                surface = self._surface(me, act)
                controls = {
                    (block["block_id"], element["action_id"]): (block, element)
                    for block in surface.blocks
                    for element in elements_of(block)
                }
                if isinstance(surface, View) and surface.visible_to(me):
                    surface.fill(act.get("values", {}))
                await me.use(surface, *controls[act["block"], act["action"]], act.get("value"))
            case "submit":
                modal = self._slack.views[act["view"]]
                return (await me.submit(act["values"], modal=modal)).errors
            case "close" if me.modal:
                await me.close_modal()
            case "home":
                await me.open_home(wait=False)
            case "command":
                command, _, text = act["text"].strip().partition(" ")
                if not command.startswith("/"):
                    raise StoryError("Only slash commands work here. Start with /")
                await me.command(command, text, channel=self._slack.channels[act["channel"]])
        return {}

    def _surface(self, me: User, act: Json) -> Message | View:
        if "view" in act:
            return self._slack.views[act["view"]]
        ephemerals = {message.ts: message for message in me.ephemerals}
        return ephemerals.get(act["ts"]) or self._slack.channels[act["channel"]].by_ts[act["ts"]]


def _person(user: User) -> Json:
    return {
        "id": user.id,
        "handle": user.name,
        "name": user.real_name,
        "dm": user.dm.id,
        "count": _count(user.dm, user),
    }


def _channel(channel: Channel, me: User) -> Json:
    return {
        "id": channel.id,
        "name": channel.name,
        "dm": channel.is_dm,
        "private": channel.private,
        "count": _count(channel, me),
    }


def _count(channel: Channel, me: User) -> int:
    return len(channel.messages) + sum(message.channel is channel for message in me.ephemerals)


def _conversation(me: User, channel: Channel) -> list[Json]:
    private = [message for message in me.ephemerals[-SHOWN_MESSAGES:] if message.channel is channel]
    messages = [*channel.messages[-SHOWN_MESSAGES:], *channel.tombstones.values(), *private]
    return [
        {
            "ts": message.ts,
            "reply": message.thread_ts is not None,
            "ephemeral": message.only is not None,
            "blocks": TOMBSTONE if message.deleted else message.drawn,
        }
        for message in sorted(messages, key=lambda m: (m.thread_ts or m.ts, m.ts))
    ]


def _view(view: View | None) -> Json | None:
    if view is None:
        return None
    return {
        "id": view.id,
        "hash": view.hash,
        "title": view.title,
        "submit": view.submit_label,
        "close": view.settings.get("close", {}).get("text"),
        "blocks": view.drawn,
        "labels": {each.block["block_id"]: label for label, each in view.inputs.items()},
        "values": view.to_json()["state"]["values"],
    }
