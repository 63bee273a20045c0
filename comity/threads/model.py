"""Running a conversation model that a community trained on its own labels.

The network is small enough for NumPy. It reads the thread once, in order, and has an answer after
every message, so a message's contribution is how far it moved the score.
"""

import weakref
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Literal
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from comity.artifacts import damaged, verified_copy
from comity.inference.model import EngineOptions, ModelOutput, TextModel
from comity.text import PREPARATION_VERSION
from comity.threads import layers
from comity.threads.conversation import Turn
from comity.threads.scores import Score

NAME = KIND = "conversation"
WEIGHTS = "weights.npz"
VOCABULARY = "vocabulary.txt"
ENCODER = "incivility"
"""The text model whose vectors are used. A copy of it lies in a folder of this name, inside."""
_UNDECIDED = 0.5

Encoding = Literal["words", "vectors"]
Label = Literal["constructive", "inclusive"]
LABELS: tuple[Label, ...] = ("constructive", "inclusive")


class Design(BaseModel):
    """The `config` of the model's manifest."""

    model_config = ConfigDict(frozen=True)

    encoding: Encoding
    role_blind: bool
    labels: list[Label]
    """In the order of the network's outputs."""
    preparation_version: int = PREPARATION_VERSION
    encoder_version: str | None = None


class ConversationModel:
    """A verified, loaded model folder."""

    def __init__(self, folder: Path) -> None:
        with verified_copy(folder) as (copy, self.manifest):
            self._load(copy)
        if self.design.encoding == "vectors":
            self._keep_own_encoder(folder)

    def _load(self, folder: Path) -> None:
        if self.manifest.kind != KIND:
            raise damaged(folder, f"it holds a model of kind {self.manifest.kind!r}, not {KIND!r}")
        try:
            self.design = Design.model_validate(self.manifest.config)
            if self.design.preparation_version > PREPARATION_VERSION:
                raise damaged(folder, "its text preparation needs a newer release of Comity")
            with np.load(folder / WEIGHTS, allow_pickle=False) as stored:
                self._weights: dict[str, NDArray[np.float32]] = dict(stored)
            if self.design.encoding == "words":
                self._numbers = layers.word_numbers(
                    (folder / VOCABULARY).read_text("utf-8").split()
                )
            self.score([Turn(0, "author", False, "Hello.")], [{"scores": {}, "warnings": []}])
        except (OSError, BadZipFile, KeyError, IndexError, ValueError) as error:
            raise damaged(folder, f"its manifest does not fit its files: {error!r}") from error

    @cached_property
    def own_encoder(self) -> TextModel:
        """The encoder that the model was trained on, for when another one is being served."""
        # Imported here, so that a gateway loads ONNX Runtime only if it has to.
        from comity.inference.loading import load_text_model

        with TemporaryDirectory(prefix="comity-", ignore_cleanup_errors=True) as models:
            self._encoder_files.extractall(models)
            return load_text_model(ENCODER, Path(models), EngineOptions("cpu"))

    def score(self, turns: Sequence[Turn], readings: Sequence[ModelOutput]) -> dict[str, Score]:
        """A score for each trained label. Only the `vectors` encoding needs `readings`."""
        rows: NDArray
        if self.design.encoding == "words":
            words = [layers.words_of(turn.text, self.design.preparation_version) for turn in turns]
            rows = layers.word_rows(words, self._numbers)
        else:
            rows = layers.vector_rows(readings, len(self._weights["embedding"]))
        roles = [turn.role for turn in turns]
        so_far = self._run(layers.stack_layers(rows, roles, role_blind=self.design.role_blind))
        return {
            label: Score(_UNDECIDED, np.diff(scores, prepend=_UNDECIDED).tolist())
            for label, scores in zip(self.design.labels, so_far.T, strict=True)
        }

    def _run(self, stacked: NDArray) -> NDArray[np.float64]:
        """Shape (messages, labels): each label's probability for the thread up to each message."""
        weights = self._weights
        if not len(stacked):
            return np.zeros((0, len(self.design.labels)))
        messages = np.stack([np.concatenate([self._embed(row) for row in m.T]) for m in stacked])
        previous = np.vstack([np.zeros_like(messages[:1]), messages[:-1]])
        exchanges = np.hstack([previous, messages]) @ weights["exchange.weight"].T
        exchanges = np.maximum(exchanges + weights["exchange.bias"], 0)
        means = exchanges.cumsum(axis=0) / np.arange(1, len(stacked) + 1)[:, None]
        pooled = np.hstack([np.maximum.accumulate(exchanges), means])
        logits = pooled @ weights["verdict.weight"].T + weights["verdict.bias"]
        return (1 + np.tanh(logits / 2)) / 2

    def _embed(self, row: NDArray) -> NDArray[np.float32]:
        embedding = self._weights["embedding"]
        if self.design.encoding == "vectors":
            return row @ embedding
        words = row[row != layers.PADDING]
        return embedding[words].sum(axis=0) / max(len(words), 1) ** 0.5

    def _keep_own_encoder(self, folder: Path) -> None:
        """It may be wanted much later or never, so its files wait on disk, under no name."""
        found = None
        if (folder / ENCODER).exists():
            archive = TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, archive.close)
            with (
                verified_copy(folder / ENCODER) as (copy, manifest),
                ZipFile(archive, "w") as files,
            ):
                for path in copy.iterdir():
                    files.write(path, f"{ENCODER}/{path.name}")
            self._encoder_files, found = ZipFile(archive), manifest.version
        if found != self.design.encoder_version:
            raise damaged(
                folder,
                f"it was trained on the encoder {self.design.encoder_version}, but its folder "
                f"{ENCODER}/ {f'holds {found}' if found else 'is missing'}; "
                "copy the whole exported folder, or train it again",
            )
