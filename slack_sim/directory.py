"""The people, groups and conversations of the workspace, by id and by name."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from slack_sim.activity import Activity
from slack_sim.files import Files


@dataclass(eq=False, repr=False)
class Account:
    id: str
    name: str
    real_name: str
    email: str | None = None
    guest: bool = False
    bot: bool = False
    deleted: bool = False
    external: bool = False

    def __repr__(self) -> str:
        return f"<User {self.name} {self.id}>"


@dataclass(eq=False)
class Conversation:
    id: str
    name: str
    members: list[Account] = field(repr=False)
    private: bool = False
    bot_joined: bool = True
    archived: bool = False

    @property
    def is_dm(self) -> bool:
        return self.id.startswith("D")

    def visible_to(self, user: Account) -> bool:
        return not (self.private or user.guest or user.external) or user in self.members


@dataclass(eq=False)
class Group:
    id: str
    handle: str
    members: list[Account] = field(repr=False)
    disabled: bool = False


class Directory(Activity):
    """All that a message or a view can refer to."""

    users: Mapping[str, Account]
    channels: Mapping[str, Conversation]

    def __init__(self, now: Callable[[], float | datetime], seed: int) -> None:
        super().__init__(now, seed)
        self.groups: dict[str, Group] = {}
        self.files = Files(self)
        self._named: list[Conversation] = []

    def add_group(self, handle: str, members: Iterable[Account] = ()) -> Group:
        group = Group(self.next_id("S"), handle.removeprefix("@"), list(members))
        self.groups[group.id] = group
        return group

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
