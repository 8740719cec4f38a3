"""A person, and what they can do in Slack."""

import re
from dataclasses import dataclass
from typing import Any
from xml.sax.saxutils import escape

from slack_sim.errors import Json, Refusal, StoryError
from slack_sim.inputs import Input
from slack_sim.messages import Channel, Message
from slack_sim.views import View
from slack_sim.workspace import Member


@dataclass
class Submission:
    errors: dict[str, str]
    """By label. With any, the modal stays open."""
    modal: View | None
    """The modal that is now on top."""


class User(Member):
    async def click(self, surface: Message | View, label: str, *, near: str | None = None) -> None:
        await self.use(surface, *surface.control(label, near))

    async def choose(self, surface: Message | View, option: str, near: str | None = None) -> None:
        await self.use(surface, *surface.control(option, near), option)

    async def use(
        self, surface: Message | View, block: Json, element: Json, value: Any = None
    ) -> None:
        """Press a button, or give a menu its value."""
        if not surface.visible_to(self):
            raise StoryError(f"{self.name} cannot see {surface!r}")
        action = {
            "block_id": block["block_id"],
            "action_id": element["action_id"],
            "action_ts": self._slack.next_ts(),
        }
        if element["type"] == "button":
            action |= {k: element[k] for k in ("type", "text", "value", "style") if k in element}
        else:
            menu = Input(block, element, surface.entries if isinstance(surface, View) else {})
            menu.enter(value)
            action |= menu.state
        if isinstance(surface, Message) or surface.kind == "home":
            self.dismiss()
        await self._interact("block_actions", actions=[action], **self._origin(surface))

    async def sees_modal(self, containing: str = "") -> View:
        def shown() -> View | None:
            modal = self.modal
            return modal if modal and containing in f"{modal.title}\n{modal.text}" else None

        what = f"{self.name} to see a modal" + (f" with {containing!r}" if containing else "")
        return await self._slack.until(shown, what=what)

    async def submit(
        self, values: dict[str, Any] | None = None, *, modal: View | None = None
    ) -> Submission:
        """Submit the modal on top or, as a second device might, a saved one."""
        modal = modal or await self.sees_modal()
        if not (modal.visible_to(self) and modal.submit_label):
            raise StoryError(f"{self.name} has no submit button on {modal!r}")
        modal.fill(values or {})
        inputs = modal.inputs
        errors = {label: text for label, each in inputs.items() if (text := each.complaint())}
        if errors:
            return Submission(errors, self.modal)
        ack = await self._interact("view_submission", view=modal.to_json(), response_urls=[])
        if ack.get("response_action") == "errors":
            labels = {each.block["block_id"]: label for label, each in inputs.items()}
            if not ack.get("errors") or ack["errors"].keys() - labels.keys():
                raise StoryError(f"Errors must name input blocks {list(labels)}, not so: {ack}")
            errors = {labels[block_id]: text for block_id, text in ack["errors"].items()}
        else:
            self._follow(modal, ack)
        return Submission(errors, self.modal)

    async def close_modal(self) -> None:
        modal = await self.sees_modal()
        view, cleared = modal.to_json(), bool(modal.settings.get("clear_on_close"))
        self.dismiss(keep=0 if cleared else len(self.modals) - 1)
        if modal.settings.get("notify_on_close"):
            await self._interact("view_closed", view=view, is_cleared=cleared)

    async def command(
        self, command: str, text: str = "", *, channel: Channel | None = None
    ) -> Message | None:
        slack, channel = self._slack, channel or self.dm
        declared = command in slack.commands or not slack.commands
        if self.external or not declared or "commands" not in slack.scopes:
            raise StoryError(f"{command} is not a command that {self.name} can run")
        if not channel.visible_to(self):
            raise StoryError(f"{self.name} cannot see {channel.name}")
        self.dismiss()
        payload = {
            "command": command,
            "text": re.sub(r"(?<![\w&])[@#][\w.-]*\w", self._escape_name, escape(text)),
            "user_id": self.id,
            "user_name": self.name,
            "team_id": slack.team_id,
            "channel_id": channel.id,
            "channel_name": _public_name(channel),
            "api_app_id": slack.app_id,
            "is_enterprise_install": "false",
            "response_url": slack.grants.response_url(self.id, channel.id),
            "trigger_id": slack.grants.trigger_id(self.id),
        }
        ack = await slack.transport.deliver("slash_commands", payload)
        try:
            said = ack.get("text") or ack.get("blocks")
            return slack.reply(self, channel, ack) if said else None
        except Refusal as refusal:
            raise StoryError(f"Slack refused the reply to {command}: {refusal}") from None

    async def open_home(self, *, wait: bool = True) -> View | None:
        """Open the app's Home and, with `wait`, stay until the app has published it anew."""
        slack = self._slack
        if self.external:
            raise StoryError(f"{self.name} is from another organisation and has no Home here")
        self.dismiss()
        before = self.home and self.home.hash
        event = {"type": "app_home_opened", "user": self.id, "channel": self.dm.id, "tab": "home"}
        await slack.transport.publish(event | ({"view": self.home.to_json()} if self.home else {}))
        if wait:
            await slack.until(
                lambda: self.home and self.home.hash != before, what=f"{self.name}'s Home"
            )
        return self.home

    def _follow(self, modal: View, ack: Json) -> None:
        """Do what the ack of a submission asks."""
        stack = [view.id for view in self.modals]
        try:
            match ack.get("response_action"):
                case "update":
                    self._slack.views.get(modal.id, modal).update(ack.get("view"))
                case "push":
                    self.show(ack.get("view"), push=True)
                case "clear":
                    self.dismiss()
                case None if not ack:
                    self.dismiss(keep=stack.index(modal.id) if modal.id in stack else len(stack))
                case _:
                    raise Refusal("invalid_response_action", str(ack))
        except Refusal as refusal:
            raise StoryError(f"Slack refused the answer to a submission: {refusal}") from None

    def _origin(self, surface: Message | View) -> Json:
        if isinstance(surface, View):
            return {"container": {"type": "view", "view_id": surface.id}, "view": surface.to_json()}
        channel = surface.channel
        container = {
            "type": "message",
            "message_ts": surface.ts,
            "channel_id": channel.id,
            "is_ephemeral": surface.only is not None,
        }
        return {
            "container": container
            | ({"thread_ts": surface.thread_ts} if surface.thread_ts else {}),
            "channel": {"id": channel.id, "name": _public_name(channel)},
            "response_url": self._slack.grants.response_url(self.id, channel.id, surface.ts),
            "state": {"values": {}},
            **({} if surface.only else {"message": surface.to_json()}),
        }

    async def _interact(self, kind: str, **details: Any) -> Json:
        slack = self._slack
        payload = {
            "type": kind,
            "user": {
                "id": self.id,
                "username": self.name,
                "name": self.name,
                "team_id": self.team_id,
            },
            "team": {"id": slack.team_id, "domain": "local"},
            "enterprise": None,
            "is_enterprise_install": False,
            "api_app_id": slack.app_id,
            "trigger_id": slack.grants.trigger_id(self.id),
            **details,
        }
        return await slack.transport.deliver("interactive", payload)

    def _escape_name(self, match: re.Match[str]) -> str:
        name, target = match[0], self._slack.id_of(match[0])
        if target in self._slack.groups:
            return f"<!subteam^{target}|{name}>"
        return f"<{name[0]}{target}|{name[1:]}>" if target else name


def _public_name(channel: Channel) -> str:
    return "directmessage" if channel.is_dm else "privategroup" if channel.private else channel.name
