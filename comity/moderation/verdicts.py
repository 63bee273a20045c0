"""Scoring a post."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from typing_extensions import TypedDict

from comity.api.detectors import FLAGGING_LABELS
from comity.api.models import joined_versions
from comity.api.texts import TextResult
from comity.moderation.long_posts import analyze_post
from comity.moderation.policy import Policy
from comity.moderation.posts import Post, SkipReason, Source
from comity.serving.gateway import Gateway


class Verdict(TypedDict):
    """What the callback receives. It has offsets into the post, but none of its text.

    `id` is the same for every redelivery. `results` has a `title`, a `body`, or both.
    """

    id: str
    flagged: bool
    labels: list[str]
    source: Source
    results: dict[str, TextResult]
    models: dict[str, str]


class Scored(NamedTuple):
    """The results by field, and the version of the model behind each detector."""

    results: dict[str, Any]
    models: dict[str, str]

    @property
    def flagging(self) -> list[str]:
        """The detectors that flag any field."""
        return [
            detector
            for detector, label in FLAGGING_LABELS.items()
            if any(one.get(detector, {}).get("label") == label for one in self.results.values())
        ]


def reason_to_skip(post: Post, policy: Policy) -> SkipReason | None:
    """Why a post is not scored, if it is not."""
    if post.source["action"] == "deleted":
        return "ignored_action"
    if post.by_bot:
        return "bot"
    if (post.source["author"] or "").lower() in policy.ignored_authors:
        return "ignored_author"
    return None if post.written else "no_text"


async def score_texts(gateway: Gateway, policy: Policy, texts: Mapping[str, str]) -> Scored:
    """A title and a body are scored apart, and either can flag the post."""
    scored = Scored({}, {})
    options = {"sensitivity": policy.sensitivity, "thresholds": policy.thresholds}
    for field, text in texts.items():
        analysis = await analyze_post(gateway, text, policy.detectors, **options)
        (scored.results[field],) = analysis["results"]
        scored.models.update(joined_versions([scored.models, analysis["models"]]))
    return scored


def make_verdict(verdict_id: str, source: Source, scored: Scored) -> Verdict:
    """The message for the callback."""
    labels = [FLAGGING_LABELS[detector] for detector in scored.flagging]
    return {
        "id": verdict_id,
        "flagged": bool(labels),
        "labels": labels,
        "source": source,
        "results": scored.results,
        "models": scored.models,
    }
