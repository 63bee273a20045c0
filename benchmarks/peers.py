"""Comments a second from `/v1/toxicity`, beside BERT-base and infinity-emb."""

import json
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from tokenizers import Tokenizer

from benchmarks import corpus
from benchmarks.bench import CALLERS, CORES, ROOT, Bench, Table
from benchmarks.servers import Server, comity, serving, text_requests
from comity.artifacts import find_model, verify_model
from comity.loadtest.scenario import Request

_BERT_BASE = "google-bert/bert-base-uncased"
_MAX_TOKENS = 512
_SHAPE = ("hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size")

Turn = Callable[[float], float]
"""Works for about so many seconds, and gives the comments a second."""


def measure(bench: Bench) -> Table:
    """The contenders take turns, so that a slow minute of the machine falls on all of them."""
    texts = corpus.comments("toxicr", bench.data)
    turns: dict[tuple[str, int], Turn] = {}
    with ExitStack() as stack:
        service = stack.enter_context(comity())
        for batch in CALLERS:
            requests = text_requests("/v1/toxicity", texts, batch)
            turns["Comity", batch] = _callers(service, requests, batch)
        if bench.infinity:
            infinity, cut = stack.enter_context(_infinity(bench.infinity, texts))
            for batch in CALLERS:
                bodies = (json.dumps({"input": some}) for some in corpus.batched(cut, batch))
                requests = [Request("/classify", body.encode(), "data") for body in bodies]
                turns["infinity-emb", batch] = _callers(infinity, requests, batch)
        pool = stack.enter_context(ProcessPoolExecutor(CORES, get_context("spawn")))
        turns["BERT-base", 1] = partial(_bert_turn, pool, cycle(texts))
        for turn in turns.values():
            turn(bench.seconds / 3)
        rounds = [[turn(bench.seconds) for turn in turns.values()] for _ in range(bench.rounds)]

    rates = dict(zip(turns, zip(*rounds, strict=True), strict=True))
    yield "Contender", "Comments/s", "Range", "Times BERT-base", "Times infinity-emb"
    for (name, batch), own in rates.items():
        peers = rates["BERT-base", 1], rates.get(("infinity-emb", batch))
        multiples = [f"{median(own) / median(peer):.1f}" if peer else "" for peer in peers]
        spread = f"{min(own):,.1f} to {max(own):,.1f}"
        yield f"{name}, {batch} a request", f"{median(own):,.1f}", spread, *multiples


def _callers(server: Server, requests: Sequence[Request], batch: int) -> Turn:
    endless = cycle(requests)
    return lambda seconds: batch * server.rate(endless, CALLERS[batch], seconds)


def _bert_turn(pool: Executor, texts: Iterator[str], seconds: float) -> float:
    """A process on each core, which is faster than one process on all of them."""
    stretches = [list(islice(texts, 1000)) for _ in range(CORES)]
    return sum(pool.map(partial(_bert_rate, seconds), stretches))


def _bert_rate(seconds: float, texts: Sequence[str]) -> float:
    classify, read = _bert_pipeline(), 0
    start = perf_counter()
    while not read or perf_counter() - start < seconds:
        classify(texts[read % len(texts)], truncation=True, max_length=_MAX_TOKENS)
        read += 1
    return read / (perf_counter() - start)


@cache
def _bert_pipeline() -> Any:
    """The papers' stack. Its head is untrained, which changes no arithmetic."""
    import torch
    import transformers

    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    return transformers.pipeline("text-classification", _BERT_BASE, device="cpu")


@contextmanager
def _infinity(venv: Path, texts: Sequence[str]) -> Iterator[tuple[Server, list[str]]]:
    """Its server with an 8-bit twin of the toxicity model, and the texts as it can take them."""
    config = verify_model(find_model("toxicity")).config
    shape = json.dumps({name: config[name] for name in _SHAPE})
    command = [venv / "bin/infinity_emb", "v2", "--device", "cpu", "--log-level", "warning"]
    # Its ONNX engine finds a local graph only in the working directory.
    command += ["--model-id", ".", "--engine", "optimum", "--batch-size", "8"]
    command += ["--no-model-warmup", "--onnx-disable-optimize", "--no-onnx-do-not-prefer-quantized"]
    with TemporaryDirectory() as twin:
        writer = [f"{venv}/bin/python", "-m", "benchmarks.twin", _BERT_BASE, str(shape), twin]
        subprocess.run(writer, cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
        # That engine truncates nothing, so a text must fit the model's positions.
        tokenizer = Tokenizer.from_file(f"{twin}/tokenizer.json")
        tokenizer.enable_truncation(_MAX_TOKENS)
        cut = [text[: tokenizer.encode(text).offsets[-2][1]] or text for text in texts]
        with serving(command, Path(twin), "/health") as server:
            yield server, cut
