"""Running experiments fold by fold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from comity.errors import BadInput
from comity_training.checkpoints import Checkpoints
from comity_training.metrics import nmcc
from comity_training.research.papers import bert, incivility_text, neural, tfidf, toxicr_text
from comity_training.research.papers.corpus import (
    OTHER_PLATFORM,
    Sample,
    load_samples,
    split,
    without_twins,
)
from comity_training.research.papers.recipe import NETWORKS, Condition, Experiment
from comity_training.research.papers.task import Choice, Settings, Task, labels_of
from comity_training.research.papers.vectors import TRAINERS
from comity_training.research.papers.wordnet import installed_wordnet

_WITH_PREVIOUS = ("kernel_tone", "kernel_sentences", "github_sentences")
_MADE_HERE = ("", *TRAINERS)
_KEPT_MARK = ".journal"


class Fold(NamedTuple):
    """One trained model's test rows and margins, and the settings chosen for it."""

    test: list[Sample]
    margins: list[float]
    choice: Choice

    @property
    def nmcc(self) -> float:
        """On the test rows."""
        return nmcc(labels_of(self.test), np.array(self.margins) > 0)


@dataclass(frozen=True)
class Outcome:
    """A condition's folds, and the earlier outcome whose settings it took."""

    condition: Condition
    folds: list[Fold]
    source: "Outcome | None" = None
    kept: Path | None = None
    """The folder of the first fold's model."""


class Runner:
    """Runs a recipe's experiments in order. Whatever is in the journal is not done again.

    With `keep_under`, the BERT of each condition's first fold is saved below that folder.
    """

    def __init__(
        self,
        experiments: Sequence[Experiment],
        data_dir: Path,
        journal: Path,
        keep_under: Path | None = None,
    ) -> None:
        self._keep_under = keep_under
        self._experiments = {experiment.name: experiment for experiment in experiments}
        self._journal = Checkpoints(journal)
        self._load = cache(partial(load_samples, data_dir=data_dir))
        self._prepared: dict[object, list[Sample]] = {}
        self._outcomes: dict[str, list[Outcome]] = {}

    def check(self, experiment: Experiment) -> None:
        """Refuse at once what would otherwise fail hours into a run."""
        for name in experiment.sets:
            if experiment.cross_platform and name not in OTHER_PLATFORM:
                raise BadInput(f"cross_platform needs one of {', '.join(OTHER_PLATFORM)}")
            if experiment.previous_message and name not in _WITH_PREVIOUS:
                raise BadInput(f"previous_message needs one of {', '.join(_WITH_PREVIOUS)}")
            self._load(name)
        for condition in experiment.conditions():
            if condition.vectors not in _MADE_HERE and not Path(condition.vectors).is_file():
                raise BadInput(
                    f"vectors: {condition.vectors!r} is not word2vec, glove, fasttext or a file"
                )
        if experiment.eda:
            installed_wordnet()
        if "bert" in experiment.models:
            bert.check_model(experiment.bert)
        if experiment.settings_from:
            self.check(self._experiments[experiment.settings_from])

    def run(self, experiment: Experiment) -> list[Outcome]:
        """An outcome for each condition. The experiment that it takes settings from runs first."""
        if experiment.name not in self._outcomes:
            source = experiment.settings_from
            earlier = self.run(self._experiments[source]) if source else []
            conditions = experiment.conditions()
            total = len(conditions) * experiment.rounds
            with tqdm(total=total, desc=experiment.name, unit="fold", mininterval=2) as progress:
                self._outcomes[experiment.name] = [
                    self._outcome(condition, _best_match(condition, earlier), progress)
                    for condition in conditions
                ]
        return self._outcomes[experiment.name]

    def _outcome(self, condition: Condition, source: Outcome | None, progress: tqdm) -> Outcome:
        if source:
            condition = replace(condition, balancing=source.condition.balancing)
        experiment = condition.experiment
        progress.set_postfix_str(f"{condition.set}, {condition.protocol}, {condition.method}")
        samples = self._samples(condition.set, condition)
        other = []
        if experiment.cross_platform:
            other = self._samples(OTHER_PLATFORM[condition.set], condition)
        content = [[s.text, s.label, s.group, s.features, s.previous] for s in (*samples, *other)]
        inherited = [fold.choice for fold in source.folds] if source else None
        journal = self._journal.within(
            [condition.identity(), content, inherited, _stamp(condition.vectors)]
        )

        folds, kept = [], None
        if self._keep_under is not None and can_be_kept(condition):
            kept = self._keep_under / experiment.name / "models" / _folder_name(condition)
        rounds = [(samples, other)] if other else _cross_validation(condition, samples)
        for number, (train, test) in zip(range(experiment.rounds), rounds, strict=False):
            task = Task(condition, train, number, journal)
            if kept and number == 0 and not _was_kept(kept, journal):
                choice, margins = _run_and_keep(task, test, samples, source, kept)
            else:
                choice, margins = journal.remember(
                    ["fold", number], partial(_run_fold, task, test, samples, source)
                )
            folds.append(Fold(test, margins, Choice(*choice)))
            progress.update()
        if len(folds) % experiment.folds == 0 or other:
            for carried_weights in journal.folder.glob("*.pt"):
                carried_weights.unlink()
        return Outcome(condition, folds, source, kept)

    def _samples(self, name: str, condition: Condition) -> list[Sample]:
        experiment = condition.experiment
        options = (experiment.paper, experiment.conversational, experiment.previous_message)
        key = (name, condition.protocol, condition.steps, options)
        if key not in self._prepared:
            samples = self._load(name)
            if condition.protocol == "leak_free":
                samples = without_twins(samples)
            self._prepared[key] = [_preprocess(sample, condition) for sample in samples]
        return self._prepared[key]


def can_be_kept(condition: Condition) -> bool:
    """Whether its model is a BERT that reads one text, as a served model does."""
    return condition.model == "bert" and not condition.experiment.previous_message


def _folder_name(condition: Condition) -> str:
    return "-".join((condition.set, condition.protocol, *condition.method.split(", ")))


def _was_kept(folder: Path, journal: Checkpoints) -> bool:
    """Whether the folder holds a whole model, and one of this journal's settings and rows."""
    mark = folder / _KEPT_MARK
    return mark.exists() and mark.read_text("utf-8") == journal.folder.name


def _run_and_keep(
    task: Task, test: list[Sample], everything: list[Sample], source: Outcome | None, folder: Path
) -> Any:
    """The journal holds no weights, so a fold that is in it is tuned again, without its search."""
    (folder / _KEPT_MARK).unlink(missing_ok=True)
    result = _run_fold(replace(task, keep_in=folder), test, everything, source)
    (folder / _KEPT_MARK).write_text(task.journal.folder.name, "utf-8")
    return task.journal.remember(["fold", task.number], lambda: result)


def _stamp(vectors: str) -> tuple[int, int] | None:
    """Tells one file of vectors from another of the same name, without reading gigabytes."""
    if vectors in _MADE_HERE:
        return None
    status = Path(vectors).stat()
    return status.st_size, status.st_mtime_ns


def _preprocess(sample: Sample, condition: Condition) -> Sample:
    experiment = condition.experiment
    previous = sample.previous if experiment.previous_message else ""
    if experiment.paper == "incivility":
        text, previous = incivility_text.clean(sample.text), incivility_text.clean(previous)
        features = sample.features if experiment.conversational else {}
    else:
        text, previous = (toxicr_text.clean(t, condition.steps) for t in (sample.text, previous))
        counted = "count_profanity" in condition.steps
        features = {"profanity": float(toxicr_text.count_profanity(text))} if counted else {}
    return replace(sample, text=text, previous=previous, features=features)


def _cross_validation(
    condition: Condition, samples: list[Sample]
) -> Iterator[tuple[list[Sample], list[Sample]]]:
    experiment, grouped = condition.experiment, condition.protocol == "leak_free"
    for repeat in range(experiment.repeats):
        yield from split(samples, experiment.folds, experiment.seed + repeat, grouped=grouped)


def _run_fold(
    task: Task, test: list[Sample], everything: list[Sample], source: Outcome | None
) -> tuple[Choice, list[float]]:
    model = task.condition.model
    method = bert if model == "bert" else neural if model in NETWORKS else tfidf
    if source and task.condition.experiment.cross_platform:
        choice = Choice(usual_settings(source.folds))
    elif source:
        choice = source.folds[task.number].choice
    elif task.condition.repeats_the_bert_leak:
        # One search for all folds, on 85% of all rows.
        choice = method.choose(replace(task, train=everything, number=0).inner(7)[0][0])
    else:
        choice = method.choose(task)
    return choice, method.margins(task, choice.settings, test).tolist()


def usual_settings(folds: Sequence[Fold]) -> Settings:
    """Those chosen most often; of several, those of the best fold (the paper's section 3.6.3)."""
    counts = Counter(repr(fold.choice.settings) for fold in folds)
    best = max(folds, key=lambda fold: (counts[repr(fold.choice.settings)], fold.nmcc))
    return best.choice.settings


def _best_match(condition: Condition, earlier: Sequence[Outcome]) -> Outcome | None:
    """The same model under its best balancing, judged by test rows only as the paper did."""

    def merit(outcome: Outcome) -> float:
        published = condition.protocol == "published"
        return sum(fold.nmcc if published else fold.choice.nmcc for fold in outcome.folds)

    wanted = (condition.set, condition.protocol, condition.model)
    matches = [
        outcome
        for outcome in earlier
        if (outcome.condition.set, outcome.condition.protocol, outcome.condition.model) == wanted
    ]
    return max(matches, key=merit, default=None)
