"""Keeping what a model could not read out of its verdicts."""

from collections.abc import Callable, Sequence

from comity.api.languages import ENGLISH, PARTLY_UNSUPPORTED, UNSUPPORTED
from comity.inference.model import ModelOutput
from comity.text import Prose
from comity.text.language import identify


def language_aware(
    prose: Prose, scores_of: Callable[[Sequence[int]], dict[str, float]]
) -> ModelOutput:
    """An English model's output, given its scores for any of the sentences, by their indexes."""
    found = identify(prose.sentence_texts())
    everything = range(len(prose.sentences))
    output: ModelOutput = {"scores": scores_of(everything), "warnings": []}
    if all(sentence.language == ENGLISH for sentence in found.sentences):
        return output
    output["language"] = found.language
    read = [index for index in everything if found.sentences[index].has_english]
    output["warnings"] = [PARTLY_UNSUPPORTED if read else UNSUPPORTED]
    if read:
        output["read_scores"] = scores_of(read)
        pairs = zip(prose.sentences, found.sentences, strict=True)
        output["unread"] = [span for span, sentence in pairs if not sentence.has_english]
    return output
