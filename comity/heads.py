"""The questions that an encoder can be trained to answer, and how each is read off its tokens."""

from enum import StrEnum


class Pooling(StrEnum):
    """How a head's logits, one for each token, become an answer."""

    WORST_SENTENCE = "worst_sentence"
    """Average within each sentence; the highest sentence decides."""
    WHOLE_TEXT = "whole_text"
    TOKEN = "token"
    KIND = "kind"
    """One column for each of `KINDS`, averaged within each sentence."""


KINDS = (
    "bitter_frustration",
    "impatience",
    "mocking",
    "irony",
    "insult",
    "vulgarity",
    "entitlement",
    "threat",
    "identity_attack",
)

CATEGORIES = ("insult", "threat", "profanity", "identity_attack", "sexual", "severe_toxicity")
"""Kinds of toxicity, each a head of its own. docs/rubric.md defines them."""

HEADS = {
    "tone_bearing": Pooling.WORST_SENTENCE,
    "uncivil": Pooling.WORST_SENTENCE,
    # The incivility paper's second question: given that a sentence has a tone, is it uncivil?
    "uncivil_given_tone": Pooling.WORST_SENTENCE,
    "kind": Pooling.KIND,
    "useful": Pooling.WHOLE_TEXT,
    "toxic": Pooling.WORST_SENTENCE,
    "toxic_span": Pooling.TOKEN,
    "discriminatory": Pooling.WORST_SENTENCE,
    **dict.fromkeys(CATEGORIES, Pooling.WORST_SENTENCE),
}

MAIN_HEAD = {"tone": "tone_bearing", "incivility": "uncivil", "toxicity": "toxic"}
"""The head that each text model must have. Its other heads are optional."""

MULTILINGUAL = "multilingual"
"""The model that stands in for all of those in other languages, and so has the heads of each."""
