"""A team's own labelled texts, from any file that `comity analyze` reads."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from comity.api.detectors import DETECTORS
from comity.errors import BadInput
from comity.offline.files import Role, Table, open_table, original_cell
from comity.offline.files.columns import TEXT, fold_name, listed
from comity_training.data.rows import Row
from comity_training.data.split import normalise

_QUESTIONS = (*DETECTORS, *(detector.positive for detector in DETECTORS.values()))
_TEXT = Role("text", TEXT.usual, "--text-column", TEXT.rare)
_LABEL = Role(
    "label",
    usual=("label", "labels", "target", "class"),
    option="--label-column",
    rare=(*_QUESTIONS, *(f"is_{q}" for q in _QUESTIONS), *(f"{name}_label" for name in DETECTORS)),
)
_GROUP = Role(
    "group",
    usual=("group", "group_id", "thread", "thread_id"),
    option="--group-column",
    rare=("conversation", "conversation_id", "issue_id"),
)
_YES_OR_NO = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}
# Each spelling's value, and the detector whose label it is.
_KNOWN = {
    "1": (1, ""),
    "0": (0, ""),
    "nontoxic": (0, "toxicity"),
    "nontechnical": (1, "tone"),
    # Where two detectors share a label, it counts as the first one's.
    **{fold_name(one.positive): (1, name) for name, one in reversed(DETECTORS.items())},
    **{fold_name(one.negative): (0, name) for name, one in reversed(DETECTORS.items())},
}
_UNDECIDED = {"?", "??", "na", "nan", "null", "tbd", "todo", "unsure", "unknown", "maybe"}


class _Entry(NamedTuple):
    place: str
    text: str
    label: str
    group: str


def load_own(
    path: str | Path,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    positive: str | None = None,
    group_column: str | None = None,
    detector: str | None = None,
) -> list[Row]:
    """The file's rows as the set "own", in order, with each distinct text once.

    Labels are 0 and 1, true and false, yes and no, or one detector's label names. Any others
    need `positive`: the label, or the labels separated by commas, that count as 1. Texts whose
    twins disagree are left out. What was left out is logged; what is unclear is a `BadInput`
    that names the row.

    A file may have a column for each detector, as `comity flags export` writes. That of
    `detector` is then read, and rows that are blank in it are left out.
    """
    with open_table(path, text_column, role=_TEXT) as table:
        has_usual_column = any(_LABEL.rank(column) == 2 for column in table.columns)
        if label_column is None and detector in table.columns and not has_usual_column:
            label_column = detector
        entries = _read_entries(table, label_column, group_column)
        if positive is None:
            labels = _known_labels(table, entries)
        else:
            labels = _chosen_labels(table, entries, positive)
        rows = [
            Row(
                "own",
                entry.group or normalise(entry.text),
                entry.text,
                label,
                thread=f"own:{entry.group}" if entry.group else "",
            )
            for entry, label in zip(entries, labels, strict=True)
        ]
        return _without_twins(table, entries, rows)


def _read_entries(table: Table, label_column: str | None, group_column: str | None) -> list[_Entry]:
    if not len(table):
        raise BadInput(f"{table.name} holds no labelled texts")
    labels = table.find(_LABEL, label_column)
    if labels is None or labels == table.column:
        others = [column for column in table.columns if column != table.column]
        raise _LABEL.undecided(table.name, "no label column was found", others or table.columns)
    groups = table.find(_GROUP, group_column)
    if groups and group_column is None:
        table.source.note(f"rows that share their {groups!r} stay in one fold")
    entries, empty, unlabelled = [], [], []
    for record in table:
        text = original_cell(table.text(record))
        label = original_cell(table.text(record, labels)).strip()
        if not text.strip():
            empty.append(record.place)
        elif not label and labels in DETECTORS:
            unlabelled.append(record.place)
        elif not label:
            raise table.source.error(record.place, f"its {labels!r} is empty; label or remove it")
        else:
            group = table.text(record, groups).strip() if groups else ""
            entries.append(_Entry(record.place, text, label, group))
    if unlabelled and not entries:
        raise BadInput(f"{table.name} has no label for {labels}: that column is blank")
    if not entries:
        raise table.source.error(empty[0], f"every {table.column!r} from here on is empty")
    if empty:
        table.source.note(f"rows without a text were left out: {_some(empty)}")
    if unlabelled:
        table.source.note(f"rows with no label for {labels} were left out: {_some(unlabelled)}")
    return entries


def _spelling(label: str) -> str:
    """The form under which "1", "1.0" and "Yes", or "Not toxic" and `not_toxic`, are the same."""
    if re.fullmatch(r"[-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?", label):
        return f"{float(label.replace(',', '.')):g}"
    return _YES_OR_NO.get(fold_name(label), fold_name(label))


def _known_labels(table: Table, entries: Sequence[_Entry]) -> list[int]:
    labels = []
    first_named: tuple[str, _Entry] | None = None
    for entry in entries:
        if _spelling(entry.label) not in _KNOWN:
            raise table.source.error(
                entry.place,
                f"the label {entry.label[:40]!r} is not 0 or 1, true or false, yes or no, or one "
                "of Comity's labels; correct it, or name the label that means yes with --positive",
            )
        label, detector = _KNOWN[_spelling(entry.label)]
        if detector:
            first_named = first_named or (detector, entry)
            if detector != first_named[0]:
                raise table.source.error(
                    entry.place,
                    f"{entry.label!r} is a label of {detector}, but {first_named[1].label!r} on "
                    f"{first_named[1].place} is one of {first_named[0]}; name the labels that "
                    "mean yes with --positive",
                )
        labels.append(label)
    return labels


def _chosen_labels(table: Table, entries: Sequence[_Entry], positive: str) -> list[int]:
    first = {_spelling(entry.label): entry for entry in reversed(entries)}
    names = [positive] if _spelling(positive.strip()) in first else positive.split(",")
    wanted = [_spelling(name.strip()) for name in names]
    for name, spelling in zip(names, wanted, strict=True):
        if spelling not in first:
            choices = [entry.label for entry in first.values()]
            role = Role("label", (), "--positive")
            raise role.undecided(table.name, f"no row has the label {name.strip()!r}", choices)
    others = {spelling: entry for spelling, entry in first.items() if spelling not in wanted}
    # A single other label is the other class, whatever it is called.
    if len(others) > 1:
        for spelling, entry in others.items():
            if spelling in _UNDECIDED or _is_slip(spelling, wanted):
                raise table.source.error(
                    entry.place,
                    f"it is unclear whether the label {entry.label[:40]!r} means yes or no; "
                    "correct it, or add it to --positive",
                )
        counts = Counter(_spelling(entry.label) for entry in entries)
        common = sorted(others, key=lambda spelling: -counts[spelling])
        table.source.note(f"these labels count as no: {listed(others[s].label for s in common)}")
    return [int(_spelling(entry.label) in wanted) for entry in entries]


def _is_slip(spelling: str, wanted: Sequence[str]) -> bool:
    """Whether a label looks like a mistyped wanted one. A prefix is a negation, as in "uncivil"."""
    return spelling.isalpha() and any(
        not (near.endswith(spelling) or spelling.endswith(near))
        for near in get_close_matches(spelling, wanted, cutoff=0.8)
    )


def _without_twins(table: Table, entries: Sequence[_Entry], rows: Sequence[Row]) -> list[Row]:
    twins = defaultdict(list)
    for entry, row in zip(entries, rows, strict=True):
        twins[normalise(row.text)].append((entry.place, row))
    kept, repeats, disputed = [], [], []
    for members in twins.values():
        places = [place for place, _ in members]
        if len({row.label for _, row in members}) > 1:
            disputed += places
        else:
            kept.append(members[0][1])
            repeats += places[1:]
    if not kept:
        raise table.source.error(disputed[0], "every text is labelled both ways")
    if repeats:
        table.source.note(f"repeats of an earlier text were left out: {_some(repeats)}")
    if disputed:
        table.source.note(f"texts that are labelled both ways were left out: {_some(disputed)}")
    return kept


def _some(places: Sequence[str]) -> str:
    more = f" and {len(places) - 10:,} more" if len(places) > 10 else ""
    return ", ".join(places[:10]) + more
