"""Timing a model that scores comments, one call after another."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from comity.errors import InferenceFailed

_COMMENTS_IN_A_CALL = (1, 50)
_WARM_UP_SHARE = 0.2
_BERT_PROGRAM = "comity_training.research.bert_speed"


class Speed(NamedTuple):
    """The latencies are those of a whole call, from texts to scores."""

    comments_in_a_call: int
    calls: int
    comments_per_s: float
    p50_ms: float
    p99_ms: float


def measure(
    score: Callable[[list[str]], object], texts: Sequence[str], seconds: float
) -> list[Speed]:
    """Call `score` for `seconds` with single comments, and as long with batches."""
    speeds = []
    for size in _COMMENTS_IN_A_CALL:
        _time_calls(score, texts, size, _WARM_UP_SHARE * seconds)
        times = _time_calls(score, texts, size, seconds)
        p50, p99 = np.percentile(times, (50, 99)).tolist()
        speeds.append(Speed(size, len(times), size * len(times) / sum(times), 1e3 * p50, 1e3 * p99))
    return speeds


def measure_bert(model: str, texts: Sequence[str], seconds: float) -> list[Speed]:
    """The same for BERT in PyTorch. `InferenceFailed` says why it could not run.

    It has a process of its own, so that PyTorch's CUDA libraries never meet ONNX Runtime's.
    """
    if not all(map(find_spec, ("torch", "transformers", "comity_training"))):
        raise InferenceFailed("it needs PyTorch; install Comity's `train` extra")
    task = json.dumps({"model": model, "texts": list(texts), "seconds": seconds})
    command = [sys.executable, "-m", _BERT_PROGRAM]
    done = subprocess.run(command, input=task, capture_output=True, text=True, errors="replace")
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise InferenceFailed(last_line or f"it ended with status {done.returncode}")
    return [Speed(*row) for row in json.loads(done.stdout.splitlines()[-1])]


def _time_calls(
    score: Callable[[list[str]], object], texts: Sequence[str], size: int, seconds: float
) -> list[float]:
    supply, times = cycle(texts), list[float]()
    end = time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        batch = list(islice(supply, size))
        started = time.perf_counter()
        score(batch)
        times.append(time.perf_counter() - started)
    return times
