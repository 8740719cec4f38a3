"""What an operator watches: Prometheus metrics, and a log line for each step of a request.

Neither holds anything that an agent or a reviewer wrote.
"""

from collections.abc import Iterator

import structlog
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from bot.core.change import Change
from bot.ledger import Ledger
from bot.slack import SlackApi
from storage import queries
from storage.batch import Batch

_BUCKETS = (1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 4 * 3600, 24 * 3600)

log = structlog.get_logger()


class Metrics:
    def __init__(self, ledger: Ledger, slack: SlackApi) -> None:
        self._ledger, self._slack = ledger, slack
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
        self._present: list[Metric] = []
        self._registry.register(self)
        ledger.on_change.append(self._changed)

    async def render(self, policy_error: bool) -> bytes:
        database, now = self._ledger.database, self._ledger.clock.now()
        depth = _gauge("queue_depth", "Requests that wait on a route", "route")
        oldest = _gauge("queue_oldest_seconds", "Age of the oldest of them", "route")
        idle = {name: (name, 0, now) for name in self._ledger.policy().routes}
        for route, number, since in (
            idle | {row[0]: row for row in await queries.queue_by_route(database)}
        ).values():
            depth.add_metric([route], number)
            oldest.add_metric([route], now - since)
        jobs = _gauge("outbox_jobs", "Jobs that wait to be sent", "kind")
        lag = _gauge("outbox_lag_seconds", "Age of the oldest of them", "kind")
        failed = _gauge("outbox_failed", "Jobs that were given up", "kind")
        for kind, given_up, number, since in await queries.outbox_by_kind(database):
            (failed if given_up else jobs).add_metric([kind], number)
            if not given_up:
                lag.add_metric([kind], now - since)
        errors = CounterMetricFamily(
            "signoff_slack_errors", "Calls to Slack that failed", labels=["method", "error"]
        )
        for labels, number in self._slack.errors.items():
            errors.add_metric(labels, number)
        faulty = _gauge("policy_faulty", "1 while the policy file cannot be loaded")
        faulty.add_metric([], policy_error)
        self._present = [depth, oldest, jobs, lag, failed, errors, faulty]
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        return iter(self._present)

    def _changed(self, change: Change, batch: Batch) -> None:
        request = change.request
        steps = [event.type for event in change.events]
        if "resolved" in steps:
            self._outcomes.labels(request.status, request.decided_by or "").inc()
            if request.decided_by == "reviewers":
                self._decision.labels(request.route).observe(change.world.now - request.created_at)
        # What policy settles is the bulk of the traffic, and the audit log has it.
        write = log.debug if request.decided_by == "policy" else log.info
        write(", ".join(steps), request=request.id, agent=request.agent, status=request.status)


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"signoff_{name}", meaning, labels=labels)
