"""The shapes of answers, the same in Python and in JSON."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict


class Tone(TypedDict):
    """`score` is the probability that the text carries a tone, friendly or not."""

    label: Literal["tone_bearing", "technical"]
    score: float


class SentenceResult(TypedDict):
    """Offsets count code points in the original text, end exclusive."""

    start: int
    end: int
    label: Literal["uncivil", "civil"]
    score: float
    kind: NotRequired[str]


class Incivility(TypedDict):
    """The worst sentence decides. `kind` is given only with the label `uncivil`."""

    label: Literal["uncivil", "civil"]
    score: float
    sentences: list[SentenceResult]
    kind: NotRequired[str]


class ToxicSpan(TypedDict):
    """Offsets count code points in the original text, end exclusive."""

    start: int
    end: int


class Toxicity(TypedDict):
    """`spans` is empty unless the label is `toxic`."""

    label: Literal["toxic", "not_toxic"]
    score: float
    spans: list[ToxicSpan]


class Discrimination(TypedDict):
    """Covers sex, gender and sexual orientation only."""

    label: Literal["discriminatory", "not_discriminatory"]
    score: float


class Usefulness(TypedDict):
    """Whether a review comment helps the author: a weak signal, learned from one project."""

    label: Literal["useful", "not_useful"]
    score: float


class TextResult(TypedDict):
    """One text's answer, with a key for each detector that was asked."""

    tone: NotRequired[Tone]
    incivility: NotRequired[Incivility]
    toxicity: NotRequired[Toxicity]
    discrimination: NotRequired[Discrimination]
    usefulness: NotRequired[Usefulness]
    warnings: list[str]


class Analysis(TypedDict):
    """Results in the order of the texts, and the version of the model behind each detector."""

    results: list[TextResult]
    models: dict[str, str]
