"""The one table of detectors. docs/architecture.md says what else a new one needs."""

from typing import Literal, NamedTuple, get_args

from comity.heads import CATEGORIES


class Detector(NamedTuple):
    """The model and head behind a detector, and its two labels."""

    model: str
    head: str
    positive: str
    negative: str
    flags: bool = False
    """Whether its positive label is one that a moderator should look at."""
    in_threads: bool = False
    """Whether each message of a conversation gets it."""


def _abuse(head: str, model: str = "toxicity", *, in_threads: bool = False) -> Detector:
    return Detector(model, head, head, f"not_{head}", flags=True, in_threads=in_threads)


DETECTORS = {
    "tone": Detector("tone", "tone_bearing", "tone_bearing", "technical", in_threads=True),
    "incivility": Detector(
        "incivility", "uncivil", "uncivil", "civil", flags=True, in_threads=True
    ),
    "toxicity": _abuse("toxic", in_threads=True),
    "discrimination": _abuse("discriminatory", in_threads=True),
    "usefulness": Detector("incivility", "useful", "useful", "not_useful", in_threads=True),
    **{name: _abuse(name, in_threads=name == "identity_attack") for name in CATEGORIES},
    "civility_given_tone": Detector("incivility", "uncivil_given_tone", "uncivil", "civil"),
}
DEFAULT_DETECTORS = ("tone", "incivility", "toxicity")
FLAGGING_LABELS = {name: one.positive for name, one in DETECTORS.items() if one.flags}
"""The detectors of abuse, and the label with which each flags a text."""
FLAGGED_GRADE = 3
"""The least grade of the rubric that a moderator should see."""

TONE_STEP = "tone_step"
THRESHOLD_NAMES = (*DETECTORS, TONE_STEP)

Sensitivity = Literal["precise", "balanced", "sensitive"]
SENSITIVITIES: tuple[Sensitivity, ...] = get_args(Sensitivity)
DEFAULT_SENSITIVITY: Sensitivity = "balanced"
