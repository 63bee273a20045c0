"""Giving each sentence to the models that read its language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from comity.api.languages import ENGLISH, PARTLY_UNSUPPORTED, UNSUPPORTED
from comity.inference.model import Job, ModelOutput, Piece, ProseModel, TextModel
from comity.inference.shared import SharedPiece, read_once, share
from comity.text.characters import UNSPACED
from comity.text.comments import Comment, Passages, Prepared
from comity.text.language import load_languages
from comity.text.offsets import is_within


class _Part(NamedTuple):
    """Some of a text's sentences, for one model."""

    model: ProseModel
    job: Job


class _Route(NamedTuple):
    """Who reads what of some passages. There is always a part, though it may have no sentence."""

    parts: list[_Part]
    language: str
    warning: str | None = None


@dataclass(frozen=True, slots=True)
class _RoutedJob(Job):
    """A text that is not just English prose. `pieces` are those of `own`, then of `quoted`."""

    own: _Route
    quoted: list[_Part]


class RoutedModel(TextModel):
    """An English model, and what `load_multilingual` gave, which may be nothing.

    Give several of them the same `Comment`, and they prepare it once.
    """

    def __init__(self, english: ProseModel, multilingual: Mapping[str, ProseModel]) -> None:
        self._english = english
        self._multilingual = multilingual.get(english.info["name"])
        self._covered: frozenset[str] = frozenset()
        self.max_batch_tokens = english.max_batch_tokens
        self.info = english.info.copy()
        if self._multilingual is not None:
            self.info["multilingual"] = self._multilingual.info
            self._covered = frozenset(self._multilingual.info["languages"])
        load_languages()

    def preprocess(self, text: str, language: str | None = None) -> Job:
        comment = text if isinstance(text, Comment) else Comment(text)
        first = comment.prepared(self._english.preparation_version)
        second = self._for_multilingual(comment, first, language) or first
        own = self._route(first.own, second.own, language)
        quoted = []
        if first.quoted.prose.bounds or second.quoted.prose.bounds:
            parts = self._route(first.quoted, second.quoted, language).parts
            quoted = [part for part in parts if part.job.prose.bounds]
        is_english = len(own.parts) == 1 and own.parts[0].model is self._english
        if is_english and own.language == ENGLISH and not (own.warning or quoted):
            return own.parts[0].job
        pieces: list[Piece] = []
        for model, job in (*own.parts, *quoted):
            pieces += job.pieces if model is self._english else share(job.pieces, comment, model)
        # The queue weighs a job by the sentences of its prose too.
        most = max((job for _, job in (*own.parts, *quoted)), key=lambda job: len(job.prose.bounds))
        return _RoutedJob(most.prose, pieces, own, quoted, cleared=most.cleared)

    def forward(self, pieces: Sequence[Piece]) -> list[Any]:
        is_other = [isinstance(piece.content, SharedPiece) for piece in pieces]
        if self._multilingual is None or not any(is_other):
            return self._english.forward(pieces)
        own = [piece for piece, other in zip(pieces, is_other, strict=True) if not other]
        others = [p.content for p, other in zip(pieces, is_other, strict=True) if other]
        outputs = iter(self._english.forward(own)), iter(read_once(self._multilingual, others))
        return [next(outputs[other]) for other in is_other]

    def postprocess(self, job: Job, outputs: Sequence[Any], *, vector: bool = False) -> ModelOutput:
        if not isinstance(job, _RoutedJob):
            return self._english.postprocess(job, outputs, vector=vector)
        remaining = iter(outputs)

        def finish(part: _Part, vector: bool = False) -> ModelOutput:
            own = list(islice(remaining, len(part.job.pieces)))
            output = part.model.postprocess(part.job, own, vector=vector)
            if part.model is self._multilingual:
                output["multilingual"] = True
            return output

        parts = [finish(part, vector and part.model is self._english) for part in job.own.parts]
        output = parts[0]
        if len(parts) > 1:
            heads = dict.fromkeys(head for part in parts for head in part["scores"])
            scores = {head: max(part["scores"].get(head, 0.0) for part in parts) for head in heads}
            output = {"scores": scores, "warnings": [], "parts": parts}
            if "vector" in parts[0]:
                output["vector"] = parts[0].pop("vector")
        output["language"] = job.own.language
        if job.own.warning:
            output["warnings"] = [job.own.warning]
        if job.quoted:
            output["quoted"] = [finish(part) for part in job.quoted]
        return output

    def _for_multilingual(
        self, comment: Comment, english: Prepared, stated: str | None
    ) -> Prepared | None:
        """The multilingual model's own preparation, if it may have something to read."""
        if self._multilingual is None:
            return None
        is_needed = (
            stated in self._covered
            or not all(passages.languages.is_all_english() for passages in english)
            # Preparation 2 can take words without spaces for a part of a link or a mention.
            or (not comment.isascii() and UNSPACED.search(comment))
        )
        version = self._multilingual.preparation_version
        return comment.prepared(version, multilingual=True) if is_needed else None

    def _route(self, first: Passages, second: Passages, stated: str | None) -> _Route:
        """`first` is prepared for the English model, and `second` for the multilingual one.

        A stated language's model reads everything. Lest that hide abuse, a sentence that is
        clearly in a language which only the other model reads goes to that one too.
        """
        english, multilingual = self._english, self._multilingual
        if multilingual is not None and stated in self._covered:
            return _Route([_Part(multilingual, multilingual.cut(second.prose))], str(stated))
        if first is second and stated in (None, ENGLISH) and first.languages.is_all_english():
            return _Route([_Part(english, english.cut(first.prose))], ENGLISH)

        foreign = second.prose.only(
            [
                index
                for index, one in enumerate(second.languages.sentences)
                if (one.is_clear or stated in (None, ENGLISH))
                and not self._covered.isdisjoint((one.language, *one.also))
            ]
        )
        kept, is_whole = [], True
        for index, one in enumerate(first.languages.sentences):
            is_taken = is_within(sum(first.prose.sentences[index]) // 2, foreign.sentences)
            # Where the two preparations disagree, a sentence must not fall between the models.
            is_missed = one.language in self._covered and not is_taken
            is_english = (one.has_english or is_missed) and (one.is_clear or stated is None)
            if is_english or stated == ENGLISH:
                kept.append(index)
            uncovered = {one.language, *(one.also if one.is_clear else ())} - self._covered
            if stated != ENGLISH and (uncovered - {ENGLISH} or not (is_english or is_taken)):
                is_whole = False

        parts = []
        if kept or not foreign.bounds:
            parts.append(_Part(english, english.cut(first.prose.only(kept))))
        if multilingual is not None and foreign.bounds:
            parts.append(_Part(multilingual, multilingual.cut(foreign)))
        language = stated or (second if foreign.bounds else first).languages.language
        if is_whole:
            return _Route(parts, language)
        return _Route(
            parts, language, PARTLY_UNSUPPORTED if kept or foreign.bounds else UNSUPPORTED
        )
