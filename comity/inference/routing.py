"""Giving each sentence to the model that reads its language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from comity.api.languages import ENGLISH, PARTLY_UNSUPPORTED, UNSUPPORTED
from comity.inference.model import Job, ModelOutput, Piece, ProseModel, TextModel
from comity.text import Prose
from comity.text.characters import UNSPACED
from comity.text.language import Languages, identify, load_identifier
from comity.text.offsets import Span, is_within


class _Part(NamedTuple):
    """Some of a text's sentences, for one model. The English one also scores what nobody reads."""

    model: ProseModel
    job: Job
    is_read: bool = True


@dataclass(frozen=True, slots=True)
class _RoutedJob(Job):
    """A text that is not plainly English. `pieces` are those of all the parts, in order."""

    parts: list[_Part]
    language: str
    warnings: list[str]


class _Multilingual(NamedTuple):
    """The content of a piece for the multilingual model."""

    piece: Piece


class RoutedModel(TextModel):
    """An English model, and what `load_multilingual` gave, which may be nothing."""

    def __init__(self, english: ProseModel, multilingual: Mapping[str, ProseModel]) -> None:
        self._english = english
        self._multilingual = multilingual.get(english.info["name"])
        self._covered: Sequence[str] = ()
        self.max_batch_tokens = english.max_batch_tokens
        self.info = english.info.copy()
        if self._multilingual is not None:
            self.info["multilingual"] = self._multilingual.info
            self._covered = self._multilingual.info["languages"]
        load_identifier()

    def preprocess(self, text: str, language: str | None = None) -> Job:
        if language == ENGLISH:
            return self._english.preprocess(text)
        if language is not None:
            model = self._multilingual if language in self._covered else None
            reader = model or self._english
            part = _Part(reader, reader.preprocess(text), is_read=model is not None)
            return self._joined([part], language, all_covered=part.is_read)
        prose = self._english.prepare(text)
        found = identify(prose.sentence_texts())
        # The English preparation can take words without spaces for a part of a link or a mention.
        if found.are_all(ENGLISH) and (text.isascii() or not UNSPACED.search(text)):
            return self._english.cut(prose)
        return self._route(text, prose, found)

    def forward(self, pieces: Sequence[Piece]) -> list[Any]:
        is_other = [isinstance(piece.content, _Multilingual) for piece in pieces]
        if self._multilingual is None or not any(is_other):
            return self._english.forward(pieces)
        own = [piece for piece, other in zip(pieces, is_other, strict=True) if not other]
        others = [p.content.piece for p, other in zip(pieces, is_other, strict=True) if other]
        outputs = iter(self._english.forward(own)), iter(self._multilingual.forward(others))
        return [next(outputs[other]) for other in is_other]

    def postprocess(self, job: Job, outputs: Sequence[Any], *, vector: bool = False) -> ModelOutput:
        if not isinstance(job, _RoutedJob):
            return self._english.postprocess(job, outputs, vector=vector)
        remaining = iter(outputs)
        parts = []
        for model, own, is_read in job.parts:
            part = model.postprocess(own, list(islice(remaining, len(own.pieces))))
            if model is self._multilingual:
                part["multilingual"] = True
            if own.pieces and not is_read:
                part["warnings"] = [UNSUPPORTED]
            parts.append(part)
        if len(parts) == 1:
            output = parts[0]
        else:
            heads = dict.fromkeys(head for part in parts for head in part["scores"])
            scores = {head: max(part["scores"].get(head, 0.0) for part in parts) for head in heads}
            output = {"scores": scores, "warnings": [], "parts": parts}
        output["language"] = job.language
        output["warnings"] = output["warnings"] or list(job.warnings)
        return output

    def _route(self, text: str, prose: Prose, found: Languages) -> Job:
        """Each model reads its own preparation of the text, so the two are matched by offsets."""
        parts, language = [], found.language
        taken: Sequence[Span] = ()
        if self._multilingual is not None:
            whole = self._multilingual.prepare(text)
            again = identify(whole.sentence_texts())
            covered = [i for i, one in enumerate(again.sentences) if one.language in self._covered]
            if covered:
                share = whole.only(covered)
                parts.append(_Part(self._multilingual, self._multilingual.cut(share)))
                language, taken = again.language, share.sentences
        left = {
            index: found.sentences[index]
            for index, (start, end) in enumerate(prose.sentences)
            if not is_within((start + end) // 2, taken)
        }
        for is_read in (True, False):
            if own := [index for index, one in left.items() if one.has_english == is_read]:
                parts.append(_Part(self._english, self._english.cut(prose.only(own)), is_read))
        if not (parts := [part for part in parts if part.job.pieces]):
            return self._english.cut(prose)
        all_covered = all(one.language == ENGLISH for one in left.values())
        return self._joined(parts, language, all_covered=all_covered)

    def _joined(self, parts: list[_Part], language: str, *, all_covered: bool) -> Job:
        pieces = [
            Piece(piece.tokens, _Multilingual(piece)) if model is self._multilingual else piece
            for model, job, _ in parts
            for piece in job.pieces
        ]
        # The queue weighs a job by the sentences of its prose too.
        prose = max((part.job.prose for part in parts), key=lambda own: len(own.sentences))
        warnings = [] if all_covered else [PARTLY_UNSUPPORTED]
        cleared = sum(part.job.cleared for part in parts)
        return _RoutedJob(prose, pieces, parts, language, warnings, cleared=cleared)
