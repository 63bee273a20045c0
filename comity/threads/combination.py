"""`constructive` and `inclusive` from the messages' own scores, until a trained model is supplied.

No public threads carry these two labels, so the constants are judgement, not fitted. The form
guarantees that a flagged message never raises either score, and that calm messages cannot make
up for clear abuse.
"""

import heapq
import math
from collections.abc import Mapping, Sequence

from comity.api.threads import Role
from comity.threads.scores import ABUSE, Analysed, Score, counts, flags, share_out

_SEVERITY = {
    "constructive": {
        "incivility": 0.7,
        "toxicity": 0.8,
        "discrimination": 0.8,
        "identity_attack": 0.8,
    },
    "inclusive": {
        "incivility": 0.6,
        "toxicity": 0.8,
        "discrimination": 0.95,
        "identity_attack": 0.95,
    },
}
_UNFLAGGED_SHARE = 0.2
# The more messages, the likelier a false flag among them. So the odds of each message's abuse are
# divided by a fifth of the number of calm ones, up to a limit that clear abuse survives.
_CALM_PER_DOUBT = 5
_MOST_DOUBT = 4
# Beyond this rank, halving has made a harm too small to show in a score.
_RANKS = 30
# Usefulness is a weak signal: it moves a calm thread between 0.7 and 1, never across the threshold.
_NEUTRAL = 0.85
_USEFULNESS_RANGE = 0.3


def combine(analyses: Sequence[Analysed], roles: Sequence[Role]) -> dict[str, Score]:
    """Both scores, for messages in the order of time."""
    starts = {
        "constructive": Score(_NEUTRAL, _usefulness(analyses, roles)),
        "inclusive": Score(1.0, [0.0] * len(analyses)),
    }
    calm = sum(counts(analysis) and not flags(analysis) for analysis in analyses)
    doubt = min(max(calm / _CALM_PER_DOUBT, 1), _MOST_DOUBT)
    return {
        name: _lowered(start, [_harm(analysis, _SEVERITY[name], doubt) for analysis in analyses])
        for name, start in starts.items()
    }


def _usefulness(analyses: Sequence[Analysed], roles: Sequence[Role]) -> list[float]:
    """What each message adds through the mean usefulness of the reviews. Abuse is of no use."""
    reviews = {
        index: 0.0 if flags(analysis) else analysis["usefulness"]["score"]
        for index, (analysis, role) in enumerate(zip(analyses, roles, strict=True))
        if role == "reviewer" and "usefulness" in analysis and counts(analysis)
    }
    return [
        _USEFULNESS_RANGE * (reviews[index] - 0.5) / len(reviews) if index in reviews else 0.0
        for index in range(len(analyses))
    ]


def _harm(analysis: Analysed, severity: Mapping[str, float], doubt: float) -> float:
    if not counts(analysis):
        return 0.0
    flagged = flags(analysis)

    def doubted(score: float) -> float:
        return score / (score + (1 - score) * doubt)

    return max(
        severity[name]
        * doubted(analysis[name]["score"])
        * (1 if label in flagged else _UNFLAGGED_SHARE)
        for name, label in ABUSE.items()
        if name in analysis
    )


def _lowered(start: Score, harms: Sequence[float]) -> Score:
    """The worst harm counts in full, the next by half, and so on: length alone is no fault."""
    worst = heapq.nlargest(_RANKS, harms)
    kept = math.prod(1 - harm / 2**rank for rank, harm in enumerate(worst))
    # Squared, so that hundreds of calm messages do not take the blame from one abusive one.
    losses = share_out(start.value * (1 - kept), [harm**2 for harm in harms])
    pairs = zip(start.contributions, losses, strict=True)
    return Score(start.baseline, [gain - loss for gain, loss in pairs])
