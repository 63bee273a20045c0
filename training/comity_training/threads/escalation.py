"""Training the escalation forecast on locked and calm threads, and comparing it with its baseline.

The text models have seen the training threads, so their scores there are better than on any new
thread, and a forecast fitted to them would trust each score too much. Each training message gets a
stand-in instead: the score of a random validation message with the same label, from the same kind
of thread.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit
from tqdm import tqdm

from comity.artifacts import CARD, Manifest, write_manifest
from comity.detectors.analyzer import Analyzer
from comity.errors import BadInput
from comity.threads import ThreadAssessor
from comity.threads.escalation import KIND, NAME, WEIGHTS, Forecast, age_weights, incivility_of
from comity_training.data.rows import Row
from comity_training.folders import replacing
from comity_training.metrics import Estimate, auc, bootstrap, macro_f1
from comity_training.threads.cards import render_card

CALM = "calm_threads"
SETS = ("ehsani", CALM)
HORIZON = 3
_DECAYS = (0.3, 0.5, 0.7, 0.85)
_DRAWS = 5


class Said(NamedTuple):
    """A message's true label and its incivility score, which is None without prose."""

    uncivil: int
    score: float | None
    calm: bool = False
    """Whether its thread is one that stayed calm, in which no message counts as uncivil."""


class Moment(NamedTuple):
    """A thread up to one of its messages, and whether an uncivil one followed."""

    thread: int
    scores: list[float | None]
    escalated: bool


@dataclass(frozen=True)
class Comparison:
    """AUC of the trained model and of the baseline on one part, with intervals over threads."""

    threads: int
    moments: int
    escalated: float
    model: Estimate
    baseline: Estimate
    gain: Estimate


@dataclass(frozen=True)
class Outcome:
    """The forecast that validation preferred, and how it measures."""

    forecast: Forecast
    threshold: float
    training_threads: int
    validation: Comparison
    test: Comparison
    test_locked: Comparison
    """On the locked threads alone, where the forecast cannot win by recognising calm threads."""
    test_macro_f1: Estimate
    test_auc_from_labels: float
    """The model's AUC if the incivility of the messages so far were known without error."""


def by_thread(rows: Sequence[Row]) -> list[list[Row]]:
    """Each thread's rows, in the order given."""
    groups = defaultdict(list)
    for row in rows:
        groups[row.thread].append(row)
    return list(groups.values())


def threads_of(rows: Sequence[Row], analyzer: Analyzer | None = None) -> list[list[Said]]:
    """Group rows, which are in thread order. They are scored only if `analyzer` is given."""
    threads = []
    for group in tqdm(by_thread(rows), "score", mininterval=2, leave=False):
        scores: list[float | None] = [None] * len(group)
        if analyzer is not None:
            results = analyzer.analyze([row.text for row in group], ["incivility"])["results"]
            scores = [incivility_of(result) for result in results]
        pairs = zip(group, scores, strict=True)
        threads.append([Said(row.label, score, row.source == CALM) for row, score in pairs])
    return threads


def moments_of(threads: Sequence[Sequence[Said]]) -> list[Moment]:
    """One for each message that has a successor: what follows the last one is not known."""
    return [
        Moment(
            number,
            [said.score for said in thread[:end]],
            any(said.uncivil for said in thread[end : end + HORIZON]),
        )
        for number, thread in enumerate(threads)
        for end in range(1, len(thread))
    ]


def train_forecast(
    train: Sequence[Sequence[Said]],
    validation: Sequence[Sequence[Said]],
    test: Sequence[Sequence[Said]],
    *,
    seed: int = 0,
) -> Outcome:
    """Only the labels of `train` are used, and `test` decides nothing."""
    held_out, final = moments_of(validation), moments_of(test)
    if len({moment.escalated for moment in held_out}) < 2:
        raise BadInput("the validation threads must hold both calm and escalating stretches")
    moments = moments_of(list(_with_stand_ins(train, validation, seed)))
    model = min((_fit(moments, decay) for decay in _DECAYS), key=lambda fitted: fitted[0])[1]
    _, baseline = _fit(moments, 1.0, history=False)

    on_validation = _compare(model, baseline, held_out)
    chosen = model if on_validation.gain.value > 0 else baseline
    # For a calibrated score, the base rate is the cut-off that weighs both classes alike. One that
    # is tuned on a few dozen validation threads moves with every retraining.
    threshold = round(float(_outcomes(moments).mean()), 2)
    decisions = _forecasts(chosen, final) >= threshold
    informed = moments_of(
        [[Said(said.uncivil, said.uncivil) for said in thread] for thread in test]
    )
    return Outcome(
        chosen,
        threshold,
        len(train),
        on_validation,
        _compare(model, baseline, final),
        _compare(model, baseline, moments_of([thread for thread in test if not thread[0].calm])),
        bootstrap(macro_f1, _outcomes(final), decisions, [moment.thread for moment in final]),
        auc(_outcomes(informed), _forecasts(model, informed)),
    )


def export_forecast(
    outcome: Outcome,
    models: Path,
    text_models: Sequence[str],
    false_alarms: Callable[[ThreadAssessor], str],
) -> Manifest:
    """Write the model's folder under `models`. `text_models` are the versions that scored.

    `false_alarms` measures the export itself, and gives a table for its card.
    """
    with replacing(models / NAME) as folder:
        (folder / WEIGHTS).write_text(outcome.forecast.model_dump_json(indent=2) + "\n", "utf-8")
        manifest = write_manifest(
            folder,
            name=NAME,
            kind=KIND,
            files=[WEIGHTS],
            thresholds={KIND: outcome.threshold},
            provenance={"data": list(SETS), "text_models": list(text_models)},
        )
        card = render_card(
            "escalation",
            manifest=manifest,
            outcome=outcome,
            table=table_of(outcome),
            false_alarms=false_alarms(ThreadAssessor(folder.parent)),
        )
        (folder / CARD).write_text(card, "utf-8")
    return manifest


def table_of(outcome: Outcome) -> str:
    """The comparison, in Markdown."""
    lines = [
        "| Part | Threads | Forecasts | Escalated | Model, AUC | Latest message, AUC | Gain |",
        "|---|---|---|---|---|---|---|",
    ]
    parts = {
        "Validation": outcome.validation,
        "Fold 0": outcome.test,
        "Fold 0, locked threads only": outcome.test_locked,
    }
    for name, part in parts.items():
        lines.append(
            f"| {name} | {part.threads} | {part.moments:,} | {part.escalated:.0%} "
            f"| {part.model} | {part.baseline} | {part.gain} |"
        )
    return "\n".join(lines)


def _with_stand_ins(
    threads: Sequence[Sequence[Said]], donors: Sequence[Sequence[Said]], seed: int
) -> Iterator[list[Said]]:
    generator = np.random.default_rng(seed)
    alike = defaultdict(list)
    for said in (said for thread in donors for said in thread):
        alike[said.uncivil, said.calm].append(said)
    for thread in list(threads) * _DRAWS:
        choices = (alike[said.uncivil, said.calm] for said in thread)
        yield [among[generator.integers(len(among))] for among in choices]


def _fit(
    moments: Sequence[Moment], decay: float, *, history: bool = True
) -> tuple[float, Forecast]:
    """The mean log loss and the forecast. scikit-learn cannot keep weights from going negative."""
    features = np.zeros((len(moments), 4))
    features[:, 0] = 1
    for row, moment in zip(features, moments, strict=True):
        if scores := [score for score in moment.scores if score is not None]:
            row[1:] = age_weights(len(scores), decay) @ scores
    outcomes = _outcomes(moments)

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = features @ weights
        loss = float(np.mean(np.logaddexp(0, logits) - outcomes * logits))
        return loss, features.T @ (expit(logits) - outcomes) / len(outcomes)

    past = (0, None if history else 0)
    # The latest message keeps some weight, or the baseline could collapse into a constant.
    bounds = [(None, None), (0.01, None), past, past]
    found = minimize(loss_and_gradient, np.zeros(4), jac=True, bounds=bounds)
    bias, latest, recent, overall = found.x.round(4).tolist()
    return found.fun, Forecast(
        bias=bias, latest=latest, recent=recent, overall=overall, decay=decay
    )


def _outcomes(moments: Sequence[Moment]) -> np.ndarray:
    return np.array([moment.escalated for moment in moments])


def _forecasts(forecast: Forecast, moments: Sequence[Moment]) -> np.ndarray:
    return np.array([forecast.score(moment.scores).value for moment in moments])


def _compare(model: Forecast, baseline: Forecast, moments: Sequence[Moment]) -> Comparison:
    outcomes, threads = _outcomes(moments), [moment.thread for moment in moments]
    both = np.stack([_forecasts(model, moments), _forecasts(baseline, moments)], axis=1)

    def gain(labels: ArrayLike, pairs: ArrayLike) -> float:
        first, second = np.asarray(pairs).T
        return auc(labels, first) - auc(labels, second)

    return Comparison(
        threads=len(set(threads)),
        moments=len(moments),
        escalated=float(outcomes.mean()),
        model=bootstrap(auc, outcomes, both[:, 0], threads),
        baseline=bootstrap(auc, outcomes, both[:, 1], threads),
        gain=bootstrap(gain, outcomes, both, threads),
    )
