"""Adding the teachers' mean answer for each sentence to the examples' targets."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock, Timeout
from scipy.special import expit
from tqdm import tqdm

from comity.heads import HEADS, Pooling
from comity.inference.engine import Engine
from comity.inference.model import EngineOptions
from comity_training.data.grades import text_digest
from comity_training.encoder.corpus import place_in
from comity_training.encoder.examples import Example, Target
from comity_training.encoder.export import open_engine
from comity_training.encoder.teachers import Teacher

Scores = list[dict[str, float]]
"""For each sentence of an example, a probability for each head."""

_SHARD_EXAMPLES = 500
_ABUSE_HEADS = ("uncivil", "toxic", "discriminatory")
_SURE_NO, _SURE_YES = 0.08, 0.8
"""A text is spared the other teachers if the first one and the labels are both this sure of it."""
_NOTABLE_FROM = 0.15


def distil(
    examples: Sequence[Example], teachers: Sequence[Teacher], weight: float
) -> list[Example]:
    """The same examples, with a target of `weight` for each sentence and each head taught.

    Put the cheapest teacher first: it reads every text, and the others only those in doubt.
    """
    first, *others = teachers
    answers = [[scores] for scores in _Reader(first).scores(examples)]
    doubted = [i for i, one in enumerate(examples) if not _is_plain(one, answers[i][0])]
    for teacher in others:
        found = _Reader(teacher).scores([examples[index] for index in doubted])
        for index, scores in zip(doubted, found, strict=True):
            answers[index].append(scores)
    return [_taught(one, _mean(own), weight) for one, own in zip(examples, answers, strict=True)]


def _worst(scores: Scores) -> float:
    return max((one.get(head, 0.0) for one in scores for head in _ABUSE_HEADS), default=0.0)


def _is_plain(example: Example, scores: Scores) -> bool:
    for head in _ABUSE_HEADS:
        opinions = [target.value for target in example.targets if target.head == head]
        opinions.append(max(one.get(head, 0.0) for one in scores))
        if max(opinions) >= _SURE_NO and min(opinions) <= _SURE_YES:
            return False
    return True


def _mean(answers: Sequence[Scores]) -> Scores:
    """Each head's mean over the teachers that have it."""
    return [
        {
            head: round(float(np.mean([one[head] for one in same if head in one])), 3)
            for head in dict.fromkeys(head for one in same for head in one)
        }
        for same in zip(*answers, strict=True)
    ]


def _taught(example: Example, scores: Scores, weight: float) -> Example:
    sentences = tuple(
        replace(s, targets=(*s.targets, *(Target(*pair, weight) for pair in own.items())))
        for s, own in zip(example.sentences, scores, strict=True)
    )
    notable = example.notable or _worst(scores) >= _NOTABLE_FROM
    return replace(example, sentences=sentences, notable=notable)


def _key(sentences: Sequence[str]) -> str:
    return text_digest("\n".join(sentences))


class _Reader:
    """Runs a teacher in 8 bits, twice as fast as PyTorch on a CPU, and keeps its answers."""

    def __init__(self, teacher: Teacher) -> None:
        self._teacher = teacher
        self._columns = {
            head: column.start
            for head, column in teacher.network.columns.items()
            if HEADS[head] is Pooling.WORST_SENTENCE
        }

    def scores(self, examples: Sequence[Example]) -> list[Scores]:
        """Commands that need the same answers at the same time share the work, shard by shard."""
        texts = [[sentence.text for sentence in example.sentences] for example in examples]
        shards = [texts[at : at + _SHARD_EXAMPLES] for at in range(0, len(texts), _SHARD_EXAMPLES)]
        known = self._stored()
        for wait in (False, True):
            for shard in tqdm(shards, f"{self._teacher.recipe.name} reads", leave=False):
                if unread := [text for text in shard if _key(text) not in known]:
                    file = place_in(self._teacher.folder / "answers", "shard", shard)
                    with suppress(Timeout), FileLock(file.with_suffix(".lock"), blocking=wait):
                        self._write(unread, file.with_suffix(".json"))
        known = self._stored()
        return [known[_key(text)] for text in texts]

    def _stored(self) -> dict[str, Scores]:
        files = (self._teacher.folder / "answers").glob("*.json")
        return {key: own for file in files for key, own in json.loads(file.read_bytes()).items()}

    @cached_property
    def _engine(self) -> Engine:
        network = self._teacher.network
        return open_engine(
            network.reshaped(network.columns, None), EngineOptions(threads=torch.get_num_threads())
        )

    def _write(self, texts: Sequence[Sequence[str]], file: Path) -> None:
        if not file.exists():
            answers = dict(zip(map(_key, texts), self._read(texts), strict=True))
            file.with_suffix(".partial").write_text(json.dumps(answers), "utf-8")
            os.replace(file.with_suffix(".partial"), file)

    def _read(self, shard: Sequence[Sequence[str]]) -> list[Scores]:
        cutter = self._teacher.network.cutter
        windows = [cutter.cut(sentences) for sentences in shard]
        outputs = iter(self._engine.run([window for own in windows for window in own]))
        answers = []
        for sentences, own in zip(shard, windows, strict=True):
            logits: list[list[np.ndarray]] = [[] for _ in sentences]
            for window, output in zip(own, outputs, strict=False):
                for sentence, start, end, _ in window.segments:
                    logits[sentence].append(output.logits[start:end])
            answers.append([self._probabilities(parts) for parts in logits])
        return answers

    def _probabilities(self, logits: Sequence[np.ndarray]) -> dict[str, float]:
        if not logits:
            return {}
        mean = expit(np.concatenate(logits).mean(0))
        return {head: round(float(mean[column]), 3) for head, column in self._columns.items()}
