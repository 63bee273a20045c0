"""The figures of docs/accuracy.md, as one list that any classifier can be measured by."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

from comity.api.detectors import DEFAULT_SENSITIVITY, DETECTORS, SENSITIVITIES
from comity.detectors.analyzer import Analyzer
from comity.detectors.plan import Plan
from comity.detectors.verdicts import thresholds_in_use
from comity.heads import MAIN_HEAD
from comity.inference.loading import load_text_model
from comity.inference.model import EngineOptions
from comity.text import prepare
from comity_training import metrics
from comity_training.data.table import GRADE, GRADED, Label, select
from comity_training.evaluation.figures import Classifier, Figure, figure
from comity_training.metrics import Measure, share

Table = Sequence[Label]

_IDENTITY = re.compile(
    r"\b(?:wom[ae]n|girls?|females?|lad(?:y|ies)|gays?|lesbians?|trans(?:gender)?|queer|lgbt\w*"
    r"|bisexual|homosexuals?|non-?binary|feminis\w+|gender|wife|mother|sister|daughter)\b",
    re.I,
)


class Test(NamedTuple):
    """One figure: a measure of the answers of a detector, or of `flagged`, on some rows."""

    name: str
    detector: str
    measure: Measure
    scheme: str | None
    sources: tuple[str, ...]
    keep: Callable[[Label], object] = lambda _: True
    sensitivity: str = DEFAULT_SENSITIVITY
    sign: int = 0
    """For the release check: 1 if more is better, -1 if less is, and 0 if it is not checked."""

    def rows(self, table: Table) -> list[Label]:
        """Those that it is measured on."""
        return list(filter(self.keep, select(table, self.scheme, *self.sources)))


def _flags(sensitivity: str) -> Iterator[Test]:
    sign = int(sensitivity == DEFAULT_SENSITIVITY)
    for name, scheme, sources, keep, better in (
        ("plainly uncivil comments", GRADE, GRADED, lambda row: row.label >= 3, 1),
        ("mild comments", GRADE, ("atuc",), lambda row: row.label <= 1, -1),
        ("ordinary comments", None, ("calm_threads",), lambda _: True, -1),
    ):
        name = f"{name} flagged, {sensitivity}"
        yield Test(name, "flagged", share, scheme, sources, keep, sensitivity, sign * better)


def _task(detector: str, scheme: str, source: str, measure: Measure = metrics.f1) -> Iterator[Test]:
    """A paper's own task. Its set is rich in abuse, so the labels are those of `sensitive`."""
    measures = {"F1": measure, "precision": metrics.precision, "recall": metrics.recall}
    for name, one in (measures if measure is metrics.f1 else {"macro-F1": measure}).items():
        sign = int(one is measure)
        yield Test(
            f"{detector} {name}",
            detector,
            one,
            scheme,
            (source,),
            sensitivity="sensitive",
            sign=sign,
        )
    yield Test(f"{detector} AUC", detector, metrics.auc, scheme, (source,), sensitivity="sensitive")


def _by_people(row: Label) -> bool:
    return row.labelled_by == "people"


TESTS = (
    *(test for sensitivity in SENSITIVITIES for test in _flags(sensitivity)),
    *_task("toxicity", "toxicr", "toxicr"),
    *_task("toxicity", "toxicr", "gitter"),
    *_task("incivility", "ehsani", "ehsani"),
    *_task("civility_given_tone", "civility", "sentences", metrics.macro_f1),
    *_task("tone", "tone", "kernel_tone", metrics.macro_f1),
    *_task("tone", "tone", "github_tone", metrics.macro_f1),
    *_task("discrimination", "sgid", "sgid"),
    Test(
        "false alarms on mentions of identity",
        *("discrimination", share, "sgid", ("sgid",)),
        lambda row: not row.label and _IDENTITY.search(row.text),
        "sensitive",
    ),
    Test("calibration error", "toxicity", metrics.calibration_error, "toxicr", ("toxicr",)),
    Test("called toxic", "toxicity", share, None, ("calm_threads",)),
    Test("flagged", "flagged", share, "useful", ("usefulness",)),
    Test("usefulness AUC", "usefulness", metrics.auc, "useful", ("usefulness",), sign=1),
    *(
        Test(f"{category} AUC", category, metrics.auc, category, (source,), _by_people)
        for category, sources in {
            "insult": ("civil_comments",),
            "profanity": ("civil_comments",),
            "threat": ("civil_comments", "edos", "ethos", "hatemoji"),
            "identity_attack": ("civil_comments", "ethos", "hatemoji"),
            "sexual": ("convabuse",),
        }.items()
        for source in sources
    ),
)  # fmt: skip


class Answers:
    """A classifier's answers to tests. It reads a text once for each detector and sensitivity."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._results: dict[tuple[str, str], dict[str, Mapping[str, Any]]] = {}

    def results(self, rows: Table, detector: str, sensitivity: str) -> list[Mapping[str, Any]]:
        """Each row's result, as `/v1/analyze` gives it."""
        known = self._results.setdefault((detector, sensitivity), {})
        if new := list({row.text for row in rows} - known.keys()):
            # A toxicity model without grades has a say in `flagged` too.
            detectors = ["incivility", "toxicity"] if detector == "flagged" else [detector]
            analysis = self._classifier.analyze(new, detectors, sensitivity=sensitivity)
            known.update(zip(new, analysis["results"], strict=True))
        return [known[row.text] for row in rows]

    def outputs(self, test: Test, rows: Table) -> list[float]:
        """Each row's score or decision, whichever the test's measure takes."""
        results = self.results(rows, test.detector, test.sensitivity)
        if test.detector == "flagged":
            return [result["flagged"] for result in results]
        if test.measure in (metrics.auc, metrics.calibration_error):
            return [result[test.detector]["score"] for result in results]
        return [one[test.detector]["label"] == DETECTORS[test.detector].positive for one in results]

    def figures(
        self, table: Table, detectors: Collection[str], tests: Sequence[Test] = TESTS
    ) -> Iterator[Figure]:
        """Those of the tests of `detectors` that have rows in `table`."""
        for test in tests:
            if test.detector in detectors and (rows := test.rows(table)):
                yield figure(rows, test.name, test.measure, self.outputs(test, rows))


def detectors_of(analyzer: Analyzer, models: Collection[str]) -> list[str]:
    """The detectors that the named text models were trained for."""
    infos = [analyzer.model(name).info for name in models]
    names = [name for info in infos for name in thresholds_in_use(info, {})]
    return [*names, "flagged"] if "incivility" in names else names


def own_tests(detector: str) -> list[Test]:
    """For a user's own labels, at the default sensitivity."""
    tests = _task(detector, "own", "own")
    calibration = Test(
        f"{detector} calibration error", detector, metrics.calibration_error, "own", ("own",)
    )
    return [*(test._replace(sensitivity=DEFAULT_SENSITIVITY) for test in tests), calibration]


def evaluate_details(answers: Answers, table: Table, models: Collection[str]) -> Iterator[Figure]:
    """Kinds and spans, which only Comity's models give."""
    if "incivility" in models:
        rows = [row for row in select(table, "ehsani") if row.kind]
        results = answers.results(rows, "incivility", "sensitive")
        kinds = [result["incivility"].get("kind") for result in results]
        if named := list(compress(rows, kinds)):
            right = [row.kind == kind for row, kind in zip(rows, kinds, strict=True) if kind]
            yield figure(named, "right kind, when found uncivil", share, right)
    if "toxicity" in models and (rows := [r for r in select(table, "toxicr", "toxicr") if r.marks]):
        yield _span_f1(rows, answers.results(rows, "toxicity", "sensitive"))


def evaluate_shortcuts(
    analyzer: Analyzer, folder: Path | None, table: Table, models: Collection[str]
) -> Iterator[Figure]:
    """What the first stage clears, and what it and the tone step lose beside the encoder alone."""
    calm = select(table, None, "calm_threads")
    for name in models:
        model, head = analyzer.model(name), MAIN_HEAD[name]
        jobs = [model.preprocess(row.text) for row in calm]
        cleared = [i < job.cleared for job in jobs for i in range(len(job.prose.sentences))]
        owners = [row for row, job in zip(calm, jobs, strict=True) for _ in job.prose.sentences]
        if not any(cleared):
            continue
        yield figure(owners, f"sentences cleared by the first stage of {name}", share, cleared)
        if name == "tone":
            continue
        whole = load_text_model(name, folder, EngineOptions(first_stage=False))
        threshold = model.info["thresholds"][head]
        rows = select(table, None, *GRADED, "toxicr")
        outputs = whole.read([row.text for row in rows])
        rows = [
            row for row, one in zip(rows, outputs, strict=True) if one["scores"][head] >= threshold
        ]
        texts = [row.text for row in rows]
        staged = load_text_model(name, folder).read(texts)
        lost = [one["scores"][head] < threshold for one in staged]
        yield figure(rows, f"flags lost to the first stage of {name}", share, lost)
        if name == "incivility":
            tone = analyzer.model("tone")
            passing = set(Plan().second_step(tone.read(texts, language="en"), tone.info))
            stopped = [index not in passing for index in range(len(rows))]
            yield figure(rows, "flags lost at the tone step", share, stopped)


def _span_f1(rows: Table, results: Sequence[Mapping[str, Any]]) -> Figure:
    """Over the words of comments with marked spans. One that is not found toxic has none."""
    marked, found, comments = [], [], []
    for number, (row, result) in enumerate(zip(rows, results, strict=True)):
        spans = result["toxicity"]["spans"]
        prose = prepare(row.text)
        for word in re.finditer(r"\w+", prose.text):
            first, last = prose.mapped.original(*word.span())
            marked.append(any(mark.start < last and mark.end > first for mark in row.marks))
            found.append(any(span["start"] < last and span["end"] > first for span in spans))
            comments.append(number)
    estimate = metrics.bootstrap(metrics.f1, marked, found, comments)
    return Figure("toxispan", "toxic-span word F1", len(rows), estimate)
