"""What `signoff policy explain` says of one request."""

from typing import Any

from agent_client.models import Packet
from bot.policy.engine import explain
from bot.policy.model import Policy, on_duty
from bot.policy.owners import named_owners
from bot.policy.sentences import describe_repeats, describe_route, limit_words
from bot.times import iso, minute


class Explanation:
    def __init__(self, policy: Policy, agent: str, packet: Packet, now: float) -> None:
        self._policy = policy
        self._ruling, self.steps = explain(policy, agent, packet, now)
        name = self._ruling.route
        self._asked = asked = on_duty(policy.routes, name, now) if name else None
        self._deadline = self._owners = None
        if asked and self._ruling.effect == "ask":
            self._deadline = asked.after(now, asked.timeout)
            if packet.timeout is not None:
                self._deadline = min(self._deadline, now + float(packet.timeout))
        if asked and asked.reviewers_from:
            self._owners = named_owners(asked.reviewers_from, agent, packet, now)

    def lines(self) -> list[str]:
        ruling, routes, asked = self._ruling, self._policy.routes, self._asked
        lines = [f"Ruling: {ruling.effect} ({ruling.rule or 'no rule matched'})"]
        if ruling.reason:
            lines.append(f"Reason: {ruling.reason}")
        if ruling.route and asked:
            lines.append(f"Route: {ruling.route}. {describe_route(routes[ruling.route])}")
            if asked.name != ruling.route:
                lines.append(f"After hours: {asked.name}. {describe_route(asked)}")
            if asked.hours and self._deadline:
                lines.append(f"Deadline: {minute(self._deadline)}.")
        if self._owners is not None:
            named = ", ".join(self._owners) or "nobody is named, so the whole route is asked"
            lines.append(f"Owners: {named}.")
        for limit, _, amount in ruling.charges:
            name = f" ({limit.name})" if limit.name else ""
            lines.append(f"Limit: {limit_words(limit)}{name}. This request takes {amount:,f}.")
        if past := ruling.past_limit:
            outcome = f"ask {past.route}" if past.route else f"deny. {past.reason}"
            lines.append(f"Past a limit: {outcome.rstrip('.')}.")
        if ruling.repeats:
            lines.append(f"Repeats: {describe_repeats(ruling.repeats)}")
        return lines

    def as_json(self) -> dict[str, Any]:
        ruling, past, repeats = self._ruling, self._ruling.past_limit, self._ruling.repeats
        terms = repeats and {"for": repeats.duration, "max": repeats.max, "vary": repeats.vary}
        basics = ("effect", "rule", "route", "reason", "sample", "faulty")
        return {key: getattr(ruling, key) for key in basics} | {
            "asked": self._asked and self._asked.name,
            "deadline": iso(self._deadline),
            "owners": self._owners,
            "limits": [
                {key: getattr(limit, key) for key in ("name", "sum", "by", "per")}
                | {"max": f"{limit.max:f}", "amount": f"{amount:f}"}
                for limit, _, amount in ruling.charges
            ],
            "past_limit": past and {"effect": past.effect, "route": past.route},
            "repeats": terms,
            "policy_version": self._policy.version,
            "steps": self.steps,
        }
