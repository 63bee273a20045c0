"""The questions that the text models answer. Each is a head of one of them."""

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

GRADES = ("grade_1", "grade_2", "uncivil", "grade_4", "grade_5")
"""Whether a sentence has at least each grade of the rubric. Their sum is its severity."""

MODEL_HEADS = {
    "tone": ("tone_bearing", "tone_step"),
    # `uncivil_given_tone` is the incivility paper's second question, which assumes a tone.
    "incivility": (*GRADES, "uncivil_given_tone", "useful"),
    "toxicity": ("toxic", "discriminatory", *CATEGORIES),
}
"""The heads that score a text. Beside them, `kind` names a sentence's kind of incivility and
`toxic_span` marks words."""

WHOLE_TEXT_HEADS = ("useful",)
"""These average a text's sentences. For every other head, the worst sentence decides."""

MAIN_HEAD = {"tone": "tone_bearing", "incivility": "uncivil", "toxicity": "toxic"}
"""The head that each text model must have. Its other heads are optional."""

MULTILINGUAL = "multilingual"
"""The model that stands in for all of those in other languages, and so has the heads of each."""
