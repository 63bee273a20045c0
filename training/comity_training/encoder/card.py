"""The model card of an exported encoder."""

from collections.abc import Sequence

from comity.api.detectors import SENSITIVITIES, TONE_STEP
from comity.artifacts import Manifest
from comity_training.data.credits import credit_table

_QUESTIONS = {
    "tone_bearing": "Does the text carry a tone, friendly or not?",
    TONE_STEP: "Should incivility be judged?",
    "uncivil": "Has a sentence of it grade 3 or more, so that a moderator should see it?",
    "grade_1": "Has one grade 1 or more? With the heads of grades 2 to 5, it gives `severity`.",
    "uncivil_given_tone": "Given that it has a tone, is it uncivil?",
    "kind": "Which kind of incivility is it?",
    "useful": "Does this review comment help the author?",
    "toxic": "Is a sentence of it toxic?",
    "toxic_span": "Is this word part of the toxic passage?",
    "discriminatory": "Does it demean people for their sex, gender or orientation?",
    "insult": "Does it insult people or their work?",
    "threat": "Does it threaten or wish harm?",
    "profanity": "Does it swear?",
    "identity_attack": "Does it attack any protected group?",
    "sexual": "Does it make a sexual remark?",
    "severe_toxicity": "Is it abuse of the worst grade?",
}


def model_card(manifest: Manifest, known_faults: Sequence[str], languages: str = "") -> str:
    """What the model answers, what it learned from, and where it is wrong.

    `languages` is a further section, for a model that reads more than English.
    """
    provenance, thresholds = manifest.provenance, manifest.thresholds
    others = manifest.config["sensitivities"]

    def row(name: str, question: str) -> str:
        usual = thresholds.get(name, "")
        cells = (others.get(sensitivity, {}).get(name, usual) for sensitivity in SENSITIVITIES)
        return f"| `{name}` | {question} | {' | '.join(map(str, cells))} |"

    columns = manifest.config["columns"]
    heads = [row(head, question) for head, question in _QUESTIONS.items() if head in columns]
    header = ["Head", "Question", *(f"Threshold, `{name}`" for name in SENSITIVITIES)]
    agreement = provenance["agreement"]
    origin = f"`{provenance['base_model']}`"
    if "started_from" in provenance:
        origin = f"`{provenance['started_from']}`, which came from {origin}"
    if teachers := provenance.get("teachers"):
        names = " and ".join(f"`{teacher['base_model']}`" for teacher in teachers)
        whom = "the mean of teachers" if len(teachers) > 1 else "a teacher"
        origin += f", and distilled from {whom} tuned from {names}"
    if "lexical" in manifest.config:
        origin += ". A linear model over n-grams is its first stage, and is blended with it"
    scope = "" if languages else "English only, and "
    faults = [*known_faults, f"It reads {scope}each sentence alone, out of context."]
    sections = [
        f"# Comity {manifest.name} model",
        f"Version `{manifest.version}`: an encoder of {manifest.config['num_hidden_layers']} "
        f"layers for developers' comments, fine-tuned from {origin}. Its scores are evidence "
        "for a moderator, not a verdict on a person.",
        "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *heads]),
        "`comity-train evaluate` measures it. On "
        f"{agreement['texts']} texts, this 8-bit export's scores differed from the trained "
        f"network's by {agreement['mean_difference']} on average and by "
        f"{agreement['largest_difference']} at most.",
        languages,
        "## Training data",
        credit_table(provenance["sets"]),
        "Fold 0 of every set was kept out of training, calibration and the choice of thresholds. "
        "Check the licences of the data and of the base model before you pass the weights on.",
        "## Where it is wrong",
        "\n".join(f"- {fault}" for fault in faults),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"
