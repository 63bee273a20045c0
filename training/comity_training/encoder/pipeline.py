"""From a recipe and labelled texts to a model folder."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch

from comity.artifacts import CARD, Manifest, verify_model
from comity.errors import BadInput
from comity.heads import MAIN_HEAD
from comity_training.data.rows import Row
from comity_training.encoder import retraining
from comity_training.encoder.calibration import Decisions, calibrate
from comity_training.encoder.card import model_card
from comity_training.encoder.corpus import place_in, split_with_written
from comity_training.encoder.distillation import distil
from comity_training.encoder.examples import Example
from comity_training.encoder.export import export, reopen
from comity_training.encoder.fit import fit
from comity_training.encoder.network import Network
from comity_training.encoder.recipe import Recipe, load_teacher
from comity_training.encoder.supervision import examples_of
from comity_training.encoder.teachers import Teacher, train_teacher
from comity_training.encoder.vocabulary import add_emoji, prune_vocabulary
from comity_training.folders import replacing

_AGREEMENT_TEXTS = 300


def train(
    recipe: Recipe,
    sets: Mapping[str, Sequence[Row]],
    output: Path,
    work: Path,
    start_from: Path | None = None,
) -> Manifest:
    """Train, calibrate and export to `output/<detector>`. The same call resumes a broken run."""
    split = split_with_written(sets)
    head = MAIN_HEAD[recipe.detector]
    examples = examples_of(split.train, head, in_passages=True)
    provenance: dict[str, Any] = {"base_model": recipe.base_model, "sets": []}
    # Teachers learn from the public sets, so a run on a user's rows alone has none.
    names = recipe.teachers if sets.keys() - {"own"} else []
    teachers = [train_teacher(load_teacher(name), examples, work) for name in names]
    torch.manual_seed(recipe.seed)
    if start_from is None:
        network, inherited = _first_network(recipe, teachers), Decisions()
    else:
        network, inherited = reopen(start_from, list(recipe.heads))
        parent = verify_model(start_from)
        if parent.name != recipe.detector and (recipe.layers or recipe.exit_layer):
            network = network.reshaped(recipe.heads, recipe.exit_layer, recipe.layers)
        provenance |= {key: parent.provenance[key] for key in provenance}
        provenance["started_from"] = parent.version
    if teachers:
        public = distil([e for e in examples if e.source != "own"], teachers, recipe.teacher_weight)
        examples = [*public, *(example for example in examples if example.source == "own")]
        provenance["teachers"] = [teacher.recipe.model_dump() for teacher in teachers]
    # Without the public sets, only the written comments remind a model of what it knew.
    replaying = sets.keys() == {"own"} and retraining.can_replay(recipe, inherited)
    if replaying:
        recipe, examples = retraining.with_replay(network, recipe, examples, inherited)
    elif "own" in sets:
        recipe = retraining.with_own(recipe, examples)
    if "own" in sets:
        examples = retraining.keeping_other_heads(network, examples, recipe.detector, inherited)

    runs = (recipe, *recipe.further_runs(), *(teacher.recipe for teacher in teachers))
    named = {name for run in runs for name in run.sets}
    used = {example.source for example in examples if example.source in named}
    if not used:
        raise BadInput(f"the recipe {recipe.name} names no set that has training rows")
    if "toxicr" in used and "toxic_span" in recipe.heads and "toxispan" in sets:
        used.add("toxispan")
    if any(e.source in used and e.sentences[0].grade is not None for e in examples):
        used.add("grades")
    settings = recipe.model_dump(exclude={"known_faults"})
    provenance |= {"sets": sorted(used.union(provenance["sets"])), "recipe": settings}

    with replacing(output / recipe.detector) as folder:
        if recipe.vocabulary is not None and start_from is None:
            sentences = (s.text for example in examples for s in example.sentences)
            prune_vocabulary(network, sentences, recipe.vocabulary)
        checkpoint = place_in(work, recipe.name, provenance, examples).with_suffix(".pt")
        _fit_and_average(network, examples, recipe, checkpoint)
        validation = examples_of(split.validation, head)
        decide = retraining.adjust_thresholds if replaying else calibrate
        decisions = decide(network, recipe.detector, validation, inherited)
        texts = _spread([*split.validation.values(), split.train.get("own", [])], _AGREEMENT_TEXTS)
        manifest = export(network, folder, recipe.detector, decisions, texts, provenance)
        (folder / CARD).write_text(model_card(manifest, recipe.known_faults), encoding="utf-8")
    return manifest


def _first_network(recipe: Recipe, teachers: Sequence[Teacher]) -> Network:
    """The recipe's base model, as a teacher left it if one was trained from it."""
    for teacher in teachers:
        layers = teacher.recipe.layers
        same = (teacher.recipe.base_model, teacher.recipe.max_tokens)
        deep_enough = layers is None or (recipe.layers is not None and recipe.layers <= layers)
        if same == (recipe.base_model, recipe.max_tokens) and deep_enough:
            return teacher.network.reshaped(recipe.heads, recipe.exit_layer, recipe.layers)
    network = Network.pretrained(recipe)
    add_emoji(network)
    return network


def _fit_and_average(
    network: Network, examples: Sequence[Example], recipe: Recipe, checkpoint: Path
) -> None:
    """Runs from one start stay close enough for their mean to be a better model than each."""
    runs = [recipe, *recipe.further_runs()]
    networks = [network, *(deepcopy(network) for _ in runs[1:])]
    for number, (member, run) in enumerate(zip(networks, runs, strict=True)):
        fit(member, examples, run, checkpoint.with_stem(f"{checkpoint.stem}-{number}"))
    with torch.no_grad():
        for same in zip(*(member.parameters() for member in networks), strict=True):
            same[0].copy_(torch.stack(same).mean(0))


def _spread(parts: Sequence[Sequence[Row]], count: int) -> list[str]:
    texts = [row.text for rows in parts for row in rows]
    return texts[:: max(1, len(texts) // count)][:count]
