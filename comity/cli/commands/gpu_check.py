"""`comity gpu-check`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from comity.cli import options
from comity.errors import InferenceFailed

if TYPE_CHECKING:
    from comity.inference.model import Device, TextModel
    from comity.offline.gpu.speed import Speed

_BERT_BASE = "google-bert/bert-base-uncased"
_AGREEMENT_ROW = "{:<32}{:>16}{:>10}{:>16}  {}"
_SPEED_ROW = "{:<32}{:>16}{:>10}{:>16}{:>10}{:>10}"


def gpu_check(
    models: options.Models = None,
    comments: Annotated[
        int, Option(min=1, max=20_000, help="How many made-up comments to score.")
    ] = 1000,
    seconds: Annotated[
        float, Option(min=0, max=3600, help="How long each measurement of speed lasts.")
    ] = 10,
    bert: Annotated[bool, Option(help="Also time BERT-base in float16.")] = True,
    bert_model: Annotated[
        str, Option(metavar="NAME", help="Its Hugging Face name, which is downloaded, or a folder.")
    ] = _BERT_BASE,
) -> None:
    """Check that the GPU gives the CPU's scores, and measure its speed beside BERT-base."""
    import onnxruntime

    from comity.inference.cuda import find_card
    from comity.loadtest import samples
    from comity.model_store import models_folder
    from comity.offline.gpu.speed import measure, measure_bert

    folder, texts = models_folder(models), samples.comments(comments)
    if card := find_card():
        print(
            f"{card.name}, compute capability {card.capability}, "
            f"driver for CUDA {'.'.join(map(str, card.cuda_version))}, "
            f"ONNX Runtime {onnxruntime.__version__}\n"
        )
    on_gpu, on_cpu = _load(folder, "cuda"), _load(folder, "cpu")
    _check_agreement(on_cpu, on_gpu, texts)

    print()
    print(_SPEED_ROW.format("Speed", "comments a call", "calls", "comments/s", "p50 ms", "p99 ms"))
    for model in on_gpu:
        _print_speeds(model.info["version"], measure(model.read, texts, seconds))
    if bert:
        name = "BERT-base" if bert_model == _BERT_BASE else bert_model
        try:
            _print_speeds(f"{name} in float16", measure_bert(bert_model, texts, seconds))
        except InferenceFailed as error:
            print(f"warning: {name} was not measured: {error.message}", file=sys.stderr)


def _load(folder: Path | None, device: "Device") -> list["TextModel"]:
    """The multilingual model has one graph for all its heads, so those of toxicity stand for it."""
    from comity.inference.loading import TEXT_MODELS, load_multilingual, load_text_model
    from comity.inference.model import EngineOptions

    options = EngineOptions(device, early_exit=False, first_stage=False)
    models: list[TextModel] = [load_text_model(name, folder, options) for name in TEXT_MODELS]
    multilingual = load_multilingual(folder, options)
    return [*models, multilingual["toxicity"]] if multilingual else models


def _check_agreement(
    on_cpu: Sequence["TextModel"], on_gpu: Sequence["TextModel"], texts: Sequence[str]
) -> None:
    from comity.offline.gpu.agreement import compare

    heading = ("Agreement with the CPU", "mean difference", "largest", "changed labels", "")
    print(_AGREEMENT_ROW.format(*heading).rstrip())
    differing = []
    for reference, model in zip(on_cpu, on_gpu, strict=True):
        for result in compare(reference, model, texts):
            name = f"{model.info['version'].rpartition('-')[0]}: {result.head}"
            figures = (
                f"{result.mean_difference:.4f}",
                f"{result.largest_difference:.4f}",
                f"{result.changed_share:.1%}",
            )
            print(_AGREEMENT_ROW.format(name, *figures, "ok" if result.holds else "DIFFERS"))
            if not result.holds:
                differing.append(result.head)
    if differing:
        raise InferenceFailed(
            f"the GPU's scores differ from the CPU's for {', '.join(differing)}; "
            "serve with --device cpu"
        )


def _print_speeds(name: str, speeds: Sequence["Speed"]) -> None:
    for size, calls, rate, p50_ms, p99_ms in speeds:
        figures = (size, f"{calls:,}", f"{rate:,.0f}", f"{p50_ms:.1f}", f"{p99_ms:.1f}")
        print(_SPEED_ROW.format(name, *figures), flush=True)


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(gpu_check)
