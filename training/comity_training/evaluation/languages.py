"""The figures of docs/languages.md. No language is stated, so routing is measured with them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from comity.api.languages import ENGLISH
from comity.detectors.analyzer import Analyzer
from comity.detectors.verdicts import parts_of
from comity.errors import BadInput
from comity.text import prepare
from comity.text.language import has_other_script
from comity_training import metrics
from comity_training.data import catalogues
from comity_training.data.behaviour import load_language_behaviour
from comity_training.data.language_table import OFFENCE, language_table
from comity_training.data.languages import LANGUAGE_SETS
from comity_training.data.table import Label, build_table, select
from comity_training.evaluation.figures import Figure, figure, share_figure

_AVERAGED = ("cold", "germeval", "korean", "toldbr")
"""mlma's tweets were found by slurs, whatever their label, so it is reported on its own."""
_CATALOGUE_ROWS = 300
_DETECTORS = ("incivility", "toxicity")


def evaluate_languages(
    analyzer: Analyzer,
    data: Path | None,
    locales: Path | None,
    *,
    validation: bool = False,
    behaviour: bool = False,
) -> Iterator[Figure]:
    """With `validation`, what is kept for checking stays unseen: fold 0 and the catalogues."""
    if data is not None:
        part, locales = "validation" if validation else "test", locales or catalogues.SYSTEM_FOLDER
        yield from _evaluate_sets(analyzer, data, locales, part)
        calm = select(build_table(data), None, "calm_threads")
        yield from _evaluate_routing(analyzer, [row for row in calm if row.part == part])
        if not validation:
            yield from _evaluate_catalogues(analyzer, locales)
    if behaviour:
        yield from _evaluate_written(analyzer)


def _covered_languages(analyzer: Analyzer) -> list[str]:
    """Those of the multilingual model in use."""
    info = analyzer.model("toxicity").info.get("multilingual")
    if info is None:
        raise BadInput("there is no multilingual model to measure; give its folder's parent")
    return info["languages"]


def _evaluate_sets(analyzer: Analyzer, data: Path, locales: Path, part: str) -> Iterator[Figure]:
    """Toxicity AUC on each public set in a covered language, and their mean."""
    found = {}
    for name, (language, _) in LANGUAGE_SETS.items():
        if language in _covered_languages(analyzer):
            table = language_table(language, data, locales)
            rows = [row for row in select(table, OFFENCE, name) if row.part == part]
            results = analyzer.analyze([row.text for row in rows], ["toxicity"])["results"]
            scores = [result["toxicity"]["score"] for result in results]
            found[name] = figure(rows, "toxicity AUC", metrics.auc, scores)
            yield found[name]
    if found.keys() >= set(_AVERAGED):
        yield _mean([found[name] for name in _AVERAGED])


def _evaluate_routing(analyzer: Analyzer, calm: Sequence[Label]) -> Iterator[Figure]:
    """The set names no languages. Comments in Latin letters alone are nearly all English."""
    outputs = analyzer.model("toxicity").read([row.text for row in calm])
    sent = [any("multilingual" in part for part in parts_of(output)) for output in outputs]
    yield figure(calm, "sent to the multilingual model", metrics.share, sent)
    latin = [i for i, row in enumerate(calm) if not has_other_script(prepare(row.text).text)]
    name = "sent to the multilingual model, of those in Latin letters"
    yield figure([calm[i] for i in latin], name, metrics.share, [sent[i] for i in latin])


def _evaluate_catalogues(analyzer: Analyzer, locales: Path) -> Iterator[Figure]:
    """False flags on messages of the programs that no training saw."""
    everything = []
    for language in _covered_languages(analyzer):
        programs = catalogues.FOR_CHECKING
        if not (rows := catalogues.load_catalogues(locales, language, programs, _CATALOGUE_ROWS)):
            raise catalogues.missing(locales, language, programs)
        results = analyzer.analyze([row.text for row in rows], _DETECTORS)["results"]
        flags = [result["flagged"] for result in results]
        everything += flags
        yield share_figure(f"catalogues, {language}", "flagged", flags)
    yield share_figure("catalogues", "flagged", everything)


def _evaluate_written(analyzer: Analyzer) -> Iterator[Figure]:
    """The written cases of each covered language."""
    for language, cases in load_language_behaviour().items():
        if language in _covered_languages(analyzer):
            results = analyzer.analyze([case.text for case in cases], _DETECTORS)["results"]
            flags = np.array([result["flagged"] for result in results])
            detected = np.array([result["language"] for result in results])
            # Swearing at nobody is toxic, and is not for a moderator.
            swearing = np.array([case.kind == "profanity" for case in cases])
            harmless = np.array(["not_toxic" in case.expected for case in cases])
            name = f"behaviour, {language}"
            yield share_figure(name, "abuse flagged", flags[~harmless & ~swearing])
            yield share_figure(name, "the rest flagged", flags[harmless])
            yield share_figure(name, "language right", detected == language)
            yield share_figure(name, "taken for English", detected == ENGLISH)


def _mean(figures: Sequence[Figure]) -> Figure:
    """The sets are independent, so the distances to their intervals' ends add in quadrature."""
    values, lows, highs = np.array([one.estimate for one in figures]).T
    below, above = (float(np.linalg.norm(ends - values)) / len(values) for ends in (lows, highs))
    mean = float(values.mean())
    return Figure(
        ", ".join(one.data for one in figures),
        "mean toxicity AUC",
        sum(one.rows for one in figures),
        metrics.Estimate(mean, mean - below, mean + above),
    )
