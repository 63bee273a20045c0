"""Scoring a post, and what its results mean under a policy."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from comity.api.detectors import FLAGGING_LABELS
from comity.api.languages import UNSUPPORTED
from comity.api.models import joined_versions
from comity.errors import Unavailable
from comity.moderation.long_posts import analyze_post
from comity.moderation.policy import Policy
from comity.serving.gateway import Gateway

UNGRADED_SEVERITY = 3.0
"""The lowest grade that a moderator should see. It stands in where no model gave one."""


class Scored(NamedTuple):
    """The results by field, and the version of the model behind each detector."""

    results: dict[str, Any]
    models: dict[str, str]
    flagged: bool = False
    severity: float = 0.0

    @property
    def detectors(self) -> list[str]:
        """Those that give any field their label of abuse."""
        return [
            detector
            for detector, label in FLAGGING_LABELS.items()
            if any(one.get(detector, {}).get("label") == label for one in self.results.values())
        ]

    @property
    def assessed(self) -> bool:
        """A title that was read does not vouch for a body in a language that no model covers."""
        unread = [one for one in self.results.values() if not one["assessed"]]
        return len(unread) < len(self.results) and not any(
            UNSUPPORTED in one["warnings"] for one in unread
        )


async def score_texts(gateway: Gateway, policy: Policy, texts: Mapping[str, str]) -> Scored:
    """A title and a body are scored apart, and the worse of them decides."""
    options = {"sensitivity": policy.sensitivity, "thresholds": policy.thresholds}
    results: dict[str, Any] = {}
    models: dict[str, str] = {}
    readers = policy.readers
    for field, text in texts.items():
        try:
            # The severity comes with incivility, so that is asked for under any policy.
            asked = tuple(dict.fromkeys(("incivility", *readers)))
            analysis = await analyze_post(gateway, text, asked, **options)
        except Unavailable:
            if "incivility" in readers:
                raise
            analysis = await analyze_post(gateway, text, readers, **options)
        (results[field],) = analysis["results"]
        models = joined_versions([models, analysis["models"]])
    if "incivility" not in readers:
        for one in (*results.values(), models):
            one.pop("incivility", None)
    counted = policy.detectors or policy.thresholds
    flagged = any(detector in counted for detector in Scored(results, models).detectors)
    if not policy.detectors:
        flagged |= any(one["flagged"] for one in results.values())
    severities = (one.get("severity", UNGRADED_SEVERITY * flagged) for one in results.values())
    return Scored(results, models, flagged, max(severities, default=0.0))


def quotations(texts: Mapping[str, str], results: Mapping[str, Any]) -> list[str]:
    """The abusive sentences in a post's quotations and code blocks."""
    return [
        texts[field][span["start"] : span["end"]]
        for field, result in results.items()
        for span in result.get("quoted_spans", ())
    ]


def make_verdict(verdict_id: str, source: Mapping[str, Any], scored: Scored) -> dict[str, Any]:
    """What the callback receives. It has offsets into the post, but none of its text."""
    return {
        "id": verdict_id,
        "flagged": scored.flagged,
        "severity": scored.severity,
        "assessed": scored.assessed,
        "labels": [FLAGGING_LABELS[detector] for detector in scored.detectors],
        "source": source,
        "results": scored.results,
        "models": scored.models,
    }
