"""Checks the policy's channels, people, groups and quorums against Slack."""

from collections.abc import Collection
from functools import partial
from itertools import combinations

from bot.clock import Clock
from bot.core.context import Roster
from bot.core.eligibility import quorum_of
from bot.errors import SlackFault
from bot.ops.doctor.findings import Finding, Reporter, fault, ok, warning
from bot.policy.model import ANYONE, Policy, Route
from bot.slack.api import SlackApi
from bot.slack.directory import Directory

_LONGEST_CHAIN = 10


class Names:
    def __init__(self, slack: SlackApi, policy: Policy, directory: Directory | None = None) -> None:
        self._slack, self._policy = slack, policy
        self._counts_everyone = directory is None  # a form cannot wait for a large group
        self._directory = directory or Directory(slack, Clock())
        self._routes = [route for route in policy.routes.values() if route.enabled]

    async def check(self, report: Reporter) -> None:
        """Raises SlackFault if Slack is away."""
        policy, routes = self._policy, self._routes
        channels = [*(route.channel for route in routes), policy.audit_channel]
        for channel in filter(None, dict.fromkeys(channels)):
            report(await self._channel(channel))
        lists = [policy.admins, *policy.roles.values()]
        lists += [route.reviewers + route.delegates for route in routes]
        names = tuple(dict.fromkeys(name for each in lists for name in each if name != ANYONE))
        people = tuple(name for name in names if not name.startswith("@"))
        await self._roster(Route("", people))  # all at once takes far fewer calls
        for name in names:
            report(await self._reviewer(name))
        for route in routes:
            report(await self._quorum(route))
        if not policy.audit_channel:
            remedy = "Set the policy's audit_channel."
            report(warning("audit head", f"It is kept nowhere else. {remedy}"))

    async def faults_of(self, names: Collection[str]) -> dict[str, str]:
        """For a form: what is wrong with these names, by its input, "people" or "groups"."""
        await self._roster(Route("", tuple(names)))
        faults = {}
        for name in names:
            finding = await self._reviewer(name)
            if finding.status == "fault":
                faults["groups" if name.startswith("@") else "people"] = f"{name}: {finding.detail}"
        return faults

    async def faults_of_route(self, route: Route, before: Route | None) -> dict[str, str]:
        """The same for a route's new names, and else for its "channel" or its "quorum"."""
        known = (ANYONE, *(before.reviewers if before else ()))
        faults = await self.faults_of([name for name in route.reviewers if name not in known])
        if route.channel and (found := await self._channel(route.channel)).status == "fault":
            faults["channel"] = found.detail
        if not faults and (found := await self._quorum(route)).status == "fault":
            faults["quorum"] = f"Route {route.name}: {found.detail}"
        return faults

    async def _roster(self, route: Route) -> Roster:
        return await self._directory.confirmed(route, self._counts_everyone)

    async def _channel(self, name: str) -> Finding:
        check, roster = f"channel {name}", await self._roster(Route("", channel=name))
        if roster.fault:
            return fault(check, roster.fault)
        info = (await self._slack.ask("conversations.info", channel=roster.channel))["channel"]
        if info.get("is_archived") or not info.get("is_member"):
            code = "is_archived" if info.get("is_archived") else "not_in_channel"
            return fault(check, SlackFault("chat.postMessage", code).remedy(name))
        if info.get("is_ext_shared"):
            return warning(check, "Another organisation can read its cards. Use one of your own.")
        return ok(check, f"{roster.channel}, and the bot is in it")

    async def _reviewer(self, name: str) -> Finding:
        return await (self._group(name) if name.startswith("@") else self._person(name))

    async def _person(self, name: str) -> Finding:
        check, roster = f"person {name}", await self._roster(Route(name, (name,)))
        if person := await self._directory.with_lookups(partial(self._directory.find, name)):
            return ok(check, f"{person.name} ({person.id}){', a guest' if person.guest else ''}")
        nobody = "No active person has that address or id. Correct it in the policy."
        return fault(check, roster.fault or nobody)

    async def _group(self, name: str) -> Finding:
        check, roster = f"group {name}", await self._roster(Route(name, (name,)))
        if roster.fault or roster.missing:
            nothing = "No user group has that handle. Correct it in the policy."
            return fault(check, roster.fault or nothing)
        if not roster.members:
            return fault(check, "None of its members can vote. Add people who are not guests.")
        return ok(check, f"{len(roster.members)} can vote")

    async def _quorum(self, route: Route) -> Finding:
        check, roster = f"route {route.name}", await self._roster(route)
        if roster.fault:
            return fault(check, roster.fault)
        needed, able = quorum_of(route, roster), len(roster.members)
        counts = f"needs {needed}, and {'at least ' if roster.is_partial else ''}{able} can vote"
        if able < needed:
            return fault(check, f"It {counts}. Add reviewers to it, or lower its quorum.")
        if why := await self._stage_fault(route):
            return fault(check, why)
        if roster.audience is not None and (outside := roster.members - roster.audience):
            found = fault if able - len(outside) < needed else warning
            who = ", ".join(sorted(outside))
            return found(check, f"{who} cannot see its cards. Invite them to {route.channel}.")
        return ok(check, counts)

    async def _stage_fault(self, route: Route) -> str | None:
        """Nobody votes in two stages, so every set of stages needs enough people between them."""
        chain = [route]
        while (name := chain[-1].next) and len(chain) < _LONGEST_CHAIN:
            chain.append(self._policy.routes[name])
            if not chain[-1].enabled:
                return f"It leads to route {name}, which is disabled. Enable that, or drop `next`."
        rosters = {stage: await self._roster(stage) for stage in chain}
        for size in range(1, len(chain)):
            for later in combinations(chain[1:], size):
                stages = (route, *later)
                needed = sum(quorum_of(stage, rosters[stage]) for stage in stages)
                able = len({user for stage in stages for user in rosters[stage].members})
                if able < needed:
                    return (
                        f"Stages {' and '.join(stage.name for stage in stages)} need {needed} "
                        f"different people, and have {able}. Add reviewers, or lower a quorum."
                    )
        return None
