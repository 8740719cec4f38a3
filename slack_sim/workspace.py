"""The workspace: its channels and members, and what the app has put before them."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from slack_sim.directory import Account, Directory
from slack_sim.errors import Json, Refusal
from slack_sim.files import File
from slack_sim.grants import Grants
from slack_sim.messages import Channel, Message
from slack_sim.transport import Transport
from slack_sim.views import View

OTHER_TEAM = "T0PARTNER01"
MAX_MODALS = 3


@dataclass(eq=False, repr=False, kw_only=True)
class Member(Account):
    """An account, with what only that person sees."""

    _slack: Workspace
    home: View | None = None
    modals: list[View] = field(default_factory=list)
    ephemerals: list[Message] = field(default_factory=list)

    @property
    def team_id(self) -> str:
        return OTHER_TEAM if self.external else self._slack.team_id

    @property
    def dm(self) -> Channel:
        return self._slack.open_dm(self)

    @property
    def dms(self) -> list[Message]:
        return self.dm.messages

    @property
    def modal(self) -> View | None:
        return self.modals[-1] if self.modals else None

    def new_view(self, kind: str, view: Any) -> View:
        slack = self._slack
        made = View(slack, self, kind, view, modals=self.modals, external_ids=slack.external_ids)
        slack.views[made.id] = made
        return made

    def show(self, view: Any, *, push: bool) -> View:
        """Put a modal before this person, on top of the open ones or in their place."""
        if push and len(self.modals) >= MAX_MODALS:
            raise Refusal("push_limit_reached")
        modal = self.new_view("modal", view)
        if not push:
            self.dismiss()
        self.modals.append(modal)
        return modal

    def dismiss(self, keep: int = 0) -> None:
        """Close all but the lowest `keep` modals, without telling the app."""
        while len(self.modals) > keep:
            modal = self.modals.pop()
            del self._slack.views[modal.id]
            self._slack.external_ids.pop(modal.external_id, None)
            self._slack.changed()


class Workspace(Directory):
    users: Mapping[str, Member]
    channels: dict[str, Channel]

    def __init__(
        self, now: Callable[[], float | datetime], scopes: Iterable[str], seed: int
    ) -> None:
        super().__init__(now, seed)
        self.scopes = sorted(scopes)
        self.bot_token = f"xoxb-local-{secrets.token_hex(12)}"
        self.app_token = f"xapp-local-{secrets.token_hex(12)}"
        self.page_size = 1000
        """Lower it to get short pages, which are not the end of a list."""
        self.commands: list[str] = []
        """The slash commands that the app declares. While empty, any is delivered."""
        self.channels = {}
        self.grants = Grants(self)
        self.transport = Transport(self)
        self.views: dict[str, View] = {}
        self.external_ids: dict[str, View] = {}
        self._watchers: list[Callable[[Message], object]] = []

    @property
    def bot(self) -> Member:
        return self.users[self.bot_user_id]

    def add_channel(
        self,
        name: str,
        members: Iterable[Account] = (),
        *,
        private: bool = False,
        bot_joined: bool = True,
        archived: bool = False,
    ) -> Channel:
        name = name.removeprefix("#")
        channel = Channel(self.next_id("C"), name, list(members), private, bot_joined, archived)
        self.channels[channel.id] = channel
        self._named.append(channel)
        self.changed()
        return channel

    def open_dm(self, user: Account) -> Channel:
        dm_id = f"D{user.id[1:]}"
        if dm_id not in self.channels:
            self.channels[dm_id] = Channel(dm_id, f"@{user.name}", [user], private=True)
        return self.channels[dm_id]

    def post(
        self, channel: Channel, args: Json, only: Member | None = None, files: Sequence[File] = ()
    ) -> Message:
        among = only.ephemerals if only else channel.messages
        message = Message(
            self, channel, args, only=only, files=files, among=among, on_update=self._announce
        )
        parent = channel.locate(message.thread_ts or "")
        if message.thread_ts and not parent:
            raise Refusal("cannot_reply_to_message", "thread_ts names no message in this channel")
        if parent and parent.thread_ts:
            raise Refusal("cannot_reply_to_message", "thread_ts must be the parent's")
        among.append(message)
        if not only:
            channel.by_ts[message.ts] = message
            if parent:
                parent.replies.append(message)
        self._announce(message)
        return message

    def reply(self, user: Member, channel: Channel, args: Json) -> Message:
        """Post the app's answer to a command or a click."""
        return self.post(channel, args, None if args.get("response_type") == "in_channel" else user)

    def watch(self, callback: Callable[[Message], object]) -> None:
        self._watchers.append(callback)

    def _announce(self, message: Message) -> None:
        self.changed()
        self._recently_shown.append(message)
        for watcher in self._watchers:
            watcher(message)
