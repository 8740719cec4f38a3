"""Working out a route's people from what Slack has said.

A roster takes old answers about people, since asking anew about them all would outrun Slack's
limits. What must be current is checked apart: one person in `role`, and a route in `confirm`.
"""

import math
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from heapq import nsmallest
from typing import Any

from bot.core.context import Role, Roster, Unknown
from bot.core.eligibility import can_review
from bot.errors import SlackFault
from bot.policy.model import ANYONE, Route
from bot.policy.quorum_size import BY_SIZE, approvals_needed
from bot.slack.directory.cache import RECHECK_SECONDS, Cache
from bot.slack.directory.lookups import Account, Channel, Group, Members, Question

_FEW = 20  # a card names up to so many people. In a larger group, each counts until ruled out.
_SPARE = 4  # to confirm a larger group, Slack is asked about the quorum and so many more
# How old other answers may be, as multiples of `max_age`.
_CHANNEL_AGES = 3  # about a channel itself
_LONGEST_AGES = 10  # about so many people that Slack takes minutes to tell
_MEMBERS_AN_AGE = 1000  # a channel's list of members may be one more for each so many


class RosterResolver:
    """One reading of the cache, in which "current" means younger than `max_age`.

    Its methods raise Unknown. What they return holds until `valid_until`, or the next answer.
    """

    def __init__(self, cache: Cache, now: float, max_age: float) -> None:
        self.valid_until = math.inf
        self.found: dict[str, str] = {}  # the id behind each name that a roster had to know
        self._cache, self._now, self._max_age = cache, now, max_age

    def roster(self, route: Route) -> Roster:
        roster = Roster(frozenset())
        expand = [partial(self._expand, names) for names in (_listed(route), route.delegates)]
        _ask_together([*expand, partial(self._channel, route)])
        try:
            # The people come first, so that a faulty channel does not hide the quorum's size.
            roster = self._expand(_listed(route))
            roster = replace(roster, delegates=self._expand(route.delegates).members)
            channel = self._channel(route)
            return self._in_channel(route, channel, roster) if channel else roster
        except SlackFault as fault:
            self.valid_until = min(self.valid_until, self._now + RECHECK_SECONDS)
            return replace(roster, fault=fault.remedy(route.channel or f"route {route.name}"))

    def role(self, user: str, route: Route) -> Role:
        """It asks about this one person, and about nobody else on the route."""
        groups = partial(self._groups, route.reviewers + route.delegates)
        _ask_together([partial(self.account, user), groups, partial(self._channel, route)])
        reviews = is_delegate = False
        can_read = True
        with suppress(SlackFault):  # the roster tells of it
            if account := self.account(user):
                reviews = self._is_among(account, _listed(route))
                is_delegate = self._is_among(account, route.delegates)
                if (channel := self._channel(route)) and _needs_members(route, channel):
                    is_inside = self._is_inside(account, channel)
                    can_read = is_inside or not channel.is_private
                    if route.reviewers == (ANYONE,):
                        reviews = is_inside and can_review(account.person, is_named=False)
        return Role(reviews, is_delegate, can_read)

    def confirm(self, route: Route, everyone: bool) -> None:
        """Raises Unknown unless all that the route's roster depends on is current.

        Of a large group it checks only a sample, unless `everyone`.
        """
        names = {name for name in _listed(route) + route.delegates if not name.startswith("@")}
        with suppress(SlackFault):  # the roster tells of it
            for listed in (_listed(route), route.delegates):
                group_ids = _members_of(self._groups(listed).values())
                names.update(group_ids if everyone else self._sample(route, group_ids))
            if (channel := self._channel(route)) and _needs_members(route, channel):
                size = len(self._get(_members(channel), math.inf).ids)
                self._get(_members(channel), min(1 + size // _MEMBERS_AN_AGE, _LONGEST_AGES))
                if route.reviewers == (ANYONE,):
                    group_ids = self._inside(channel)
                    names.update(group_ids if everyone else self._sample(route, group_ids))
        ages = min(1 + len(names) // (_FEW + 1), _LONGEST_AGES)
        _ask_together(partial(self._get, ("person", name), ages) for name in names)

    def account(self, name: str) -> Account | None:
        return self._get(("person", name))  # type: ignore[no-any-return]

    def _expand(self, names: tuple[str, ...]) -> Roster:
        singles = [name for name in names if not name.startswith("@")]
        _ask_together([partial(self._groups, names), partial(self._last_known, singles)])
        groups, accounts = self._groups(names), self._last_known(singles)
        people = (account.person for account in accounts.values() if account)
        named = frozenset(person.id for person in people if can_review(person, is_named=True))
        return Roster(
            named | self._full_members(_members_of(groups.values())),
            missing=tuple(name for name in names if not (accounts.get(name) or name in groups)),
            groups=tuple(group.id for group in groups.values()),
            named=named,
        )

    def _in_channel(self, route: Route, channel: Channel, roster: Roster) -> Roster:
        if channel.is_private:
            roster = replace(roster, audience=self._inside(channel))
        if route.reviewers == (ANYONE,):
            members = self._full_members(self._inside(channel))
            is_whole = self._get(_members(channel), math.inf).is_whole
            roster = replace(roster, members=members, is_partial=not is_whole)
        return replace(roster, channel=channel.id)

    def _last_known(self, names: Collection[str]) -> dict[str, Account | None]:
        _ask_together(partial(self._get, ("person", name), math.inf) for name in names)
        accounts = {name: self._get(("person", name), math.inf) for name in names}
        for name, account in accounts.items():
            if account:
                self._get(("person", account.person.id), math.inf)  # Slack may have refused since
                self.found[name] = self.found[account.person.id] = account.person.id
        return accounts

    def _full_members(self, ids: frozenset[str]) -> frozenset[str]:
        if len(ids) <= _FEW:
            self._last_known(ids)
        return self._not_ruled_out(ids)

    def _not_ruled_out(self, ids: frozenset[str]) -> frozenset[str]:
        people = self._cache.about("person")
        return frozenset(
            each
            for each in ids
            if not (cached := people.get(each))
            or (cached.value and can_review(cached.value.person, is_named=False))
        )

    def _sample(self, route: Route, group_ids: frozenset[str]) -> Collection[str]:
        """Enough of a group to show that the quorum can be met. Others replace any who fail."""
        if len(group_ids) <= _FEW:
            return group_ids
        wanted = approvals_needed(route.quorum, len(group_ids)) + _SPARE
        return nsmallest(wanted, self._not_ruled_out(group_ids))

    def _is_among(self, account: Account, names: tuple[str, ...]) -> bool:
        is_named = self._is_named(account, names)
        if not can_review(account.person, is_named):
            return False
        return is_named or any(
            account.person.id in each.members for each in self._groups(names).values()
        )

    def _is_named(self, account: Account, names: tuple[str, ...]) -> bool:
        user = account.person.id
        if user in names or account.email in names:
            return True
        # Slack may know an address that the account does not show.
        people = self._cache.about("person")
        for name in names:
            if (cached := people.get(name)) and cached.value and cached.value.person.id == user:
                return self.account(name) == account
        return False

    def _groups(self, names: tuple[str, ...]) -> dict[str, Group]:
        handles = [name for name in names if name.startswith("@")]
        known = self._get(("groups", "")) if handles else {}
        if len(handles) == len(names) > 0 and known.keys().isdisjoint(handles):
            known = self._just_now(("groups", ""))  # they may be new
        return {handle: known[handle] for handle in handles if handle in known}

    def _channel(self, route: Route) -> Channel | None:
        if not (name := route.channel):
            return None
        own: dict[str, Channel] = self._get(("channels", ""), _CHANNEL_AGES)
        if name not in own and not name.startswith("#"):
            return self._get(("channel", name), _CHANNEL_AGES)  # type: ignore[no-any-return]
        if name not in own:  # it may be new, or the bot may just have been invited
            own = self._just_now(("channels", ""))
        if name not in own:
            raise SlackFault("users.conversations", "channel_not_found")
        return own[name]

    def _inside(self, channel: Channel) -> frozenset[str]:
        """A channel's members as last listed, corrected by what is known of single people."""
        listed = self._cache.get(_members(channel), math.inf)
        ids = set(listed.value.ids)
        for user, joined in self._cache.about("joined").items():
            if joined.at >= listed.at or not (listed.value.is_whole or user in ids):
                (ids.add if channel.id in joined.value else ids.discard)(user)
        return frozenset(ids)

    def _is_inside(self, account: Account, channel: Channel) -> bool:
        """By the newer of the channel's members and the person's channels."""
        user = account.person.id
        joined = self._cache.about("joined").get(user)
        try:
            listed = self._cache.get(_members(channel), self._max_age)
        except Unknown:
            if account.person.guest and channel.is_private:
                raise  # Slack may not list the channels of another organisation's people
        else:
            members: Members = listed.value
            if (members.is_whole or user in members.ids) and not (
                joined and joined.at >= listed.at
            ):
                return user in members.ids
        if account.person.guest and not channel.is_private:
            return False  # it makes no difference to what they may do
        return channel.id in self._get(("joined", user))

    def _just_now(self, question: Question) -> Any:
        return self._get(question, RECHECK_SECONDS / self._max_age)

    def _get(self, question: Question, ages: float = 1) -> Any:
        cached = self._cache.get(question, self._max_age * ages)
        self.valid_until = min(self.valid_until, cached.at + self._max_age * ages)
        return cached.value


def needs_everyone(route: Route) -> bool:
    """Whether each reviewer matters before they click: each gets a DM, or counts in the quorum."""
    return not route.channel or route.quorum in BY_SIZE


def _listed(route: Route) -> tuple[str, ...]:
    return () if route.reviewers == (ANYONE,) else route.reviewers


def _needs_members(route: Route, channel: Channel) -> bool:
    return channel.is_private or route.reviewers == (ANYONE,)


def _members(channel: Channel) -> Question:
    return "audience" if channel.is_private else "members", channel.id


def _members_of(groups: Iterable[Group]) -> frozenset[str]:
    return frozenset[str]().union(*(group.members for group in groups))


def _ask_together(steps: Iterable[Callable[[], object]]) -> None:
    """Raise one Unknown for all that some steps lack, so that Slack is asked for it at once."""
    questions: list[Question] = []
    for step in steps:
        try:
            step()
        except Unknown as unknown:
            questions += unknown.args
        except SlackFault:
            continue  # whoever needs that answer meets the refusal again
    if questions:
        raise Unknown(*dict.fromkeys(questions))
