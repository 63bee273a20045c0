"""From validation rows to all that a manifest decides: blend, thresholds and first stage."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from comity.api.detectors import DEFAULT_SENSITIVITY, SENSITIVITIES, TONE_STEP
from comity.heads import CATEGORIES, GRADES, WHOLE_TEXT_HEADS
from comity.inference.lexical import LexicalModel
from comity.text import prepare
from comity_training.data.table import GRADE, GRADED, LABELLED_CATEGORIES, WRITTEN, Label, select
from comity_training.encoder import thresholds
from comity_training.encoder.fit import predict
from comity_training.encoder.network import Network
from comity_training.encoder.thresholds import Floats


class Question(NamedTuple):
    """The rows that judge a head: those of a scheme and of some sources, or of all."""

    scheme: str
    sources: tuple[str, ...] = ()
    least: float = 0.5
    """The lowest label that means yes."""


ORDINARY = "calm_threads"
# Real validation rows hold too few threats and too little hate to calibrate on them alone.
_WITH_WRITTEN = (*GRADED, WRITTEN)
QUESTIONS = {
    # Of the two sets of this scheme, only this one has as many technical texts as real traffic.
    "tone_bearing": Question("tone", ("kernel_tone",)),
    TONE_STEP: Question(GRADE, GRADED, 3),
    **{
        head: Question(GRADE, GRADED if grade <= 3 else _WITH_WRITTEN, grade)
        for grade, head in enumerate(GRADES, 1)
    },
    "uncivil_given_tone": Question("civility", ("sentences",)),
    "useful": Question("useful", ("usefulness",)),
    "toxic": Question("toxicr", ("toxicr",)),
    "discriminatory": Question("sgid", ("sgid",)),
    **{
        head: Question(head, (ORDINARY, WRITTEN, "ethos", "convabuse"))
        for head in LABELLED_CATEGORIES
    },
    "severe_toxicity": Question(GRADE, (ORDINARY, WRITTEN), 5),
}
_MOST_SENSITIVE = {"uncivil": Question("ehsani")}
"""At `sensitive`, incivility follows the labellers of locked threads, who drew a lower line."""
_BOTH_CLASSES_MATTER = ("tone_bearing", "uncivil_given_tone", "useful")
FIRST_STAGE_HEADS = ("tone_bearing", "uncivil", "toxic", "discriminatory", "threat")
"""The first stage passes on whatever might reach the threshold of one of these."""

_LEXICAL_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
_SPAN_THRESHOLD = 0.4
_LOST_AT_FIRST_STAGE = {"balanced": 0.004, "sensitive": 0.03}
_TONE_LOST = 0.05
_LOST_AT_TONE_STEP = 0.01
_RUDE_FROM = 0.2
"""About where incivility flags. The tone model's first stage must pass such a sentence on."""
_LEAST_PASSING_TONE_STEP = 0.25


@dataclass
class Decisions:
    """What a manifest needs beside the weights."""

    blend: dict[str, list[float]] = field(default_factory=dict)
    """For each head, the weights of the encoder's and the lexical model's logit, and a shift."""
    thresholds: dict[str, float] = field(default_factory=dict)
    """At the default sensitivity."""
    sensitivities: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each other sensitivity, the thresholds that it changes."""
    cleared_below: float | None = None

    def set(self, head: str, by_sensitivity: Mapping[str, float]) -> None:
        """Record a head's threshold at each sensitivity."""
        self.thresholds[head] = by_sensitivity[DEFAULT_SENSITIVITY]
        for name, threshold in by_sensitivity.items():
            if threshold != self.thresholds[head]:
                self.sensitivities.setdefault(name, {})[head] = threshold

    def of(self, head: str) -> dict[str, float]:
        """A head's threshold at each sensitivity."""
        usual = self.thresholds[head]
        return {name: self.sensitivities.get(name, {}).get(head, usual) for name in SENSITIVITIES}


class Readings:
    """The two models' logits for each sentence of some texts."""

    def __init__(
        self, network: Network, lexical: LexicalModel | None, texts: Sequence[str]
    ) -> None:
        self.heads = [head for head in network.heads if head in QUESTIONS]
        sentences: list[str] = []
        self._places: dict[str, slice] = {}
        for text in dict.fromkeys(texts):
            if own := prepare(text).sentence_texts():
                self._places[text] = slice(len(sentences), len(sentences) + len(own))
                sentences += own
        self._encoder = dict(zip(network.heads, predict(network, sentences).T, strict=True))
        empty = np.zeros((len(sentences), 1 + len(self.heads)))
        self.first_stage, *columns = (lexical.logits(sentences) if lexical else empty).T
        self._lexical = dict(zip(self.heads, columns, strict=True))

    def readable(self, rows: Sequence[Label]) -> list[Label]:
        """Those of the rows that have prose."""
        return [row for row in rows if row.text in self._places]

    def sentences(self, head: str, blend: Sequence[float]) -> Floats:
        """Each sentence's logit."""
        return blend[0] * self._encoder[head] + blend[1] * self._lexical[head] + blend[2]

    def texts(self, head: str, blend: Sequence[float], rows: Sequence[Label]) -> Floats:
        """Each row's logit."""
        logits, pool = self.sentences(head, blend), np.mean if head in WHOLE_TEXT_HEADS else np.max
        return np.array([pool(logits[self._places[row.text]]) for row in rows])


def calibrate(network: Network, lexical: LexicalModel, validation: Sequence[Label]) -> Decisions:
    """The decisions of an English model."""

    def rows_of(question: Question) -> list[Label]:
        return select(validation, question.scheme, *question.sources)

    ordinary = select(validation, None, ORDINARY)
    heads = [head for head in network.heads if head in QUESTIONS]
    wanted = [*ordinary, *(row for head in heads for row in rows_of(QUESTIONS[head]))]
    readings = Readings(network, lexical, [row.text for row in wanted])
    found = decide(readings, rows_of, [ordinary], _LEXICAL_SHARES)
    found.cleared_below = first_stage_cut(readings, found)
    return found


def first_stage_cut(readings: Readings, found: Decisions) -> float:
    """The highest that still passes on nearly all the sentences that would reach a threshold."""

    def reaching(head: str, threshold: float) -> NDArray[np.bool_]:
        return np.asarray(readings.sentences(head, found.blend[head]) >= logit(threshold))

    if TONE_STEP in readings.heads:
        toned = reaching("tone_bearing", found.thresholds["tone_bearing"])
        wanted = [(toned, _TONE_LOST), (reaching(TONE_STEP, _RUDE_FROM), _LOST_AT_TONE_STEP)]
    else:
        heads = set(readings.heads).intersection(FIRST_STAGE_HEADS)
        wanted = [
            (np.any([reaching(head, found.of(head)[sensitivity]) for head in heads], axis=0), lost)
            for sensitivity, lost in _LOST_AT_FIRST_STAGE.items()
        ]
    cuts = [np.quantile(readings.first_stage[which], lost) for which, lost in wanted if which.any()]
    return round(float(min(cuts, default=-20)), 3)


def decide(
    readings: Readings,
    rows_of: Callable[[Question], Sequence[Label]],
    ordinary: Sequence[Sequence[Label]],
    lexical_shares: Sequence[float] = (0.0,),
    leeway: float = 1.0,
) -> Decisions:
    """Blend and calibrate each head, and set thresholds that hold in each `ordinary` group."""

    def judged(question: Question) -> tuple[list[Label], Floats]:
        rows = readings.readable(rows_of(question))
        return rows, np.array([row.label >= question.least for row in rows], float)

    found = Decisions()
    groups = [readings.readable(group) for group in ordinary]
    for head in readings.heads:
        rows, labels = judged(QUESTIONS[head])
        fits = {
            share: thresholds.platt(readings.texts(head, (1 - share, share, 0), rows), labels)
            for share in lexical_shares
        }
        share = min(fits, key=lambda share: fits[share][2])
        slope, shift, _ = fits[share]
        blend = [round(one, 4) for one in (slope * (1 - share), slope * share, shift)]
        found.blend[head] = blend
        if head in GRADES and head != "uncivil":
            continue
        scores = [expit(readings.texts(head, blend, group)) for group in groups]
        if head == TONE_STEP:
            rude = expit(readings.texts(head, blend, rows))[labels > 0]
            cuts = [np.quantile(one, 1 - _LEAST_PASSING_TONE_STEP) for one in scores if one.size]
            cuts += [np.quantile(rude, _LOST_AT_TONE_STEP)] if rude.size else []
            # Scores are rounded to four places.
            found.thresholds[head] = float(np.floor(min(cuts, default=0) * 1e4) / 1e4)
            continue
        if (lower := judged(_MOST_SENSITIVE.get(head, QUESTIONS[head])))[0]:
            rows, labels = lower
        sensitive = 0.5
        if 0 < labels.sum() < len(labels):
            logits = readings.texts(head, blend, rows)
            sensitive = thresholds.best_f1(logits, labels, head in _BOTH_CLASSES_MATTER)
        chosen = [thresholds.by_sensitivity(head, sensitive, one, leeway) for one in scores]
        if head in CATEGORIES:
            # A category's score never passes that of toxicity, so its label implies `toxic`.
            chosen.append(found.of("toxic"))
        found.set(head, {name: max(one[name] for one in chosen) for name in SENSITIVITIES})
    if "toxic" in readings.heads:
        found.thresholds["toxic_span"] = _SPAN_THRESHOLD
    return found
