"""Teachers: networks that learn every scheme from the table, and whose mean the students learn."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from comity_training.encoder.examples import TEACHER_HEADS, Example
from comity_training.encoder.fit import fit, label_loss, place_in, predict, save_atomically
from comity_training.encoder.network import Network
from comity_training.encoder.recipe import TeacherRecipe
from comity_training.encoder.sampling import Level, draw_epoch
from comity_training.encoder.vocabulary import add_emoji

Answers = dict[str, NDArray[np.float32]]
"""For each head, the logit of each sentence."""

_POSITIVE_HEADS = ("toxicr", "sgid", "ehsani", "tone", "civility", "grade_2")
_SURE_OF_NO = -3.5
"""A sentence is not worth a slower teacher's time if the first puts it below this on `ALARMS`."""
ALARMS = ("toxicr", "sgid", "grade_2")


class Teacher(NamedTuple):
    """A trained network, and the checkpoint that holds it."""

    recipe: TeacherRecipe
    network: Network
    checkpoint: Path


def train_teacher(recipe: TeacherRecipe, examples: Sequence[Example], work: Path) -> Teacher:
    """Train it, unless `work` already holds it."""
    labelled = [example for example in examples if example.targets]
    rng = random.Random(recipe.seed)
    epochs = (draw_epoch(labelled, _level, recipe.breadth, rng) for _ in range(recipe.epochs))
    drawn = [example for epoch in epochs for example in epoch]
    torch.manual_seed(recipe.seed)
    network = Network.pretrained(recipe.base_model, TEACHER_HEADS)
    add_emoji(network)
    checkpoint = place_in(work, recipe.name, recipe, drawn)
    fit(network, drawn, label_loss, recipe, checkpoint)
    return Teacher(recipe, network, checkpoint)


def mean_answers(teachers: Sequence[Teacher], sentences: Sequence[str]) -> Answers:
    """The teachers' mean logits. Only the first reads the sentences that it finds plainly fine."""
    total = _read(teachers[0], sentences)
    alarms = total[:, [TEACHER_HEADS.index(head) for head in ALARMS]].max(1)
    unsure = np.flatnonzero(alarms > _SURE_OF_NO)
    for teacher in teachers[1:]:
        total[unsure] += _read(teacher, [sentences[index] for index in unsure.tolist()])
    total[unsure] /= len(teachers)
    return dict(zip(TEACHER_HEADS, total.T, strict=True))


def _read(teacher: Teacher, sentences: Sequence[str]) -> NDArray[np.float32]:
    """Reading takes minutes, and every student needs it, so it is kept beside the teacher."""
    kept = place_in(teacher.checkpoint.parent, f"{teacher.checkpoint.stem}-answers", sentences)
    if not kept.exists():
        save_atomically({"logits": torch.tensor(predict(teacher.network, sentences))}, kept)
    return torch.load(kept, weights_only=True)["logits"].numpy()


def _level(example: Example) -> Level:
    targets = example.targets
    if targets.get("grade_3"):
        return Level.ABUSIVE
    if any(targets.get(head) for head in _POSITIVE_HEADS):
        return Level.POSITIVE
    return Level.MILD if targets.get("grade_1") else Level.PLAIN
