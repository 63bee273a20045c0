"""Training the article's role-layered model on labelled threads, and measuring it on fold 0."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from comity.detectors.analyzer import Analyzer
from comity.errors import BadInput
from comity.heads import MAIN_HEAD
from comity.inference.model import ModelOutput
from comity.threads.assessor import available_detectors
from comity.threads.combination import combine
from comity.threads.layers import (
    FIRST_WORD,
    stack_layers,
    vector_rows,
    word_numbers,
    word_rows,
    words_of,
)
from comity.threads.model import ENCODER, LABELS, Design, Encoding, Label
from comity_training.metrics import auc, bootstrap, macro_f1
from comity_training.reports import markdown_table
from comity_training.threads.labelled import LabelledThread
from comity_training.threads.network import ConversationNetwork, fit_network

THRESHOLD = 0.5
_MAX_VOCABULARY = 20_000
_FEWEST_OF_A_CLASS = 3

Predictions = Mapping[Label, NDArray]
"""For each label, a score for each held-out thread."""


@dataclass(frozen=True)
class Corpus:
    """Threads with their messages encoded. `rows` has an array of rows for each thread."""

    threads: Sequence[LabelledThread]
    labels: list[Label]
    encoding: Encoding
    rows: list[NDArray]
    inputs: int
    """The size of the vocabulary or of a vector."""
    vocabulary: Sequence[str] = ()
    encoder_version: str | None = None

    def part(self, *, held_out: bool) -> list[int]:
        """The indexes of the threads in fold 0, or of the others."""
        return [index for index, thread in enumerate(self.threads) if thread.held_out == held_out]

    def layers(self, indexes: Sequence[int], role_blind: bool) -> list[NDArray]:
        """The network's input for each of these threads."""
        return [
            stack_layers(
                self.rows[index],
                [turn.role for turn in self.threads[index].turns],
                role_blind=role_blind,
            )
            for index in indexes
        ]

    def targets(self, indexes: Sequence[int]) -> NDArray:
        """Shape (threads, labels), with NaN for a label that was left blank."""
        found = [
            [self.threads[i].labels.get(name, np.nan) for name in self.labels] for i in indexes
        ]
        return np.array(found, float).reshape(len(indexes), len(self.labels))


@dataclass(frozen=True)
class Trained:
    """A network, and its scores for the held-out threads."""

    design: Design
    network: ConversationNetwork
    predictions: Predictions


def readable(
    threads: Sequence[LabelledThread], encoding: Encoding, analyzer: Analyzer
) -> list[LabelledThread]:
    """What the service would give the model: no thread, and no vector, that was not assessed."""
    texts = list({turn.text for thread in threads for turn in thread.turns})
    results = analyzer.analyze(texts, ["tone"])["results"]
    assessed = {text for text, result in zip(texts, results, strict=True) if result["assessed"]}
    kept = []
    for thread in threads:
        if read := [turn for turn in thread.turns if turn.text in assessed]:
            kept.append(replace(thread, turns=read) if encoding == "vectors" else thread)
    if threads and not kept:
        raise BadInput("no labelled thread has prose in a language that Comity reads")
    return kept


def encode(threads: Sequence[LabelledThread], encoding: Encoding, analyzer: Analyzer) -> Corpus:
    """Encode every message once. The vocabulary comes from the training threads alone."""
    labels = _trainable_labels(threads)
    progress = tqdm(threads, "encode", mininterval=2, leave=False)
    if encoding == "words":
        words = [[words_of(turn.text) for turn in thread.turns] for thread in progress]
        threads_using = Counter(
            word
            for thread, messages in zip(threads, words, strict=True)
            if not thread.held_out
            for word in sorted({word for message in messages for word in message})
        )
        vocabulary = [word for word, n in threads_using.most_common(_MAX_VOCABULARY) if n > 1]
        numbers = word_numbers(vocabulary)
        rows: list[NDArray] = [word_rows(messages, numbers) for messages in words]
        return Corpus(threads, labels, encoding, rows, FIRST_WORD + len(vocabulary), vocabulary)

    encoder = analyzer.model(ENCODER)
    version = encoder.info["version"]
    width = len(encoder.read(["Looks good."], vector=True)[0].get("vector", ()))
    if not width:
        raise BadInput(f"model {version} has no encoder to give vectors; use --encoding words")
    known: dict[str, ModelOutput] = {}
    rows = []
    for thread in progress:
        new = sorted({turn.text for turn in thread.turns} - known.keys())
        known.update(zip(new, encoder.read(new, vector=True), strict=True))
        rows.append(vector_rows([known[turn.text] for turn in thread.turns], width))
    return Corpus(threads, labels, encoding, rows, width, encoder_version=version)


def train(corpus: Corpus, *, role_blind: bool = False, epochs: int = 30, seed: int = 0) -> Trained:
    """Fit on folds 1 to 4."""
    training, held_out = corpus.part(held_out=False), corpus.part(held_out=True)
    network = fit_network(
        corpus.layers(training, role_blind),
        corpus.targets(training),
        corpus.inputs,
        epochs=epochs,
        seed=seed,
    )
    scores: np.ndarray = np.zeros((0, len(corpus.labels)))
    if held_out:
        scores = network.probabilities(corpus.layers(held_out, role_blind))
    design = Design(
        encoding=corpus.encoding,
        role_blind=role_blind,
        labels=corpus.labels,
        encoder_version=corpus.encoder_version,
    )
    return Trained(design, network, dict(zip(corpus.labels, scores.T, strict=True)))


def combination_predictions(corpus: Corpus, analyzer: Analyzer) -> Predictions:
    """What Comity answers without a trained model: the figure that one has to beat."""
    threads = [corpus.threads[index] for index in corpus.part(held_out=True)]
    detectors = available_detectors({name: analyzer.model(name).info for name in MAIN_HEAD})
    texts = [turn.text for thread in threads for turn in thread.turns]
    analyses = iter(analyzer.analyze(texts, list(detectors), tone_step=False)["results"])
    scores = [combine(list(islice(analyses, len(thread.turns)))) for thread in threads]
    return {label: np.array([score[label].value for score in scores]) for label in corpus.labels}


def table_of(corpus: Corpus, contenders: Mapping[str, Predictions]) -> str:
    """Each contender's figures on the held-out threads, in Markdown."""
    rows = []
    all_targets = corpus.targets(corpus.part(held_out=True))
    for label, targets in zip(corpus.labels, all_targets.T, strict=True):
        known = ~np.isnan(targets)
        for name, predictions in contenders.items():
            truth, scores = targets[known], predictions[label][known]
            figures: tuple[object, object] = "too few threads of one class", ""
            if len(set(truth)) == 2:
                decisions = scores >= THRESHOLD
                figures = bootstrap(auc, truth, scores), bootstrap(macro_f1, truth, decisions)
            rows.append((label, known.sum(), name, *figures))
    return markdown_table(("Label", "Threads", "Model", "AUC", "Macro-F1"), rows)


def _trainable_labels(threads: Sequence[LabelledThread]) -> list[Label]:
    labels = [label for label in LABELS if any(label in thread.labels for thread in threads)]
    if not labels:
        raise BadInput("no thread is labelled: write yes or no under constructive or inclusive")
    for label in labels:
        counts = Counter(thread.labels.get(label) for thread in threads if not thread.held_out)
        if min(counts[True], counts[False]) < _FEWEST_OF_A_CLASS:
            raise BadInput(
                f"{label} is yes for {counts[True]} training threads and no for {counts[False]}; "
                f"it needs at least {_FEWEST_OF_A_CLASS} of each. Label more, or clear that label"
            )
    return labels
