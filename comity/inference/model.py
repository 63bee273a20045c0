"""What every kind of text model offers, and what it answers before thresholds are applied."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict

from comity.text import Prose

Device = Literal["auto", "cpu", "cuda"]


class ModelInfo(TypedDict):
    """A loaded model. `thresholds` is keyed by head, plus `tone_step` for the tone model."""

    name: str
    version: str
    device: str
    thresholds: dict[str, float]
    sensitivities: NotRequired[dict[str, dict[str, float]]]
    """For each sensitivity but the default, the thresholds that it changes."""


class ModelOutput(TypedDict):
    """One model's scores for one text. It is plain JSON, so that it can cross a network hop."""

    scores: dict[str, float]
    """A probability for each head that judges the whole text."""
    warnings: list[str]
    language: NotRequired[str]
    """That of most of the prose. Absent means English."""
    unread: NotRequired[list[tuple[int, int]]]
    """In a text that is only partly in a covered language, the other sentences."""
    read_scores: NotRequired[dict[str, float]]
    """In such a text, `scores` without those sentences. These decide the labels."""
    sentences: NotRequired[list[tuple[int, int, float, str | None]]]
    """Incivility only: start, end, score, and the kind that it would be if uncivil."""
    milder_kinds: NotRequired[list[str]]
    """For each of those sentences whose kind is a grave one, the likeliest other kind."""
    spans: NotRequired[list[tuple[int, int]]]
    """Toxicity only."""
    vector: NotRequired[list[float]]
    """The encoder's mean hidden state, when asked for. Absent if the model has no encoder."""


class Piece(NamedTuple):
    """The unit of batching: a part of a text that the model reads on its own."""

    tokens: int
    content: Any


class Job(NamedTuple):
    """A prepared text. One without prose has no pieces."""

    prose: Prose
    pieces: list[Piece]


@dataclass(frozen=True)
class EngineOptions:
    """How to run a model. `max_batch_tokens` of None suits the device."""

    device: Device = "auto"
    threads: int = 1
    max_batch_tokens: int | None = None


class TextModel(ABC):
    """A text model in three steps, so that a queue can batch pieces across requests.

    All methods may be called from several threads at once.
    """

    info: ModelInfo
    max_batch_tokens: int

    @abstractmethod
    def preprocess(self, text: str) -> Job:
        """Prepare and tokenize a text."""

    @abstractmethod
    def forward(self, pieces: Sequence[Piece]) -> list[Any]:
        """One output for each piece, in order, whatever the other pieces are.

        Any number of pieces may be given: they are sorted by length and cut into batches.
        """

    @abstractmethod
    def postprocess(self, job: Job, outputs: Sequence[Any], *, vector: bool = False) -> ModelOutput:
        """Combine the outputs of all of a job's pieces."""

    def read(self, texts: Sequence[str], *, vector: bool = False) -> list[ModelOutput]:
        """All three steps, for callers that have no queue."""
        jobs = [self.preprocess(text) for text in texts]
        outputs = iter(self.forward([piece for job in jobs for piece in job.pieces]))
        return [
            self.postprocess(job, list(islice(outputs, len(job.pieces))), vector=vector)
            for job in jobs
        ]
