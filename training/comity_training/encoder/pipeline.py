"""From a recipe and labelled texts to a model folder."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from scipy.special import expit

from comity.artifacts import CARD, Manifest, verify_model
from comity.errors import BadInput
from comity.heads import HEADS, MAIN_HEAD, Pooling
from comity_training.data.rows import Row
from comity_training.encoder.calibration import Decisions, calibrate
from comity_training.encoder.card import model_card
from comity_training.encoder.corpus import place_in, split_with_written
from comity_training.encoder.distillation import distil
from comity_training.encoder.examples import Example, Target
from comity_training.encoder.export import export, reopen
from comity_training.encoder.fit import fit, predict
from comity_training.encoder.network import Network
from comity_training.encoder.recipe import Recipe, Share, load_teacher
from comity_training.encoder.supervision import examples_of
from comity_training.encoder.teachers import Teacher, train_teacher
from comity_training.encoder.vocabulary import add_emoji, prune_vocabulary
from comity_training.folders import replacing

_AGREEMENT_TEXTS = 300
_MIN_OWN_STEPS = 60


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
        provenance |= {key: parent.provenance[key] for key in provenance}
        provenance["started_from"] = parent.version
    if teachers:
        public = distil([e for e in examples if e.source != "own"], teachers, recipe.teacher_weight)
        examples = [*public, *(example for example in examples if example.source == "own")]
        provenance["teachers"] = [teacher.recipe.model_dump() for teacher in teachers]
    if "own" in sets:
        recipe = _with_own(recipe, examples)
        kept_heads = [name for name in inherited.thresholds if name in HEADS and name != head]
        examples = _remembering(network, examples, kept_heads)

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
        decisions = calibrate(network, recipe.detector, validation, inherited)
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


def _with_own(recipe: Recipe, examples: Sequence[Example]) -> Recipe:
    """Add the user's rows to the recipe, often enough to count and not drowned by ours."""
    labels = [example.label for example in examples if example.source == "own"]
    if len(set(labels)) < 2:
        raise BadInput(
            f"after a third is held out, {len(labels)} of your rows are left for training, and "
            "they do not include both labels; give more rows with prose in them"
        )
    repeats = max(1.0, _MIN_OWN_STEPS * recipe.batch_size / recipe.epochs / len(labels))
    sets = {"own": Share(positive=repeats, negative=repeats), **recipe.sets}
    if "written" in sets:
        written = sum(example.source == "written" for example in examples)
        share = min(sets["written"].negative, len(labels) * repeats / written / 4)
        sets["written"] = Share(positive=share, negative=share)
    return recipe.model_copy(update={"sets": sets, "averaged_with": []})


def _remembering(network: Network, examples: list[Example], heads: Sequence[str]) -> list[Example]:
    """Ask heads that the user's labels say nothing about to keep their present answers."""
    heads = [h for h in heads if h in network.columns and HEADS[h] is Pooling.WORST_SENTENCE]
    if not heads:
        return examples
    own = [example for example in examples if example.source == "own"]
    for index, logits in enumerate(predict(network, own)):
        worst = expit(logits[-1].max(0)).round(2)
        kept = (Target(head, float(worst[network.columns[head].start]), 0.5) for head in heads)
        own[index] = replace(own[index], targets=(*own[index].targets, *kept))
    return [*(example for example in examples if example.source != "own"), *own]


def _spread(parts: Sequence[Sequence[Row]], count: int) -> list[str]:
    texts = [row.text for rows in parts for row in rows]
    return texts[:: max(1, len(texts) // count)][:count]
