"""The measures, by the names that the command takes."""

from collections.abc import Awaitable, Callable

from bench import wide
from bench.measures import (
    acks,
    calls,
    clicks,
    company,
    crowd,
    gateway,
    history,
    kafka,
    limits,
    runaway,
    startup,
    throughput,
    timeouts,
    waiting,
)
from bench.plan import Plan

MEASURES: dict[str, Callable[[Plan], Awaitable[None]]] = {
    "throughput": throughput.measure,
    "limits": limits.measure,
    "clicks": clicks.measure,
    "waiting": waiting.measure,
    "crowd": crowd.measure,
    "timeouts": timeouts.measure,
    "due": acks.while_due,
    "acks": acks.under_load,
    "flood": runaway.behind_a_flood,
    "large": runaway.beside_large_requests,
    "calls": calls.measure,
    "gateway": gateway.measure,
    "kafka": kafka.rate,
    "backlog": kafka.backlog,
    "startup": startup.measure,
    "first_card": company.first_card,
    "first_card_large": company.first_card_large,
    "addresses": company.addresses,
    "idle": company.idle,
    "history": history.measure,
    "wide": wide.measure,
}
