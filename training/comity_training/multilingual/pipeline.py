"""From the multilingual recipe to its model folder."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from comity.api.languages import ENGLISH
from comity.artifacts import CARD, Manifest, find_model
from comity.errors import BadInput
from comity.heads import MULTILINGUAL
from comity_training.data.catalogues import SOURCE as CATALOGUES
from comity_training.data.public import SETS, load_sets
from comity_training.data.rows import Row
from comity_training.data.split import Split
from comity_training.encoder.card import model_card
from comity_training.encoder.corpus import place_in, split_with_written
from comity_training.encoder.distillation import distil
from comity_training.encoder.examples import Example
from comity_training.encoder.export import export
from comity_training.encoder.fit import fit
from comity_training.encoder.network import Network
from comity_training.encoder.supervision import examples_of
from comity_training.encoder.teachers import Teacher, exported_teacher
from comity_training.encoder.vocabulary import keep_tokens
from comity_training.folders import replacing
from comity_training.multilingual.calibration import calibrate
from comity_training.multilingual.card import language_section
from comity_training.multilingual.corpus import split_language
from comity_training.multilingual.recipe import COMMENTS, MIXED, MultilingualRecipe
from comity_training.multilingual.supervision import examples_in, mixed_examples
from comity_training.multilingual.vocabulary import choose_tokens

_AGREEMENT_TEXTS = 300


def train(
    recipe: MultilingualRecipe, data: Path | None, locales: Path, output: Path, work: Path
) -> Manifest:
    """Train, calibrate and export to `output/multilingual`. The same call resumes a broken run."""
    splits = {code: split_language(recipe, code, data, locales) for code in recipe.languages}
    english = _english_split(recipe, data)
    examples = {code: examples_in(split.train) for code, split in splits.items()}
    counts = {code: Counter(e.source for e in own) for code, own in examples.items()}
    torch.manual_seed(recipe.seed)
    teachers = [
        exported_teacher(find_model(name, output if (output / name).exists() else None), work)
        for name in recipe.teachers
    ]
    examples[ENGLISH] = _english_examples(recipe, english, teachers)
    everything = [example for own in examples.values() for example in own]
    if MIXED in recipe.sets:
        comments = [row for split in splits.values() for row in split.train[COMMENTS]]
        everything += mixed_examples(english.train["written"], comments, recipe.seed)
    provenance = _provenance(recipe, teachers, everything, splits) | {"languages": counts}

    with replacing(output / MULTILINGUAL) as folder:
        torch.manual_seed(recipe.seed)
        network = Network.pretrained(recipe)
        tokenizer = network.cutter.tokenizer
        if recipe.vocabulary is not None and tokenizer.get_vocab_size() > recipe.vocabulary:
            keep_tokens(network, choose_tokens(tokenizer, examples, recipe.vocabulary))
        checkpoint = place_in(work, recipe.name, provenance, everything).with_suffix(".pt")
        fit(network, everything, recipe, checkpoint)

        validation = {code: examples_in(split.validation) for code, split in splits.items()}
        # No other language has labels for usefulness.
        reviews = {"usefulness": english.validation.get("usefulness", [])}
        decisions = calibrate(network, validation | {ENGLISH: examples_of(reviews, "")})
        texts = [row.text for split in splits.values() for row in split.validation[COMMENTS]]
        texts = texts[:: max(1, len(texts) // _AGREEMENT_TEXTS)]
        manifest = export(
            network, folder, MULTILINGUAL, decisions, texts, provenance, recipe.languages
        )
        card = model_card(manifest, recipe.known_faults, language_section(counts))
        (folder / CARD).write_text(card, encoding="utf-8")
    return manifest


def _english_split(recipe: MultilingualRecipe, data: Path | None) -> Split:
    """The English models' own split, so that no row held out from them is trained on."""
    public = recipe.sets.keys() & SETS.keys()
    if public and data is None:
        raise BadInput("the recipe names English sets; give --data")
    if not (public or recipe.sets.keys() & {"written", MIXED}):
        return Split({}, {}, {})
    return split_with_written(load_sets(data) if data and public else {})


def _english_examples(
    recipe: MultilingualRecipe, split: Split, teachers: Sequence[Teacher]
) -> list[Example]:
    examples = examples_of(split.train, "", in_passages=True)
    examples = [example for example in examples if example.source in recipe.sets]
    return distil(examples, teachers, recipe.teacher_weight) if teachers else examples


def _provenance(
    recipe: MultilingualRecipe,
    teachers: Sequence[Teacher],
    examples: Sequence[Example],
    splits: Mapping[str, Split],
) -> dict[str, Any]:
    used = {example.source for example in examples}.union(*(one.recipe.sets for one in teachers))
    if teachers or any(example.sentences[0].grade is not None for example in examples):
        used.add("grades")
    if "toxicr" in used:
        used.add("toxispan")
    messages = [row for split in splits.values() for row in split.train.get(CATALOGUES, ())]
    return {
        "base_model": recipe.base_model,
        "sets": sorted(used),
        "teachers": [teacher.recipe.model_dump() for teacher in teachers],
        "recipe": recipe.model_dump(exclude={"known_faults"}),
        "catalogues_sha256": _digest(messages),
    }


def _digest(rows: Sequence[Row]) -> str:
    """The catalogues are not pinned as the public sets are, so this shows whether they differ."""
    return hashlib.sha256("\n".join(row.text for row in rows).encode()).hexdigest()
