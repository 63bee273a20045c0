"""What every kind of text model offers, and what it answers before thresholds are applied."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict

from comity.api.languages import ENGLISH
from comity.text import Prose, prepare

Device = Literal["auto", "cpu", "cuda"]


class SingleModelInfo(TypedDict):
    """A loaded model. `thresholds` is keyed by head, plus `tone_step` for the tone model."""

    name: str
    version: str
    device: str
    thresholds: dict[str, float]
    sensitivities: NotRequired[dict[str, dict[str, float]]]
    """For each sensitivity but the default, the thresholds that it changes."""
    languages: NotRequired[list[str]]
    """Of the multilingual model, the languages that it covers."""
    graded: NotRequired[bool]
    """Whether it learned the rubric's grades. `uncivil` then covers all abuse, so `flagged` need
    not consult `toxic`."""


# Not a recursive type, since BentoML cannot write the schema of one.
class ModelInfo(SingleModelInfo):
    """What a runner has loaded."""

    multilingual: NotRequired[SingleModelInfo]
    """The model that answers in this one's place for other languages."""


class ModelOutput(TypedDict):
    """One model's scores for one text. It is plain JSON, so that it can cross a network hop."""

    scores: dict[str, float]
    """A probability for each head that judges the whole text. A graded incivility model adds
    `severity`, the expected grade from 0 to 5, and a tone model may add `tone_step`."""
    warnings: list[str]
    language: NotRequired[str]
    """That of most of the prose. Absent means English."""
    multilingual: NotRequired[bool]
    """Whether these scores are the multilingual model's, which has thresholds of its own."""
    parts: NotRequired[list["ModelOutput"]]
    """In a text of several languages, an output for each model's sentences and one for those that
    none covers. They hold the sentences and spans, and `scores` has the highest of their scores."""
    sentences: NotRequired[list[tuple[int, int, float, str | None]]]
    """Incivility only: start, end, score, and the kind that it would be if uncivil."""
    quoted: NotRequired[list["ModelOutput"]]
    """Outputs for the quotations and code that were set aside. They never count in `scores`."""
    spans: NotRequired[list[tuple[int, int]]]
    """Toxicity only."""
    vector: NotRequired[list[float]]
    """The encoder's mean hidden state, when asked for. Absent if the model has no encoder."""


class Piece(NamedTuple):
    """The unit of batching: a part of a text that the model reads on its own."""

    tokens: int
    content: Any


@dataclass(frozen=True, slots=True)
class Job:
    """A prepared text. It has no pieces if it has no prose, or the first stage cleared it all."""

    prose: Prose
    pieces: list[Piece]
    cleared: int = field(default=0, kw_only=True)
    """The number of sentences that the first stage cleared."""


@dataclass(frozen=True)
class EngineOptions:
    """How to run a model. `max_batch_tokens` of None suits the device."""

    device: Device = "auto"
    threads: int = 1
    max_batch_tokens: int | None = None
    early_exit: bool = True
    """If false, the CPU runs every layer of a model of release 0.1, as a GPU does."""
    first_stage: bool = True
    """If false, the encoder reads every sentence, to measure what the first stage loses."""


class TextModel(ABC):
    """A text model in three steps, so that a queue can batch pieces across requests.

    All methods may be called from several threads at once.
    """

    info: ModelInfo
    max_batch_tokens: int

    @abstractmethod
    def preprocess(self, text: str, language: str | None = None) -> Job:
        """Prepare and tokenize a text. `language` is an ISO 639-1 code, if a caller stated one."""

    @abstractmethod
    def forward(self, pieces: Sequence[Piece]) -> list[Any]:
        """One output for each piece, in order, whatever the other pieces are.

        Any number of pieces may be given: they are sorted by length and cut into batches.
        """

    @abstractmethod
    def postprocess(self, job: Job, outputs: Sequence[Any], *, vector: bool = False) -> ModelOutput:
        """Combine the outputs of all of a job's pieces."""

    def read(
        self, texts: Sequence[str], *, vector: bool = False, language: str | None = None
    ) -> list[ModelOutput]:
        """All three steps, for callers that have no queue."""
        jobs = [self.preprocess(text, language_for(language, vector)) for text in texts]
        outputs = iter(self.forward([piece for job in jobs for piece in job.pieces]))
        return [
            self.postprocess(job, list(islice(outputs, len(job.pieces))), vector=vector)
            for job in jobs
        ]


class ProseModel(TextModel):
    """The model of one folder. It reads whatever sentences it is given, in any language."""

    preparation_version: int

    def prepare(self, text: str) -> Prose:
        """The text as this model was trained to read it."""
        return prepare(text, self.preparation_version, multilingual="languages" in self.info)

    @abstractmethod
    def cut(self, prose: Prose) -> Job:
        """Tokenize prepared text."""

    def preprocess(self, text: str, language: str | None = None) -> Job:
        return self.cut(self.prepare(text))


def language_for(stated: str | None, vector: bool) -> str | None:
    """Two encoders' vectors do not compare, so the English one gives them all."""
    return ENGLISH if vector else stated


def probability(logit: float) -> float:
    """A score as callers see it."""
    return round(0.5 + 0.5 * math.tanh(logit / 2), 4)
