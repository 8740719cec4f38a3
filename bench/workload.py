"""What every server is asked, and of whom."""

from dataclasses import dataclass
from typing import Any

ACTION = "refund"
ROUTINE = "tool_1_run"  # an action that a rule allows whatever its arguments
AGENT = "shop"
ALLOWED, ASKED = 20, 400  # amounts
CHANNEL = "#approvals"
# A channel gets about a post a second, so cards that are to be clicked go to several. With more
# than these, Signoff would wait its turn to look them up.
TEAM_CHANNELS = [f"#team-{number}" for number in range(11)]
CLIENTS = 32
POLL_SECONDS = 25  # as both SDKs ask

# With its labels, this is just under the 100,000 characters that a reviewer can be shown.
_LONG_NOTE = ("The parcel came late and the box was wet through. " * 2000)[:99_000]
_LIMITS = [
    {"sum": "args.amount", "max": 10**12, "per": "1d"},
    {"max": 3, "per": "1d", "by": "args.order"},
]


@dataclass(frozen=True)
class Shape:
    """An installation and its requests. The defaults are the small case."""

    long: bool = False
    rules: int = 5
    limits: int = 0  # on the rule that allows refunds
    reviewers: int = 3

    def args(self, amount: int, order: int = 1) -> dict[str, Any]:
        note = _LONG_NOTE if self.long else "The parcel arrived broken."
        return {"order": f"A-{order}", "amount": amount, "note": note}

    def policy(self) -> dict[str, Any]:
        """The two rules that match come last. Half of those before them run a condition."""
        misses = [
            {"action": f"tool_{n}_*", "then": "allow"}
            if n % 2
            else {"action": ACTION, "when": f'args.order == "B-{n}"', "then": "deny"}
            for n in range(self.rules - 2)
        ]
        people = [email(n) for n in range(3)] if self.reviewers <= 3 else ["@reviewers"]
        route = {"channel": CHANNEL, "reviewers": people, "agent_may_choose": True}
        limits = {"limits": _LIMITS[: self.limits]} if self.limits else {}
        return {
            "admins": [email(0)],
            "routes": {"refunds": route},
            "rules": [
                *misses,
                {"action": ACTION, "when": "args.amount <= 50", "then": "allow", **limits},
                {"action": "*", "route": "refunds"},
            ],
        }


def email(reviewer: int) -> str:
    return f"reviewer{reviewer}@example.com"


def team_channel(number: int) -> str:
    return TEAM_CHANNELS[number % len(TEAM_CHANNELS)]
