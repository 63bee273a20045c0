"""`comity gpu-check`."""

from typing import Annotated

from typer import Option

from comity.cli import options

_BERT_BASE = "google-bert/bert-base-uncased"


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
    from comity.loadtest import samples
    from comity.model_store import models_folder
    from comity.offline.gpu.check import check_bert, check_gpu

    texts = samples.comments(comments)
    check_gpu(models_folder(models), texts, seconds)
    if bert:
        name = "BERT-base" if bert_model == _BERT_BASE else bert_model
        check_bert(name, bert_model, texts, seconds)
