"""Classical text models: TF-IDF of each sentence, scored in NumPy. The worst sentence decides.

They are not ONNX graphs because those take dense rows, and an SVM's support vectors would then
fill gigabytes. The folder's format is described in docs/classical.md.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from comity.artifacts import Manifest, damaged
from comity.errors import InferenceFailed
from comity.heads import MAIN_HEAD
from comity.inference.model import EngineOptions, Job, ModelOutput, Piece, ProseModel, probability
from comity.text import Prose

TERMS = "terms.json"
WEIGHTS = "weights.npz"

Arrays = Mapping[str, NDArray[Any]]

_WORD = re.compile(r"\w+(?:'\w+)?|[!?]")
_BATCH_TOKENS = 1024
_ROWS_AT_ONCE = 64


def terms_of(sentences: Iterable[str], ngrams: int) -> list[str]:
    """The words, and runs of up to `ngrams` words, of prepared sentences. Training uses it too."""
    terms = []
    for sentence in sentences:
        words = _WORD.findall(sentence.lower())
        for size in range(1, ngrams + 1):
            terms += [" ".join(words[i : i + size]) for i in range(len(words) - size + 1)]
    return terms


class SparseRow(NamedTuple):
    """A sentence's known terms and their weights, which have length 1."""

    columns: NDArray[np.intp]
    values: NDArray[np.float64]


class ClassicalModel(ProseModel):
    """A model written by `comity-train classical`. It gives no spans, kinds or vectors."""

    def __init__(self, folder: Path, manifest: Manifest, options: EngineOptions) -> None:
        if options.device == "cuda":
            raise InferenceFailed(
                f"device 'cuda' cannot be used: model {manifest.version} is a classical one, "
                "which runs on the CPU. Choose 'auto' or 'cpu'"
            )
        config = manifest.config
        if config["scorer"] not in _SCORERS:
            raise damaged(folder, f"this release has no scorer {config['scorer']!r}")
        try:
            terms = json.loads((folder / TERMS).read_bytes())
            with np.load(folder / WEIGHTS, allow_pickle=False) as stored:
                self._arrays: Arrays = dict(stored)
        except (OSError, EOFError, ValueError, BadZipFile) as error:
            raise damaged(folder, f"{TERMS} or {WEIGHTS} does not load: {error}") from error
        if len(terms) != len(self._arrays["idf"]):
            raise damaged(folder, f"{TERMS} and {WEIGHTS} differ in their number of terms")
        self._columns = {term: column for column, term in enumerate(terms)}
        self._scorer = _SCORERS[config["scorer"]]
        self.preparation_version = config["preparation_version"]
        self._ngrams: int = config["ngrams"]
        self._slope, self._shift = config["calibration"]
        self._head = MAIN_HEAD[manifest.name]
        self.max_batch_tokens = options.max_batch_tokens or _BATCH_TOKENS
        self.info = {
            "name": manifest.name,
            "version": manifest.version,
            "device": "cpu",
            "thresholds": dict(manifest.thresholds),
        }

    def cut(self, prose: Prose) -> Job:
        sentences = prose.sentence_texts()
        return Job(prose, [Piece(one.count(" ") + 1, self._row(one)) for one in sentences])

    def forward(self, pieces: Sequence[Piece]) -> list[float]:
        margins: list[float] = []
        for start in range(0, len(pieces), _ROWS_AT_ONCE):
            rows = [piece.content for piece in pieces[start : start + _ROWS_AT_ONCE]]
            margins += self._scorer(self._arrays, rows)
        bias = float(self._arrays["bias"])
        return [probability(self._slope * (margin + bias) + self._shift) for margin in margins]

    def postprocess(
        self, job: Job, outputs: Sequence[float], *, vector: bool = False
    ) -> ModelOutput:
        if not outputs:
            return {"scores": {self._head: 0.0}, "warnings": ["no_prose"]}
        reading: ModelOutput = {"scores": {self._head: max(outputs)}, "warnings": []}
        if self.info["name"] == "incivility":
            reading["sentences"] = [
                (*span, score, None)
                for span, score in zip(job.prose.sentences, outputs, strict=True)
            ]
        return reading

    def _row(self, sentence: str) -> SparseRow:
        terms = terms_of([sentence], self._ngrams)
        counts = Counter(self._columns[term] for term in terms if term in self._columns)
        columns = np.array(list(counts), np.intp)
        values = (1 + np.log(np.array(list(counts.values()), float))) * self._arrays["idf"][columns]
        return SparseRow(columns, values / (np.linalg.norm(values) or 1))


def _linear(arrays: Arrays, rows: Sequence[SparseRow]) -> list[float]:
    return [float(arrays["weights"][row.columns] @ row.values) for row in rows]


def _trees(arrays: Arrays, rows: Sequence[SparseRow]) -> list[float]:
    """Every row goes down every tree together, one level at a time. A leaf's `left` is -1."""
    # scikit-learn's trees compare in single precision.
    dense = np.zeros((len(rows), len(arrays["idf"])), np.float32)
    for number, row in enumerate(rows):
        dense[number, row.columns] = row.values
    left, right, roots = arrays["left"], arrays["right"], arrays["roots"]
    nodes = np.tile(roots, len(rows))
    walking = np.flatnonzero(left[nodes] >= 0)
    for _ in range(int(arrays["depth"])):
        at = nodes[walking]
        goes_left = dense[walking // len(roots), arrays["columns"][at]] <= arrays["cuts"][at]
        nodes[walking] = np.where(goes_left, left[at], right[at])
        walking = walking[left[nodes[walking]] >= 0]
        if not walking.size:
            break
    return arrays["leaves"][nodes].reshape(len(rows), -1).sum(1).tolist()


def _kernel(arrays: Arrays, rows: Sequence[SparseRow]) -> list[float]:
    return [
        float(np.exp(-arrays["gamma"] * _squared_distances(arrays, row)) @ arrays["weights"])
        for row in rows
    ]


def _neighbours(arrays: Arrays, rows: Sequence[SparseRow]) -> list[float]:
    count = int(arrays["neighbours"])
    nearest = [np.argpartition(_squared_distances(arrays, row), count - 1)[:count] for row in rows]
    return [float(arrays["labels"][found].mean()) for found in nearest]


def _squared_distances(arrays: Arrays, row: SparseRow) -> NDArray[np.float64]:
    """To each stored row. They are stored by column, so only those that share a term are read."""
    distances = arrays["squared_lengths"] + row.values @ row.values
    for column, value in zip(row.columns, row.values, strict=True):
        entries = slice(*arrays["column_starts"][column : column + 2])
        distances[arrays["rows"][entries]] -= 2 * value * arrays["values"][entries]
    return distances


_SCORERS: dict[str, Callable[[Arrays, Sequence[SparseRow]], list[float]]] = {
    "linear": _linear,
    "trees": _trees,
    "kernel": _kernel,
    "neighbours": _neighbours,
}
