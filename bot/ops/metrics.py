"""What an operator watches: Prometheus metrics, and a log line for each step of a request.

Neither holds anything that an agent or a reviewer wrote.
"""

from collections.abc import Awaitable, Callable, Iterator

import structlog
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from bot.core.change import Change
from bot.core.jobs import KINDS
from bot.errors import Unavailable
from bot.request_store.limit_totals import in_use
from bot.request_store.store import RequestStore
from bot.slack.api import SlackApi
from storage.batch import Batch
from storage.queries.inbox import queue_by_route
from storage.queries.outbox import outbox_by_kind

_BUCKETS = (1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 4 * 3600, 24 * 3600)
# Each series starts at zero, since Prometheus sees no increase in one that appears at one.
_ENDINGS = {
    "reviewers": ("approved", "rejected", "sent_back", "answered"),
    "policy": ("approved", "rejected"),
    "timeout": ("approved", "expired"),
    "none": ("cancelled", "notified", "failed"),
}

log = structlog.get_logger()


class Metrics:
    def __init__(self, store: RequestStore, slack: SlackApi) -> None:
        self._store, self._slack = store, slack
        self._registry = CollectorRegistry()
        self._outcomes = Counter(
            "signoff_outcomes",
            "Requests that this process has seen end",
            ["status", "decided_by"],
            registry=self._registry,
        )
        self._decision = Histogram(
            "signoff_decision_seconds",
            "Time from a request to its reviewers' decision",
            ["route"],
            buckets=_BUCKETS,
            registry=self._registry,
        )
        self.problems = Counter(
            "signoff_api_problems",
            "Calls to the HTTP API that were refused or failed",
            ["code"],
            registry=self._registry,
        )
        for decider, statuses in _ENDINGS.items():
            for status in statuses:
                self._outcomes.labels(status, decider)
        ProcessCollector(registry=self._registry)
        self._scraped: list[Metric] = []  # read by `render`, for `collect` to hand over
        self.sources: list[Callable[[], Awaitable[list[Metric]]]] = []  # of optional parts
        self._registry.register(self)
        store.on_change.append(self._changed)

    async def render(self, policy_error: bool, is_connected: bool) -> bytes:
        for route in self._store.policy().routes:
            self._decision.labels(route)
        try:
            stored = [*await self._queues(), *await self._outbox(), *await self._limits()]
        except Unavailable:  # the other metrics matter most while the database is away
            stored = []
        errors = CounterMetricFamily(
            "signoff_slack_errors", "Calls to Slack that failed", labels=["method", "error"]
        )
        for labels, number in self._slack.errors.items():
            errors.add_metric(labels, number)
        self._scraped = [
            *stored,
            *[metric for source in self.sources for metric in await source()],
            errors,
            _flag("database_up", "1 while the database answers", bool(stored)),
            _flag("slack_connected", "1 while clicks can reach this process", is_connected),
            _flag("policy_faulty", "1 while the policy file cannot be loaded", policy_error),
        ]
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        return iter(self._scraped)

    async def _queues(self) -> list[Metric]:
        depth = _gauge("queue_depth", "Requests that wait on a route", "route")
        oldest = _gauge("queue_oldest_seconds", "Age of the oldest of them", "route")
        rows = await queue_by_route(self._store.database)
        now = self._store.clock.now()
        idle = dict.fromkeys(self._store.policy().routes, (0, now))
        for route, (number, since) in (idle | {row[0]: row[1:] for row in rows}).items():
            depth.add_metric([route], number)
            oldest.add_metric([route], now - since)
        return [depth, oldest]

    async def _outbox(self) -> list[Metric]:
        jobs = _gauge("outbox_jobs", "Jobs that wait to be sent", "kind")
        lag = _gauge("outbox_lag_seconds", "Age of the oldest of them", "kind")
        failed = _gauge("outbox_failed", "Jobs that were given up", "kind")
        found = {row[:2]: row[2:] for row in await outbox_by_kind(self._store.database)}
        now = self._store.clock.now()
        for kind in KINDS:
            number, since = found.get((kind, False), (0, now))
            jobs.add_metric([kind], number)
            lag.add_metric([kind], now - since)
            failed.add_metric([kind], found.get((kind, True), (0, now))[0])
        return [jobs, lag, failed]

    async def _limits(self) -> list[Metric]:
        used = _gauge("limit_used", "How much of a limit its window holds", "limit")
        most = _gauge("limit_max", "How much it allows", "limit")
        for limit, total in await in_use(self._store):
            used.add_metric([limit.label], float(total))
            most.add_metric([limit.label], float(limit.max))
        return [used, most]

    def _changed(self, change: Change, batch: Batch) -> None:
        request = change.request
        steps = [event.type for event, _ in change.events]
        if "resolved" in steps:
            status = "sent_back" if request.sent_back else request.status
            self._outcomes.labels(status, request.decided_by or "none").inc()
            if request.decided_by == "reviewers":
                self._decision.labels(request.route).observe(
                    change.context.now - request.created_at
                )
        # What policy settles is the bulk of the traffic, and the audit log has it.
        write = log.debug if request.decided_by == "policy" else log.info
        write(", ".join(steps), request=request.id, agent=request.agent, status=request.status)


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"signoff_{name}", meaning, labels=labels)


def _flag(name: str, meaning: str, is_set: bool) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"signoff_{name}", meaning, value=is_set)
