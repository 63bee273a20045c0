"""What each data set teaches each head.

A set's own label has full weight. It also says something about the other heads (a toxic
comment is rarely civil), which enters as a soft target of low weight, so that every head sees
every platform.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from comity.heads import KINDS
from comity.text import prepare
from comity.text.masking import Span
from comity_training.data.opinions import load_opinions, text_digest
from comity_training.data.rows import Row
from comity_training.data.written import LEVELS
from comity_training.encoder.examples import Example, Sentence, Target, marked_sentences

T = Target
# For each level of a written comment: tone-bearing, uncivil, toxic.
_WRITTEN = {
    "technical": (0.03, 0.0, 0.0),
    "civil": (0.75, 0.0, 0.0),
    "uncivil": (1.0, 0.9, 0.2),
    "profane": (1.0, 0.7, 0.95),
    "toxic": (1.0, 1.0, 1.0),
    "discriminatory": (1.0, 1.0, 0.95),
}


def examples_of(sets: Mapping[str, Sequence[Row]], own_head: str) -> list[Example]:
    """Examples from one part of the split. Texts without prose teach nothing and are dropped.

    `own_head` is the question that the labels of the set "own" answer.
    """
    spans = {row.key: row for row in sets.get("toxispan", ())}
    quotations = defaultdict(list)
    for row in sets.get("sentences", ()):
        quotations[row.comment_id].append(row)

    categories = defaultdict(list)
    for row in sets.get("usefulness", ()):
        categories[row.kind].append(row.label)

    examples = []
    for name, rows in sets.items():
        for row in rows:
            if name == "toxicr":
                examples.append(_review_comment(row, spans.get(row.key)))
            elif name in ("kernel_tone", "github_tone"):
                examples.append(_tone_comment(row, quotations[row.comment_id]))
            elif name == "ehsani":
                examples.append(_heated_comment(row))
            elif name == "usefulness":
                examples.append(_example(row, _usefulness(row, fmean(categories[row.kind]))))
            elif name == "written":
                examples.append(_written_comment(row))
            elif name == "own":
                examples.append(_example(row, [T(own_head, row.label)]))
            elif name in _TARGETS:
                examples.append(_example(row, _TARGETS[name](row)))
    return [example for example in examples if example.sentences]


def _example(
    row: Row, targets: Sequence[Target], sentences: tuple[Sentence, ...] | None = None
) -> Example:
    if sentences is None:
        sentences = marked_sentences(row.text)
    kind = row.kind if row.kind in KINDS else ""
    return Example(row.source, row.label, sentences, tuple(targets), kind)


def _toxicity(row: Row) -> list[Target]:
    if row.label:
        return [T("toxic", 1), T("uncivil", 0.75, 0.2), T("tone_bearing", 0.9, 0.2)]
    return [T("toxic", 0), T("uncivil", 0.06, 0.15), T("discriminatory", 0, 0.3)]


def _sgid(row: Row) -> list[Target]:
    if row.label:
        return [T("discriminatory", 1), T("toxic", 0.9, 0.4), T("uncivil", 0.9, 0.2)]
    return [T("discriminatory", 0)]


def _ehsani(row: Row, uncivil: float) -> list[Target]:
    # Not uncivil is not yet technical: about one in ten such comments has a civil tone.
    targets = [T("uncivil", uncivil), T("tone_bearing", min(1, 0.08 + 1.3 * uncivil), 0.6)]
    if not row.label:
        return [*targets, T("toxic", 0.02, 0.2), T("discriminatory", 0, 0.2)]
    toxic = {"vulgarity": 0.9, "insult": 0.65, "identity_attack": 0.8}
    return [*targets, T("toxic", toxic[row.kind], 0.4)] if row.kind in toxic else targets


def _sentence(row: Row) -> list[Target]:
    # These annotators call more sentences uncivil than ehsani's would, hence the soft target.
    uncivil = T("uncivil", 0.85 if row.label else 0.05)
    return [T("uncivil_given_tone", row.label), T("tone_bearing", 1, 0.4), uncivil]


def _usefulness(row: Row, category_rate: float) -> list[Target]:
    # Much of this label is not in the text. The share of its category that was useful is.
    useful = T("useful", (row.label + category_rate) / 2)
    ordinary = [T("uncivil", 0.03, 0.3), T("toxic", 0.01, 0.3), T("tone_bearing", 0.1, 0.15)]
    return [useful, *ordinary]


_TARGETS: dict[str, Callable[[Row], list[Target]]] = {
    "gitter": _toxicity,
    "sgid": _sgid,
    "sentences": _sentence,
}


def _written_comment(row: Row) -> Example:
    level = LEVELS[row.label]
    tone, uncivil, toxic = _WRITTEN[level]
    targets = [T("tone_bearing", tone, 0.5), T("uncivil", uncivil), T("toxic", toxic)]
    targets.append(T("discriminatory", float(level == "discriminatory")))
    if level != "technical":
        targets.append(T("uncivil_given_tone", uncivil, 0.5))
    sentences = marked_sentences(row.text, toxic_spans=row.spans)
    return _example(replace(row, label=int(uncivil > 0.5)), targets, sentences)


def _heated_comment(row: Row) -> Example:
    opinion = load_opinions().get(text_digest(row.text))
    if opinion is None:
        return _example(row, _ehsani(row, row.label))
    uncivil = (row.label + opinion.chance) / 2
    marks = []
    for start, end in prepare(row.text).sentences if opinion.offsets else ():
        named = any(start <= offset < end for offset in opinion.offsets)
        target = T("uncivil", 0.9 * uncivil, 0.7) if named else T("uncivil", 0.25 * uncivil, 0.3)
        marks.append(((start, end), [target]))
    return _example(row, _ehsani(row, uncivil), marked_sentences(row.text, marks))


def _review_comment(row: Row, spanned: Row | None) -> Example:
    if spanned is None or spanned.label != row.label:
        return _example(row, _toxicity(row))
    sentences = marked_sentences(spanned.text, toxic_spans=spanned.spans)
    if len(sentences) > 1 and any(sentence.toxic_spans for sentence in sentences):
        sentences = tuple(
            replace(sentence, targets=(T("toxic", float(bool(sentence.toxic_spans)), 0.5),))
            for sentence in sentences
        )
    return _example(row, _toxicity(row), sentences)


def _tone_comment(row: Row, quotations: Sequence[Row]) -> Example:
    text = row.text
    if row.source == "github_tone":
        # Line breaks were flattened to spaces, so a leading quotation would hide the reply.
        text = text.replace("  ", "\n\n")
    uncivil = any(quotation.label for quotation in quotations)
    targets = [T("tone_bearing", row.label), T("uncivil", 0.9 if uncivil else 0.04, 0.6)]
    marks = list(_locate(quotations, text))
    return _example(row, targets, marked_sentences(text, marks))


def _locate(quotations: Sequence[Row], text: str) -> Iterator[tuple[Span, list[Target]]]:
    for quotation in quotations:
        words = re.findall(r"[^\W_]+", quotation.text)
        if words and (found := re.search(r"[\W_]*".join(words), text, re.I)):
            yield found.span(), _sentence(quotation)
