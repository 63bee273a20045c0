"""From the table of labels to the folders of the English models."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from comity.artifacts import CARD, Manifest
from comity.heads import MODEL_HEADS
from comity.inference.lexical import LexicalModel
from comity_training.data.table import WRITTEN, Label, select
from comity_training.encoder import students
from comity_training.encoder.calibration import FIRST_STAGE_HEADS, QUESTIONS, calibrate
from comity_training.encoder.card import model_card
from comity_training.encoder.examples import Example, examples_of
from comity_training.encoder.export import export
from comity_training.encoder.fit import fit, logit_loss, place_in
from comity_training.encoder.lexical import fit_lexical
from comity_training.encoder.recipe import Recipe, load_teacher
from comity_training.encoder.teachers import Answers, Teacher, mean_answers, train_teacher
from comity_training.encoder.vocabulary import prune_vocabulary
from comity_training.folders import replacing

_FIRST_STAGE_MARGIN = 2.0
"""The first stage learns to find what is this far below even odds too, in logits."""
_OWN_WEIGHT = 3.0
_LEARN_FROM_WRITTEN = ("uncivil", "toxic")


class Corpus:
    """The table, and what every model derives from it. The slow steps are kept in `work`."""

    def __init__(self, table: Sequence[Label], work: Path) -> None:
        self.table, self.work = table, work
        self._teachers: dict[str, Teacher] = {}

    @cached_property
    def examples(self) -> list[Example]:
        """What the teachers learn."""
        return examples_of(row for row in self.table if row.part == "train")

    @cached_property
    def sentences(self) -> list[Example]:
        """What the teachers read for the students."""
        return students.sentences_to_learn(self.examples)

    def teacher(self, name: str) -> Teacher:
        """By the name or path of its recipe. It is trained unless `work` holds it."""
        if name not in self._teachers:
            self._teachers[name] = train_teacher(load_teacher(name), self.examples, self.work)
        return self._teachers[name]

    def answers(self, teachers: Sequence[str], sentences: Sequence[Example]) -> Answers:
        """The teachers' mean logits."""
        texts = [example.sentences[0] for example in sentences]
        return mean_answers([self.teacher(name) for name in teachers], texts)

    def corrected(self, answers: Answers, trust: float) -> Answers:
        """Answers on `sentences`, moved that share of the way to the labels."""
        texts = [example.sentences[0] for example in self.sentences]
        return students.corrected(answers, texts, self.examples, trust)

    def row_weights(self, head: str) -> NDArray[np.float64]:
        """For `sentences`. Those of the sets that judge a head count as much as all the others."""
        sources = (*QUESTIONS[head].sources, *[WRITTEN] * (head in _LEARN_FROM_WRITTEN))
        own = {text for one in self.examples if one.source in sources for text in one.sentences}
        is_own = np.array([example.sentences[0] in own for example in self.sentences])
        share = np.clip(is_own.mean(), 0.005, 0.5)
        return _OWN_WEIGHT * np.where(is_own, 1, share / (1 - share))

    def provenance(self, teachers: Sequence[str]) -> dict[str, Any]:
        """What a model of these teachers learned from."""
        sets = {row.source for row in self.table} | {"grades"}
        return {
            "sets": sorted(sets | {"toxispan"} if "toxicr" in sets else sets),
            "teachers": [load_teacher(name).model_dump() for name in teachers],
        }


def train(recipe: Recipe, corpus: Corpus, output: Path) -> Manifest:
    """Train, calibrate and export to `output/<detector>`. The same call resumes a broken run."""
    detector, heads = recipe.detector, students.heads_of(recipe.detector)
    with replacing(output / detector) as folder:
        texts = [example.sentences[0] for example in corpus.sentences]
        mean = corpus.answers(recipe.teachers, corpus.sentences)
        varied = students.varied(corpus.sentences, mean) if recipe.variations else []
        on_varied = corpus.answers(recipe.teachers, varied)
        taught, targets = (
            students.served_answers({h: np.append(own[h], on_varied[h]) for h in mean}, heads)
            for own in (mean, corpus.corrected(mean, recipe.label_trust))
        )
        # The teachers' own false flags are worth drawing as much as what they missed.
        flagging = [head for head in FIRST_STAGE_HEADS if head in heads]
        alarms = np.max([own[head] for own in (taught, targets) for head in flagging], axis=0)

        torch.manual_seed(recipe.seed)
        teacher = corpus.teacher(recipe.teachers[0])
        network = students.student_of(teacher.network, heads, recipe.layers)
        if recipe.vocabulary is not None:
            prune_vocabulary(network, texts, recipe.vocabulary)
        examples = students.with_targets([*corpus.sentences, *varied], targets)
        drawn = list(students.draw_epochs(examples, alarms.tolist(), recipe))
        settings = recipe.model_dump(exclude={"known_faults", "last_epoch"})
        checkpoint = place_in(corpus.work, recipe.name, settings, drawn)
        fit(network, drawn, logit_loss, recipe, checkpoint)
        if recipe.last_epoch:
            # The teachers learn a dozen schemes at once, and so fit a small set's less well.
            last = students.draw_last_epoch(drawn, corpus.examples, recipe.last_epoch, recipe.seed)
            slower = {name: settings[name] / 4 for name in ("learning_rate", "embedding_rate")}
            checkpoint = place_in(corpus.work, f"{checkpoint.stem}-last", last)
            fit(network, last, logit_loss, recipe.model_copy(update=slower), checkpoint)
            settings["last_epoch"] = recipe.last_epoch

        # The lexical model follows the labels, so that it makes other mistakes than the student.
        labels = students.served_answers(corpus.corrected(mean, 1), heads)
        columns = [(labels[head], corpus.row_weights(head)) for head in MODEL_HEADS[detector]]
        first_stage = alarms[: len(texts)] + _FIRST_STAGE_MARGIN
        lexical = fit_lexical(texts, [(first_stage, 1.0), *columns])

        validation = [row for row in corpus.table if row.part == "validation"]
        decisions = calibrate(network, LexicalModel(*lexical), validation)
        provenance = {"base_model": teacher.recipe.base_model, "recipe": settings}
        provenance |= corpus.provenance(recipe.teachers)
        manifest = export(
            folder, detector, network, lexical, decisions, select(validation), provenance
        )
        (folder / CARD).write_text(model_card(manifest, recipe.known_faults), encoding="utf-8")
    return manifest
