"""`constructive` and `inclusive` from the messages' grades, unless a trained model is supplied.

Each score starts at 1. Friction, which is the messages' mean grade, takes off at most half, so only
flagged messages can turn a label. They then take their share of the rest, however many calm
messages surround them. models/threads/README.md measures both scores.
"""

import heapq
import math
from collections.abc import Sequence

from comity.api.detectors import FLAGGED_GRADE
from comity.threads.scores import Analysed, Score, flags, grade_of, share_out

THRESHOLD = 0.5
_EXCLUDING = {"discriminatory", "identity_attack"}
_EXCLUSION_HARM = 0.9
# Beyond this rank, halving has made a harm too small to show in a score.
_RANKS = 30


def combine(analyses: Sequence[Analysed]) -> dict[str, Score]:
    """Both scores. A message that was not assessed moves neither."""
    read = sum(analysis["assessed"] for analysis in analyses) or 1
    friction = [
        (1 if analysis["flagged"] else min(grade_of(analysis) / FLAGGED_GRADE, 1)) / read / 2
        for analysis in analyses
    ]
    return {
        name: _score(friction, [harm(one) if one["flagged"] else 0.0 for one in analyses])
        for name, harm in (("constructive", _harm_to_work), ("inclusive", _harm_to_people))
    }


def _harm_to_work(analysis: Analysed) -> float:
    return grade_of(analysis) / 5


def _harm_to_people(analysis: Analysed) -> float:
    """An attack on an identity drives people away more surely than a rant does."""
    return _EXCLUSION_HARM if _EXCLUDING.intersection(flags(analysis)) else grade_of(analysis) / 6


def _score(friction: Sequence[float], harms: Sequence[float]) -> Score:
    """The worst harm counts in full, the next by half, and so on: length alone is no fault."""
    worst = heapq.nlargest(_RANKS, harms)
    kept = math.prod(1 - harm / 2**rank for rank, harm in enumerate(worst))
    losses = share_out((1 - sum(friction)) * (1 - kept), harms)
    return Score(1.0, [-rubbed - lost for rubbed, lost in zip(friction, losses, strict=True)])
