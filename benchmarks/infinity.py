"""infinity-emb as a contender: one server with several set-ups, of which the fastest races."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from benchmarks import machine
from benchmarks.bench import Bench
from benchmarks.contenders import Callers
from benchmarks.peers import install_infinity
from benchmarks.processes import Server, free_port, started, when_ready
from benchmarks.traffic import HOST, in_turn, post
from comity.artifacts import find_model, verify_model
from comity.errors import Unavailable

_SHAPE = ("hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size")
_HEAT_SHARE = 1 / 3


class SetUp(NamedTuple):
    """`twin` is one of the folders that `benchmarks.workers.twin` writes."""

    twin: str
    engine: str
    dtype: str
    batch_size: int


SET_UPS = {
    "PyTorch, float32": SetUp("torch", "torch", "float32", 8),
    **(
        {"PyTorch, bfloat16": SetUp("torch", "torch", "bfloat16", 8)}
        if machine.has_bfloat16()
        else {}
    ),
    "ONNX Runtime, float32": SetUp("onnx", "optimum", "auto", 8),
    "ONNX Runtime, int8": SetUp("int8", "optimum", "auto", 8),
}


@contextmanager
def infinity_service(bench: Bench) -> Iterator[Server]:
    """Every set-up, each under its name, serving a twin of the toxicity model from local files."""
    config = verify_model(find_model("toxicity", bench.models)).config
    if not all(name in config for name in _SHAPE):
        raise Unavailable("infinity-emb has no twin of the toxicity model, which is no encoder")
    programs, twins = install_infinity(bench.peers), bench.logs / "twins"
    shape = json.dumps({name: config[name] for name in _SHAPE})
    writer = [programs / "python", "-m", "benchmarks.workers.twin", shape, twins]
    with started(bench, "twin", writer) as child:
        if child.process.wait():
            raise child.failure("could not be written")

    port = free_port()
    command = [programs / "infinity_emb", "v2", "--host", HOST, "--port", port, "--device", "cpu"]
    # The twins' graphs are optimized already.
    command += ["--no-model-warmup", "--onnx-disable-optimize", "--log-level", "warning"]
    for name, set_up in SET_UPS.items():
        command += ["--served-model-name", name, "--model-id", twins / set_up.twin]
        command += ["--engine", set_up.engine, "--dtype", set_up.dtype]
        command += ["--batch-size", set_up.batch_size]
    with started(bench, "infinity", command) as child:
        yield when_ready(child, port, "/health")


def heats(bench: Bench, server: Server, batch: int, callers: int) -> dict[str, float]:
    """Each set-up's comments a second in one short turn, from the same first text."""
    rates = {}
    for name in SET_UPS:
        warm_up = post("/classify", {"input": bench.texts[-8:], "model": name})
        in_turn(server.port, [warm_up], 1, 60)
        turn = infinity_callers(bench, server, name, batch, callers).take_turn(
            bench.seconds * _HEAT_SHARE
        )
        rates[name] = round(turn.items_per_s, 2)
        print(f"heat: infinity-emb, {name}: {rates[name]:.1f}/s", file=sys.stderr)
    return rates


def infinity_callers(bench: Bench, server: Server, name: str, batch: int, callers: int) -> Callers:
    """Callers of the set-up of that name."""
    return Callers(server, "/classify", "input", bench.texts, batch, callers, model=name)
