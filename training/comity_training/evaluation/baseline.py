"""The baseline: TF-IDF of whole comments and logistic regression, fitted to each set alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

from comity.api.detectors import DETECTORS
from comity.text import prepare
from comity_training.data.table import Label, select
from comity_training.encoder import thresholds
from comity_training.encoder.calibration import ORDINARY, QUESTIONS, Question

_QUESTIONS = {
    "flagged": QUESTIONS["uncivil"],
    "toxicity": Question("toxicr", ("toxicr",)),
    "incivility": Question("ehsani"),
    "civility_given_tone": Question("civility"),
    "tone": Question("tone", ("kernel_tone",)),
    "discrimination": Question("sgid", ("sgid",)),
    "usefulness": Question("useful"),
}
_MACRO = ("civility_given_tone", "tone", "usefulness")


class Baseline:
    """Answers as `Analyzer` does. It learns from the same rows, and gets its thresholds alike."""

    detectors = tuple(_QUESTIONS)

    def __init__(self, table: Sequence[Label]) -> None:
        self._train = [row for row in table if row.part == "train"]
        self._validation = [row for row in table if row.part == "validation"]
        self._models: dict[str, tuple[Any, dict[str, float]]] = {}

    def analyze(self, texts: Sequence[str], detectors: Sequence[str], sensitivity: str) -> Any:
        """Incivility and toxicity together stand for `flagged`."""
        name = detectors[0] if len(detectors) == 1 else "flagged"
        if name not in self._models:
            self._models[name] = self._fit(name)
        model, cuts = self._models[name]
        results: list[dict[str, Any]] = []
        for score in model.predict_proba(texts)[:, 1]:
            positive = score >= cuts[sensitivity]
            if name == "flagged":
                results.append({name: positive})
            else:
                label = DETECTORS[name].positive if positive else DETECTORS[name].negative
                results.append({name: {"label": label, "score": score}})
        return {"results": results}

    def _fit(self, name: str) -> tuple[Any, dict[str, float]]:
        def labelled(table: Sequence[Label]) -> tuple[list[str], Any]:
            scheme, sources, least = _QUESTIONS[name]
            rows = select(table, scheme, *sources)
            return [row.text for row in rows], np.array([row.label >= least for row in rows], float)

        shared: dict[str, Any] = {"preprocessor": _prose, "sublinear_tf": True, "min_df": 2}
        words = TfidfVectorizer(ngram_range=(1, 2), **shared)
        characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), **shared)
        regression = LogisticRegression(C=3, class_weight="balanced", max_iter=300)
        model = make_pipeline(make_union(words, characters), regression).fit(*labelled(self._train))

        texts, labels = labelled(self._validation)
        sensitive = thresholds.best_f1(model.decision_function(texts), labels, name in _MACRO)
        ordinary = model.predict_proba([r.text for r in select(self._validation, None, ORDINARY)])
        head = "uncivil" if name == "flagged" else DETECTORS[name].head
        return model, thresholds.by_sensitivity(head, sensitive, ordinary[:, 1])


def _prose(text: str) -> str:
    return " ".join(prepare(text).sentence_texts()).lower()
