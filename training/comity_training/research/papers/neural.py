"""Training DPCNN, LSTM, BiLSTM or GRU over word vectors."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from comity.errors import BadInput
from comity_training.research.papers import descent
from comity_training.research.papers.corpus import Sample
from comity_training.research.papers.descent import Encoded
from comity_training.research.papers.eda import eda_settings
from comity_training.research.papers.networks import WordClassifier
from comity_training.research.papers.task import Choice, Settings, Task
from comity_training.research.papers.vectors import TRAINERS, Vectors, read_vectors, train_vectors

_UNKNOWN = 0


def choose(task: Task) -> Choice:
    """ToxiCR searches for nothing but the epoch to stop at."""
    (eda,) = eda_settings(task.condition.experiment.eda)
    return Choice({"eda": eda})


def margins(task: Task, settings: Settings, test: Sequence[Sample]) -> NDArray[Any]:
    """The vocabulary, and vectors that are made here, come from the training rows alone."""
    condition, network = task.condition, task.condition.experiment.network
    texts = tuple(_words(sample) for sample in task.train)
    counts = Counter(word for words in texts for word in words)
    vocabulary = tuple(word for word, _ in counts.most_common(network.vocabulary))
    if condition.vectors in TRAINERS:
        vectors = train_vectors(
            condition.vectors,
            texts,
            vocabulary,
            network.dimensions,
            network.vector_epochs,
            task.seed,
        )
    else:
        # Looking up the words of every fold at once spares reading gigabytes for each.
        wanted = frozenset(counts).union(*map(_words, test))
        vectors = read_vectors(Path(condition.vectors), wanted)
    numbers = {word: number for number, word in enumerate(vocabulary, _UNKNOWN + 1)}

    def encode(samples: Sequence[Sample]) -> list[Encoded]:
        return [
            {
                "tokens": torch.tensor(
                    [numbers.get(word, _UNKNOWN) for word in _words(sample)[: network.max_words]]
                    or [_UNKNOWN]
                ),
                "profanity": torch.tensor([sample.features.get("profanity", 0.0)]),
            }
            for sample in samples
        ]

    torch.manual_seed(task.seed)
    model = WordClassifier(condition.model, _embedding(vocabulary, vectors))
    descent.fit(model, encode, task, settings, network)
    return descent.predict(model, encode(test))


def _words(sample: Sample) -> tuple[str, ...]:
    return tuple(f"{sample.previous} {sample.text}".lower().split())


def _embedding(vocabulary: Sequence[str], vectors: Vectors) -> torch.Tensor:
    """Centred and brought to one scale, so that one learning rate suits every source."""
    rows = [number for number, word in enumerate(vocabulary, _UNKNOWN + 1) if word in vectors]
    if not rows:
        raise BadInput("the word vectors hold none of the training texts' words")
    known = torch.tensor(np.stack([vectors[vocabulary[row - 1]] for row in rows]))
    known = known - known.mean(0)
    matrix = torch.randn(len(vocabulary) + 1, known.shape[1]) * 0.1
    matrix[rows] = 0.3 * known / known.square().mean().sqrt().clamp(min=1e-6)
    return matrix
