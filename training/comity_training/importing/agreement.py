"""Checking an export against the classifier that it was made from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from scipy.special import expit

from comity.errors import InferenceFailed
from comity.inference.imported import ImportedModel
from comity.inference.model import Job, Piece
from comity_training.importing.heads import HeadLogits
from comity_training.importing.source import Source

_MAX_DIFFERENCE = 0.005


def check_agreement(
    source: Source, network: HeadLogits, served: ImportedModel, texts: Sequence[str]
) -> dict[str, Any]:
    """How far any score of any sentence moves. Raises if that is too far.

    The export reads padded batches, and the source one sentence at a time. An input of the
    greatest length is among them, because an exporter can take a length for a constant.
    """
    jobs = [served.preprocess(text) for text in texts]
    pieces = [piece for job in jobs for piece in job.pieces]
    inputs = [ids for job in jobs for ids in _source_inputs(source, job)]
    words = np.resize([token for ids in inputs for token in ids[1:-1]], source.max_tokens - 2)
    inputs.append([inputs[0][0], *words.tolist(), inputs[0][-1]])
    pieces.append(Piece(source.max_tokens, (0, inputs[-1])))

    with torch.no_grad():
        rows = (torch.tensor([ids]) for ids in inputs)
        expected = torch.cat([network(ids, torch.ones_like(ids)) for ids in rows]).numpy()
    try:
        found = np.stack(served.forward(pieces))
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise InferenceFailed(f"the export does not run: {' '.join(str(error).split())}") from error
    largest = float(np.abs(expit(found) - expit(expected)).max())
    if not largest <= _MAX_DIFFERENCE:
        raise InferenceFailed(
            f"the export disagrees with its source: scores differ by up to {largest:.3f}"
        )
    return {"sentences": len(pieces), "largest_difference": round(largest, 4)}


def _source_inputs(source: Source, job: Job) -> Iterator[list[int]]:
    """Token ids for each piece, from the source's own tokenizer unless the sentence was cut."""
    sentences = job.prose.sentence_texts()
    parts = Counter(piece.content[0] for piece in job.pieces)
    for index, ids in (piece.content for piece in job.pieces):
        whole = parts[index] == 1
        yield (
            source.tokenizer(sentences[index], split_special_tokens=True).input_ids
            if whole
            else ids
        )
