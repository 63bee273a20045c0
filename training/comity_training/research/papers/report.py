"""An experiment's results as JSON and as Markdown tables. Neither holds a comment's text."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from comity_training import metrics
from comity_training.reports import markdown_table
from comity_training.research.papers.corpus import OTHER_PLATFORM
from comity_training.research.papers.plots import plot_scores, plot_tone_features
from comity_training.research.papers.running import Fold, Outcome
from comity_training.research.papers.task import labels_of

_BY_CLASS = {"precision": metrics.precision, "recall": metrics.recall, "f1": metrics.f1}
_MEASURES: dict[str, metrics.Measure] = {
    **_BY_CLASS,
    **{f"negative_{name}": metrics.of_negative_class(one) for name, one in _BY_CLASS.items()},
    **{f"macro_{name}": metrics.macro(one) for name, one in _BY_CLASS.items()},
    "nmcc": metrics.nmcc,
    "accuracy": metrics.accuracy,
}
_HEADLINE = {"incivility": "macro_f1", "toxicr": "f1"}


def write_report(outcomes: Sequence[Outcome], folder: Path) -> str:
    """Write results.json, results.md and the plots; return the table of scores."""
    folder.mkdir(parents=True, exist_ok=True)
    experiment = outcomes[0].condition.experiment
    headline = _HEADLINE[experiment.paper]
    results = [summarise(outcome) for outcome in outcomes]
    content = {"experiment": experiment.model_dump(), "results": results}
    (folder / "results.json").write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
    plot_scores(results, headline, folder / "scores.png")
    page = scores = _score_table(results, headline)
    if by_feature := [result for result in results if result["tone_features"]]:
        plot_tone_features(by_feature, folder / "tone-features.png")
        page += "\n\nShare of sentences misclassified, by tone feature:\n\n"
        page += _tone_feature_table(by_feature)
    (folder / "results.md").write_text(f"# {experiment.name}\n\n{page}\n", encoding="utf-8")
    return scores


def summarise(outcome: Outcome) -> dict[str, Any]:
    """Scores of all folds' test rows together, with intervals that draw whole groups."""
    condition, experiment = outcome.condition, outcome.condition.experiment
    samples = [sample for fold in outcome.folds for sample in fold.test]
    labels = labels_of(samples)
    decisions = np.concatenate([fold.margins for fold in outcome.folds]) > 0
    groups = [sample.group for sample in samples]
    scores = _scores(outcome.folds)
    errors = defaultdict(list)
    for sample, decision in zip(samples, decisions, strict=True):
        for feature in sample.tone_features:
            errors[feature].append(decision != sample.label)
    headline = _HEADLINE[experiment.paper]
    crossed = experiment.cross_platform
    result = {
        "set": f"{condition.set} to {OTHER_PLATFORM[condition.set]}" if crossed else condition.set,
        "method": condition.method,
        "protocol": condition.protocol,
        "rows": len(samples),
        "scores": scores,
        "intervals": {
            name: metrics.bootstrap(_MEASURES[name], labels, decisions, groups)[1:]
            for name in (headline, "nmcc")
        },
        "folds": [
            {
                headline: _MEASURES[headline](labels_of(fold.test), np.array(fold.margins) > 0),
                "nmcc": fold.nmcc,
                "settings": fold.choice.settings,
            }
            for fold in outcome.folds
        ],
        "tone_features": {
            feature: {"rows": len(wrong), "misclassified": float(np.mean(wrong))}
            for feature, wrong in sorted(errors.items())
        },
    }
    if outcome.source:
        earlier = outcome.source.folds
        before = _scores(earlier if crossed else earlier[: len(outcome.folds)])
        result["change"] = {name: scores[name] - before[name] for name in scores}
    return result


def _scores(folds: Sequence[Fold]) -> dict[str, float]:
    labels = np.concatenate([labels_of(fold.test) for fold in folds])
    decisions = np.concatenate([fold.margins for fold in folds]) > 0
    return {name: measure(labels, decisions) for name, measure in _MEASURES.items()}


def _score_table(results: Sequence[dict[str, Any]], headline: str) -> str:
    plain = [name for name in ("precision", "recall", "f1", "negative_f1") if name != headline]
    header = ["set", "method", "protocol", "rows", headline, "nmcc", *plain]
    rows = []
    for result in results:
        scores, intervals = result["scores"], result["intervals"]
        row = [result[key] for key in header[:4]]
        row += [metrics.Estimate(scores[name], *intervals[name]) for name in (headline, "nmcc")]
        row += [f"{scores[name]:.3f}" for name in plain]
        rows.append(row + ([f"{result['change'][headline]:+.3f}"] if "change" in result else []))
    return markdown_table(
        header + ([f"change in {headline}"] if "change" in results[0] else []), rows
    )


def _tone_feature_table(results: Sequence[dict[str, Any]]) -> str:
    features = sorted({feature for result in results for feature in result["tone_features"]})
    rows = []
    for result in results:
        found = result["tone_features"]
        shares = [f"{found[f]['misclassified']:.0%}" if f in found else "" for f in features]
        rows.append([result["set"], result["method"], result["protocol"], *shares])
    return markdown_table(["set", "method", "protocol", *features], rows)
