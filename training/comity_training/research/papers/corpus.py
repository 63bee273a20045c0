"""The papers' data, as published or without twins, and its division into folds."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from comity.api.detectors import DETECTORS
from comity.errors import BadInput
from comity_training.data.further import UNLABELLED
from comity_training.data.public import SETS, load_set
from comity_training.data.published import read_records
from comity_training.data.split import normalise

OTHER_PLATFORM = {
    "kernel_tone": "github_tone",
    "github_tone": "kernel_tone",
    "kernel_sentences": "github_sentences",
    "github_sentences": "kernel_sentences",
}
_DETECTOR_OF = {
    **dict.fromkeys(("kernel_tone", "github_tone"), "tone"),
    **dict.fromkeys(("kernel_sentences", "github_sentences", "sentences", "ehsani"), "incivility"),
    **dict.fromkeys(("toxicr", "toxispan", "gitter"), "toxicity"),
    "sgid": "discrimination",
    "usefulness": "usefulness",
}
_FERREIRA = "ferreira/data/classical_ml_models"
# Table 2 of the incivility paper, under the published files' names.
_CONVERSATIONAL = (
    "author_role",
    "is_first_author_thread",
    "nr_characters",
    "ratio_words_email_thread",
    "ratio_words_email_comment",
    "position_comment_thread",
    "position_sentence_comment",
    "position_sentence_thread",
    "is_last_comment",
    "time_start_to_email",
    "time_email_to_end",
    "time_previous_to_email",
    "time_email_to_next",
)


@dataclass(frozen=True)
class Sample:
    """A labelled text, with what the papers' models may know beside it."""

    text: str
    label: int
    group: str
    """Its thread, or else its normalised text."""
    features: Mapping[str, float] = field(default_factory=dict)
    previous: str = ""
    tone_features: tuple[str, ...] = ()


def load_samples(name: str, data_dir: Path) -> list[Sample]:
    """A set with all its published rows, twins included."""
    if name in ("kernel_tone", "kernel_sentences", "github_sentences"):
        return _ferreira(name, data_dir)
    if name == "toxicr":
        records = read_records(data_dir, "toxicr/models/code-review-dataset-full.xlsx")
        return [
            Sample(record["message"], int(record["is_toxic"]), normalise(record["message"]))
            for record in records
            if record["message"].strip()
        ]
    if name not in SETS.keys() - UNLABELLED:
        names = ", ".join(sorted({*SETS, *OTHER_PLATFORM} - {*UNLABELLED}))
        raise BadInput(f"unknown data set {name!r}; choose from {names}")
    rows = load_set(name, data_dir)
    return [Sample(row.text, row.label, row.thread or row.key) for row in rows if row.text.strip()]


def label_names(name: str) -> tuple[str, str]:
    """What a set's labels 0 and 1 are called."""
    detector = DETECTORS.get(_DETECTOR_OF.get(name, ""))
    return (detector.negative, detector.positive) if detector else ("negative", "positive")


def without_twins(samples: Sequence[Sample]) -> list[Sample]:
    """One sample for each text, with all its tone features; none where twins disagree."""
    twins = defaultdict(list)
    for sample in samples:
        twins[normalise(sample.text)].append(sample)
    return [
        replace(same[0], tone_features=tuple(sorted({f for s in same for f in s.tone_features})))
        for same in twins.values()
        if len({sample.label for sample in same}) == 1
    ]


def split(
    samples: Sequence[Sample], folds: int, seed: int, *, grouped: bool
) -> list[tuple[list[Sample], list[Sample]]]:
    """The training and test samples of stratified folds; `grouped` keeps each group whole."""
    labels = [sample.label for sample in samples]
    groups = [sample.group for sample in samples] if grouped else list(range(len(samples)))
    sizes = Counter(label for label, _ in set(zip(labels, groups, strict=True)))
    if min(sizes[0], sizes[1]) < folds:
        raise BadInput(
            f"{folds} folds need that many {'threads or texts' if grouped else 'rows'} of each "
            f"class, but there are {sizes[1]} positive and {sizes[0]} negative; use fewer folds"
        )
    if len(set(groups)) == len(groups):
        parts = StratifiedKFold(folds, shuffle=True, random_state=seed).split(labels, labels)
    else:
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
        parts = splitter.split(labels, labels, np.unique(groups, return_inverse=True)[1])
    return [([samples[i] for i in train], [samples[i] for i in test]) for train, test in parts]


def _ferreira(name: str, data_dir: Path) -> list[Sample]:
    folder, thread, message = (
        ("lkml", "thread_id", "email") if "kernel" in name else ("gh", "issue_id", "comment")
    )
    is_tone = name.endswith("tone")
    classes = ("technical", "non_technical") if is_tone else ("civil", "uncivil")
    # The sentences' own context files leave some messages out; their messages all bear a tone.
    previous = {
        record[f"{message}_id"]: record[f"previous_{message}_body"]
        for file in (*classes, "non_technical")
        for record in read_records(
            data_dir, f"{_FERREIRA}/context_{folder}/1_features_dataset/{file}.csv"
        )
    }
    samples = [
        Sample(
            text,
            label,
            record[thread],
            {key: float(record[key] or 0) for key in _CONVERSATIONAL if key in record},
            previous.get(record[f"{message}_id"], ""),
            () if is_tone else (record["quotation_tbdf"],),
        )
        for label, file in enumerate(classes)
        for record in read_records(data_dir, f"{_FERREIRA}/{folder}/3_features_dataset/{file}.csv")
        if (text := record["original_text" if is_tone else "quotation"]).strip()
    ]
    positive = {normalise(sample.text) for sample in samples if sample.label}
    return [sample for sample in samples if sample.label or normalise(sample.text) not in positive]
