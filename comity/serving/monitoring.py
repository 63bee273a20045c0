"""A gateway's metrics, traces and access log, which every protocol reports to."""

from comity.serving.callers import current_caller
from comity.serving.logs import log_request
from comity.serving.metrics import Metrics, RequestMetrics
from comity.serving.tracing import Tracing


class Monitoring:
    """Adds the series of requests to `metrics`."""

    def __init__(self, metrics: Metrics, tracing: Tracing) -> None:
        self.metrics = metrics
        self.requests = RequestMetrics(metrics)
        self.tracing = tracing

    def record(
        self, route: str, protocol: str, status: int, seconds: float, caller: str | None = None
    ) -> None:
        """Note a finished request in all three. By default it is the current caller's."""
        caller = caller or current_caller.get()
        self.requests.count_request(route, protocol, status, seconds)
        self.requests.count_key(caller, status)
        self.tracing.describe(route, protocol, status)
        log_request(route, protocol, status, seconds, caller)
