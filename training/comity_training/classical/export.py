"""From labelled rows to a classical model's folder, checked against its source."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from comity.artifacts import CARD, Manifest, write_manifest
from comity.errors import BadInput, ComityError
from comity.heads import MAIN_HEAD
from comity.inference.classical import TERMS, WEIGHTS, ClassicalModel
from comity.inference.model import EngineOptions
from comity.text import PREPARATION_VERSION
from comity_training.classical.arrays import to_arrays
from comity_training.classical.fit import Fitted, Prepared, fit, prepared
from comity_training.classical.recipe import ClassicalRecipe
from comity_training.data.credits import credit_table
from comity_training.data.rows import Row
from comity_training.data.split import split_sets
from comity_training.folders import replacing
from comity_training.reports import render

TOLERANCE = 0.001


def train_and_export(
    recipe: ClassicalRecipe, sets: Mapping[str, Sequence[Row]], output: Path
) -> Manifest:
    """Write `output/<detector>`. The set "own", if there is one, alone decides the threshold.

    Sets that the recipe does not name are there so that their fold 0 is kept out too.
    """
    names = [name for name in (*recipe.sets, "own") if name in sets]
    if not names:
        raise BadInput("the recipe names no public set; add some to `sets`, or give --own")
    split = split_sets(sets)
    judges = ["own"] if "own" in sets else names
    with replacing(output / recipe.detector) as folder:
        train = prepared([row for name in names for row in split.train[name]], "training")
        validation = prepared([r for name in judges for r in split.validation[name]], "validation")
        fitted = fit(recipe, train, validation)
        provenance = {
            "recipe": recipe.model_dump(exclude={"grids"}),
            "parameters": fitted.parameters,
            "sets": names,
            "training_texts": len(train.rows),
        }
        manifest = _write(fitted, folder, provenance)
        difference = _largest_difference(fitted, folder, manifest, validation)
        if not difference <= TOLERANCE:
            raise ComityError(
                f"the export of {recipe.model} with {fitted.parameters} differs from its source "
                f"by {difference:.3f}, so nothing was written; not every parameter can be exported"
            )
        card = render(
            "classical/templates/card.md.jinja",
            **provenance,
            manifest=manifest,
            threshold=manifest.thresholds[MAIN_HEAD[manifest.name]],
            validation_texts=len(validation.rows),
            difference=difference,
            credits=credit_table(names),
        )
        (folder / CARD).write_text(card, encoding="utf-8")
    return manifest


def _write(fitted: Fitted, folder: Path, provenance: Mapping[str, Any]) -> Manifest:
    recipe = fitted.recipe
    scorer, arrays = to_arrays(recipe.model, fitted.estimator)
    terms = fitted.vectorizer.get_feature_names_out().tolist()
    (folder / TERMS).write_text(json.dumps(terms), encoding="utf-8")
    np.savez_compressed(folder / WEIGHTS, idf=fitted.vectorizer.idf_, **arrays)
    return write_manifest(
        folder,
        name=recipe.detector,
        kind="classical",
        files=(TERMS, WEIGHTS),
        thresholds=fitted.thresholds,
        config={
            "preparation_version": PREPARATION_VERSION,
            "scorer": scorer,
            "ngrams": recipe.ngrams,
            "calibration": list(fitted.calibration),
        },
        provenance=provenance,
    )


def _largest_difference(fitted: Fitted, folder: Path, manifest: Manifest, texts: Prepared) -> float:
    model = ClassicalModel(folder, manifest, EngineOptions())
    readings = model.read([row.text for row in texts.rows])
    served = [reading["scores"][MAIN_HEAD[manifest.name]] for reading in readings]
    return float(np.abs(served - expit(fitted.logits(texts.sentences))).max())
