"""The metrics of the review queue."""

from comity.moderation.messages import JOB_KINDS
from comity.serving.metrics import Metrics


class ReviewMetrics:
    """The gauges describe the database, so every gateway that shares it reports the same."""

    def __init__(self, metrics: Metrics) -> None:
        self.pending = metrics.gauge("jobs_pending", "Stored jobs that are not done.", "kind")
        self.failing = metrics.gauge("jobs_failing", "Pending jobs that keep failing.", "kind")
        self.open_flags = metrics.gauge("flags_open", "Flags that wait for a decision.")
        self.database_errors = metrics.counter("database_errors", "Failed uses of the database.")
        for kind in JOB_KINDS:
            self.pending.labels(kind)
            self.failing.labels(kind)
