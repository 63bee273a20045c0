"""From a Hugging Face name or a folder to a model folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from comity.api.detectors import DETECTORS, TONE_STEP
from comity.artifacts import CARD, Manifest, write_manifest
from comity.errors import BadInput
from comity.heads import MAIN_HEAD
from comity.inference.encoder import TOKENIZER
from comity.inference.imported import ImportedModel
from comity.inference.model import EngineOptions
from comity.text import PREPARATION_VERSION, prepare
from comity_training.data.rows import Row
from comity_training.data.split import split_sets
from comity_training.data.written import load_written
from comity_training.encoder.thresholds import best_f1, platt
from comity_training.folders import replacing
from comity_training.importing.agreement import check_agreement
from comity_training.importing.graph import write_graph
from comity_training.importing.heads import HeadLogits, choose_heads
from comity_training.importing.source import ARCHITECTURES, load_config, load_source
from comity_training.reports import render

_AGREEMENT_TEXTS = 24
_THRESHOLD = 0.5
_TONE_STEP_SHARE = 0.25
"""Of the tone threshold. The step must let through whatever might be uncivil."""
_TEXTS_AT_ONCE = 64


def import_model(
    name: str,
    detector: str,
    output: Path,
    *,
    labels: Sequence[str] = (),
    maps: Sequence[str] = (),
    own: Sequence[Row] | None = None,
) -> Manifest:
    """Export, check and write `output/<detector>`. With `own`, calibrate the detector's score."""
    config = load_config(name)
    heads = choose_heads(config, detector, labels, maps)
    rows = [] if own is None else _calibration_rows(own)
    with replacing(output / detector) as folder:
        source = load_source(name)
        network = HeadLogits(source.model, heads)
        source.tokenizer.backend_tokenizer.save(str(folder / TOKENIZER), pretty=False)
        description: dict[str, Any] = {
            "name": detector,
            "kind": "imported",
            "files": [TOKENIZER, *write_graph(network, folder)],
            "thresholds": dict.fromkeys(heads, _THRESHOLD),
            "config": {
                "preparation_version": PREPARATION_VERSION,
                "max_tokens": source.max_tokens,
                "padding_id": config.pad_token_id or 0,
                "columns": {head: column for column, head in enumerate(heads)},
                "calibration": {},
            },
        }
        options = EngineOptions("cpu", torch.get_num_threads())
        served = ImportedModel(folder, write_manifest(folder, **description), options)
        written = load_written()
        texts = [row.text for row in written[:: len(written) // _AGREEMENT_TEXTS]]
        provenance = {
            "source": Path(name).resolve().name if Path(name).is_dir() else name,
            "architecture": ARCHITECTURES[config.model_type],
            "labels": {head: [config.id2label[n] for n in yes] for head, yes in heads.items()},
            "agreement": check_agreement(source, network, served, texts),
            "calibration_rows": len(rows),
        }
        head, thresholds = MAIN_HEAD[detector], description["thresholds"]
        if rows:
            description["config"]["calibration"][head], thresholds[head] = _calibrate(served, rows)
        if detector == "tone":
            thresholds[TONE_STEP] = round(_TONE_STEP_SHARE * thresholds[head], 4)
        manifest = write_manifest(folder, **description, provenance=provenance)
        facts = {"manifest": manifest, "detectors": {d.head: n for n, d in DETECTORS.items()}}
        card = render("importing/templates/card.md.jinja", **facts, **provenance)
        (folder / CARD).write_text(card, encoding="utf-8")
    return manifest


def _calibration_rows(own: Sequence[Row]) -> list[Row]:
    """Those outside fold 0 that have prose."""
    split = split_sets({"own": own})
    rows = [r for r in (*split.train["own"], *split.validation["own"]) if prepare(r.text).bounds]
    if len({row.label for row in rows}) < 2:
        raise BadInput(
            f"after a fifth is held out, {len(rows)} of your rows are left for calibration, and "
            "they do not include both labels; give more rows with prose in them"
        )
    return rows


def _calibrate(served: ImportedModel, rows: Sequence[Row]) -> tuple[list[float], float]:
    """The slope and shift of the detector's own head, which is the first, and its threshold."""
    found, labelled = [], []
    for start in tqdm(range(0, len(rows), _TEXTS_AT_ONCE), "calibrating", disable=None):
        some = rows[start : start + _TEXTS_AT_ONCE]
        jobs = [served.preprocess(row.text) for row in some]
        outputs = iter(served.forward([piece for job in jobs for piece in job.pieces]))
        for row, job in zip(some, jobs, strict=True):
            if job.pieces:
                found.append(max(next(outputs)[0] for _ in job.pieces))
                labelled.append(row.label)
    logits, labels = np.array(found, float), np.array(labelled, float)
    if not logits[labels == 1].mean() > logits[labels == 0].mean():
        raise BadInput(
            "the model scores your negative rows at least as high as your positive ones; "
            "check --label, and --positive for your file"
        )
    slope, shift, _ = platt(logits, labels)
    threshold = best_f1(slope * logits + shift, labels, served.info["name"] == "tone")
    return [round(slope, 4), round(shift, 4)], threshold
