"""What all parts of one run share."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from benchmarks import machine

ROOT = Path(__file__).resolve().parents[1]
HOST = "127.0.0.1"
BULK = 50
"""Comments in one bulk request."""
SINGLE_CALLERS = 32


class Peer(StrEnum):
    """Another tool that Comity is measured beside."""

    bert = "bert"
    infinity = "infinity"
    rabbit = "rabbit"


@dataclass(frozen=True)
class Bench:
    """The inputs and durations of a run. `seconds` is one contender's turn in one round."""

    texts: list[str]
    data: Path | None
    accounts: list[dict[str, Any]]
    models: Path
    baseline: Path | None
    baseline_models: Path | None
    peers: Path
    without: frozenset[Peer]
    logs: Path
    seconds: float
    rounds: int
    overload_seconds: float
    soak_seconds: float
    soak_rate: float
    longest_bytes: int
    longest_thread: int
    review_seconds: float
    review_flags: int
    postgresql: str | None

    @property
    def cores(self) -> int:
        return machine.cores()

    @property
    def bulk_callers(self) -> int:
        """Two for each core, so that one's request waits while the other's is scored."""
        return 2 * self.cores
