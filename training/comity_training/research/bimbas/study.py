"""A recipe's model, with the paper's feature elimination before it and a full report after."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from comity.bots.model import BotModel
from comity_training.bots.accounts import LabelledAccounts
from comity_training.bots.classifiers import Candidate
from comity_training.bots.recipe import BotRecipe
from comity_training.bots.release import release
from comity_training.bots.selection import Selection
from comity_training.bots.sources import Data
from comity_training.checkpoints import Checkpoints
from comity_training.reports import render
from comity_training.research.bimbas.features import contrast, eliminate, permutation_importance
from comity_training.research.bimbas.plots import plot_report


def run_study(recipe: BotRecipe, data: Data, output: Path, work: Path) -> dict[str, Any]:
    """Write the model under `output`, and checkpoints and the report in `work`."""
    checkpoints = Checkpoints(work / "checkpoints")
    selection = Selection(data.train, recipe.folds, recipe.seed, checkpoints)
    trials = selection.search(recipe.candidates())
    chosen, curve = trials[0].candidate, None
    if recipe.eliminate_down_to is not None:
        # The winner was partly lucky on the search's splits, so its subsets are judged on new ones.
        fresh = Selection(data.train, recipe.folds, recipe.seed ^ 1, checkpoints)
        chosen, curve = eliminate(fresh, chosen, recipe.eliminate_down_to)
    report = release(recipe, chosen, data, output) | {
        "folds": recipe.folds,
        "search": [asdict(trial.candidate) | trial.measures for trial in trials],
        "search_baseline": selection.baseline(),
        "elimination": curve,
        "eliminated": [f for f in trials[0].candidate.features if f not in chosen.features],
    }
    served = BotModel(output / recipe.model)
    report["importance"] = _importance(served, chosen, data.test, recipe.shuffles)
    (work / "report.json").write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    page = render("research/bimbas/report.md.jinja", **report)
    (work / "report.md").write_text(page, encoding="utf-8")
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
