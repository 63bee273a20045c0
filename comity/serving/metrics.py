"""Prometheus metrics. Each service has a registry of its own."""

from collections import defaultdict
from collections.abc import Iterable

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Metric,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from comity.serving.callers import RESERVED_NAMES

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
CALLER_LEFT = 499
"""The status recorded for a request whose caller did not wait for the answer."""

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Metrics:
    """The registry, and the series that every service has."""

    def __init__(self) -> None:
        disable_created_metrics()
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.runner_up = self.gauge("runner_up", "Whether a runner can take work.", "runner")

    def counter(self, name: str, about: str, *labels: str) -> Counter:
        """Register the counter `comity_{name}_total`."""
        return Counter(f"comity_{name}", about, labels, registry=self.registry)

    def gauge(self, name: str, about: str, *labels: str) -> Gauge:
        """Register the gauge `comity_{name}`."""
        return Gauge(f"comity_{name}", about, labels, registry=self.registry)

    def histogram(
        self, name: str, about: str, *labels: str, buckets: Iterable[float] = _SECONDS
    ) -> Histogram:
        """Register the histogram `comity_{name}`."""
        return Histogram(
            f"comity_{name}", about, labels, buckets=list(buckets), registry=self.registry
        )

    def render(self, pages_of_runners: Iterable[str] = (), *, key_names: bool = False) -> bytes:
        """The text that Prometheus scrapes, with the queues of runners in child processes."""
        families = {family.name: family for family in self.registry.collect()}
        if not key_names and (by_key := families.get("comity_key_requests")):
            by_key.samples = _without_key_names(by_key.samples)
        for page in pages_of_runners:
            for family in text_string_to_metric_families(page):
                if family.name.startswith("comity_") and family.name != "comity_runner_up":
                    empty = Metric(family.name, family.documentation, family.type)
                    families.setdefault(family.name, empty).samples.extend(family.samples)
        return generate_latest(_Collected(families.values()))


def _without_key_names(samples: Iterable[Sample]) -> list[Sample]:
    """Add up the series of all API keys under the one name `hidden`."""
    totals: defaultdict[tuple[str, str, str], float] = defaultdict(float)
    for name, labels, value, *_ in samples:
        key = labels["key"] if labels["key"] in RESERVED_NAMES else "hidden"
        totals[name, key, labels["status"]] += value
    return [
        Sample(name, {"key": key, "status": status}, value)
        for (name, key, status), value in totals.items()
    ]


class _Collected:
    def __init__(self, families: Iterable[Metric]) -> None:
        self._families = families

    def collect(self) -> Iterable[Metric]:
        return self._families


class QueueMetrics:
    """The series of the runners that live in this process, each labelled `runner`."""

    def __init__(self, metrics: Metrics) -> None:
        gauge, counter, histogram = metrics.gauge, metrics.counter, metrics.histogram
        self.tokens = gauge("queue_tokens", "Estimated tokens accepted and not done.", "runner")
        self.limit = gauge("queue_limit_tokens", "Where the queue starts to refuse.", "runner")
        self.wait = histogram("queue_wait_seconds", "Time until work on a call began.", "runner")
        self.batch_size = histogram(
            "batch_size", "Items in a batch.", "runner", buckets=(2**n for n in range(11))
        )
        self.batch_tokens = histogram(
            "batch_tokens", "Tokens in a batch.", "runner", buckets=(2**n for n in range(4, 17))
        )
        self.batch_duration = histogram("batch_duration_seconds", "Time for a batch.", "runner")
        self.items = counter("items", "Texts scored; for bots, requests.", "runner")
        self.sentences = counter("sentences", "Sentences read.", "runner")
        self.cleared = counter(
            "sentences_cleared", "Sentences that the first stage kept from the encoder.", "runner"
        )
        self.shed = counter("shed", "Calls that a full queue itself refused.", "runner")
        self.abandoned = counter("abandoned", "Calls dropped because nobody waited.", "runner")
        self.model = gauge("model_info", "The loaded model.", "runner", "version", "device")
