"""The metrics of the review queue."""

from typing import get_args

from comity.moderation.messages import JobKind
from comity.serving.metrics import Metrics


class ReviewMetrics:
    """The gauges describe the database, so every gateway that shares it reports the same."""

    def __init__(self, metrics: Metrics) -> None:
        self.pending = metrics.gauge("jobs_pending", "Stored jobs that are not done.", "kind")
        self.failing = metrics.gauge("jobs_failing", "Pending jobs that keep failing.", "kind")
        self.open_flags = metrics.gauge("flags_open", "Flags that wait for a decision.")
        self.database_errors = metrics.counter("database_errors", "Failed uses of the database.")
        self.set_jobs({})

    def set_jobs(self, counts: dict[str, tuple[int, int]]) -> None:
        """`counts` has the pending and the failing jobs of each kind that has any."""
        for kind in get_args(JobKind):
            pending, failing = counts.get(kind, (0, 0))
            self.pending.labels(kind).set(pending)
            self.failing.labels(kind).set(failing)
