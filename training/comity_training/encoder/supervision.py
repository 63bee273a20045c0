"""What each data set teaches each head.

A set's own label has full weight. Where we have graded a comment's sentences, the grades teach the
heads that the label says nothing about. Elsewhere the label hints at them (a toxic comment is
rarely civil), as a soft target of low weight.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from comity.heads import CATEGORIES, KINDS
from comity.text import Prose, prepare
from comity.text.offsets import Span
from comity_training.data.further import UNLABELLED
from comity_training.data.grades import Grade, load_grades, text_digest
from comity_training.data.rows import Row
from comity_training.data.written import LEVELS
from comity_training.encoder.examples import (
    Example,
    Sentence,
    Target,
    marked_sentences,
    passages,
)

T = Target
# For each level of a written comment: tone-bearing, uncivil, toxic.
_WRITTEN = {
    "technical": (0.03, 0.0, 0.0),
    "civil": (0.85, 0.0, 0.0),
    "uncivil": (1.0, 0.93, 0.1),
    "profane": (1.0, 0.45, 0.95),
    "toxic": (1.0, 1.0, 1.0),
    "discriminatory": (1.0, 1.0, 1.0),
}
# For each grade of the rubric: tone-bearing, uncivil, uncivil given a tone, toxic. The paper's
# labellers called more sentences uncivil than the rubric does, hence the third column.
_GRADED = (
    (0.02, 0.003, 0.05, 0.002),
    (0.65, 0.12, 0.6, 0.01),
    (0.95, 0.55, 0.88, 0.04),
    (1.0, 0.92, 0.97, 0.18),
    (1.0, 0.99, 1.0, 0.97),
    (1.0, 1.0, 1.0, 1.0),
)
_GRADE_WEIGHT = 0.6
"""A grade counts for its sentence, and again for its passage if it is the worst there."""
_OWN_QUESTION = {"toxicr": "toxic", "gitter": "toxic", "sgid": "discriminatory"}
"""Heads for which a set's own label stands alone, and our grades are not used."""


def examples_of(
    sets: Mapping[str, Sequence[Row]], own_head: str, *, in_passages: bool = False
) -> list[Example]:
    """Examples from one part of the split. Texts without prose teach nothing and are dropped.

    `own_head` is the question that the labels of the set "own" answer.
    """
    spans = {row.key: row for row in sets.get("toxispan", ())}
    quotations = defaultdict(list)
    for row in sets.get("sentences", ()):
        quotations[row.comment_id].append(row)
    usefulness = defaultdict(list)
    for row in sets.get("usefulness", ()):
        usefulness[row.kind].append(row.label)
    useful_share = {category: fmean(labels) for category, labels in usefulness.items()}

    def example(name: str, row: Row) -> Example | None:
        match name:
            case "toxicr":
                return _review_comment(row, spans.get(row.key))
            case "kernel_tone" | "github_tone":
                return _tone_comment(row, quotations[row.comment_id])
            case "usefulness":
                return _example(row, _usefulness(row, useful_share[row.kind]))
            case "written":
                return written_example(row, prepare(row.text))
            case "own":
                return _example(row, [T(own_head, row.label)])
        targets = _TARGETS[name](row) if name in _TARGETS else []
        taught = targets or _grades(row) is not None or name in UNLABELLED
        return _example(row, targets) if taught and name != "toxispan" else None

    made = (example(name, row) for name, rows in sets.items() for row in rows)
    examples = [one for one in made if one and one.sentences]
    if in_passages:
        examples = [part for one in examples for part in _passages(one)]
    return [_summed_up(one) for one in examples]


def _passages(example: Example) -> list[Example]:
    return [example] if example.source in ("own", "usefulness") else passages(example)


def _grades(row: Row) -> dict[int, Grade] | None:
    return None if row.source == "own" else load_grades().get(text_digest(row.text))


def _example(
    row: Row,
    targets: Sequence[Target],
    sentences: Callable[[Prose], tuple[Sentence, ...]] = marked_sentences,
) -> Example:
    """`targets` with a weight under a half are hints, which our grades replace."""
    prose = prepare(row.text)
    read = sentences(prose)
    if (grades := _grades(row)) is not None:
        targets = [target for target in targets if target.weight >= 0.5]
        read = tuple(
            _graded(sentence, max(_within(grades, span), default=Grade()), row.source)
            for sentence, span in zip(read, prose.sentences, strict=True)
        )
    kind = row.kind if row.kind in KINDS and grades is None else ""
    return Example(row.source, row.label, read, tuple(targets), kind)


def _within(grades: Mapping[int, Grade], span: Span) -> list[Grade]:
    return [grade for offset, grade in grades.items() if span[0] <= offset < span[1]]


def _graded(sentence: Sentence, grade: Grade, source: str) -> Sentence:
    return replace(sentence, targets=(*sentence.targets, *_targets([grade], source)), grade=grade)


def _targets(grades: Sequence[Grade], source: str) -> list[Target]:
    """What the worst of some sentences' grades teaches."""
    level, friendly = max(grades).level, any(grade.friendly for grade in grades)
    tone, uncivil, given_tone, toxic = _GRADED[level]
    categories = {name for grade in grades for name in grade.categories}
    values = {
        "tone_bearing": max(tone, 0.8 * friendly),
        "uncivil": uncivil,
        "toxic": max(toxic, 0.9 * bool(categories)),
        "discriminatory": float(any(grade.discriminatory for grade in grades)),
        **{name: float(name in categories) for name in CATEGORIES},
    }
    if len(grades) == 1 and (level or friendly):
        values["uncivil_given_tone"] = given_tone
    values.pop(_OWN_QUESTION.get(source, ""), None)
    return [T(head, value, _GRADE_WEIGHT) for head, value in values.items()]


def _summed_up(example: Example) -> Example:
    """Give a graded text the targets and the kind of its worst sentence."""
    grades = [sentence.grade for sentence in example.sentences if sentence.grade is not None]
    if not grades:
        return example
    targets = (*example.targets, *_targets(grades, example.source))
    return replace(example, targets=targets, kind=max(grades).kind, notable=max(grades).level > 0)


def _toxicity(row: Row) -> list[Target]:
    if row.label:
        # Half of these are mild words about code, such as "ugly", which must rank below abuse.
        grades = _grades(row)
        mild = grades is not None and not any(g.categories or g.level > 2 for g in grades.values())
        return [
            T("toxic", 0.78 if mild else 1),
            T("uncivil", 0.6, 0.2),
            T("tone_bearing", 0.9, 0.2),
        ]
    hints = (T(name, 0, 0.4) for name in ("discriminatory", *CATEGORIES))
    return [T("toxic", 0), T("uncivil", 0.04, 0.15), *hints]


def _sgid(row: Row) -> list[Target]:
    if row.label:
        return [T("discriminatory", 1), T("toxic", 0.9, 0.4), T("uncivil", 0.9, 0.2)]
    # The rows that an earlier model found suspect have grades. The rest are nearly all harmless.
    hints = (T(name, 0.01, 0.3) for name in ("toxic", "identity_attack", "threat", "sexual"))
    return [T("discriminatory", 0), *hints]


def _ehsani(row: Row) -> list[Target]:
    # The locked threads' labellers often marked curt technical talk, which the rubric allows.
    return [T("uncivil", row.label, 0.5)]


def _sentence(row: Row) -> list[Target]:
    uncivil = T("uncivil", 0.65 if row.label else 0.02, 0.7)
    return [T("uncivil_given_tone", row.label, 1.5), T("tone_bearing", 1, 0.5), uncivil]


def _usefulness(row: Row, category_rate: float) -> list[Target]:
    # Much of this label is not in the text. The share of its category that was useful is.
    useful = T("useful", (row.label + category_rate) / 2)
    ordinary = [T("uncivil", 0.02, 0.3), T("toxic", 0.01, 0.3), T("tone_bearing", 0.1, 0.15)]
    return [useful, *ordinary]


def _other_site(row: Row) -> list[Target]:
    """Abuse on social media teaches the categories that developers rarely show."""
    targets = [T(name, value, 0.5) for name, value in row.categories.items()]
    if row.label and targets:
        targets += [T("toxic", 0.9, 0.4), T("uncivil", 0.9, 0.2)]
    if row.source == "edos" and row.label:
        targets.append(T("discriminatory", 0.9, 0.4))
    return targets


# Of goemotions and civil_comments only the rows that we graded are used. The first does not label
# abuse, and the raters of the second seldom agree on a category.
_TARGETS: dict[str, Callable[[Row], list[Target]]] = {
    "gitter": _toxicity,
    "sgid": _sgid,
    "ehsani": _ehsani,
    "sentences": _sentence,
    **dict.fromkeys(("edos", "ethos", "hatemoji", "convabuse"), _other_site),
}


def written_example(row: Row, prose: Prose) -> Example:
    """A written comment's level and categories teach every head but usefulness."""
    level = LEVELS[row.label]
    tone, uncivil, toxic = _WRITTEN[level]
    targets = [T("tone_bearing", tone, 0.5), T("uncivil", uncivil), T("toxic", toxic)]
    targets.append(T("discriminatory", float(level == "discriminatory"), 0.7))
    targets += [T(name, value) for name, value in row.categories.items()]
    if level != "technical":
        targets.append(T("uncivil_given_tone", min(1, 2 * uncivil), 0.3))
    sentences = marked_sentences(prose, toxic_spans=row.spans)
    return Example(row.source, int(uncivil > 0), sentences, tuple(targets), row.kind)


def _review_comment(row: Row, spanned: Row | None) -> Example:
    """The span set holds the same comments, though some differ in case or white space."""
    if spanned is None or spanned.label != row.label or spanned.text != row.text:
        return _example(row, _toxicity(row))

    def with_spans(prose: Prose) -> tuple[Sentence, ...]:
        sentences = marked_sentences(prose, toxic_spans=spanned.spans)
        if len(sentences) == 1 or not any(sentence.toxic_spans for sentence in sentences):
            return sentences
        return tuple(
            replace(sentence, targets=(T("toxic", float(bool(sentence.toxic_spans)), 0.5),))
            for sentence in sentences
        )

    return _example(row, _toxicity(row), with_spans)


def _tone_comment(row: Row, quotations: Sequence[Row]) -> Example:
    if row.source == "github_tone":
        # Line breaks were flattened to spaces, so a leading quotation would hide the reply.
        row = replace(row, text=row.text.replace("  ", "\n\n"))
    uncivil = any(quotation.label for quotation in quotations)
    targets = [T("tone_bearing", row.label), T("uncivil", 0.7 if uncivil else 0.03, 0.4)]
    marks = list(_locate(quotations, row.text))
    return _example(row, targets, lambda prose: marked_sentences(prose, marks))


def _locate(quotations: Sequence[Row], text: str) -> Iterator[tuple[Span, list[Target]]]:
    for quotation in quotations:
        words = re.findall(r"[^\W_]+", quotation.text)
        if words and (found := re.search(r"[\W_]*".join(words), text, re.I)):
            yield found.span(), _sentence(quotation)
