"""Fitting the chosen candidate, exporting it, and measuring the export for its card."""

from pathlib import Path
from typing import Any

from comity.artifacts import CARD
from comity_training.bots.classifiers import Candidate, fit
from comity_training.bots.export import export
from comity_training.bots.measures import assess, name_heuristic
from comity_training.bots.recipe import BotRecipe
from comity_training.bots.sources import Data
from comity_training.folders import replacing
from comity_training.reports import render


def release(recipe: BotRecipe, chosen: Candidate, data: Data, output: Path) -> dict[str, Any]:
    """Write the model and its card under `output`, and return the facts on the card."""
    provenance = {
        "recipe": recipe.name,
        "classifier": chosen.classifier,
        "parameters": dict(chosen.parameters),
        "seed": recipe.seed,
        "public_accounts": data.public,
        "own_accounts": data.own,
        "training_accounts": len(data.train),
        "training_digest": data.train.digest(),
    }

    with replacing(output / recipe.model) as staged:
        everyone = (data.train + data.test).table
        served = export(fit(chosen, data.train), staged, everyone, provenance)
        report = {
            **provenance,
            "model": recipe.model,
            "version": served.version,
            "reads_login": recipe.reads_login,
            "features": chosen.features,
            "test_accounts": len(data.test),
            "test": assess(served.score(data.test.table), data.test),
            "test_baseline": assess(name_heuristic(data.test), data.test),
        }
        (staged / CARD).write_text(
            render("bots/templates/card.md.jinja", **report), encoding="utf-8"
        )
    return report
