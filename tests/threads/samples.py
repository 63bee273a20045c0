"""Threads and analyses that the tests of conversations share."""

import pytest

from comity.threads import ThreadsRequest

OPENING = "This adds a retry to the upload step."
REVIEW = "Could you add a test for the timeout case?"
THANKS = "Good point, thanks. I added one."
INSULT = "You are a fucking idiot and your code is garbage."


def said(*turns, **fields):
    """A thread from (author, text) and (author, text, time) tuples."""
    keys = ("author", "text", "created_at")
    return {"messages": [dict(zip(keys, turn, strict=False)) for turn in turns], **fields}


CALM = said(("ana", OPENING), ("bo", REVIEW), ("ana", THANKS), id="calm")
HEATED = said(("ana", OPENING), ("bo", REVIEW), ("ana", THANKS), ("bo", INSULT), id="heated")


def request(*threads, **fields):
    return ThreadsRequest.model_validate({"threads": threads, **fields})


def analysis(uncivil=0.02, toxic=0.01, discriminatory=0.01, useful=0.5, severity=None):
    """A message's analysis at thresholds of 0.5. Without `severity`, no model has grades."""
    flagged = uncivil >= 0.5 or (severity is None and toxic >= 0.5)

    def verdict(score, label, other):
        return {"label": label if score >= 0.5 else other, "score": score}

    return {
        "assessed": True,
        "flagged": flagged,
        "severity": 3.0 * flagged if severity is None else severity,
        "incivility": verdict(uncivil, "uncivil", "civil") | {"sentences": []},
        "toxicity": verdict(toxic, "toxic", "not_toxic") | {"spans": []},
        "discrimination": verdict(discriminatory, "discriminatory", "not_discriminatory"),
        "usefulness": verdict(useful, "useful", "not_useful"),
        "warnings": [],
    }


def assert_explained(result):
    """Every score is its baseline plus the contributions, by message and by role."""
    posts = [*result["messages"], *([result["title"]] if "title" in result else [])]
    for name in ("constructive", "inclusive", "escalation"):
        moved = result[name]["score"] - result[name]["baseline"]
        for parts in (posts, result["roles"].values()):
            total = sum(part["contribution"][name] for part in parts)
            assert total == pytest.approx(moved, abs=1e-3)
