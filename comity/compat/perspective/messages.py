"""Perspective's requests and responses. The discovery document is derived from them."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel


class Message(BaseModel):
    """As in protobuf's JSON, a field has a camelCase and a snake_case name, and null is absence."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {name: value for name, value in data.items() if value is not None}
        return data


class TextEntry(Message):
    """A text, which is read as Markdown or mail."""

    text: str = ""
    type: Literal["TEXT_TYPE_UNSPECIFIED", "PLAIN_TEXT", "HTML"] = "PLAIN_TEXT"


class ArticleAndParentComment(Message):
    """What a comment replies to."""

    article: TextEntry | None = None
    parent_comment: TextEntry | None = None


class Context(Message):
    """The surroundings of a comment, in one of two forms. It does not affect any score."""

    entries: list[TextEntry] = []
    article_and_parent_comment: ArticleAndParentComment | None = None


class AttributeParameters(Message):
    """Scores under `scoreThreshold` are left out of the response."""

    score_type: Literal["SCORE_TYPE_UNSPECIFIED", "PROBABILITY"] = "PROBABILITY"
    score_threshold: float = Field(0, allow_inf_nan=False)


class Score(Message):
    """A probability."""

    value: float = Field(0, allow_inf_nan=False)
    type: str = "PROBABILITY"


class SpanScore(Message):
    """Offsets count UTF-16 units of the comment, end exclusive."""

    begin: int = 0
    end: int = 0
    score: Score | None = None


class AttributeScores(Message):
    """One attribute's score for the whole comment, and for its parts."""

    span_scores: list[SpanScore] = []
    summary_score: Score | None = None


class CommentRequest(Message):
    """The fields that both methods take."""

    comment: TextEntry = TextEntry()
    context: Context = Context()
    languages: list[str] = []
    client_token: str | None = None
    # Callers often give database keys here, and nothing depends on them.
    community_id: str | int | None = None
    session_id: str | int | None = None


class AnalyzeCommentRequest(CommentRequest):
    """A comment to score. It is never stored, whatever `doNotStore` says."""

    requested_attributes: dict[str, AttributeParameters | None] = {}
    span_annotations: bool = False
    drop_unsupported_attributes: bool = False
    do_not_store: bool = False


class AnalyzeCommentResponse(Message):
    """The scores, by attribute.

    `assessed` and `warnings` are Comity's own, and come only when some of the text was not scored.
    """

    attribute_scores: dict[str, AttributeScores]
    languages: list[str]
    detected_languages: list[str]
    assessed: bool | None = None
    warnings: list[str] | None = None
    client_token: str | None = None


class SuggestCommentScoreRequest(CommentRequest):
    """A correction. It is stored only if the operator has switched feedback on."""

    attribute_scores: dict[str, AttributeScores] = {}


class SuggestCommentScoreResponse(Message):
    """The acknowledgement of a correction."""

    client_token: str | None = None
