"""From a thread's scores to its answer: labels, contributions and a summary for each role."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from comity.api.languages import UNSUPPORTED
from comity.api.texts import TextResult
from comity.api.threads import Contribution, MessageResult, RoleSummary, ThreadResult
from comity.detectors.verdicts import is_unread
from comity.threads.conversation import Conversation
from comity.threads.scores import Score, flags

VERDICTS = {
    "constructive": ("constructive", "not_constructive"),
    "inclusive": ("inclusive", "not_inclusive"),
    "escalation": ("likely", "unlikely"),
}
"""Each of a thread's scores, with its label from the threshold up, and its label below."""
THREAD_SCORES = tuple(VERDICTS)

_UNTROUBLED = {"constructive": "constructive", "inclusive": "inclusive", "escalation": "unlikely"}
_DECIMALS = 6


def answer(
    conversation: Conversation,
    analyses: Sequence[TextResult],
    scores: Mapping[str, Score],
    sources: Mapping[str, str],
    thresholds: Mapping[str, float],
) -> ThreadResult:
    """`analyses` and each score's contributions follow `conversation.spoken`."""
    result: dict[str, Any] = {}
    any_read = not all(map(is_unread, analyses))
    for name, (high, low) in VERDICTS.items():
        value = _rounded(scores[name].value)
        label = high if value >= thresholds[name] else low
        result[name] = {
            "label": label if any_read else _UNTROUBLED[name],
            "score": value,
            "baseline": _rounded(scores[name].baseline),
            "source": sources[name],
        }

    messages: dict[int, MessageResult] = {
        turn.given_at: {
            "role": turn.role,
            "position": position,
            "bot": turn.bot,
            "contribution": _total(scores, ()),
        }
        for position, turn in enumerate(conversation.turns)
    }
    spoken = conversation.spoken
    for place, (turn, analysis) in enumerate(zip(spoken, analyses, strict=True)):
        messages[turn.given_at]["analysis"] = analysis
        messages[turn.given_at]["contribution"] = _total(scores, [place])
        if flags(analysis):
            result.setdefault("first_flagged", turn.given_at)

    result["roles"] = {
        role: _summary([i for i, turn in enumerate(spoken) if turn.role == role], analyses, scores)
        for role in ("author", "reviewer")
    }
    result["messages"] = [messages[index] for index in range(len(messages))]
    result["warnings"] = list(conversation.warnings)
    if analyses and not any_read:
        result["warnings"].append(UNSUPPORTED)
    return cast(ThreadResult, result)


def _summary(
    places: Sequence[int], analyses: Sequence[TextResult], scores: Mapping[str, Score]
) -> RoleSummary:
    own = [analyses[place] for place in places]
    found = [flags(analysis) for analysis in own]
    return {
        "messages": len(own),
        "flagged": sum(map(bool, found)),
        "uncivil": sum("uncivil" in labels for labels in found),
        "toxic": sum("toxic" in labels for labels in found),
        "discriminatory": sum("discriminatory" in labels for labels in found),
        "useful": sum(a["usefulness"]["label"] == "useful" for a in own if "usefulness" in a),
        "contribution": _total(scores, places),
    }


def _total(scores: Mapping[str, Score], places: Sequence[int]) -> Contribution:
    totals = {n: _rounded(sum(scores[n].contributions[i] for i in places)) for n in VERDICTS}
    return cast(Contribution, totals)


def _rounded(value: float) -> float:
    # Adding zero turns -0.0 into 0.0.
    return round(value, _DECIMALS) + 0.0
