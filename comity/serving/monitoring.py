"""A gateway's metrics, traces and access log, which every protocol reports to."""

from comity.serving.logs import log_request
from comity.serving.metrics import Metrics, RequestMetrics
from comity.serving.tracing import Tracing


class Monitoring:
    """Adds the series of requests to `metrics`."""

    def __init__(self, metrics: Metrics, tracing: Tracing) -> None:
        self.metrics = metrics
        self.requests = RequestMetrics(metrics)
        self.tracing = tracing

    def record(self, route: str, protocol: str, status: int, seconds: float) -> None:
        """Note a finished request in all three."""
        self.requests.count_request(route, protocol, status, seconds)
        self.tracing.describe(route, protocol, status)
        log_request(route, protocol, status, seconds)
