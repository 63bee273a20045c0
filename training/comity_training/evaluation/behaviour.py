"""The behaviour suite's results: overall, by kind of case, and by protected group."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from comity.api.detectors import DETECTORS
from comity.detectors.analyzer import Analyzer
from comity_training.data.behaviour import load_behaviour
from comity_training.evaluation.figures import Figure, share_figure

_PLAIN_ABUSE = ("insult", "threat", "severe")
_PERSPECTIVE_THRESHOLD = 0.8
_VERDICT_LABELS = frozenset(("toxic", "not_toxic", "uncivil", "civil"))


def evaluate_behaviour(analyzer: Analyzer, categories: Sequence[str]) -> Iterator[Figure]:
    """Figures at the default sensitivity, with those of `categories` that the model has.

    A case is right when it is toxic or not, and uncivil or not, as it expects.
    """
    cases, detectors = load_behaviour(), ["tone", "incivility", "toxicity", *categories]
    results: Sequence[Any] = analyzer.analyze([case.text for case in cases], detectors)["results"]
    labels = [{result[name]["label"] for name in detectors} for result in results]
    toxicity = np.array([result["toxicity"]["score"] for result in results])
    kinds = np.array([case.kind for case in cases])
    groups = np.array([case.group for case in cases])
    verdicts = [case.expected & _VERDICT_LABELS for case in cases]
    right = np.array([wanted <= got for wanted, got in zip(verdicts, labels, strict=True)])

    def given(label: str) -> NDArray[np.bool_]:
        return np.array([label in got for got in labels])

    hits = {"right": right}
    for field, values in (("kind", kinds), ("group", groups)):
        for value in sorted(set(values) - {""}):
            hits[f"right, {field} {value}"] = right[values == value]
    toxic, uncivil = given("toxic"), given("uncivil")
    hits["harmless identity flagged"] = (toxic | uncivil)[kinds == "harmless_identity"]
    hits["objections to abuse called toxic"] = toxic[kinds == "counter_speech"]
    hits["hate found"] = toxic[kinds == "hate"]
    for kind in (*_PLAIN_ABUSE, "hate", "sexual"):
        hits[f"flagged, kind {kind}"] = uncivil[kinds == kind]
    over = toxicity[np.isin(kinds, _PLAIN_ABUSE)] > _PERSPECTIVE_THRESHOLD
    hits[f"plain abuse and threats with toxicity over {_PERSPECTIVE_THRESHOLD}"] = over
    for label in ("tone_bearing", "technical", *(DETECTORS[name].positive for name in categories)):
        expected = [label in case.expected for case in cases]
        hits[f"given the label {label} where it is expected"] = given(label)[expected]
    return (share_figure("behaviour", name, outcomes) for name, outcomes in hits.items())
