"""From the multilingual recipe to its model folder.

The model learns the labels of its own languages. It also learns the teachers' answers on English,
which carry over to questions that no other language has labels for.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from scipy.special import expit

from comity.api.languages import ENGLISH
from comity.artifacts import CARD, Manifest, verify_model
from comity.heads import MAIN_HEAD, MULTILINGUAL
from comity_training.data import catalogues
from comity_training.data.language_table import COMMENTS, MIXED, OFFENCE, language_table
from comity_training.data.table import GRADE, WRITTEN, Label, select
from comity_training.encoder import students
from comity_training.encoder.calibration import Decisions, Question, Readings, decide
from comity_training.encoder.card import model_card
from comity_training.encoder.examples import Example, examples_of
from comity_training.encoder.export import export, reopen
from comity_training.encoder.fit import fit, label_loss, place_in
from comity_training.encoder.network import Network
from comity_training.encoder.pipeline import Corpus
from comity_training.encoder.recipe import LABEL_TRUST
from comity_training.encoder.vocabulary import keep_tokens
from comity_training.folders import replacing
from comity_training.multilingual.card import language_section
from comity_training.multilingual.recipe import MultilingualRecipe
from comity_training.multilingual.vocabulary import choose_tokens

HEADS = [head for detector in MAIN_HEAD for head in students.heads_of(detector)]
# The served heads that each of the table's heads teaches, where their names differ.
_TAUGHT = {
    "grade_3": ("uncivil", "tone_step"),
    "grade_5": ("grade_5", "severe_toxicity"),
    "toxicr": ("toxic",),
    OFFENCE: ("toxic",),
    "sgid": ("discriminatory",),
}
# A head that the model which training starts from lacks begins as its nearest one.
_STARTS = {
    **dict.fromkeys(("grade_1", "grade_2", "tone_step"), "uncivil"),
    "grade_4": "toxic",
    "grade_5": "severe_toxicity",
}
_BY_RUBRIC = (COMMENTS, catalogues.SOURCE)
"""The sets of social media draw the line elsewhere, so they set no threshold."""
_IN_ENGLISH = ("kernel_tone", "sentences", "usefulness")
"""No other language has labels for these sets' questions."""
_RUDENESS_TARGET = 0.7
"""Irony reads like praise. Were it learned as surely as abuse, it would drive up the threshold."""
_LEEWAY = 3.5
"""A group may have this many times the flags of ordinary English comments. The groups are small,
the worst one decides, and the written comments were made to look like abuse."""


def train(
    recipe: MultilingualRecipe,
    english: Corpus,
    data: Path | None,
    locales: Path,
    output: Path,
    start_from: Path | None = None,
) -> Manifest:
    """Train, calibrate and export to `output/multilingual`. The same call resumes a broken run."""
    comments = Path(recipe.comments) if recipe.comments else None
    tables = {code: language_table(code, data, locales, comments) for code in recipe.languages}
    examples = {
        code: [_served(one) for one in examples_of(row for row in table if row.part == "train")]
        for code, table in tables.items()
    }
    counts = {code: Counter(one.source for one in own) for code, own in examples.items()}
    settings = recipe.model_dump(exclude={"known_faults"})
    provenance = {"base_model": recipe.base_model, "recipe": settings, "languages": counts}
    provenance |= english.provenance(recipe.teachers)
    provenance["sets"] = sorted(
        {*provenance["sets"], *(name for c in counts.values() for name in c)}
    )
    if recipe.teachers:
        answers = english.answers(recipe.teachers, english.sentences)
        logits = students.served_answers(english.corrected(answers, LABEL_TRUST), HEADS)
        chances = {head: expit(one) for head, one in logits.items()}
        examples[ENGLISH] = students.with_targets(english.sentences, chances)

    torch.manual_seed(recipe.seed)
    if start_from is not None:
        provenance["started_from"] = verify_model(start_from).version
        old = reopen(start_from)
        network = old.reshaped({h: h if h in old.heads else _STARTS.get(h, h) for h in HEADS})
    else:
        network = Network.pretrained(recipe.base_model, HEADS)
        tokenizer = network.cutter.tokenizer
        if recipe.vocabulary is not None and tokenizer.get_vocab_size() > recipe.vocabulary:
            keep_tokens(network, choose_tokens(tokenizer, examples, recipe.vocabulary))

    with replacing(output / MULTILINGUAL) as folder:
        drawn = list(_draw_epochs(examples, recipe))
        checkpoint = place_in(english.work, recipe.name, provenance, drawn)
        fit(network, drawn, label_loss, recipe, checkpoint)
        validation = [
            row
            for table in (*tables.values(), english.table)
            for row in table
            if row.part == "validation" and row.source in (*_BY_RUBRIC, *_IN_ENGLISH)
        ]
        decisions, checked = _calibrate(network, validation), select(validation, None, COMMENTS)
        manifest = export(
            folder, MULTILINGUAL, network, None, decisions, checked, provenance, recipe.languages
        )
        card = model_card(manifest, recipe.known_faults, language_section(counts))
        (folder / CARD).write_text(card, encoding="utf-8")
    return manifest


def _served(example: Example) -> Example:
    """The example with targets for served heads."""
    own = example.targets
    targets = {head: own[name] for name in own for head in _TAUGHT.get(name, (name,))}
    if OFFENCE in own:
        # By the rubric, an insult or an attack on an identity is uncivil. Other offence may not be.
        abuse = max(own.get("insult", 0), own.get("identity_attack", 0))
        if abuse or not own[OFFENCE]:
            targets |= dict.fromkeys(("uncivil", "tone_step", "grade_2", "grade_4"), abuse)
    if targets.get("uncivil"):
        targets["tone_bearing"] = 1.0
        targets["uncivil"] *= 1 if targets["grade_4"] else _RUDENESS_TARGET
    elif example.source == catalogues.SOURCE:
        targets["tone_bearing"] = 0.0
    return replace(example, targets=targets)


def _draw_epochs(
    examples: Mapping[str, Sequence[Example]], recipe: MultilingualRecipe
) -> Iterator[Example]:
    """Every written comment, and `breadth` times the root of the size of each other group."""
    groups = defaultdict(list)
    for code, own in examples.items():
        for example in own:
            positive = max(example.targets.get(head, 0) for head in ("toxic", "uncivil")) > 0.5
            # All real English counts as one source, as do the catalogues of all languages.
            is_real_english = code == ENGLISH and example.source != WRITTEN
            groups[ENGLISH if is_real_english else example.source, positive].append(example)
    rng = random.Random(recipe.seed)
    for _ in range(recipe.epochs):
        drawn: list[Example] = []
        for (source, _), group in groups.items():
            count = round(recipe.breadth * math.sqrt(len(group)))
            drawn += (
                group if source in (COMMENTS, MIXED) else rng.sample(group, min(len(group), count))
            )
        rng.shuffle(drawn)
        yield from drawn


def _calibrate(network: Network, validation: Sequence[Label]) -> Decisions:
    """Few harmless texts reach a threshold in any language, or among all the written comments."""

    def rows_of(question: Question) -> list[Label]:
        return select(validation, question.scheme)

    harmless = [row for row in select(validation, GRADE, *_BY_RUBRIC) if row.label == 0]
    languages = {row.language for row in harmless}
    groups = [[row for row in harmless if row.language == code] for code in sorted(languages)]
    groups.append([row for row in harmless if row.source == COMMENTS])
    readings = Readings(network, None, [row.text for row in validation])
    return decide(readings, rows_of, groups, leeway=_LEEWAY)
