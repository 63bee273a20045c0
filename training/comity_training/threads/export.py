"""Writing a trained conversation model as a folder that `--models` loads."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from comity.artifacts import CARD, Manifest, find_model, write_manifest
from comity.errors import BadArtifact
from comity.threads.model import ENCODER, KIND, NAME, VOCABULARY, WEIGHTS, ConversationModel
from comity_training.folders import replacing
from comity_training.reports import render
from comity_training.threads.conversation import THRESHOLD, Corpus, Trained

_TOLERANCE = 1e-3
_CHECKED_THREADS = 20


def export_conversation(
    corpus: Corpus,
    trained: Trained,
    output: Path,
    *,
    text_models: Path | None,
    sources: Sequence[str],
    table: str,
) -> Manifest:
    """Write `output`/conversation. An earlier model there is replaced only by one that works."""
    with replacing(output / NAME) as folder:
        state = trained.network.state_dict()
        weights: dict[str, Any] = {name: value.cpu().numpy() for name, value in state.items()}
        np.savez(folder / WEIGHTS, **weights)
        if corpus.encoding == "words":
            (folder / VOCABULARY).write_text("\n".join(corpus.vocabulary) + "\n", "utf-8")
        else:
            shutil.copytree(find_model(ENCODER, text_models), folder / ENCODER)
        manifest = write_manifest(
            folder,
            name=NAME,
            kind=KIND,
            files=[file.name for file in folder.iterdir() if file.is_file()],
            thresholds=dict.fromkeys(corpus.labels, THRESHOLD),
            config=trained.design.model_dump(),
            provenance={"files": list(sources), "threads": len(corpus.part(held_out=False))},
        )
        facts = {"manifest": manifest, "design": trained.design, "table": table}
        card = render("threads/templates/conversation.md.jinja", **facts)
        (folder / CARD).write_text(card, "utf-8")
        _check_agreement(ConversationModel(folder), corpus, trained)
    return manifest


def _check_agreement(exported: ConversationModel, corpus: Corpus, trained: Trained) -> None:
    threads = corpus.threads[:_CHECKED_THREADS]
    layers = corpus.layers(range(len(threads)), trained.design.role_blind)
    for thread, expected in zip(threads, trained.network.probabilities(layers), strict=True):
        readings = []
        if corpus.encoding == "vectors":
            readings = exported.own_encoder.read([turn.text for turn in thread.turns], vector=True)
        found = [score.value for score in exported.score(thread.turns, readings).values()]
        if (gap := float(np.abs(expected - found).max())) > _TOLERANCE:
            raise BadArtifact(f"the export differs from the trained model by {gap:.4f}")
