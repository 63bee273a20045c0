"""Learning from a community's decisions in seconds, by correcting one head of an exported model.

The encoder stays as it is. One logistic regression moves the head's last layer, and fits n-gram
weights of its own. The written comments keep their old scores in it, so that a file of dismissals
cannot teach the model that threats are fine.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, logit

from comity.artifacts import CARD, Manifest, verify_model, write_manifest
from comity.errors import BadInput
from comity.heads import MAIN_HEAD
from comity.inference.blended import BlendedModel
from comity.inference.engine import CPU_GRAPH, SCORER, WEIGHTS
from comity.inference.lexical import LEXICAL, ROWS
from comity.inference.model import EngineOptions
from comity_training.data.rows import Row
from comity_training.data.split import FOLDS, fold
from comity_training.data.written import load_written
from comity_training.encoder.lexical import as_stored, logistic_regression, ngram_matrix, rarity
from comity_training.folders import replacing

FEWEST_TO_TELL = 20
"""Of each label. With fewer, one comment moves a share by more than 5 points."""

_STRENGTHS = (2.0, 8.0, 32.0)
"""How many written comments one decision outweighs. Each is tried."""
_PENALTY = 3.0
_STATE_SCALE = 0.5
_MOST_RECALL_LOST = 0.03
_ANCHORS_ONE_IN = 3


class Counts(NamedTuple):
    """Of the rows with one label: how many there are, and how many each model flags."""

    rows: int
    before: int
    after: int


class Outcome(NamedTuple):
    """Each row was scored by a correction that had seen neither it nor its thread."""

    manifest: Manifest
    positive: Counts
    negative: Counts
    written_abuse: Counts
    """The written comments that the old model flags, of those that no correction has seen."""


class _Sentences(NamedTuple):
    """Some texts' sentences. Logits count from the threshold."""

    features: Any
    logits: NDArray[np.float64]
    owners: NDArray[np.intp]

    def flags(self, correction: NDArray[Any], texts: int) -> NDArray[np.bool_]:
        reaching = self.logits + self.features @ correction >= 0
        return np.bincount(self.owners[reaching], minlength=texts) > 0


def retrain(source: Path, rows: Sequence[Row], output: Path) -> Outcome:
    """Correct the main head of the model in `source`, and export it to `output`.

    Fold 0 of the rows is not learned, so that `comity-train evaluate --own` can measure on it.
    """
    manifest = verify_model(source)
    if "lexical" not in manifest.config:
        raise BadInput(
            f"{source} has no lexical model, so it cannot be corrected; start from the bundled "
            "model, with all your labels in one file"
        )
    head = MAIN_HEAD[manifest.name]
    model = BlendedModel(source, manifest, EngineOptions(first_stage=False))
    written = [row.text for row in load_written()]
    anchors, unseen = written[::_ANCHORS_ONE_IN], written[1 :: 2 * _ANCHORS_ONE_IN]
    own, anchor, other = (
        _read(model, head, texts) for texts in ([row.text for row in rows], anchors, unseen)
    )
    # Only the n-grams of the decisions get a weight, and rare ones may get the largest.
    used = np.unique(own.features.indices)
    is_ngram = used < ROWS
    scales = np.full(len(used), _STATE_SCALE, np.float32)
    scales[is_ngram] = rarity(anchor.features[:, :ROWS])[used[is_ngram]]
    own, anchor, other = (
        one._replace(features=one.features[:, used] @ sparse.diags_array(scales))
        for one in (own, anchor, other)
    )

    labels, folds = (
        np.array([row.label for row in rows], bool),
        np.array([fold(r.key) for r in rows]),
    )
    nothing = np.zeros(len(used), np.float32)
    before, abuse = own.flags(nothing, len(rows)), other.flags(nothing, len(unseen))
    best, after, kept = nothing, before, abuse
    for strength in _STRENGTHS:
        corrections = [_fit(own, anchor, labels, folds != one, strength) for one in range(FOLDS)]
        flags = np.choose(folds, [own.flags(one, len(rows)) for one in corrections])
        still = abuse & other.flags(corrections[0], len(unseen))
        keeps_recall = all(
            new.sum() >= (1 - _MOST_RECALL_LOST) * old.sum()
            for old, new in ((abuse, still), (before[labels], flags[labels]))
        )
        # Fold 0 has no say in the choice.
        if keeps_recall and (flags != labels)[folds > 0].sum() < (after != labels)[folds > 0].sum():
            best, after, kept = corrections[0], flags, still

    correction = np.zeros(ROWS + manifest.config["hidden_size"])
    correction[used] = best * scales
    exported = _export(source, manifest, head, correction, len(rows), output / manifest.name)
    yes, no = (Counts(one.sum(), before[one].sum(), after[one].sum()) for one in (labels, ~labels))
    return Outcome(exported, yes, no, Counts(abuse.sum(), abuse.sum(), kept.sum()))


def _read(model: BlendedModel, head: str, texts: Sequence[str]) -> _Sentences:
    proses = [model.prepare(text) for text in texts]
    sentences = [sentence for prose in proses for sentence in prose.sentence_texts()]
    if not sentences:
        raise BadInput("none of the labelled texts holds any prose")
    logits, states = model.explain(sentences, head)
    features = sparse.hstack([ngram_matrix(sentences), sparse.csr_array(states)], "csr")
    owners = np.repeat(np.arange(len(texts)), [len(prose.sentences) for prose in proses])
    threshold = np.clip(model.info["thresholds"][head], 1e-4, 1 - 1e-4)
    return _Sentences(features, logits - logit(threshold), owners)


def _fit(
    own: _Sentences,
    anchor: _Sentences,
    labels: NDArray[np.bool_],
    learned: NDArray[np.bool_],
    strength: float,
) -> NDArray[np.float32]:
    """Every sentence of a negative text is fine. Of a positive one, the highest is to blame."""
    highest = np.full(len(labels), -np.inf)
    np.maximum.at(highest, own.owners, own.logits)
    positive = labels[own.owners]
    chosen = np.flatnonzero(learned[own.owners] & (~positive | (own.logits == highest[own.owners])))
    # The few confirmed flags must hold their own against the many dismissed ones.
    balance = np.clip((~labels).sum() / max(labels.sum(), 1), 1, 5)
    weights = strength * np.where(positive[chosen], balance, 1)
    return logistic_regression(
        sparse.vstack([own.features[chosen], anchor.features], "csr"),
        np.r_[positive[chosen], expit(anchor.logits)],
        _PENALTY,
        np.r_[weights, np.ones(len(anchor.logits))],
        np.r_[own.logits[chosen], anchor.logits],
    )


def _export(
    source: Path, manifest: Manifest, head: str, correction: NDArray[Any], rows: int, target: Path
) -> Manifest:
    config = manifest.model_copy(deep=True).config
    with replacing(target) as folder:
        for file in manifest.files:
            shutil.copyfile(source / file, folder / file)

        graph = onnx.load(folder / CPU_GRAPH, load_external_data=False).graph
        scorer = next(tensor for tensor in graph.initializer if tensor.name == SCORER)
        offset = next(int(entry.value) for entry in scorer.external_data if entry.key == "offset")
        weights = np.memmap(folder / WEIGHTS, np.float32, "r+", offset, tuple(scorer.dims))
        weights[:, config["columns"][head]] += correction[ROWS:] / config["blend"][head][0]
        weights.flush()
        del weights

        lexical = np.load(folder / LEXICAL)
        if "corrected" not in config["lexical"]:
            lexical = np.c_[lexical, np.zeros(ROWS, np.int16)]
            config["lexical"] |= {"corrected": head, "biases": [*config["lexical"]["biases"], 0]}
        lexical[:, -1] += as_stored(correction[:ROWS])
        np.save(folder / LEXICAL, lexical)

        sets = sorted({*manifest.provenance.get("sets", ()), "own"})
        exported = write_manifest(
            folder,
            **manifest.model_dump(include={"name", "kind", "files", "thresholds"}),
            config=config,
            provenance={**manifest.provenance, "sets": sets, "started_from": manifest.version},
        )
        card = (source / CARD).read_text("utf-8") if (source / CARD).exists() else ""
        note = (
            f"Version `{exported.version}` is `{manifest.version}` with its `{head}` head "
            f"corrected on a file of {rows:,} labelled texts. That model's card follows."
        )
        (folder / CARD).write_text(f"{note}\n\n{card}", encoding="utf-8")
    return exported
