"""Measuring a conversation's three scores on heated and calm threads, as Markdown tables."""

import math
from collections.abc import Sequence
from itertools import compress, pairwise

import numpy as np
from numpy.typing import ArrayLike

from comity.threads.combination import THRESHOLD, combine
from comity.threads.escalation import Forecast
from comity.threads.scores import grade_of
from comity_training.metrics import auc, bootstrap, share
from comity_training.reports import markdown_table
from comity_training.threads.escalation import Scored, moments_of

_LIKE_LENGTH = 1.25
_BANDS = (0, 0.03, 0.1, 0.25, 1)


def like_length_auc(heated: ArrayLike, scores_and_lengths: ArrayLike) -> float:
    """AUC over the pairs of a heated and a calm thread that are of like length."""
    is_heated, rows = np.asarray(heated, dtype=bool), np.asarray(scores_and_lengths)
    hot, calm = rows[is_heated][:, None], rows[~is_heated][None]
    longer, shorter = np.maximum(hot, calm)[..., 1], np.minimum(hot, calm)[..., 1]
    signs = np.sign(hot - calm)[..., 0][longer <= _LIKE_LENGTH * shorter]
    return float(signs.mean() + 1) / 2 if signs.size else math.nan


def figures_of(threads: Sequence[Scored], forecast: Forecast, threshold: float, seed: int) -> str:
    """Every table, each under a sentence that says what it holds."""
    return "\n\n".join(
        (*_whole_threads(threads, forecast, threshold, seed), *_forecasts(threads, forecast, seed))
    )


def _whole_threads(
    threads: Sequence[Scored], forecast: Forecast, threshold: float, seed: int
) -> list[str]:
    heated = np.array([thread.heated for thread in threads])
    lengths = np.array([len(thread.analyses) for thread in threads])
    combined = [combine(thread.analyses) for thread in threads]
    troubles = {}
    for name in combined[0]:
        values = np.array([scores[name].value for scores in combined])
        troubles[f"`{name}`"] = -values, values < THRESHOLD
    values = np.array([forecast.of(thread.analyses).value for thread in threads])
    troubles["`escalation`"] = values, values >= threshold

    def aucs(scores: np.ndarray) -> tuple[object, object]:
        paired = np.stack([scores, lengths], axis=1)
        like = bootstrap(like_length_auc, heated, paired, seed=seed)
        return like, bootstrap(auc, heated, scores, seed=seed)

    rows = [
        (name, *aucs(scores), f"{troubled[heated].mean():.0%}", f"{troubled[~heated].mean():.0%}")
        for name, (scores, troubled) in troubles.items()
    ]
    header = ("Score", "AUC, like length", "AUC, any length", "Heated labelled", "Calm labelled")
    return [
        f"How well each score tells {heated.sum()} heated threads from {(~heated).sum()} calm "
        "ones, and how many of each get its troubling label. Threads are of like length when their "
        "counts of messages differ by a quarter at most.",
        markdown_table(header, [*rows, ("The count of messages", *aucs(lengths), "", "")]),
    ]


def _forecasts(threads: Sequence[Scored], forecast: Forecast, seed: int) -> list[str]:
    moments = list(moments_of(threads))
    numbers, heated, so_far, flags, labels = zip(*moments, strict=True)
    values = np.array([forecast.of(analyses).value for analyses in so_far])
    predictors: dict[str, ArrayLike] = {
        "`escalation`": values,
        "The latest message's grade": [grade_of(analyses[-1]) for analyses in so_far],
        "The count of messages so far": list(map(len, so_far)),
    }
    ranking = [
        (name, *(bootstrap(auc, truth, scores, numbers, seed=seed) for truth in (flags, labels)))
        for name, scores in predictors.items()
    ]
    parts = {f"From {a:g} to {b:g}": (values > a) & (values <= b) for a, b in pairwise(_BANDS)}
    parts |= {"In calm threads": ~np.array(heated), "In heated threads": np.array(heated)}
    calibration = []
    for name, chosen in parts.items():
        if followed := list(compress(flags, chosen)):
            rate = bootstrap(share, followed, followed, list(compress(numbers, chosen)), seed=seed)
            calibration.append((name, f"{len(followed):,}", f"{values[chosen].mean():.3f}", rate))
    return [
        f"How well the {len(moments):,} forecasts, one after each message but a thread's last, "
        "foretell the next three messages.",
        markdown_table(
            ("Forecast", "AUC, one is flagged", "AUC, people called one uncivil"), ranking
        ),
        "A calibrated forecast is as high as the share of cases in which a flag follows.",
        markdown_table(("Forecasts", "Number", "Mean forecast", "A flag followed"), calibration),
    ]
