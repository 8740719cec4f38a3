"""Who and what is in the workspace, and waiting for that to change."""

from __future__ import annotations

import asyncio
import inspect
import itertools
import random
import secrets
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from slack_sim.errors import Json, Refusal, StoryError
from slack_sim.grants import Grants
from slack_sim.people import User
from slack_sim.surfaces import Message, View
from slack_sim.transport import Transport

SCOPES = (
    "channels:read",
    "chat:write",
    "commands",
    "groups:read",
    "im:read",
    "im:write",
    "mpim:read",
    "usergroups:read",
    "users:read",
    "users:read.email",
)
PATIENCE = 10.0

T = TypeVar("T")


@dataclass(eq=False)
class Channel:
    id: str
    name: str
    members: list[User] = field(repr=False)
    private: bool = False
    bot_joined: bool = True
    archived: bool = False
    messages: list[Message] = field(default_factory=list, repr=False)
    by_ts: dict[str, Message] = field(default_factory=dict, repr=False)

    @property
    def is_dm(self) -> bool:
        return self.id.startswith("D")

    def visible_to(self, user: User) -> bool:
        return not (self.private or user.guest or user.external) or user in self.members


@dataclass(eq=False)
class Group:
    id: str
    handle: str
    members: list[User] = field(repr=False)
    disabled: bool = False


class Workspace:
    team_id = "T0LOCAL0001"
    app_id = "A0LOCAL0001"
    bot_id = "B0LOCAL0001"
    bot_user_id = "U0LOCALBOT1"

    def __init__(
        self, now: Callable[[], float | datetime], scopes: Iterable[str], seed: int
    ) -> None:
        self._now = now
        self.scopes = list(scopes)
        self.random = random.Random(seed)
        self.url = ""
        self.bot_token = f"xoxb-local-{secrets.token_hex(12)}"
        self.app_token = f"xapp-local-{secrets.token_hex(12)}"
        self.signing_secret = secrets.token_hex(16)
        self.request_urls: list[str] = []
        self.ack_timeout = 3.0
        self.page_size = 1000
        """Lower it to get short pages, which are not the end of a list."""
        self.commands: list[str] = []
        """The slash commands that the app declares. While empty, any is delivered."""
        self.bot = User(self, self.bot_user_id, "app", real_name="App", bot=True)
        self.users = {self.bot.id: self.bot}
        self.channels: dict[str, Channel] = {}
        self.groups: dict[str, Group] = {}
        self.grants = Grants(self)
        self.transport = Transport(self)
        self.views: dict[str, View] = {}
        self.external_ids: dict[str, View] = {}
        self.version = 0
        self.recent_refusals: deque[str] = deque(maxlen=5)
        self._recent_messages: deque[Message] = deque(maxlen=3)
        self._named: list[Channel] = []
        self._serial = itertools.count(1)
        self._microseconds = 0
        self._change = asyncio.Event()
        self._watchers: list[Callable[[Message], object]] = []

    def now(self) -> float:
        now = self._now()
        return now.timestamp() if isinstance(now, datetime) else now

    def next_id(self, prefix: str) -> str:
        return f"{prefix}{next(self._serial):010d}"

    def next_ts(self) -> str:
        self._microseconds = max(self._microseconds + 1, int(self.now() * 1_000_000))
        return "{}.{:06d}".format(*divmod(self._microseconds, 1_000_000))

    def add_user(
        self,
        name: str,
        email: str | None = None,
        *,
        real_name: str | None = None,
        guest: bool = False,
        bot: bool = False,
        deleted: bool = False,
        external: bool = False,
    ) -> User:
        real_name = real_name or name.title()
        user = User(self, self.next_id("U"), name, real_name, email, guest, bot, deleted, external)
        self.users[user.id] = user
        self.changed()
        return user

    def add_channel(
        self,
        name: str,
        members: Iterable[User] = (),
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

    def add_group(self, handle: str, members: Iterable[User] = ()) -> Group:
        group = Group(self.next_id("S"), handle.removeprefix("@"), list(members))
        self.groups[group.id] = group
        return group

    def open_dm(self, user: User) -> Channel:
        dm_id = f"D{user.id[1:]}"
        if dm_id not in self.channels:
            self.channels[dm_id] = Channel(dm_id, f"@{user.name}", [user], private=True)
        return self.channels[dm_id]

    def id_of(self, name: str) -> str | None:
        """The id behind "#channel", "@person" or "@group"."""
        if name.startswith("#"):
            return next((channel.id for channel in self._named if channel.name == name[1:]), None)
        users = (user.id for user in self.users.values() if user.name == name[1:])
        groups = (group.id for group in self.groups.values() if group.handle == name[1:])
        return next(itertools.chain(users, groups), None)

    def name_of(self, target: str) -> str:
        if target in self.channels:
            return f"#{self.channels[target].name}"
        if target in self.groups:
            return f"@{self.groups[target].handle}"
        return f"@{self.users[target].name if target in self.users else target}"

    def post(self, channel: Channel, args: Json, only: User | None = None) -> Message:
        message = Message(self, channel, args, only)
        parent = channel.by_ts.get(message.thread_ts or "")
        if message.thread_ts and not parent:
            raise Refusal("cannot_reply_to_message", "thread_ts names no message in this channel")
        if parent and parent.thread_ts:
            raise Refusal("cannot_reply_to_message", "thread_ts must be the parent's")
        if only:
            only.ephemerals.append(message)
        else:
            channel.messages.append(message)
            channel.by_ts[message.ts] = message
            if parent:
                parent.replies.append(message)
        self.changed(message)
        return message

    def watch(self, callback: Callable[[Message], object]) -> None:
        self._watchers.append(callback)

    def changed(self, message: Message | None = None) -> None:
        self.version += 1
        self._change.set()
        self._change.clear()
        if message:
            self._recent_messages.append(message)
            for watcher in self._watchers:
                watcher(message)

    async def wait_for(self, check: Callable[[], T | None], timeout: float) -> T | None:
        """The first truthy result of `check`, or None after `timeout` seconds of real time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not (result := _attempt(check)):
                    await self._change.wait()
                return result
        return _attempt(check) or None

    async def until(
        self, check: Callable[[], T | None], timeout: float = PATIENCE, *, what: str = ""
    ) -> T:
        if result := await self.wait_for(check, timeout):
            return result
        lines = [f"Waited {timeout:g} s in vain for {what or _source(check)}"]
        lines += [f"Lately refused: {refusal}" for refusal in self.recent_refusals]
        lines += [f"Lately shown: {message!r}" for message in self._recent_messages]
        raise StoryError("\n".join(lines))


def _attempt(check: Callable[[], T]) -> T | None:
    try:
        return check()
    except LookupError:
        return None


def _source(check: Callable[[], object]) -> str:
    try:
        return inspect.getsource(check).strip()
    except (OSError, TypeError):
        return repr(check)
