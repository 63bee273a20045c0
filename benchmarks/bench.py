"""What all parts of one run share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
CORES = len(psutil.Process().cpu_affinity())
BULK = 50
CALLERS = {BULK: 2 * CORES, 1: 32}
"""By the comments in a request. In bulk, one request waits while a core scores another."""

Table = Iterator[Sequence[object]]
"""What a part gives: its headings, and then each row as soon as it is measured."""


@dataclass(frozen=True)
class Bench:
    """The command's options."""

    baseline: Path
    data: Path | None
    infinity: Path | None
    postgresql: str | None
    seconds: float
    rounds: int
    longest_bytes: int

    @property
    def checkouts(self) -> dict[str, Path]:
        """The two that are compared, under their names in a table."""
        return {"This checkout": ROOT, "Baseline": self.baseline}
