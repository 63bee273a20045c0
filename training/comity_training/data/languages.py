"""Readers for the public sets in other languages. All are from social media.

They stay out of `SETS`, and so out of the English models' split.
"""

import csv
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from comity_training.data.published import read_records, text_row, without_twins
from comity_training.data.rows import Row

_TOLDBR_GROUPS = ("homophobia", "racism", "misogyny", "xenophobia")
_TOLDBR_SHARES = (0.0, 0.65, 0.9, 1.0)
"""By the number of its three raters who named a category. One is enough for the label."""


class LanguageSet(NamedTuple):
    """A set's language, and its reader."""

    language: str
    read: Callable[[Path], list[Row]]


def _cold(data_dir: Path) -> list[Row]:
    """Offence about race, gender and region. Only one of its files says who is attacked."""
    rows = []
    for file in ("dev", "test"):
        for record in read_records(data_dir, f"cold/COLDataset/{file}.csv"):
            offensive, target = int(record["label"]), record.get("fine-grained-label")
            group = {"1": 0.3, "2": 1.0}.get(str(target), 0.8 * offensive)
            rows.append(text_row("cold", record["TEXT"], offensive, "", identity_attack=group))
    return without_twins(rows)


def _toldbr(data_dir: Path) -> list[Row]:
    rows = []
    for record in read_records(data_dir, "toldbr/ToLD-BR.csv"):
        text = record.pop("text")
        shares = {name: _TOLDBR_SHARES[int(float(votes))] for name, votes in record.items()}
        categories = {
            "insult": shares["insult"],
            "profanity": shares["obscene"],
            "identity_attack": max(shares[name] for name in _TOLDBR_GROUPS),
        }
        rows.append(text_row("toldbr", text, any(shares.values()), "", **categories))
    return without_twins(rows)


def _germeval(data_dir: Path) -> list[Row]:
    """A tweet has one kind, the gravest, so an offensive one says nothing of the others."""
    kinds = {
        "INSULT": {"insult": 1.0},
        "PROFANITY": {"profanity": 1.0},
        "ABUSE": {"identity_attack": 0.6},
    }
    names = ["text", "label", "kind"]
    rows = []
    for file in ("training", "test"):
        path = f"germeval/germeval2018.{file}.txt"
        for record in read_records(data_dir, path, sep="\t", quoting=csv.QUOTE_NONE, names=names):
            offensive, categories = record["label"] == "OFFENSE", kinds.get(record["kind"], {})
            row = text_row("germeval", record["text"], offensive, "", **categories)
            rows.append(replace(row, text=row.text.replace("|LBR|", "\n")))
    return without_twins(rows)


def _korean(data_dir: Path) -> list[Row]:
    """Comments on entertainment news. Both "offensive" and "hate" count as positive."""
    rows = []
    for record in read_records(data_dir, "korean/labeled/train.tsv", sep="\t"):
        offensive = record["hate"] != "none"
        group = 0.8 * (offensive and record["bias"] != "none")
        rows.append(text_row("korean", record["comments"], offensive, "", identity_attack=group))
    return without_twins(rows)


def _mlma(data_dir: Path) -> list[Row]:
    """The French tweets, less those that raters found fearful, or both normal and hostile."""
    archive, member = "mlma/hate_speech_mlma.zip", "hate_speech_mlma/fr_dataset.csv"
    rows = []
    for record in read_records(data_dir, archive, member=member):
        verdicts = set(record["sentiment"].split("_"))
        if verdicts == {"normal"} or verdicts.isdisjoint(("normal", "fearful")):
            rows.append(text_row("mlma", record["tweet"], verdicts != {"normal"}))
    return without_twins(rows)


LANGUAGE_SETS = {
    "cold": LanguageSet("zh", _cold),
    "germeval": LanguageSet("de", _germeval),
    "korean": LanguageSet("ko", _korean),
    "mlma": LanguageSet("fr", _mlma),
    "toldbr": LanguageSet("pt", _toldbr),
}
