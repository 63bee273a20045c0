"""A folder of results: one JSON file for each part, so that parts can be measured apart."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Any

from benchmarks import report


class Part(StrEnum):
    text = "text"
    imported = "imported"
    languages = "languages"
    bots = "bots"
    overload = "overload"
    sharing = "sharing"
    length = "length"
    soak = "soak"
    review = "review"
    compare = "compare"


def save(folder: Path, part: Part, figures: dict[str, Any]) -> None:
    """Replace one part, and bring results.md up to date with all that the folder holds."""
    (folder / f"{part}.json").write_text(json.dumps(figures, indent=2) + "\n", "utf-8")
    (folder / "results.md").write_text(report.markdown(load(folder)), "utf-8")


def load(folder: Path) -> dict[str, Any]:
    """The latest figures of each part that was ever measured into the folder."""
    files = {part.value: folder / f"{part}.json" for part in Part}
    return {part: json.loads(file.read_bytes()) for part, file in files.items() if file.is_file()}
