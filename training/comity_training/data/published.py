"""What the readers of the public sets share."""

import zipfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from comity.errors import BadInput
from comity_training.data.rows import Row
from comity_training.data.split import normalise


def read_records(
    data_dir: Path, relative: str, *, member: str | None = None, **layout: Any
) -> list[dict[Any, Any]]:
    """The rows of a published CSV or XLSX file as strings, with "None" and "NA" left as text.

    `member` names the file inside a ZIP archive. `layout` goes to `pandas.read_csv`.
    """
    path = data_dir / relative
    if not path.is_file():
        raise BadInput(f"{path} is missing; run `comity-train fetch --data {data_dir}`")
    if path.suffix == ".xlsx":
        frame = pd.read_excel(path, dtype=str, keep_default_na=False)
    else:
        with (zipfile.Path(path, member) if member else path).open("rb") as file:
            frame = pd.read_csv(
                file, dtype=str, keep_default_na=False, encoding_errors="replace", **layout
            )
    return frame.fillna("").rename(columns=str.strip).to_dict("records")


def text_row(name: str, text: str, label: object, kind: str = "", **categories: float) -> Row:
    """A row of a set without threads, whose key is its text."""
    return Row(name, normalise(text), text, int(bool(label)), kind=kind, categories=categories)


def without_twins(rows: Iterable[Row]) -> list[Row]:
    """One row for each key, and none where twins disagree."""
    twins = defaultdict(list)
    for row in rows:
        if row.key:
            twins[row.key].append(row)
    return [group[0] for group in twins.values() if len({row.label for row in group}) == 1]
