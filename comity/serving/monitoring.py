"""What a gateway was asked and what it answered, in its metrics, traces and access log."""

from functools import cache

from comity.api.detectors import DETECTORS
from comity.serving.callers import current_caller
from comity.serving.logs import log_request
from comity.serving.metrics import Metrics
from comity.serving.tracing import Tracing

_ALERTED_STATUSES = (200, 429, 500, 503, 504)


class Monitoring:
    """Every protocol reports to it. It adds the series of requests to `metrics`."""

    def __init__(self, metrics: Metrics, tracing: Tracing) -> None:
        self.metrics = metrics
        self.tracing = tracing
        about = "Requests, by HTTP status on either protocol. 499 means that the caller left."
        requests = metrics.counter("requests", about, "route", "protocol", "status")
        durations = metrics.histogram(
            "request_duration_seconds", "Time to answer a request.", "route", "protocol"
        )
        by_key = metrics.counter(
            "key_requests", "The same requests, by the name of their key.", "key", "status"
        )
        labels = metrics.counter("labels", "Labels given, or `not_assessed`.", "detector", "label")
        # Looking a series up by its labels costs more than updating it.
        self._requests = cache(requests.labels)
        self._by_key = cache(by_key.labels)
        self._durations = cache(durations.labels)
        self._labels = cache(labels.labels)
        self.hop_retries = metrics.counter(
            "hop_retries", "Calls sent to a runner again after a lost connection.", "runner"
        )
        for name, detector in DETECTORS.items():
            self._labels(name, detector.positive)
            self._labels(name, detector.negative)

    def expect(self, route: str, protocol: str) -> None:
        """Start a route's series at zero, so that Prometheus sees their first increase."""
        self._durations(route, protocol)
        for status in _ALERTED_STATUSES:
            self._requests(route, protocol, status)

    def expect_key(self, name: str) -> None:
        """Start a key's series at zero."""
        for status in _ALERTED_STATUSES:
            self._by_key(name, status)

    def record(self, route: str, protocol: str, status: int, seconds: float) -> None:
        """Note a finished request of the current caller's in all three."""
        caller = current_caller.get()
        self._requests(route, protocol, status).inc()
        self._durations(route, protocol).observe(seconds)
        self._by_key(caller, status).inc()
        self.tracing.describe(route, protocol, status)
        log_request(route, protocol, status, seconds, caller)

    def count_labels(self, detector: str, labels: list[str]) -> None:
        """Record one detector's decisions."""
        for label in set(labels):
            self._labels(detector, label).inc(labels.count(label))
