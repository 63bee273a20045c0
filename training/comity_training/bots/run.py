"""Building a bot model from a recipe: search, fit, export, and measure the export."""

from pathlib import Path
from typing import Any

import numpy as np

from comity.artifacts import CARD
from comity.errors import BadInput
from comity_training.bots.accounts import LabelledAccounts
from comity_training.bots.classifiers import Candidate, fit
from comity_training.bots.export import export
from comity_training.bots.measures import assess, name_heuristic
from comity_training.bots.recipe import BotRecipe
from comity_training.bots.selection import Selection, Trial
from comity_training.bots.sources import Data
from comity_training.checkpoints import Checkpoints
from comity_training.folders import replacing
from comity_training.reports import render

_FEWEST_TO_TRAIN = 8


def search(recipe: BotRecipe, data: Data, checkpoints: Checkpoints) -> list[Trial]:
    """The recipe's candidates, best first. The test accounts have no say in it."""
    _require_both_classes(data.train, "training", _FEWEST_TO_TRAIN)
    _require_both_classes(data.test, "test", 1)
    return Selection(data.train, recipe.folds, recipe.seed, checkpoints).search(recipe.candidates())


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


def _require_both_classes(accounts: LabelledAccounts, part: str, fewest: int) -> None:
    humans, bots = np.bincount(accounts.labels, minlength=2)
    if min(humans, bots) < fewest:
        raise BadInput(
            f"the {part} accounts hold {bots} bots and {humans} humans, and need at least "
            f"{fewest} of each; label more, or add the public ones with --data"
        )
