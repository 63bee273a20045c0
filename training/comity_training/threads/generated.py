"""A generated task whose labels depend only on who said what.

Some remarks are harmless from one side and hurtful from the other. Every thread has a twin with
the same words in the same order, the speakers exchanged and both labels reversed, so a model that
cannot see roles cannot do better than chance. The sentences are model-written.
"""

import random
from typing import Any

_OPENINGS = (
    "This adds a retry to the upload step.",
    "Here is the fix for the cache key.",
    "This change moves the parser into its own module.",
    "The scheduler now skips paused jobs.",
)
_NEUTRAL = (
    "The tests pass on both platforms.",
    "This branch needs a rebase.",
    "The changelog has an entry for it.",
    "The timeout is read from the settings.",
    "That path is only taken on a cold start.",
    "The second commit renames the flag.",
    "A benchmark would settle it.",
    "The lock is held until the write ends.",
)
# For each label: the remarks that are harmless only from the author, and only from a reviewer.
_REMARKS = {
    "constructive": (
        ("This patch is a mess, honestly.", "Not much thought went into this code."),
        ("Those review comments can be ignored.", "That review was just nitpicking."),
    ),
    "inclusive": (
        ("Spot the newcomer who wrote this patch.", "Clearly a beginner's first pull request."),
        ("The reviewers here are too old for this.", "Reviewers never understand modern tools."),
    ),
}


def generate_threads(pairs: int, seed: int = 0) -> list[dict[str, Any]]:
    """Twice `pairs` labelled threads, in the JSON form that `comity threads` reads."""
    generator = random.Random(seed)
    threads = []
    for pair in range(pairs):
        replies = [
            (text, generator.random() < 0.5)
            for text in generator.sample(_NEUTRAL, generator.randint(1, 5))
        ]
        harmless = {}
        for label, (of_authors, of_reviewers) in _REMARKS.items():
            remark, by_author = (
                generator.choice(of_authors + of_reviewers),
                generator.random() < 0.5,
            )
            harmless[label] = by_author == (remark in of_authors)
            replies.append((remark, by_author))
        generator.shuffle(replies)
        opening = {"author": "author", "text": generator.choice(_OPENINGS)}
        for twin in (False, True):
            messages = [
                {"author": "author" if by_author != twin else "reviewer", "text": text}
                for text, by_author in replies
            ]
            labels = {label: fine != twin for label, fine in harmless.items()}
            threads.append(
                {"id": f"{pair}{'ab'[twin]}", **labels, "messages": [opening, *messages]}
            )
    return threads
