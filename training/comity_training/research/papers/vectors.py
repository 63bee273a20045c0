"""Word vectors: read from a file, or trained as word2vec, GloVe or fastText."""

import gzip
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from comity.errors import BadInput, ComityError

Vectors = Mapping[str, NDArray[np.float32]]
Words = tuple[str, ...]

TRAINERS = ("word2vec", "glove", "fasttext")
_WINDOW = 5
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_GLOVE_BATCH = 4096


@lru_cache(maxsize=1)
def read_vectors(path: Path, wanted: frozenset[str]) -> Vectors:
    """The wanted words' vectors from a text file or a `.bin`; either may be gzipped."""
    opener: Any = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rb") as file:
            if ".bin" not in path.suffixes:
                return _read_text(file, wanted)
            is_fasttext = file.read(4) == _FASTTEXT_MAGIC
        if is_fasttext:
            found = _gensim_models().fasttext.load_facebook_vectors(str(path))
        else:
            load = _gensim_models().KeyedVectors.load_word2vec_format
            found = load(path, binary=True, unicode_errors="replace")
        return {word: np.array(found[word]) for word in wanted if word in found}
    except (OSError, EOFError, ValueError) as error:
        raise BadInput(f"cannot read word vectors from {path}: {error}") from error


def _read_text(lines: Iterable[bytes], wanted: frozenset[str]) -> Vectors:
    vectors = {}
    dimensions = 0
    for number, raw in enumerate(lines, 1):
        word, _, values = raw.decode("utf-8-sig", "replace").rstrip().partition(" ")
        if not dimensions:
            # word2vec and fastText open with the numbers of words and dimensions; GloVe does not.
            if word.isdigit() and values.isdigit():
                dimensions = int(values)
                continue
            dimensions = len(values.split())
        if word in wanted and word not in vectors:
            fields = values.split()
            if not fields or len(fields) < dimensions:
                raise ValueError(f"line {number} has {len(fields)} numbers, not {dimensions}")
            # A longer line is an entry of several words, such as GloVe's "at name@domain.com".
            if len(fields) == dimensions:
                vectors[word] = np.array(fields, dtype=np.float32)
    return vectors


def _gensim_models() -> Any:
    try:
        return import_module("gensim.models")
    except ModuleNotFoundError as error:
        raise ComityError(
            "word2vec and fastText need gensim, which the `train` extra installs up to Python 3.13"
        ) from error


@lru_cache(maxsize=4)
def train_vectors(
    kind: str, texts: tuple[Words, ...], vocabulary: Words, dimensions: int, epochs: int, seed: int
) -> Vectors:
    """Vectors for the words of `vocabulary`, learned from `texts` by one of `TRAINERS`."""
    if kind == "glove":
        return _glove(texts, vocabulary, dimensions, epochs, seed)
    models = _gensim_models()
    skip_gram, subwords = partial(models.Word2Vec, sg=1), partial(models.FastText, bucket=100_000)
    model = (skip_gram if kind == "word2vec" else subwords)(
        [list(words) for words in texts],
        vector_size=dimensions,
        window=_WINDOW,
        min_count=2,
        epochs=epochs,
        seed=seed,
        workers=1,  # More would make the result depend on timing.
    )
    return {word: model.wv[word] for word in vocabulary if word in model.wv}


def _glove(
    texts: tuple[Words, ...], vocabulary: Words, dimensions: int, epochs: int, seed: int
) -> Vectors:
    """Pennington, Socher and Manning (2014): weighted least squares on log co-occurrences."""
    counts = _co_occurrences(texts, vocabulary)
    rows, columns = torch.tensor(counts.row).long(), torch.tensor(counts.col).long()
    values = torch.tensor(counts.data, dtype=torch.float32)
    targets, weights = values.log(), (values / 100).clamp(max=1) ** 0.75
    generator = torch.Generator().manual_seed(seed)
    # As word and as context; the last column is the bias.
    tables = (
        torch.rand(2, len(vocabulary), dimensions + 1, generator=generator) - 0.5
    ) / dimensions
    optimizer = torch.optim.Adagrad([tables.requires_grad_()], lr=0.05)
    for _ in range(epochs):
        for batch in torch.randperm(len(values), generator=generator).split(_GLOVE_BATCH):
            word = tables[0].index_select(0, rows[batch])
            context = tables[1].index_select(0, columns[batch])
            guess = (word[:, :-1] * context[:, :-1]).sum(1) + word[:, -1] + context[:, -1]
            (weights[batch] * (guess - targets[batch]) ** 2).sum().backward()
            optimizer.step()
            optimizer.zero_grad()
    return dict(zip(vocabulary, tables.detach().sum(0)[:, :-1].numpy(), strict=True))


def _co_occurrences(texts: tuple[Words, ...], vocabulary: Words) -> Any:
    numbers = {word: number for number, word in enumerate(vocabulary)}
    gap = ("",) * _WINDOW
    stream = np.array([numbers.get(word, -1) for words in texts for word in words + gap])
    counts = sparse.csr_matrix((len(vocabulary), len(vocabulary)))
    for distance in range(1, _WINDOW + 1):
        pairs = np.stack([stream[:-distance], stream[distance:]])
        pairs = pairs[:, pairs.min(0) >= 0]
        counts += sparse.csr_matrix((np.full(pairs.shape[1], 1 / distance), pairs), counts.shape)
    return (counts + counts.T).tocoo()
