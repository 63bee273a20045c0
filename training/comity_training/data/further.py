"""Readers for the further English sets: ordinary GitHub threads, and abuse on other sites."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

from comity_training.data.grades import load_comment_grades, text_digest
from comity_training.data.published import read_records, text_row, without_twins
from comity_training.data.rows import Row
from comity_training.data.split import normalise

UNLABELLED = ("calm_threads", "pushback", "heated_reviews", "atuc")
"""No person labelled their single comments, so every row's label is 0."""

_SPAN_TYPES = {
    "Insult": "insult",
    "Threat": "threat",
    "Profane/Obscene": "profanity",
    "Identity based Attack": "identity_attack",
}
_FRIENDLY = {
    "admiration",
    "amusement",
    "caring",
    "excitement",
    "gratitude",
    "joy",
    "love",
    "remorse",
}
_HOSTILE = {"anger", "annoyance", "disgust"}


def _calm_threads(data_dir: Path) -> list[Row]:
    """Every comment, in thread order."""
    records = read_records(data_dir, "calm_threads/dataset/representative_conversations.csv")
    return [
        Row(
            "calm_threads",
            record["issue_id"],
            record["text"],
            0,
            comment_id=f"github:{record['comment_unique_id']}",
            thread=f"calm_threads:{record['issue_id']}",
        )
        for record in records
    ]


def _pull_requests(name: str, file: str, data_dir: Path) -> list[Row]:
    rows = []
    for record in read_records(data_dir, f"{name}/src/data/{file}"):
        # An id ends with GitHub's number for the comment. A description has a short one or none.
        number = re.search(r"(\d{7,})(?:\.0)?$", record["_id"])
        thread = record["thread_id"]
        comment_id = f"github:{number[1]}" if number else ""
        if record["text"].strip():
            rows.append(Row(name, thread, record["text"], 0, comment_id, f"pull:{thread}"))
    return rows


def _atuc(data_dir: Path) -> list[Row]:
    """The comments that we graded. The file's own columns are a model's guesses, and not read."""
    records = read_records(data_dir, "atuc/GitHub_dataset/prediction_uncivil_github_comments.csv")
    texts = (record["message"] for record in records)
    graded = load_comment_grades()["atuc"]
    return without_twins(text_row("atuc", text, 0) for text in texts if text_digest(text) in graded)


def _civil_comments(data_dir: Path) -> list[Row]:
    """A category's value is the share of the raters who marked spans that gave one its type."""
    types = defaultdict(set)
    for span in read_records(data_dir, "civil_comments/data/spans.csv"):
        types[span["annotation"]].add(_SPAN_TYPES.get(span["type"], "other"))
    raters = defaultdict(list)
    for rating in read_records(data_dir, "civil_comments/data/annotations.csv"):
        raters[rating["comment_id"]].append(types[rating["annotation"]])
    rows = []
    for record in read_records(data_dir, "civil_comments/data/comments.csv"):
        marking = [found for found in raters[record["comment_id"]] if found]
        # One rater's choice of type is too noisy to learn from or to measure on.
        if len(marking) > 1:
            votes = Counter(name for found in marking for name in found)
            shares = {name: votes[name] / len(marking) for name in _SPAN_TYPES.values()}
            rows.append(text_row("civil_comments", record["comment_text"], 1, "", **shares))
    return without_twins(rows)


def _goemotions(data_dir: Path) -> list[Row]:
    """The label is 1 for a hostile emotion. `kind` is friendly, hostile, neutral or other."""
    folder = "goemotions/data/original"
    names = [row["name"] for row in read_records(data_dir, f"{folder}/labels.txt", names=["name"])]
    rows = []
    columns = ["text", "emotions", "id"]
    for record in read_records(data_dir, f"{folder}/train.tsv", sep="\t", names=columns):
        felt = {names[int(number)] for number in record["emotions"].split(",")}
        groups = {"friendly": _FRIENDLY, "hostile": _HOSTILE, "neutral": {"neutral"}}
        kind = next((name for name, group in groups.items() if felt <= group), "other")
        rows.append(text_row("goemotions", record["text"], felt & _HOSTILE, kind))
    return without_twins(rows)


def _edos(data_dir: Path) -> list[Row]:
    """Sexism. A text that is not sexist may be hateful in another way, so it has no categories."""
    rows = []
    for record in read_records(data_dir, "edos/data/edos_labelled_aggregated.csv"):
        sexist = record["label_sexist"] == "sexist"
        threat = float(record["label_category"].startswith("1."))
        categories = {"identity_attack": 1.0, "threat": threat} if sexist else {}
        rows.append(text_row("edos", record["text"], sexist, "", **categories))
    return without_twins(rows)


def _ethos(data_dir: Path) -> list[Row]:
    files = "ethos/ethos/ethos_data/Ethos_Dataset"
    violence = {
        record["comment"]: float(record["violence"])
        for record in read_records(data_dir, f"{files}_Multi_Label.csv", sep=";")
    }
    rows = []
    for record in read_records(data_dir, f"{files}_Binary.csv", sep=";"):
        text, hate = record["comment"], float(record["isHate"])
        threat = {"threat": violence[text]} if text in violence else {}
        rows.append(text_row("ethos", text, hate >= 0.5, "", identity_attack=hate, **threat))
    return without_twins(rows)


def _hatemoji(data_dir: Path) -> list[Row]:
    """Each text was written beside a near-twin with the other label. A pair counts as a thread."""
    rows = []
    for record in read_records(data_dir, "hatemoji/HatemojiBuild/train.csv"):
        hate = float(record["label_gold"])
        threat = {"threat": float(record["type"] == "threateninglanguage")} if hate else {}
        row = text_row("hatemoji", record["text"], hate, "", identity_attack=hate, **threat)
        pair = min(record["entry_id"], record["matched_id"])
        rows.append(replace(row, thread=f"hatemoji:{pair}"))
    return without_twins(rows)


def _convabuse(data_dir: Path) -> list[Row]:
    """What people typed to chat programs. The file has a row for each rater."""
    ratings = defaultdict(list)
    for record in read_records(data_dir, "convabuse/1_full/ConvAbuseEMNLPfull.csv"):
        ratings[normalise(record["user"])].append(record)
    rows = []
    for records in ratings.values():
        abusive = fmean(record["is_abuse.1"] == record["is_abuse.0"] == "0" for record in records)
        sexual = fmean(record["type.sex_harassment"] == "1" for record in records)
        rows.append(text_row("convabuse", records[0]["user"], abusive >= 0.5, "", sexual=sexual))
    return without_twins(rows)


FURTHER_SETS: dict[str, Callable[[Path], list[Row]]] = {
    "calm_threads": _calm_threads,
    "pushback": partial(_pull_requests, "pushback", "prs_matched_by_length.csv"),
    "heated_reviews": partial(
        _pull_requests, "heated_reviews", "too_heated_prs_matched_by_length.csv"
    ),
    "atuc": _atuc,
    "civil_comments": _civil_comments,
    "goemotions": _goemotions,
    "edos": _edos,
    "ethos": _ethos,
    "hatemoji": _hatemoji,
    "convabuse": _convabuse,
}
