"""Requests with a known past, in memory or written straight into a database."""

from itertools import count

from agent_client.models import Packet
from bot.core.request import Edit, Request, Round, Stage, Vote
from bot.insights.time_range import Span
from bot.policy.model import Route
from bot.request_store.serialization import to_row
from bot.request_store.store import open_database
from bot.times import DAY
from storage.tables import requests
from tests.harness import POLICY

START = 1_700_006_400.0  # a midnight
ONE_DAY = Span(START, START + DAY, START + DAY)
SUPPORT = Route("support", ("ana@example.com", "ben@example.com", "cy@example.com"))

ALL = "--since 2020-01-01"
ROUTES = (
    "routes: {support: {reviewers: [ana@example.com, ben@example.com]}}\ndefault_route: support\n"
)
TOKEN = "xoxb-" + "1234567890-abcdefghijklmnop"
HOSTILE = "<!channel> <b>[bold]\x1b[2J\nreq_forged"
SAMPLING = POLICY.replace("rules:", "rules:\n  - {name: mail, action: mail, then: review}")

_numbers = count(1)


def made(fate, at=START, *, route=SUPPORT, sample=1.0, wait=60, user="U1", agent="shop", **packet):
    """`fate` is an effect that nobody saw, an ending, or "review:" and yes, no or silence."""
    packet = Packet(**{"action": "refund"} | packet)
    request = Request(f"req_{next(_numbers)}", agent, packet, at, "salt", "v1", rule=fate)
    request.resolved_at, request.sample = at + wait, sample
    if fate in ("allow", "deny", "review") or fate.startswith("review:"):
        request.effect, request.decided_by = fate.partition(":")[0], "policy"
        request.status = "rejected" if fate == "deny" else "approved"
        if ":" not in fate:
            return request
    request.routes = {route.name: route}
    request.stages = [Stage(route.name, [Round(route.name)])]
    choice = "reject" if fate.endswith(("rejected", ":no")) else "approve"
    vote = Vote(user, user.lower(), choice, at + wait)
    if fate in ("approved", "rejected", "edited"):
        request.status = "rejected" if fate == "rejected" else "approved"
        request.decided_by, request.votes = "reviewers", [vote]
    elif fate.startswith("expired"):
        request.status, request.decided_by = "expired", "timeout"
    elif fate == "silence":
        request.status, request.decided_by = "approved", "timeout"
    elif fate in ("pending", "cancelled"):
        request.status = fate
    if fate == "edited":
        request.edits, vote.revision = [Edit(user, {"amount": 1}, at + wait)], 2
    if fate.endswith((":yes", ":no")):
        request.hindsight = [vote]
    return request


async def store(url, history):
    rows = [to_row(each, int(each.id[4:]), None, None)._asdict() for each in history]
    async with open_database(url, create=True) as database, database.transaction() as connection:
        await connection.execute(requests.insert(), rows)
