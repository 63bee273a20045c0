"""Readers for the public text sets, as their authors published them."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import ftfy

from comity.errors import BadInput
from comity.text.offsets import Span
from comity_training.data.further import FURTHER_SETS
from comity_training.data.published import read_records, without_twins
from comity_training.data.rows import Row
from comity_training.data.split import normalise

_FERREIRA = "ferreira/data/classical_ml_models"
_KINDS = {
    "bitter frustration": "bitter_frustration",
    "insulting": "insult",
    "name_calling": "insult",
    "identity attack/name-calling": "identity_attack",
    "identity attacks/name-calling": "identity_attack",
}
# Per platform: its folder, and its columns for the thread and the message.
_PLATFORMS = {
    "kernel": ("lkml", "thread_id", "email_id"),
    "github": ("gh", "issue_id", "comment_id"),
}


def load_set(name: str, data_dir: Path) -> list[Row]:
    """One of `SETS`, cleaned of empty texts and twins."""
    if name not in SETS:
        raise BadInput(f"unknown data set {name!r}; choose from {', '.join(SETS)}")
    return SETS[name](data_dir)


def load_sets(data_dir: Path) -> dict[str, list[Row]]:
    """All of `SETS`."""
    return {name: read(data_dir) for name, read in SETS.items()}


def _kind(spelling: str) -> str:
    spelling = spelling.strip().lower()
    return _KINDS.get(spelling, spelling)


def _by_text(name: str, relative: str, label: str, data_dir: Path) -> list[Row]:
    return without_twins(
        Row(name, normalise(record["message"]), record["message"], int(record[label]))
        for record in read_records(data_dir, relative)
    )


def _gitter(data_dir: Path) -> list[Row]:
    rows = _by_text("gitter", "gitter/Dataset/gitter_ethereum-labeled.xlsx", "is_toxic", data_dir)
    return [replace(row, text=ftfy.fix_encoding(row.text)) for row in rows]


def _toxispan(data_dir: Path) -> list[Row]:
    return without_twins(
        Row(
            "toxispan",
            normalise(record["text"]),
            record["text"],
            int(float(record["is_toxic"] or 0)),
            spans=_runs(json.loads(record["spans"] or "[]")),
        )
        for record in read_records(data_dir, "toxispan/models/CR_full_span_dataset.xlsx")
    )


def _runs(offsets: list[int]) -> tuple[Span, ...]:
    runs: list[Span] = []
    for offset in sorted(set(offsets)):
        start = runs.pop()[0] if runs and runs[-1][1] == offset else offset
        runs.append((start, offset + 1))
    return tuple(runs)


def _ehsani(data_dir: Path) -> list[Row]:
    """Every comment, in thread order. Empty ones stay, since they are part of their thread."""
    rows = []
    for record in read_records(data_dir, "ehsani/dataset/annotated_comment_level.csv"):
        uncivil = record["tbdf"].strip() != "None"
        rows.append(
            Row(
                "ehsani",
                record["issue_id"],
                record["comment_body"],
                int(uncivil),
                comment_id=f"github:{record['comment_id']}",
                thread=f"ehsani:{record['issue_id']}",
                kind=_kind(record["tbdf"]) if uncivil else "",
            )
        )
    return rows


def _ferreira_row(name: str, platform: str, record: dict[str, str], text: str, label: int) -> Row:
    _, thread, message = _PLATFORMS[platform]
    return Row(
        name,
        record[thread],
        record[text],
        label,
        comment_id=f"{platform}:{record[message]}",
        thread=f"{platform}:{record[thread]}",
        kind=_kind(record.get("quotation_tbdf", "")),
    )


def _ferreira_file(data_dir: Path, platform: str, name: str) -> list[dict[str, str]]:
    folder = _PLATFORMS[platform][0]
    return read_records(data_dir, f"{_FERREIRA}/{folder}/3_features_dataset/{name}.csv")


def _kernel_tone(data_dir: Path) -> list[Row]:
    return [
        _ferreira_row("kernel_tone", "kernel", record, "original_text", label)
        for label, name in enumerate(("technical", "non_technical"))
        for record in _ferreira_file(data_dir, "kernel", name)
        if record["original_text"].strip()
    ]


def _github_tone(data_dir: Path) -> list[Row]:
    """Tone-bearing comments, and the technical ones that appear as someone's previous comment."""
    rows = [
        _ferreira_row("github_tone", "github", record, "original_text", 1)
        for record in _ferreira_file(data_dir, "github", "non_technical")
    ]
    for name in ("non_technical", "civil", "uncivil"):
        for record in read_records(
            data_dir, f"{_FERREIRA}/context_gh/1_features_dataset/{name}.csv"
        ):
            if record["previous_comment_code"] == "technical":
                record["comment_id"] = record["previous_comment_id"].removesuffix(".0")
                rows.append(
                    _ferreira_row("github_tone", "github", record, "previous_comment_body", 0)
                )
    first = {row.comment_id: row for row in reversed(rows) if row.text.strip()}
    return list(reversed(first.values()))


def _sentences(data_dir: Path) -> list[Row]:
    """Tone-bearing sentences of both platforms, once each; uncivil wins over civil."""
    rows: dict[str, Row] = {}
    for label, name in ((1, "uncivil"), (0, "civil")):
        for platform in _PLATFORMS:
            for record in _ferreira_file(data_dir, platform, name):
                row = _ferreira_row("sentences", platform, record, "quotation", label)
                if row.text.strip():
                    rows.setdefault(normalise(row.text), row)
    return list(rows.values())


def _usefulness(data_dir: Path) -> list[Row]:
    return [
        Row(
            "usefulness",
            record["request_id"],
            record["message"],
            int(record["is_useful"]),
            thread=f"usefulness:{record['request_id']}",
            kind=record["category"].lower(),
        )
        for record in read_records(data_dir, "usefulness/Regression/usefulness_dataset.csv")
        if record["message"].strip()
    ]


SETS: dict[str, Callable[[Path], list[Row]]] = {
    "toxicr": partial(
        _by_text, "toxicr", "toxicr/models/code-review-dataset-full.xlsx", "is_toxic"
    ),
    "toxispan": _toxispan,
    "gitter": _gitter,
    "sgid": partial(_by_text, "sgid", "sgid/models/SGID-dataset-full.xlsx", "target"),
    "ehsani": _ehsani,
    "kernel_tone": _kernel_tone,
    "github_tone": _github_tone,
    "sentences": _sentences,
    "usefulness": _usefulness,
    **FURTHER_SETS,
}
