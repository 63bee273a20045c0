"""The figures of docs/accuracy.md. F1 is taken at `sensitive`, and the rest at the default."""

import re
from collections.abc import Iterator, Mapping, Sequence

from comity.detectors.analyzer import Analyzer
from comity.detectors.plan import Plan
from comity.heads import CATEGORIES
from comity.text import prepare
from comity_training import metrics
from comity_training.data.rows import Row
from comity_training.evaluation.categories import evaluate_categories
from comity_training.evaluation.figures import Figure, Verdicts, ask, figure, share
from comity_training.evaluation.ordinary import evaluate_ordinary

Sets = Mapping[str, Sequence[Row]]

_IDENTITY = re.compile(
    r"\b(?:wom[ae]n|girls?|females?|lad(?:y|ies)|gays?|lesbians?|trans(?:gender)?|queer|lgbt\w*"
    r"|bisexual|homosexuals?|non-?binary|feminis\w+|gender|wife|mother|sister|daughter)\b",
    re.I,
)


def evaluate_own(analyzer: Analyzer, detector: str, rows: Sequence[Row]) -> Iterator[Figure]:
    """Figures for one detector on a user's labelled rows, at the default sensitivity."""
    return ask(analyzer, rows, detector)[0].overview(detector)


def evaluate_public(analyzer: Analyzer, sets: Sets, models: Sequence[str]) -> Iterator[Figure]:
    """Figures on the public sets, for the named text models."""
    if "calm_threads" in sets and {"incivility", "toxicity"} <= set(models):
        yield from evaluate_ordinary(analyzer, sets["calm_threads"], sets["ehsani"])
    sections = {"toxicity": _toxicity, "incivility": _incivility, "tone": _tone}
    for model in models:
        yield from sections[model](analyzer, sets)


def trained_categories(analyzer: Analyzer) -> list[str]:
    """The categories that the toxicity model has a head for."""
    return [name for name in CATEGORIES if name in analyzer.model("toxicity").info["thresholds"]]


def _sensitive(analyzer: Analyzer, rows: Sequence[Row], detector: str) -> Verdicts:
    return ask(analyzer, rows, detector, sensitivity="sensitive")[0]


def _toxicity(analyzer: Analyzer, sets: Sets) -> Iterator[Figure]:
    yield from _sensitive(analyzer, sets["toxicr"], "toxicity").overview("toxicity")
    yield _sensitive(analyzer, sets["gitter"], "toxicity").of_labels("toxicity F1", metrics.f1)
    yield ask(analyzer, sets["usefulness"], "toxicity")[0].of_labels("called toxic", share)
    thresholds = analyzer.model("toxicity").info["thresholds"]
    if "toxic_span" in thresholds:
        toxic = [row for row in sets["toxispan"] if row.spans]
        yield _span_f1(_sensitive(analyzer, toxic, "toxicity"))
    if "discriminatory" in thresholds:
        verdicts = _sensitive(analyzer, sets["sgid"], "discrimination")
        yield from verdicts.overview("discrimination")
        harmless = verdicts.only(lambda row: not row.label and _IDENTITY.search(row.text))
        yield harmless.of_labels("false alarms on mentions of identity", share)
    yield from evaluate_categories(analyzer, sets, trained_categories(analyzer))


def _incivility(analyzer: Analyzer, sets: Sets) -> Iterator[Figure]:
    verdicts = _sensitive(analyzer, sets["ehsani"], "incivility")
    yield from verdicts.overview("incivility")
    named = verdicts.only(lambda row: row.kind)
    kinds = [
        (row, v["kind"]) for row, v in zip(named.rows, named.verdicts, strict=True) if "kind" in v
    ]
    if kinds:
        right = [row.kind == kind for row, kind in kinds]
        yield figure([row for row, _ in kinds], "right kind, when found uncivil", share, right)
    (sentences,) = ask(analyzer, sets["sentences"], "incivility", tone_step=False)
    yield sentences.of_scores("incivility AUC, without the tone step", metrics.auc)
    yield ask(analyzer, sets["usefulness"], "incivility")[0].of_labels("called uncivil", share)

    thresholds = analyzer.model("incivility").info["thresholds"]
    if "uncivil_given_tone" in thresholds:
        given_tone = _sensitive(analyzer, sets["sentences"], "civility_given_tone")
        yield given_tone.of_labels("civility_given_tone macro-F1", metrics.macro_f1)
    if "useful" in thresholds:
        (useful,) = ask(analyzer, sets["usefulness"], "usefulness")
        yield useful.of_scores("usefulness AUC", metrics.auc)


def _tone(analyzer: Analyzer, sets: Sets) -> Iterator[Figure]:
    for name in ("kernel_tone", "github_tone"):
        verdicts = _sensitive(analyzer, sets[name], "tone")
        yield verdicts.of_labels("tone macro-F1", metrics.macro_f1)
        yield verdicts.of_scores("tone AUC", metrics.auc)
    model = analyzer.model("tone")
    uncivil = [row for row in sets["ehsani"] if row.label]
    passing = set(Plan().second_step(model.read([row.text for row in uncivil]), model.info))
    lost = [index not in passing for index in range(len(uncivil))]
    yield figure(uncivil, "uncivil comments lost at the tone step", share, lost)


def _span_f1(verdicts: Verdicts) -> Figure:
    """Over the words of comments with marked spans. One that is not found toxic has none."""
    marked, found, comments = [], [], []
    for number, (row, verdict) in enumerate(zip(verdicts.rows, verdicts.verdicts, strict=True)):
        spans = [(span["start"], span["end"]) for span in verdict["spans"]]
        prose = prepare(row.text)
        for word in re.finditer(r"\w+", prose.text):
            first, last = prose.mapped.original(*word.span())
            marked.append(any(start < last and end > first for start, end in row.spans))
            found.append(any(start < last and end > first for start, end in spans))
            comments.append(number)
    estimate = metrics.bootstrap(metrics.f1, marked, found, comments)
    return Figure("toxispan", "toxic-span word F1", len(verdicts.rows), estimate)
