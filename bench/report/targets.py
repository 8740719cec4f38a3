"""What is compared with what, and how good is good enough."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

from bench.plan import Sizes

Samples = Mapping[str, Sequence[float]]
Unit = Literal["seconds", "rate", "bytes", "share", "count", "calls"]

ACK_LIMIT = 0.3  # a tenth of what Slack allows
FIRST_CARD_LIMIT = 2


@dataclass(frozen=True)
class Row:
    """`ours` names a figure. `other` names one to compare it with, or is a limit."""

    measure: str
    title: str
    unit: Unit
    ours: str
    other: str | float | None = None
    other_name: str = ""
    better_by: float | None = None  # the target: at least this many times better,
    within: float | None = None  # or at most this many times worse

    def ratios(self, samples: Samples) -> list[float]:
        """For each run: how many times better, or for a `within` target how many times worse."""
        ours = samples.get(self.ours, ())
        if self.other is None:
            return []
        limit = [] if isinstance(self.other, str) else [self.other] * len(ours)
        others = samples.get(self.other, ()) if isinstance(self.other, str) else limit
        more_is_better = self.unit in ("rate", "count")
        ours_on_top = more_is_better == (self.within is None)
        return [a / b if ours_on_top else b / a for a, b in zip(ours, others, strict=False)]

    def margins(self, samples: Samples) -> list[float]:
        """For each run: 1 is just on target, and more is better."""
        if self.within is not None:
            return [self.within / ratio for ratio in self.ratios(samples)]
        if self.better_by is not None:
            return [ratio / self.better_by for ratio in self.ratios(samples)]
        return []

    def met(self, samples: Samples) -> bool | None:
        """By the median run. None if there is no target, or nothing to compare with."""
        margins = self.margins(samples)
        return median(margins) >= 1 if margins else None


def rows(sizes: Sizes) -> list[Row]:
    def both(
        measure: str, title: str, unit: Unit, figure: str, better_by: float | None = None
    ) -> list[Row]:
        ours = f"signoff.{figure}"
        return [
            Row(measure, title, unit, ours, f"peer.{figure}", "peer", better_by=better_by),
            Row(measure, title, unit, ours, f"bare.{figure}", "bare stack", within=2),
        ]

    def under(measure: str, title: str, figure: str, limit: float, unit: Unit = "seconds") -> Row:
        return Row(measure, title, unit, figure, limit, "limit", within=1)

    def beside(measure: str, title: str, ours: str, other: str, name: str, within: float) -> Row:
        return Row(measure, title, "seconds", ours, other, name, within=within)

    def peer(measure: str, title: str, unit: Unit, figure: str, by: float | None = None) -> Row:
        return both(measure, title, unit, figure, by)[0]

    waiting, crowd = f"{sizes.waiting:,} waiting", f"{sizes.crowd:,} waiting"
    stored, allowed = f"{sizes.history:,} stored", "Allowed call through the decorator"
    parts = "fastmcp's proxy and one request"
    large = f"{sizes.large:,} requests of 78 kB arrive"
    everyday = {
        "create": "create",
        "vote": "vote",
        "home": "App Home",
        "list": "list",
        "list_pending": "list what is pending",
        "sweep": "sweep",
    }
    # fmt: off
    return [
        *both("throughput", "Durable requests a second", "rate", "rate", 30),
        Row("throughput", "The same with a limit on the rule", "rate",
            "limited.rate", "peer.rate", "peer", better_by=25),
        peer("throughput", "Server CPU a request, card included", "seconds", "cpu_with_card", 10),
        Row("throughput", "Server CPU a request, card included", "seconds",
            "signoff.cpu_with_card", "bare.cpu_with_card", "bare stack", within=2),
        *both("throughput", "Server CPU a request at full load", "seconds", "cpu_at_full_load"),
        Row("throughput", "Load generator, of a core", "share", "signoff.generator_share"),
        Row("throughput", "Load generator on the bare stack", "share", "bare.generator_share"),
        beside("limits", "CPU of an allowed request with two limits",
               "two_limits.cpu", "no_limits.cpu", "none", 1.2),
        beside("limits", f"The same with {sizes.history:,} values of `by`",
               "old_limits.cpu", "two_limits.cpu", "few", 1.5),
        *both("clicks", "Click to agent resumed, median", "seconds", "click_median", 25),
        *both("clicks", "Click to agent resumed, p99", "seconds", "click_p99", 25),
        *both("waiting", f"{waiting}: memory", "bytes", "waiting_memory", 2),
        under("waiting", f"{waiting}: CPU, of a core", "signoff.waiting_cpu", 0.02, "share"),
        *both("waiting", f"{waiting}: CPU, of a core", "share", "waiting_cpu"),
        beside("waiting", f"{waiting}: click to agent resumed",
               "signoff.click_while_waiting", "signoff.click_idle", "idle", 1.5),
        Row("crowd", f"{crowd}: still held", "count",
            "signoff.crowd_held", "signoff.crowd", "all", better_by=1),
        under("crowd", f"{crowd}: new request, p99", "signoff.new_request_in_crowd_p99", ACK_LIMIT),
        Row("crowd", f"{crowd}: new request, median", "seconds",
            "signoff.new_request_in_crowd", "signoff.new_request_alone", "idle"),
        Row("crowd", f"{crowd}: new request to card", "seconds", "signoff.new_card_in_crowd"),
        Row("crowd", f"{crowd}: memory", "bytes", "signoff.crowd_memory"),
        peer("timeouts", "Lateness of a timeout, median", "seconds", "late_median", 20),
        peer("timeouts", "Lateness of a timeout, worst", "seconds", "late_worst", 20),
        under("due", f"{sizes.due:,} due at once: worst ack", "signoff.ack_while_due", ACK_LIMIT),
        *(
            under("acks", f"Ack {when}, p99, {name}", f"{transport}.{figure}", ACK_LIMIT)
            for figure, when in (("ack_loaded", "at full load"), ("ack_slow", "with Slack slow"))
            for transport, name in (("socket", "Socket Mode"), ("http", "HTTP"))
        ),
        under("flood", f"A card behind another agent's {sizes.flood:,}, worst",
              "signoff.card_behind_flood", 2),
        under("large", f"{large}: worst ack", "signoff.ack_beside_large", ACK_LIMIT),
        under("large", f"{large}: worst /healthz", "signoff.health_beside_large", ACK_LIMIT),
        beside("calls", f"{allowed}, sync", "sync.call", "plain.call", "one request", 3),
        beside("calls", f"{allowed}, async", "async.call", "plain.call", "one request", 3),
        beside("gateway", "Allowed call through the MCP gateway",
               "gateway.call", "parts.call", parts, 1.5),
        beside("gateway", "Allowed call through the MCP gateway, CPU",
               "gateway.call_cpu", "parts.call_cpu", parts, 1.5),
        beside("gateway", "A 5 MB result through the MCP gateway",
               "gateway.large_call", "fastmcp.large_call", "fastmcp's proxy", 1.5),
        Row("kafka", "Requests a second over Kafka", "rate",
            "kafka_door.rate", "http_door.rate", "HTTP", better_by=1),
        Row("kafka", "Server CPU a request over Kafka", "seconds",
            "kafka_door.cpu", "http_door.cpu", "HTTP"),
        Row("backlog", f"{sizes.backlog:,} records: decided a second", "rate", "backlog.rate"),
        Row("backlog", f"{sizes.backlog:,} records: peak memory", "bytes",
            "backlog.peak", "backlog.early", "after a fifth", within=1.25),
        under("backlog", f"{sizes.backlog:,} records: ack, p99", "backlog.ack", ACK_LIMIT),
        under("first_card", "First card: 40 routes, 300 people",
              "small.first_card", FIRST_CARD_LIMIT),
        under("first_card_large", "First card: 25,000 channels, 20,000 people",
              "large.first_card", FIRST_CARD_LIMIT),
        under("first_card_large", "First card: 10,000 channels, 150 routes",
              "many_routes.first_card", FIRST_CARD_LIMIT),
        Row("addresses", "20 routes of 4 addresses: clicks that count", "count",
            "addresses.counted", "addresses.clicks", "all", better_by=1),
        Row("addresses", "20 routes of 4 addresses: worst ack", "seconds", "addresses.ack"),
        under("idle", "Calls to Slack a minute, nothing pending", "idle.calls", 10, "calls"),
        beside("startup", "import agent_client", "import.start", "peer.start", "peer's import", 1),
        beside("startup", "Importing Client and the decorator",
               "names.start", "peer.start", "peer's import", 1),
        beside("startup", "A run of the hook", "hook.start", "peer.start", "peer's import", 1.5),
        *(
            beside("history", f"{stored}: {name}", f"full.{key}", f"empty.{key}", "empty", 1.5)
            for key, name in everyday.items()
        ),
        Row("history", f"{stored}: on disk, a request", "bytes", "full.bytes_a_request"),
    ]
    # fmt: on
