"""Teachers: larger or unlike networks whose mean answer the served models learn to give."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from filelock import FileLock

from comity.artifacts import verify_model
from comity.errors import BadInput
from comity_training.encoder.corpus import place_in
from comity_training.encoder.examples import Example
from comity_training.encoder.export import reopen
from comity_training.encoder.fit import fit
from comity_training.encoder.network import Network
from comity_training.encoder.recipe import Recipe, Run
from comity_training.encoder.vocabulary import add_emoji


@dataclass(frozen=True)
class Teacher:
    """A trained teacher, and the folder that keeps its checkpoint and its answers."""

    recipe: Run
    network: Network
    folder: Path


def train_teacher(recipe: Run, examples: Sequence[Example], work: Path) -> Teacher:
    """Train a teacher, carry on with it, or just load it if `work` holds it finished."""
    if missing := recipe.sets.keys() - {example.source for example in examples}:
        raise BadInput(
            f"the teacher {recipe.name} needs the set {min(missing)}; run `comity-train fetch`"
        )
    examples = [example for example in examples if example.source in recipe.sets]
    folder = place_in(work, recipe.name, recipe.model_dump(), examples)
    folder.mkdir(exist_ok=True)
    # A second command that needs the same teacher waits for the first to train it.
    with FileLock(folder / "training.lock"):
        torch.manual_seed(recipe.seed)
        network = Network.pretrained(recipe)
        add_emoji(network)
        fit(network, examples, recipe, folder / "checkpoint.pt")
    return Teacher(recipe, network, folder)


def exported_teacher(model: Path, work: Path) -> Teacher:
    """A served model as a teacher: it passes on what its own teachers taught it."""
    network, _ = reopen(model)
    manifest = verify_model(model)
    recipe = Recipe.model_validate(manifest.provenance["recipe"])
    return Teacher(recipe, network, place_in(work, manifest.name, manifest.version))
