"""Perspective's two methods, answered from Comity's detectors."""

import asyncio
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

from comity.api.detectors import FLAGGING_LABELS
from comity.api.languages import ENGLISH
from comity.api.limits import MAX_ITEMS
from comity.api.validation import validate
from comity.compat.perspective.errors import Refusal
from comity.compat.perspective.messages import (
    AnalyzeCommentRequest,
    AnalyzeCommentResponse,
    AttributeScores,
    CommentRequest,
    Score,
    SpanScore,
    SuggestCommentScoreRequest,
    SuggestCommentScoreResponse,
)
from comity.errors import BadInput
from comity.serving.gateway import Gateway
from comity.text import prepare

ATTRIBUTES = {
    "TOXICITY": ["toxicity"],
    "SEVERE_TOXICITY": ["severe_toxicity"],
    "IDENTITY_ATTACK": ["identity_attack", "discrimination"],
    "INSULT": ["insult"],
    "PROFANITY": ["profanity"],
    "THREAT": ["threat"],
    "SEXUALLY_EXPLICIT": ["sexual"],
    "INCIVILITY": ["incivility"],
}
"""Each attribute comes from the first of its detectors that the served models were trained for."""

_MAX_COMMENT_BYTES = 20_480
_MAX_ECHO = 100

_Scored = tuple[int, int, Mapping[str, Any]]
"""A span in UTF-16 units, and its result."""


async def analyze_comment(gateway: Gateway, body: object) -> AnalyzeCommentResponse:
    """`comments:analyze`."""
    request = validate(AnalyzeCommentRequest, body)
    _check_comment(request)
    attributes = await _offered_attributes(gateway, request)
    text = request.comment.text
    covered = await gateway.languages("toxicity")
    languages = [tag for tag in request.languages if _code_of(tag) in covered]
    response = AnalyzeCommentResponse(
        attribute_scores={},
        languages=languages or request.languages,
        detected_languages=[],
        client_token=request.client_token,
    )
    if request.languages and not languages:
        return _without_scores(request, response, "requestedLanguages")
    if not attributes:
        return response

    detectors = list(attributes.values())
    (whole,) = (await gateway.analyze([text], detectors))["results"]
    detected = whole["language"]
    response.detected_languages = [detected]
    response.languages = languages or [detected]
    # Callers such as Coral state English for every comment, so only the detected language counts.
    if detected not in covered and not _is_abusive(whole, detectors):
        response.languages = [detected]
        return _without_scores(request, response, "detectedLanguages")
    if whole["warnings"]:
        response.assessed, response.warnings = whole["assessed"], whole["warnings"]

    summary: _Scored = (0, len(text.encode("utf-16-le")) // 2, whole)
    sentences = []
    if request.span_annotations:
        sentences = await _score_sentences(gateway, text, detectors)
    for name, detector in attributes.items():
        parameters = request.requested_attributes[name]
        threshold = parameters.score_threshold if parameters else 0
        if scores := _attribute_scores(detector, summary, sentences, threshold):
            response.attribute_scores[name] = scores
    return response


async def suggest_score(gateway: Gateway, body: object) -> SuggestCommentScoreResponse:
    """`comments:suggestscore`. Any attribute is accepted, and only ours can become feedback."""
    request = validate(SuggestCommentScoreRequest, body)
    _check_comment(request)
    if not request.attribute_scores:
        raise BadInput("Missing attribute_scores")
    if gateway.on_feedback:
        said = {
            detector: summary.value >= 0.5
            for name, detector in (await _detectors_behind(gateway, ATTRIBUTES)).items()
            if (summary := request.attribute_scores.get(name, AttributeScores()).summary_score)
        }
        if said:
            await gateway.on_feedback(request.comment.text, said)
    return SuggestCommentScoreResponse(client_token=request.client_token)


def _check_comment(request: CommentRequest) -> None:
    size = len(request.comment.text.encode())
    if size == 0:
        raise Refusal("COMMENT_EMPTY", "Comment must be non-empty.")
    if size > _MAX_COMMENT_BYTES:
        raise Refusal(
            "COMMENT_TOO_LONG",
            f"Comment text was too many bytes. Value ({size}) exceeded limit "
            f"({_MAX_COMMENT_BYTES}).",
        )
    if request.comment.type == "HTML":
        raise BadInput("Only PLAIN_TEXT comments are supported")
    if request.context.entries and request.context.article_and_parent_comment:
        raise BadInput("Context can have either entries or article_and_parent_comment, not both")


async def _offered_attributes(gateway: Gateway, request: AnalyzeCommentRequest) -> dict[str, str]:
    """The detector behind each requested attribute that this service scores."""
    requested = request.requested_attributes
    if not requested:
        raise Refusal("NO_REQUESTED_ATTRIBUTES", "Missing requested_attributes")
    offered = await _detectors_behind(gateway, requested)
    if len(offered) < len(requested) and not request.drop_unsupported_attributes:
        others = [name for name in requested if name not in offered]
        raise BadInput(
            f"Unknown requested attribute: {', '.join(others)[:_MAX_ECHO]}. "
            f"This service scores {', '.join(await _detectors_behind(gateway, ATTRIBUTES))}."
        )
    return offered


async def _detectors_behind(gateway: Gateway, attributes: Iterable[str]) -> dict[str, str]:
    behind = {name: await gateway.offered(ATTRIBUTES.get(name, [])) for name in attributes}
    return {name: detectors[0] for name, detectors in behind.items() if detectors}


def _without_scores(
    request: AnalyzeCommentRequest, response: AnalyzeCommentResponse, detail_key: str
) -> AnalyzeCommentResponse:
    """The answer to a language that no attribute supports."""
    if request.drop_unsupported_attributes:
        return response
    attribute = next(iter(request.requested_attributes))
    raise Refusal(
        "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        f"Attribute {attribute} does not support request languages: "
        + ",".join(response.languages)[:_MAX_ECHO],
        languageNotSupportedByAttributeError={
            "attribute": attribute,
            detail_key: response.languages,
        },
    )


def _is_abusive(result: Mapping[str, Any], detectors: Iterable[str]) -> bool:
    """Abuse in the sentences that could be read is reported, whatever language surrounds it."""
    return any(result[name]["label"] == FLAGGING_LABELS[name] for name in detectors)


def _code_of(tag: str) -> str:
    code = re.split("[-_]", tag.lower(), maxsplit=1)[0]
    return ENGLISH if code == "eng" else code


async def _score_sentences(gateway: Gateway, text: str, detectors: Sequence[str]) -> list[_Scored]:
    """Each sentence of the author's own prose that a model can read, scored on its own."""
    prose = await asyncio.to_thread(prepare, text)
    sentences = prose.sentence_texts()
    results = []
    for start in range(0, len(sentences), MAX_ITEMS):
        some = sentences[start : start + MAX_ITEMS]
        analysis = await gateway.analyze(some, detectors)
        results += analysis["results"]
    units = utf16_offsets(text)
    return [
        (units[start], units[end], result)
        for (start, end), result in zip(prose.sentences, results, strict=True)
        if result["assessed"]
    ]


def utf16_offsets(text: str) -> list[int]:
    """The UTF-16 offset for each offset in code points, up to and including the end."""
    return list(accumulate((1 + (character > "\uffff") for character in text), initial=0))


def _attribute_scores(
    detector: str, summary: _Scored, sentences: list[_Scored], threshold: float
) -> AttributeScores | None:
    def passing(spans: list[_Scored]) -> list[SpanScore]:
        return [
            SpanScore(begin=begin, end=end, score=Score(value=result[detector]["score"]))
            for begin, end, result in spans
            if result[detector]["score"] >= threshold
        ]

    whole = passing([summary])
    # Without sentences there is one span, over the whole text, which some clients rely on.
    spans = passing(sentences) if sentences else whole
    if not whole and not spans:
        return None
    return AttributeScores(span_scores=spans, summary_score=whole[0].score if whole else None)
