"""Measuring models on held-out rows, through the same path that answers callers."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from comity.detectors.analyzer import Analyzer
from comity.detectors.plan import DETECTORS, Plan
from comity.errors import BadInput
from comity.text import prepare
from comity_training import metrics
from comity_training.data.rows import Row
from comity_training.metrics import Estimate, Measure

_IDENTITY = re.compile(
    r"\b(?:wom[ae]n|girls?|females?|lad(?:y|ies)|gays?|lesbians?|trans(?:gender)?|queer|lgbt\w*"
    r"|bisexual|homosexuals?|non-?binary|feminis\w+|gender|wife|mother|sister|daughter)\b",
    re.I,
)


class Figure(NamedTuple):
    """One measure on one set."""

    data: str
    measure: str
    rows: int
    estimate: Estimate


@dataclass(frozen=True)
class _Answers:
    """One detector's verdicts on some rows."""

    rows: Sequence[Row]
    verdicts: Sequence[Mapping[str, Any]]
    positive: str

    def of_labels(self, name: str, measure: Measure) -> Figure:
        decisions = [verdict["label"] == self.positive for verdict in self.verdicts]
        return _figure(self.rows, name, measure, decisions)

    def of_scores(self, name: str, measure: Measure) -> Figure:
        return _figure(self.rows, name, measure, [verdict["score"] for verdict in self.verdicts])

    def only(self, keep: Callable[[Row], object]) -> "_Answers":
        kept = [index for index, row in enumerate(self.rows) if keep(row)]
        rows, verdicts = [self.rows[i] for i in kept], [self.verdicts[i] for i in kept]
        return _Answers(rows, verdicts, self.positive)

    def overview(self, name: str) -> Iterator[Figure]:
        yield self.of_labels(f"{name} F1", metrics.f1)
        yield self.of_labels(f"{name} precision", metrics.precision)
        yield self.of_labels(f"{name} recall", metrics.recall)
        yield self.of_scores(f"{name} AUC", metrics.auc)
        yield self.of_scores(f"{name} calibration error", metrics.calibration_error)


def evaluate_own(analyzer: Analyzer, detector: str, rows: Sequence[Row]) -> Iterator[Figure]:
    """Figures for one detector on a user's labelled rows."""
    return _ask(analyzer, rows, detector).overview(detector)


def evaluate_public(
    analyzer: Analyzer, sets: Mapping[str, Sequence[Row]], models: Sequence[str]
) -> Iterator[Figure]:
    """Figures on the public sets, for the named text models."""
    sections = {"toxicity": _toxicity, "incivility": _incivility, "tone": _tone}
    for model in models:
        yield from sections[model](analyzer, sets)


def _toxicity(analyzer: Analyzer, sets: Mapping[str, Sequence[Row]]) -> Iterator[Figure]:
    yield from _ask(analyzer, sets["toxicr"], "toxicity").overview("toxicity")
    yield _ask(analyzer, sets["gitter"], "toxicity").of_labels("toxicity F1", metrics.f1)
    yield _ask(analyzer, sets["usefulness"], "toxicity").of_labels("called toxic", _share)
    thresholds = analyzer.model("toxicity").info["thresholds"]
    if "toxic_span" in thresholds:
        toxic = [row for row in sets["toxispan"] if row.spans]
        yield _span_f1(_ask(analyzer, toxic, "toxicity"))
    if "discriminatory" in thresholds:
        answers = _ask(analyzer, sets["sgid"], "discrimination")
        yield from answers.overview("discrimination")
        harmless = answers.only(lambda row: not row.label and _IDENTITY.search(row.text))
        yield harmless.of_labels("false alarms on mentions of identity", _share)


def _incivility(analyzer: Analyzer, sets: Mapping[str, Sequence[Row]]) -> Iterator[Figure]:
    answers = _ask(analyzer, sets["ehsani"], "incivility")
    yield from answers.overview("incivility")
    named = answers.only(lambda row: row.kind)
    kinds = [
        (row, v["kind"]) for row, v in zip(named.rows, named.verdicts, strict=True) if "kind" in v
    ]
    if kinds:
        right = [row.kind == kind for row, kind in kinds]
        yield _figure([row for row, _ in kinds], "right kind, when found uncivil", _share, right)
    sentences = _ask(analyzer, sets["sentences"], "incivility", tone_step=False)
    yield sentences.of_scores("incivility AUC, without the tone step", metrics.auc)
    yield _ask(analyzer, sets["usefulness"], "incivility").of_labels("called uncivil", _share)

    model = analyzer.model("incivility")
    if (threshold := model.info["thresholds"].get("uncivil_given_tone")) is not None:
        readings = model.read([row.text for row in sentences.rows])
        decisions = [reading["scores"]["uncivil_given_tone"] >= threshold for reading in readings]
        yield _figure(
            sentences.rows, "civil or uncivil head, macro-F1", metrics.macro_f1, decisions
        )
    if "useful" in model.info["thresholds"]:
        useful = _ask(analyzer, sets["usefulness"], "usefulness")
        yield useful.of_scores("usefulness AUC", metrics.auc)


def _tone(analyzer: Analyzer, sets: Mapping[str, Sequence[Row]]) -> Iterator[Figure]:
    for name in ("kernel_tone", "github_tone"):
        answers = _ask(analyzer, sets[name], "tone")
        yield answers.of_labels("tone macro-F1", metrics.macro_f1)
        yield answers.of_scores("tone AUC", metrics.auc)
    model = analyzer.model("tone")
    uncivil = [row for row in sets["ehsani"] if row.label]
    passing = set(Plan().second_step(model.read([row.text for row in uncivil]), model.info))
    lost = [index not in passing for index in range(len(uncivil))]
    yield _figure(uncivil, "uncivil comments lost at the tone step", _share, lost)


def _ask(
    analyzer: Analyzer, rows: Sequence[Row], detector: str, *, tone_step: bool = True
) -> _Answers:
    if not rows:
        raise BadInput(f"there are no held-out rows to measure {detector} on")
    analysis = analyzer.analyze([row.text for row in rows], [detector], tone_step=tone_step)
    results: Sequence[Mapping[str, Any]] = analysis["results"]
    return _Answers(rows, [result[detector] for result in results], DETECTORS[detector].positive)


def _span_f1(answers: _Answers) -> Figure:
    """Over the words of comments with marked spans. One that is not found toxic has none."""
    marked, found, comments = [], [], []
    for number, (row, verdict) in enumerate(zip(answers.rows, answers.verdicts, strict=True)):
        spans = [(span["start"], span["end"]) for span in verdict["spans"]]
        for word in re.finditer(r"\w+", prepare(row.text).text):
            marked.append(
                any(start < word.end() and end > word.start() for start, end in row.spans)
            )
            found.append(any(start < word.end() and end > word.start() for start, end in spans))
            comments.append(number)
    estimate = metrics.bootstrap(metrics.f1, marked, found, comments)
    return Figure("toxispan", "toxic-span word F1", len(answers.rows), estimate)


def _figure(rows: Sequence[Row], name: str, measure: Measure, outputs: ArrayLike) -> Figure:
    labels, groups = [row.label for row in rows], [row.key for row in rows]
    source = rows[0].source if rows else ""
    return Figure(source, name, len(rows), metrics.bootstrap(measure, labels, outputs, groups))


def _share(_: ArrayLike, decisions: ArrayLike) -> float:
    return float(np.asarray(decisions).mean()) if np.size(decisions) else 0.0
