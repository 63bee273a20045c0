"""A folder of results: one JSON file for each part, so that parts can be measured apart.

`python -m benchmarks.results FOLDER` puts the parts that it holds into docs/performance.md.
"""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Any

from benchmarks import report
from benchmarks.bench import ROOT
from comity.errors import BadInput

PAGE = ROOT / "docs" / "performance.md"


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


def markers(part: str) -> tuple[str, str]:
    """The lines between which a part's figures stand in the page."""
    return f"<!-- {part}: begin -->", f"<!-- {part}: end -->"


def publish(folder: Path, page: Path = PAGE) -> None:
    """Replace the figures of each part in the folder, and leave the rest of the page as it is."""
    if not (parts := load(folder)):
        raise BadInput(f"{folder} holds no results; run: python -m benchmarks --output {folder}")
    text = page.read_text("utf-8")
    for part, figures in parts.items():
        begin, end = markers(part)
        before, _, rest = text.partition(begin)
        if end not in rest:
            raise BadInput(f"{page} must hold the lines {begin} and {end}")
        text = f"{before}{begin}\n\n{report.markdown({part: figures})}\n{rest[rest.index(end) :]}"
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python -m benchmarks.results FOLDER")
    try:
        publish(Path(sys.argv[1]))
    except BadInput as error:
        sys.exit(f"error: {error.message}")
