"""Models that `comity-train import` made from transformers sequence classifiers.

Such a network gives one answer for all that it reads, so it reads each sentence on its own.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from comity.artifacts import Manifest
from comity.heads import WHOLE_TEXT_HEADS
from comity.inference.encoder import load_cutter
from comity.inference.engine import Floats
from comity.inference.model import EngineOptions, Job, ModelOutput, Piece, ProseModel, probability
from comity.inference.session import open_on_device
from comity.text import Prose

GRAPH = "model.onnx"
WEIGHTS = "weights.bin"

_BATCH_TOKENS = {"cpu": 512, "cuda": 16_384}
# The padding that a batch may hold, in tokens: about what another pass would cost. On a CPU that
# is the time to fetch the weights from memory again.
_SPARE_TOKENS = {"cpu": 12, "cuda": 2048}


class ImportedModel(ProseModel):
    """A sequence classifier with a logit for each head. It gives no spans, kinds or vectors.

    It computes in float32, so a text's score does not depend on the rest of its batch.
    """

    def __init__(self, folder: Path, manifest: Manifest, options: EngineOptions) -> None:
        config = manifest.config
        self._cutter = load_cutter(folder, manifest)
        self.preparation_version = config["preparation_version"]
        self._padding_id: int = config["padding_id"]
        self._columns: dict[str, int] = config["columns"]
        self._calibration: dict[str, list[float]] = config["calibration"]
        self._session, device = open_on_device(
            folder / GRAPH, folder / GRAPH, options.device, threads=options.threads
        )
        self.max_batch_tokens = options.max_batch_tokens or _BATCH_TOKENS[device]
        self.info = {
            "name": manifest.name,
            "version": manifest.version,
            "device": device,
            "thresholds": dict(manifest.thresholds),
        }

    def cut(self, prose: Prose) -> Job:
        """A piece's content is its sentence's index and its token ids."""
        pieces = [
            Piece(len(window.ids), (index, window.ids))
            for index, sentence in enumerate(prose.sentence_texts())
            for window in self._cutter.cut([sentence])
        ]
        return Job(prose, pieces)

    def forward(self, pieces: Sequence[Piece]) -> list[Floats]:
        """Each piece's logits, before calibration."""
        outputs: dict[int, Floats] = {}
        for members in self._batches([piece.tokens for piece in pieces]):
            lengths = np.array([pieces[index].tokens for index in members])
            mask = np.arange(lengths.max()) < lengths[:, None]
            ids = np.full(mask.shape, self._padding_id, np.int64)
            ids[mask] = [token for index in members for token in pieces[index].content[1]]
            (logits,) = self._session.run(["logits"], {"ids": ids, "mask": mask.astype(np.int64)})
            outputs.update(zip(members, logits, strict=True))
        return [outputs[index] for index in range(len(pieces))]

    def postprocess(
        self, job: Job, outputs: Sequence[Floats], *, vector: bool = False
    ) -> ModelOutput:
        if not outputs:
            return {"scores": self._scores([]), "warnings": ["no_prose"]}
        parts: dict[int, list[tuple[Floats, int]]] = {}
        for piece, logits in zip(job.pieces, outputs, strict=True):
            parts.setdefault(piece.content[0], []).append((logits, piece.tokens))
        scores = self._scores([part for own in parts.values() for part in own])
        reading: ModelOutput = {"scores": scores, "warnings": []}
        if self.info["name"] == "incivility":
            reading["sentences"] = [
                (*job.prose.sentences[index], max(self._score("uncivil", p) for p, _ in own), None)
                for index, own in parts.items()
            ]
        return reading

    def _batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Indexes of pieces of like length, the longest first, within the budget of tokens."""
        members: list[int] = []
        padding = 0
        for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
            if members:
                width = lengths[members[0]]
                padding += width - lengths[index]
                full = (len(members) + 1) * width > self.max_batch_tokens
                if full or padding > _SPARE_TOKENS[self.info["device"]]:
                    yield members
                    members, padding = [], 0
            members.append(index)
        if members:
            yield members

    def _scores(self, parts: Sequence[tuple[Floats, int]]) -> dict[str, float]:
        """From the logits of some pieces, each with its number of tokens."""
        if not parts:
            return dict.fromkeys(self._columns, 0.0)
        logits, tokens = zip(*parts, strict=True)
        worst, mean = np.max(logits, 0), np.average(logits, 0, tokens)
        return {
            head: self._score(head, mean if head in WHOLE_TEXT_HEADS else worst)
            for head in self._columns
        }

    def _score(self, head: str, logits: Floats) -> float:
        slope, shift = self._calibration.get(head, (1.0, 0.0))
        return probability(slope * float(logits[self._columns[head]]) + shift)
