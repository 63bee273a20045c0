"""A worker's side of the line protocol in `benchmarks.contenders`. Standard library only."""

import gc
import json
import sys
from collections.abc import Callable
from itertools import cycle
from time import perf_counter
from typing import Any

Work = Callable[[list[Any]], object]


def serve(prepare: Callable[..., Work]) -> None:
    """For each order, pass its batches to `prepare(**settings)` over and over, for its seconds.

    The clock starts on the line after the order, so that several workers start together.
    """
    for line in sys.stdin:
        order = json.loads(line)
        work = prepare(**order["settings"])
        # The collector would otherwise walk all the waiting items, again and again.
        gc.freeze()
        print(json.dumps("ready"), flush=True)
        sys.stdin.readline()
        items, start = 0, perf_counter()
        for batch in cycle(order["batches"]):
            work(batch)
            items += len(batch)
            if perf_counter() - start >= order["seconds"]:
                break
        print(json.dumps({"items": items, "seconds": perf_counter() - start}), flush=True)
