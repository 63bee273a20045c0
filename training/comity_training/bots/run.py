"""One run of a recipe: search, eliminate, fit, export, and measure the exported model."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from comity.artifacts import CARD
from comity.bots.model import BotModel
from comity.errors import BadInput
from comity_training.bots.accounts import LabelledAccounts
from comity_training.bots.checkpoints import Checkpoints
from comity_training.bots.classifiers import Candidate, fit
from comity_training.bots.export import export
from comity_training.bots.measures import assess, contrast, name_heuristic, permutation_importance
from comity_training.bots.plots import plot_report
from comity_training.bots.recipe import BotRecipe
from comity_training.bots.selection import Selection
from comity_training.bots.sources import Data
from comity_training.bots.writing import render
from comity_training.folders import replacing

_FEWEST_TO_TRAIN = 8


def run_recipe(recipe: BotRecipe, data: Data, output: Path, work: Path) -> dict[str, Any]:
    """Write the model under `output`, and checkpoints and the report in `work`.

    The test accounts are used only after every choice has been made.
    """
    _require_both_classes(data.train, "training", _FEWEST_TO_TRAIN)
    _require_both_classes(data.test, "test", 1)
    checkpoints = Checkpoints(work / "checkpoints")
    selection = Selection(data.train, recipe.folds, recipe.seed, checkpoints)
    trials = selection.search(recipe.candidates())
    chosen, curve = trials[0].candidate, None
    if recipe.eliminate_down_to is not None:
        # New splits: the winner was partly lucky on the search's, which no subset could match.
        fresh = Selection(data.train, recipe.folds, recipe.seed ^ 1, checkpoints)
        chosen, curve = fresh.eliminate(chosen, recipe.eliminate_down_to)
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
            "folds": recipe.folds,
            "search": [asdict(trial.candidate) | trial.measures for trial in trials],
            "search_baseline": selection.baseline(),
            "elimination": curve,
            "eliminated": [f for f in trials[0].candidate.features if f not in chosen.features],
            "test_accounts": len(data.test),
            "test": assess(served.score(data.test.table), data.test),
            "test_baseline": assess(name_heuristic(data.test), data.test),
            "importance": _importance(served, chosen, data.test, recipe.shuffles),
        }
        (staged / CARD).write_text(render("card", report), encoding="utf-8")
    (work / "report.json").write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    (work / "report.md").write_text(render("report", report), encoding="utf-8")
    plot_report(report, work / "report.png")
    return report


def _importance(
    served: BotModel, chosen: Candidate, test: LabelledAccounts, shuffles: int
) -> list[dict[str, Any]]:
    falls = permutation_importance(served.score, test, chosen.features, shuffles, chosen.seed)
    return [
        {"feature": feature, "fall": fall.mean(), "fall_std": fall.std(), **contrast(test, feature)}
        for feature, fall in sorted(falls.items(), key=lambda item: -item[1].mean())
    ]


def _require_both_classes(accounts: LabelledAccounts, part: str, fewest: int) -> None:
    humans, bots = np.bincount(accounts.labels, minlength=2)
    if min(humans, bots) < fewest:
        raise BadInput(
            f"the {part} accounts hold {bots} bots and {humans} humans, and need at least "
            f"{fewest} of each; label more, or add the public ones with --data"
        )
