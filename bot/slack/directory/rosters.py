"""Working out a route's roster from what Slack has said."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from bot.core.context import Person, Roster, Unknown
from bot.errors import SlackFault
from bot.policy.model import ANYONE, Route
from bot.slack.directory.cache import RECHECK_SECONDS, Cache
from bot.slack.directory.lookups import Question

_FEW = 5  # with more people than this to look up, the whole list is quicker
_CHANNEL_NAMES_AGE = 10  # times the age allowed to a membership
_PRIVACY_AGE = 3
_ENTRIES_AN_AGE = 4000  # a longer list of people is read that much less often


class RosterResolver:
    """One reading of the facts, none older than `max_age`. Its methods raise Unknown."""

    def __init__(self, facts: Cache, now: float, max_age: float) -> None:
        self.valid_until = math.inf
        self._facts, self._now, self._max_age = facts, now, max_age

    def roster(self, route: Route) -> Roster:
        roster = Roster(frozenset())
        try:
            # The people come first, so that a faulty channel does not hide the quorum's size.
            if route.reviewers != (ANYONE,):
                roster = self._expand(route.reviewers)
            roster = replace(roster, delegates=self._expand(route.delegates).members)
            return self._in_channel(route, route.channel, roster) if route.channel else roster
        except SlackFault as fault:
            self.valid_until = min(self.valid_until, self._now + RECHECK_SECONDS)
            return replace(roster, fault=fault.remedy(route.channel or f"route {route.name}"))

    def _in_channel(self, route: Route, name: str, roster: Roster) -> Roster:
        channel = self._channel(name)
        if self._get(("private", channel), _PRIVACY_AGE):
            roster = replace(roster, audience=self._get(("members", channel)))
        if route.reviewers == (ANYONE,):
            roster = replace(roster, members=self._full_members(self._get(("members", channel))))
        return replace(roster, channel=channel)

    def people(self, names: Collection[str]) -> dict[str, Person | None]:
        everyone = self._everyone()
        people, unknown = {}, []
        for name in names:
            if everyone is not None and name in everyone:
                people[name] = everyone[name]
                continue
            try:
                people[name] = self._get(("person", name))
            except Unknown:
                unknown.append(name)
        if len(unknown) > _FEW and everyone is None:
            self._get(("people", ""))
        if unknown:
            raise Unknown(*(("person", name) for name in unknown))
        return people

    def _everyone(self) -> dict[str, Person | None] | None:
        """The workspace's list of people, if it is at hand and young enough."""
        fact = self._facts.peek(("people", ""))
        if fact is None or isinstance(fact.value, SlackFault):
            return None
        try:
            return self._get(("people", ""), 1 + len(fact.value) // _ENTRIES_AN_AGE)  # type: ignore[no-any-return]
        except Unknown:
            return None

    def _expand(self, names: tuple[str, ...]) -> Roster:
        handles = [name for name in names if name.startswith("@")]
        known = self._get(("groups", "")) if handles else {}
        if len(handles) == len(names) > 0 and known.keys().isdisjoint(handles):
            known = self._facts.get(("groups", ""), RECHECK_SECONDS).value  # they may be new
        groups = [known[handle] for handle in handles if handle in known]
        people = self.people([name for name in names if not name.startswith("@")])
        named = frozenset(person.id for person in people.values() if person)
        missing = [name for name, person in people.items() if not person]
        missing += [handle for handle in handles if handle not in known]
        return Roster(
            named | self._full_members({user for group in groups for user in group.members}),
            missing=tuple(missing),
            groups=tuple(group.id for group in groups),
            named=named,
        )

    def _full_members(self, ids: Collection[str]) -> frozenset[str]:
        everyone = self._everyone()
        if everyone is not None and sum(each not in everyone for each in ids) > _FEW:
            ids = [each for each in ids if each in everyone]  # the rest are other organisations'
        people = self.people(ids).values()
        return frozenset(person.id for person in people if person and not person.guest)

    def _channel(self, name: str) -> str:
        if not name.startswith("#"):
            return name
        ids: dict[str, str] = self._get(("channels", ""), _CHANNEL_NAMES_AGE)
        if name not in ids:  # it may be new, or the bot may just have been invited
            ids = self._facts.get(("channels", ""), RECHECK_SECONDS).value
        if name not in ids:
            raise SlackFault("conversations.list", "channel_not_found")
        return ids[name]

    def _get(self, question: Question, ages: int = 1) -> Any:
        fact = self._facts.get(question, self._max_age * ages)
        self.valid_until = min(self.valid_until, fact.at + self._max_age * ages)
        return fact.value
