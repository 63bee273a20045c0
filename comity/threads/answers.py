"""From a thread's scores to its answer: labels, contributions and a summary for each role."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from comity.api.languages import NO_PROSE, PARTLY_UNSUPPORTED, QUOTED_ABUSE, UNSUPPORTED
from comity.api.texts import TextResult
from comity.api.threads import Contribution, MessageResult, RoleSummary, ThreadResult
from comity.threads.conversation import TITLE, Conversation, Turn
from comity.threads.scores import Score, flags

VERDICTS = {
    "constructive": ("constructive", "not_constructive"),
    "inclusive": ("inclusive", "not_inclusive"),
    "escalation": ("likely", "unlikely"),
}
"""Each of a thread's scores, with its label from the threshold up, and its label below."""
THREAD_SCORES = tuple(VERDICTS)

_DECIMALS = 6


def answer(
    conversation: Conversation,
    analyses: Sequence[TextResult],
    scores: Mapping[str, Score],
    sources: Mapping[str, str],
    thresholds: Mapping[str, float],
) -> ThreadResult:
    """`analyses` and each score's contributions follow `conversation.spoken`."""
    assessed = _is_assessed(conversation, analyses)
    result: dict[str, Any] = {
        "assessed": assessed,
        "flagged": any(analysis["flagged"] for analysis in analyses),
        "severity": max((analysis["severity"] for analysis in analyses), default=0.0),
    }
    if not assessed:
        scores = dict.fromkeys(VERDICTS, Score(0.0, [0.0] * len(analyses)))
    for name, (high, low) in VERDICTS.items():
        value = _rounded(scores[name].value)
        result[name] = {
            "label": high if assessed and value >= thresholds[name] else low,
            "score": value,
            "baseline": _rounded(scores[name].baseline),
            "source": sources[name],
        }

    turns, spoken = conversation.turns, conversation.spoken
    first = -1 if turns and turns[0].given_at == TITLE else 0
    messages: dict[int, MessageResult] = {
        turn.given_at: {
            "role": turn.role,
            "position": position,
            "bot": turn.bot,
            "contribution": _total(scores, ()),
        }
        for position, turn in enumerate(turns, first)
    }
    for place, (turn, analysis) in enumerate(zip(spoken, analyses, strict=True)):
        messages[turn.given_at]["analysis"] = analysis
        messages[turn.given_at]["contribution"] = _total(scores, [place])
        if analysis["flagged"] and turn.given_at != TITLE:
            result.setdefault("first_flagged", turn.given_at)

    result["roles"] = {r: _summary(r, spoken, analyses, scores) for r in ("author", "reviewer")}
    if TITLE in messages:
        result["title"] = messages.pop(TITLE)
    result["messages"] = [messages[index] for index in range(len(messages))]
    result["warnings"] = [*conversation.warnings, *_warnings(analyses, assessed=assessed)]
    return cast(ThreadResult, result)


def _is_assessed(conversation: Conversation, analyses: Sequence[TextResult]) -> bool:
    """A harmless title cannot vouch for messages that were not read."""
    only_title = not any(turn.text.strip() for turn in conversation.turns if turn.given_at != TITLE)
    return any(
        analysis["assessed"] and (turn.given_at != TITLE or analysis["flagged"] or only_title)
        for turn, analysis in zip(conversation.spoken, analyses, strict=True)
    )


def _warnings(analyses: Sequence[TextResult], *, assessed: bool) -> Iterator[str]:
    """What a reader of the thread's labels must know about its messages."""
    found = {warning for analysis in analyses for warning in analysis["warnings"]}
    if found & {UNSUPPORTED, PARTLY_UNSUPPORTED}:
        yield PARTLY_UNSUPPORTED if assessed else UNSUPPORTED
    elif analyses and not assessed:
        yield NO_PROSE
    if QUOTED_ABUSE in found:
        yield QUOTED_ABUSE


def _summary(
    role: str, turns: Sequence[Turn], analyses: Sequence[TextResult], scores: Mapping[str, Score]
) -> RoleSummary:
    places = [place for place, turn in enumerate(turns) if turn.role == role]
    own = [analyses[place] for place in places]
    found = [flags(analysis) for analysis in own]
    return {
        "messages": sum(turns[place].given_at != TITLE for place in places),
        "flagged": sum(analysis["flagged"] for analysis in own),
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
