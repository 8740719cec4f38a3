"""The workspace, the policy, and what each request's agent and reviewers will do."""

import json
from dataclasses import dataclass
from random import Random
from typing import Any

REVIEWERS = [f"reviewer{n}" for n in range(12)]
MANAGERS = ["manager0", "manager1"]
OUTSIDER = "outsider"  # in every channel, and on no route


def _route(people: list[str], quorum: int, timeout: int, **more: str) -> dict[str, Any]:
    names = [f"{name}@example.com" for name in people]
    plain = {"reviewers": names, "quorum": quorum, "require_reason": "never"}
    return {**plain, "timeout": f"{timeout}s", **more}


ROUTES = {
    "one": _route(REVIEWERS, 1, 40, channel="#one"),
    "two": _route(REVIEWERS, 2, 40, channel="#two"),
    "reasons": _route(REVIEWERS, 2, 40, channel="#two", require_reason="always"),
    "race": _route(REVIEWERS, 1, 3, channel="#race"),
    "silence": _route(REVIEWERS, 1, 2, channel="#race", on_timeout="approve"),
    "escalating": _route(
        REVIEWERS, 2, 2, channel="#one", on_timeout="escalate", escalate_to="managers"
    ),
    "managers": _route(MANAGERS, 1, 40),
}
CHANNELS = ("one", "two", "race")
ALLOWED = "routine"
# Policy approves three of these in each block of numbers, and has no route for the rest.
LIMITED, BLOCK, A_BLOCK = "limited", 40, 3
_LIMIT = {"sum": "0.1", "max": 0.3, "per": "1d", "by": f"args.n - args.n % {BLOCK}"}
# An action is named for its route.
_SHARES = {"one": 5, "two": 5, "reasons": 2, "race": 3, "silence": 2, "escalating": 2}

POLICY = json.dumps(
    {
        "routes": ROUTES,
        "rules": [
            *({"action": action, "route": action} for action in _SHARES),
            {"action": ALLOWED, "then": "allow"},
            {"action": LIMITED, "then": "allow", "limits": [_LIMIT]},
        ],
    }
)


@dataclass(frozen=True)
class Intent:
    person: str
    choice: str  # approve or reject
    delay: float  # after the card appears or, on the route `race`, after the deadline
    clicks: int  # at the same moment


@dataclass(frozen=True)
class Story:
    number: int
    action: str
    intents: list[Intent]
    cancel_after: float | None


def stories(count: int, random: Random) -> list[Story]:
    deck = [action for action, share in _SHARES.items() for _ in range(share)]
    deck += [ALLOWED, *[LIMITED] * (A_BLOCK + 1)]
    actions = [deck[number % len(deck)] for number in range(count)]
    random.shuffle(actions)
    return [_story(number, action, random) for number, action in enumerate(actions)]


def _story(number: int, action: str, random: Random) -> Story:
    people = random.sample(REVIEWERS, 3)
    rejecting, cancel_after = 0.15, None
    if action == "escalating":
        people = [people[0], random.choice(MANAGERS)]
    elif action == "silence":
        people, rejecting = people[: random.randrange(2)], 1
    elif action == "one" and random.random() < 0.2:
        # Against rejections only: an approval may be withdrawn, and would be a second outcome.
        rejecting, cancel_after = 1, random.uniform(0, 1)
    if random.random() < 0.1:
        people.append(OUTSIDER)
    together = random.random() < 0.5
    earliest, latest = (-0.2, 0.1) if action == "race" else (0, 1)
    moment = random.uniform(earliest, latest)
    intents = [
        Intent(
            person,
            "reject" if random.random() < rejecting else "approve",
            moment if together else random.uniform(earliest, latest),
            random.choice((1, 1, 2)),
        )
        for person in people
    ]
    return Story(number, action, intents, cancel_after)
