"""Scoring a post."""

from typing import Any

from typing_extensions import TypedDict

from comity.api.detectors import FLAGGING_LABELS
from comity.api.texts import TextResult
from comity.integrations.settings import IntegrationSettings
from comity.integrations.webhooks.long_posts import analyze_post
from comity.integrations.webhooks.posts import Post, SkipReason, Source
from comity.serving.callers import mark_as_webhook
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


def reason_to_skip(post: Post, settings: IntegrationSettings) -> SkipReason | None:
    """Why a post is not scored, if it is not."""
    if post.by_bot:
        return "bot"
    if (post.source["author"] or "").lower() in settings.webhook_ignored_authors:
        return "ignored_author"
    return None if post.written else "no_text"


async def judge(
    gateway: Gateway, settings: IntegrationSettings, post: Post, verdict_id: str
) -> Verdict:
    """The title and the body are scored apart, and either can flag the post."""
    mark_as_webhook()
    results: dict[str, Any] = {}
    for field, text in post.written.items():
        analysis = await analyze_post(gateway, text, settings.webhook_detectors)
        (results[field],) = analysis["results"]
    labels = [
        label
        for detector, label in FLAGGING_LABELS.items()
        if any(result.get(detector, {}).get("label") == label for result in results.values())
    ]
    return {
        "id": verdict_id,
        "flagged": bool(labels),
        "labels": labels,
        "source": post.source,
        "results": results,
        "models": analysis["models"],
    }
