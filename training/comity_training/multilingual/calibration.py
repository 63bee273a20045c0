"""Calibrating the multilingual network, and setting thresholds that hold in each language."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from comity.api.detectors import SENSITIVITIES, TONE_STEP
from comity.heads import CATEGORIES, HEADS, Pooling
from comity_training.data import catalogues
from comity_training.encoder import thresholds
from comity_training.encoder.calibration import (
    BOTH_CLASSES_MATTER,
    SPAN_THRESHOLD,
    Decisions,
    Validation,
    has_both,
)
from comity_training.encoder.examples import Example
from comity_training.encoder.network import Network
from comity_training.multilingual.recipe import COMMENTS

_BY_RUBRIC = (COMMENTS, catalogues.SOURCE)
"""The sets of social media draw the line elsewhere, so they set no threshold."""
_LEEWAY = 3.5
"""A group may have this many times the false flags of ordinary English comments. The groups are
small, the worst one decides, and the written comments were made to look like abuse."""


def calibrate(network: Network, validation: Mapping[str, Sequence[Example]]) -> Decisions:
    """Fold Platt scaling into the network, and choose thresholds, from each language's examples.

    Each threshold is raised until few enough harmless texts reach it in every language, and among
    the written comments of all languages together.
    """
    wanted = (*_BY_RUBRIC, "usefulness")
    pairs = [(code, e) for code, own in validation.items() for e in own if e.source in wanted]
    scored = Validation(network, [example for _, example in pairs])
    codes = np.array([code for code, _ in pairs])
    harmless = scored.labels_of(_BY_RUBRIC) == 0
    groups = [harmless & (codes == code) for code in validation]
    groups.append(scored.labels_of([COMMENTS]) == 0)

    found = Decisions({"toxic_span": SPAN_THRESHOLD})
    for head, pooling in HEADS.items():
        if pooling not in (Pooling.WORST_SENTENCE, Pooling.WHOLE_TEXT):
            continue
        targets = scored.targets_of(head, wanted if head == "useful" else _BY_RUBRIC)
        logits, sensitive = scored.logits_of(head)[-1], 0.5
        if has_both(targets):
            logits = scored.calibrate(head, targets)[-1]
            sensitive = thresholds.best_f1(logits, targets.round(), head in BOTH_CLASSES_MATTER)
        scores = expit(logits)
        chosen = [thresholds.by_sensitivity(head, sensitive, scores[g], _LEEWAY) for g in groups]
        if head in CATEGORIES:
            # A category's score never passes that of toxicity, so its label implies `toxic`.
            chosen.append(found.of("toxic"))
        found.set(head, {name: max(one[name] for one in chosen) for name in SENSITIVITIES})
        if head == "tone_bearing":
            rude = scores[scored.targets_of("uncivil", [COMMENTS]) > 0.5]
            step = thresholds.tone_step(rude, sensitive) if rude.size else sensitive / 4
            found.thresholds[TONE_STEP] = step
    return found
