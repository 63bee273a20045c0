"""A worker's end of the conversation with `benchmarks.contenders`. Standard library only."""

import json
import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any


def serve(work: Callable[[list[Any]], object]) -> None:
    """For each order, pass its batches to `work` until they or its seconds run out."""
    for line in sys.stdin:
        order = json.loads(line)
        items, start = 0, perf_counter()
        for batch in order["batches"]:
            work(batch)
            items += len(batch)
            if perf_counter() - start >= order["seconds"]:
                break
        print(json.dumps({"items": items, "seconds": perf_counter() - start}), flush=True)
