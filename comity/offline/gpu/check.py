"""Whether the GPU gives the CPU's scores, and how fast. Each figure is printed once it is known."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from comity.api.detectors import DETECTORS
from comity.errors import InferenceFailed
from comity.inference.cuda import find_card
from comity.inference.loading import TEXT_MODELS, load_multilingual, load_text_model
from comity.inference.model import Device, EngineOptions, TextModel
from comity.offline.gpu.speed import Speed, measure, measure_bert

# The CPU multiplies in 8 bits and the GPU in 16, so they never quite agree.
_MAX_MEAN_DIFFERENCE = 0.02
_MAX_CHANGED_SHARE = 0.01
_CLEAR_DIFFERENCE = 0.1
"""A label counts as changed only if its score moved by more than this."""
_AGREEMENT_ROW = "{:<32}{:>16}{:>10}{:>16}"
_SPEED_ROW = "{:<32}{:>16}{:>10}{:>16}{:>10}{:>10}"


def check_gpu(folder: Path | None, texts: Sequence[str], seconds: float) -> None:
    """`InferenceFailed` names the heads whose scores differ."""
    if card := find_card():
        print(
            f"{card.name}, compute capability {card.capability}, "
            f"driver for CUDA {'.'.join(map(str, card.cuda_version))}, "
            f"ONNX Runtime {onnxruntime.__version__}\n"
        )
    on_gpu, on_cpu = _load(folder, "cuda"), _load(folder, "cpu")
    headings = ("Agreement with the CPU", "mean difference", "largest", "changed labels")
    print(_AGREEMENT_ROW.format(*headings))
    pairs = zip(on_cpu, on_gpu, strict=True)
    if differing := ", ".join(head for pair in pairs for head in _compare(*pair, texts)):
        problem = f"the GPU's scores differ from the CPU's for {differing}"
        raise InferenceFailed(f"{problem}; serve with --device cpu")
    print()
    print(_SPEED_ROW.format("Speed", "comments a call", "calls", "comments/s", "p50 ms", "p99 ms"))
    for model in on_gpu:
        _print_speeds(model.info["version"], measure(model.read, texts, seconds))


def check_bert(name: str, model: str, texts: Sequence[str], seconds: float) -> None:
    """Add the baseline's rows to the table of speeds, or warn that it could not run."""
    try:
        _print_speeds(f"{name} in float16", measure_bert(model, texts, seconds))
    except InferenceFailed as error:
        print(f"warning: {name} was not measured: {error.message}", file=sys.stderr)


def _load(folder: Path | None, device: Device) -> list[TextModel]:
    """The multilingual model has one graph for all its heads, so those of toxicity stand for it."""
    options = EngineOptions(device, early_exit=False, first_stage=False)
    models: list[TextModel] = [load_text_model(name, folder, options) for name in TEXT_MODELS]
    multilingual = load_multilingual(folder, options)
    return [*models, multilingual["toxicity"]] if multilingual else models


def _compare(on_cpu: TextModel, on_gpu: TextModel, texts: Sequence[str]) -> Iterator[str]:
    """Print a row for each head that a detector answers from, and give those that differ."""
    served = {one.head for one in DETECTORS.values() if one.model == on_cpu.info["name"]}
    readings = on_cpu.read(texts), on_gpu.read(texts)
    for head, threshold in on_cpu.info["thresholds"].items():
        if head not in served:
            continue
        expected, found = (np.array([one["scores"][head] for one in own]) for own in readings)
        moved = np.abs(expected - found)
        changed = ((expected >= threshold) != (found >= threshold)) & (moved > _CLEAR_DIFFERENCE)
        # This is false too where a score is not a number.
        agrees = moved.mean() <= _MAX_MEAN_DIFFERENCE and changed.mean() <= _MAX_CHANGED_SHARE
        name = f"{on_gpu.info['version'].rpartition('-')[0]}: {head}"
        figures = (f"{moved.mean():.4f}", f"{moved.max():.4f}", f"{changed.mean():.1%}")
        print(_AGREEMENT_ROW.format(name, *figures), "ok" if agrees else "DIFFERS", sep="  ")
        if not agrees:
            yield head


def _print_speeds(name: str, speeds: Sequence[Speed]) -> None:
    for size, calls, rate, p50_ms, p99_ms in speeds:
        figures = (size, f"{calls:,}", f"{rate:,.0f}", f"{p50_ms:.1f}", f"{p99_ms:.1f}")
        print(_SPEED_ROW.format(name, *figures), flush=True)
