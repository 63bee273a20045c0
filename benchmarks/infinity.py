"""infinity-emb as a contender: one server with several set-ups, of which the fastest counts."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tokenizers import Tokenizer

from benchmarks import machine
from benchmarks.bench import HOST, Bench
from benchmarks.contenders import Callers
from benchmarks.peers import install_infinity
from benchmarks.processes import Server, free_port, started, when_ready
from comity.artifacts import find_model, verify_model
from comity.errors import Unavailable

_SHAPE = ("hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size")
_MAX_TOKENS = 510


class SetUp(NamedTuple):
    engine: str
    dtype: str
    batch_size: int
    quantized: bool = False


_SET_UPS = {
    "PyTorch, float32": SetUp("torch", "float32", 4),
    "ONNX Runtime, float32": SetUp("optimum", "auto", 8),
    "ONNX Runtime, int8": SetUp("optimum", "auto", 8, quantized=True),
}
if machine.has_bfloat16():
    _SET_UPS["PyTorch, bfloat16"] = SetUp("torch", "bfloat16", 8)


@dataclass(frozen=True)
class Infinity:
    """A running infinity-emb, and the texts as it can take them."""

    server: Server
    texts: list[str]

    def callers(self, set_up: str, batch: int, callers: int) -> Callers:
        """Callers of the set-up of that name."""
        return Callers(
            self.server, "/classify", "input", self.texts, batch, callers, "data", model=set_up
        )

    def trials(self, seconds: float, batch: int, callers: int) -> dict[str, float]:
        """Each set-up's comments a second in one short turn, from the same first text."""
        rates = {}
        for name in _SET_UPS:
            self.callers(name, 4, 1).take_turn(seconds / 10)
            rates[name] = round(
                self.callers(name, batch, callers).take_turn(seconds).items_per_s, 2
            )
            print(f"trial: infinity-emb, {name}: {rates[name]:.1f}/s", file=sys.stderr)
        return rates


@contextmanager
def infinity_service(bench: Bench) -> Iterator[Infinity]:
    """Every set-up under its name, serving an untrained model of the toxicity model's shape."""
    programs = install_infinity(bench.peers)
    twin = _twin(bench, programs / "python")
    port = free_port()
    command = [programs / "infinity_emb", "v2", "--host", HOST, "--port", port, "--device", "cpu"]
    # The twin's graphs are optimized already.
    command += ["--no-model-warmup", "--onnx-disable-optimize", "--log-level", "warning"]
    for name, set_up in _SET_UPS.items():
        command += ["--served-model-name", name, "--model-id", "."]
        command += ["--engine", set_up.engine, "--dtype", set_up.dtype]
        command += ["--batch-size", set_up.batch_size]
        command += [f"--{'no-' if set_up.quantized else ''}onnx-do-not-prefer-quantized"]
    # Its ONNX engine finds a local graph only in the working directory.
    with started(bench, "infinity", command, cwd=twin) as child:
        texts = _cut(bench.texts, twin / "tokenizer.json")
        yield Infinity(when_ready(child, port, "/health"), texts)


def _twin(bench: Bench, python: Path) -> Path:
    """The folder of an untrained model with the toxicity model's shape, written once."""
    config = verify_model(find_model("toxicity", bench.models)).config
    if not all(name in config for name in _SHAPE):
        raise Unavailable("infinity-emb has no twin of the toxicity model, which is no encoder")
    shape = {name: config[name] for name in _SHAPE}
    twin = bench.peers / f"twin-{'-'.join(map(str, shape.values()))}"
    if not twin.is_dir():
        with TemporaryDirectory(dir=bench.peers) as work:
            written = Path(work, "twin")
            writer = [python, "-m", "benchmarks.workers.twin", json.dumps(shape), written]
            with started(bench, "twin", writer) as child:
                if child.process.wait():
                    raise child.failure("could not be written")
            written.rename(twin)
    return twin


def _cut(texts: Sequence[str], tokenizer_file: Path) -> list[str]:
    """Its ONNX engine truncates nothing, so a text must fit the model's 512 positions."""
    tokenizer = Tokenizer.from_file(str(tokenizer_file))

    def cut(text: str) -> str:
        if len(text) <= _MAX_TOKENS:
            return text
        offsets = tokenizer.encode(text, add_special_tokens=False).offsets
        return text[: offsets[_MAX_TOKENS][0]] if len(offsets) > _MAX_TOKENS else text

    return list(map(cut, texts))
