"""What the readers of the public sets share."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from comity.errors import BadInput
from comity_training.data.rows import Row


def read_records(data_dir: Path, relative: str, **layout: Any) -> list[dict[Any, Any]]:
    """The rows of a published CSV or XLSX file as strings, with "None" and "NA" left as text.

    `layout` goes to `pandas.read_csv`.
    """
    path = data_dir / relative
    if not path.is_file():
        raise BadInput(f"{path} is missing; run `comity-train fetch --data {data_dir}`")
    if path.suffix == ".xlsx":
        frame = pd.read_excel(path, dtype=str, keep_default_na=False)
    else:
        frame = pd.read_csv(
            path, dtype=str, keep_default_na=False, encoding_errors="replace", **layout
        )
    return frame.fillna("").rename(columns=str.strip).to_dict("records")


def without_twins(rows: Iterable[Row]) -> list[Row]:
    """One row for each key, and none where twins disagree."""
    twins = defaultdict(list)
    for row in rows:
        if row.key:
            twins[row.key].append(row)
    return [group[0] for group in twins.values() if len({row.label for row in group}) == 1]
