"""Fitting the escalation forecast on heated and calm threads.

Only the validation threads are used. The text models have trained on the others, so their scores
there are better than on any new thread.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from comity.artifacts import CARD, Manifest, write_manifest
from comity.detectors.analyzer import Analyzer
from comity.errors import BadInput
from comity.heads import MAIN_HEAD
from comity.threads.assessor import available_detectors
from comity.threads.escalation import KIND, NAME, WEIGHTS, Forecast
from comity.threads.scores import Analysed
from comity_training.data.rows import Row
from comity_training.folders import replacing
from comity_training.reports import render

HEATED = "ehsani"
SETS = (HEATED, "calm_threads")
HORIZON = 3
_FORM = Forecast(bias=0, recent=1, decay=0.85, calm_start=1, reads="grade")
_CALM_CALLED_LIKELY = 0.03


class Scored(NamedTuple):
    """A thread's analyses, and whether the set's labellers called each message uncivil."""

    heated: bool
    analyses: Sequence[Analysed]
    labels: Sequence[int]


class Moment(NamedTuple):
    """A thread up to one of its messages, and what the next `HORIZON` messages hold."""

    thread: int
    heated: bool
    so_far: Sequence[Analysed]
    flag_follows: bool
    label_follows: bool


def score_threads(rows: Sequence[Row], analyzer: Analyzer) -> list[Scored]:
    """Analyze rows in thread order, as `/v1/threads` does. Unread threads are dropped."""
    groups = defaultdict(list)
    for row in rows:
        groups[row.thread].append(row)
    detectors = list(available_detectors({name: analyzer.model(name).info for name in MAIN_HEAD}))
    threads = [
        Scored(
            group[0].source == HEATED,
            analyzer.analyze([row.text for row in group], detectors, tone_step=False)["results"],
            [row.label for row in group],
        )
        for group in tqdm(groups.values(), "score", mininterval=2, leave=False)
    ]
    return [thread for thread in threads if any(one["assessed"] for one in thread.analyses)]


def moments_of(threads: Sequence[Scored]) -> Iterator[Moment]:
    """One for each message that has a successor, since what follows the last is not known."""
    for number, (heated, analyses, labels) in enumerate(threads):
        for end in range(1, len(analyses)):
            ahead = slice(end, end + HORIZON)
            flag_follows = any(analysis["flagged"] for analysis in analyses[ahead])
            yield Moment(number, heated, analyses[:end], flag_follows, any(labels[ahead]))


def fit_forecast(threads: Sequence[Scored]) -> tuple[Forecast, float]:
    """The forecast of a flag, and the threshold that few moments of calm threads reach."""
    moments = list(moments_of(threads))
    outcomes = [moment.flag_follows for moment in moments]
    if len(set(outcomes)) < 2 or all(moment.heated for moment in moments):
        raise BadInput("the validation threads must hold both calm and escalating stretches")
    means = [[_FORM.terms(_FORM.signals(moment.so_far)).sum()] for moment in moments]
    fitted = LogisticRegression(C=1e4).fit(means, outcomes)
    bias, recent = round(float(fitted.intercept_[0]), 4), round(float(fitted.coef_[0, 0]), 4)
    if recent <= 0:
        raise BadInput("with these text models, earlier incivility does not foretell a flag")
    forecast = _FORM.model_copy(update={"bias": bias, "recent": recent})
    calm = [forecast.of(moment.so_far).value for moment in moments if not moment.heated]
    return forecast, round(float(np.quantile(calm, 1 - _CALM_CALLED_LIKELY)), 3)


def export_forecast(
    forecast: Forecast, threshold: float, models: Path, text_models: Sequence[str], figures: str
) -> Manifest:
    """Write the model's folder under `models`, with `figures` in its card."""
    with replacing(models / NAME) as folder:
        (folder / WEIGHTS).write_text(forecast.model_dump_json(indent=2) + "\n", "utf-8")
        manifest = write_manifest(
            folder,
            name=NAME,
            kind=KIND,
            files=[WEIGHTS],
            thresholds={KIND: threshold},
            provenance={"data": list(SETS), "text_models": list(text_models)},
        )
        card = render("threads/templates/escalation.md.jinja", manifest=manifest, figures=figures)
        (folder / CARD).write_text(card, "utf-8")
    return manifest
