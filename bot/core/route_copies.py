"""A request's copies of its routes. Who reviews follows the policy, and the rest is kept."""

import re
from contextlib import suppress
from dataclasses import replace

from agent_client.models import Packet
from bot.core import events, jobs
from bot.core.change import Change, Refusal
from bot.core.request import Request
from bot.policy.model import ANYONE, Policy, Route, reachable
from bot.policy.names import normalise_channel, normalise_person

_FORMAT_1_SUFFIX = re.compile(r" \([0-9a-f]{6}\)$")  # the version, on a route that an edit added


def copy_routes(request: Request, policy: Policy, start: str) -> None:
    """Copy a route and all that it leads to. Those that the request has reached are kept."""
    reached = {stage.route for stage in request.stages}
    reached |= {round.route for stage in request.stages for round in stage.rounds}
    for route in reachable(policy.routes, start):
        if route.name not in reached:
            request.routes[route.name] = route
            if policy.version != request.policy_version or request.route_versions:
                request.route_versions[route.name] = policy.version


def follow_policy(change: Change) -> bool:
    """Give a pending request the reviewers that the policy now names. True if any have changed."""
    request, policy = change.request, change.context.policy
    updates = [(old, _in_force(request, policy, old)) for old in request.routes.values()]
    changed = [(old, new) for old, new in updates if new is not old and new != old]
    for old, new in changed:
        request.routes[old.name] = new
        change.record(events.ReviewersChanged(old.name, policy.version))
        # Slack notifies nobody of a mention that a redraw adds.
        added = new.channel and new.channel == old.channel and {*new.reviewers} - {*old.reviewers}
        for round in request.rounds:
            if round.route == old.name:
                round.owners_revision = 0  # they are worked out again
                if round.asked and added:
                    change.jobs.append(jobs.Remind(old.name, reassigned=True))
    return bool(changed)


def with_reviewers_in_force(request: Request, policy: Policy) -> Request:
    """A copy to check a click against. An ended request is not stored again for a new policy."""
    routes = {name: _in_force(request, policy, copy) for name, copy in request.routes.items()}
    return replace(request, routes=routes)


def _in_force(request: Request, policy: Policy, copy: Route) -> Route:
    route = policy.routes.get(copy.name) or policy.routes.get(_FORMAT_1_SUFFIX.sub("", copy.name))
    if route is None or route == copy:
        return copy
    if copy.name == request.route:
        with suppress(Refusal):  # a choice that the policy no longer allows gives way to it
            route = chosen_route(route, request.packet, policy)
    return replace(
        copy,
        reviewers=route.reviewers,
        reviewers_from=route.reviewers_from,
        channel=route.channel,
        delegates=route.delegates,
        allow_self_approval=route.allow_self_approval,
        # Cards may now be in two channels, so they unmask only what both may see.
        show=tuple(name for name in copy.show if name in route.show),
    )


def chosen_route(route: Route, packet: Packet, policy: Policy) -> Route:
    """A route with the channel and reviewers that the agent asks for."""
    field = "channel"
    try:
        channel = packet.channel and normalise_channel(packet.channel)
        field = "reviewers"
        names = [packet.reviewers] if isinstance(packet.reviewers, str) else packet.reviewers or []
        people = tuple(dict.fromkeys(p for name in names for p in _people(name.strip(), policy)))
    except ValueError as error:
        raise Refusal("invalid", f"{error}.", field) from None
    if not channel and not people:
        return route
    if not route.agent_may_choose:
        field = "channel" if channel else "reviewers"
        raise Refusal(
            "invalid",
            f"Route {route.name} does not let an agent choose its {field}. Leave {field} out, "
            "or set `agent_may_choose: true` on the route.",
            field,
        )
    route = replace(route, channel=channel or route.channel, reviewers=people or route.reviewers)
    if ANYONE in route.reviewers and (len(route.reviewers) > 1 or not route.channel):
        message = "`anyone` means the members of a channel: give a channel, and no other names."
        raise Refusal("invalid", message, "reviewers")
    return route


def _people(name: str, policy: Policy) -> tuple[str, ...]:
    if name.lower().startswith("role:"):
        role = name[5:].strip()
        if people := policy.roles.get(role) or policy.roles.get(role.lower()):
            return people
        raise ValueError("it names a role that the policy does not have")
    return (ANYONE if name.lower() == ANYONE else normalise_person(name),)
