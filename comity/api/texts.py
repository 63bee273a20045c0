"""The requests and answers of the routes for texts, the same in Python and in JSON."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field, JsonValue, WithJsonSchema
from typing_extensions import TypedDict

from comity.api.detectors import DETECTORS, FLAGGING_LABELS, THRESHOLD_NAMES, Sensitivity
from comity.api.limits import MAX_ITEMS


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


class Span(TypedDict):
    """Offsets count code points in the original text, end exclusive."""

    start: int
    end: int


class Toxicity(TypedDict):
    """`spans` is empty unless the label is `toxic`."""

    label: Literal["toxic", "not_toxic"]
    score: float
    spans: list[Span]


class Discrimination(TypedDict):
    """Covers sex, gender and sexual orientation only."""

    label: Literal["discriminatory", "not_discriminatory"]
    score: float


class Usefulness(TypedDict):
    """Whether a review comment helps the author: a weak signal, learned from one project."""

    label: Literal["useful", "not_useful"]
    score: float


class Verdict(TypedDict):
    """A category's labels are its name, and its name after `not_`."""

    label: str
    score: float


class CivilityGivenTone(TypedDict):
    """Assumes that the text has a tone, and so flags nothing."""

    label: Literal["uncivil", "civil"]
    score: float


class TextResult(TypedDict):
    """One text's answer, with a key for each detector that was asked.

    `assessed` is false when nothing could be read, so the labels say nothing about the text.
    `flagged` and `severity` come with `incivility`: whether a moderator should see the text, and
    its expected grade from 0 to 5. `quoted_spans` comes with the warning `quoted_abuse`, and says
    where that abuse is. `language` is an ISO 639-1 code.
    """

    assessed: bool
    flagged: NotRequired[bool]
    severity: NotRequired[float]
    tone: NotRequired[Tone]
    incivility: NotRequired[Incivility]
    toxicity: NotRequired[Toxicity]
    discrimination: NotRequired[Discrimination]
    usefulness: NotRequired[Usefulness]
    insult: NotRequired[Verdict]
    threat: NotRequired[Verdict]
    profanity: NotRequired[Verdict]
    identity_attack: NotRequired[Verdict]
    sexual: NotRequired[Verdict]
    severe_toxicity: NotRequired[Verdict]
    civility_given_tone: NotRequired[CivilityGivenTone]
    language: str
    warnings: list[str]
    quoted_spans: NotRequired[list[Span]]


def worst_first(result: Mapping[str, Any]) -> tuple[float, ...]:
    """The sort key that puts the worst text or thread first: `sorted(results, key=worst_first)`.

    Flagged results lead, by severity. Ties, which models without grades always give, go to the
    result with more labels of abuse, and then to the higher score.
    """
    if "messages" in result:
        posts = (*result["messages"], result.get("title") or {})
        return min(worst_first(post.get("analysis") or {}) for post in posts)
    asked = FLAGGING_LABELS.keys() & result.keys()
    labels = sum(result[name]["label"] == FLAGGING_LABELS[name] for name in asked)
    highest = max((result[name]["score"] for name in asked), default=0.0)
    return -result.get("flagged", labels > 0), -result.get("severity", 0.0), -labels, -highest


class Analysis(TypedDict):
    """Results in the order of the texts, and the version of the model behind each detector."""

    results: list[TextResult]
    models: dict[str, str]


# `Plan` and the gateway enforce what these schemas describe, with messages that say what to do.
_Detector = Annotated[str, WithJsonSchema({"type": "string", "enum": list(DETECTORS)})]
_SCORE = {"type": "number", "minimum": 0, "maximum": 1}
_Thresholds = Annotated[
    dict[str, float] | None,
    WithJsonSchema(
        {
            "type": ["object", "null"],
            "properties": dict.fromkeys(THRESHOLD_NAMES, _SCORE),
            "additionalProperties": False,
        }
    ),
]
Language = Annotated[
    str | None,
    Field(description="An ISO 639-1 code for all the texts. Detected unless it is given."),
]
_TEXTS: JsonValue = {"texts": ["Thanks, this looks good to me.", "You are an incompetent fool."]}


class TextsRequest(BaseModel):
    """Comments, as Markdown or mail. `sensitivity` and `thresholds` override the service's."""

    # `bentoml build` fails on the newer keyword, `examples`.
    model_config = ConfigDict(strict=True, extra="forbid", json_schema_extra={"example": _TEXTS})

    texts: list[str] = Field(json_schema_extra={"maxItems": MAX_ITEMS})
    thresholds: _Thresholds = None
    sensitivity: Sensitivity | None = None
    language: Language = None


class AnalyzeRequest(TextsRequest):
    """Without `tone_step`, incivility is judged for every text, as `/v1/incivility` does."""

    detectors: Annotated[list[_Detector], Field(json_schema_extra={"minItems": 1})] | None = None
    tone_step: bool = True
